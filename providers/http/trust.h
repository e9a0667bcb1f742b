// The certificate authorities that connections trust. Left to libcurl, each connection would parse its own copy, at
// 50 ms and 2 MB apiece.
#pragma once

#include <string>

namespace ingot {

struct Trust {
  std::string file, folder;  // the system's; either may be empty
  std::string more;          // in PEM

  auto operator<=>(const Trust&) const = default;
  // To an SSL_CTX of OpenSSL. Any thread may call. Throws Error.
  void apply(void* context) const;
};

}  // namespace ingot
