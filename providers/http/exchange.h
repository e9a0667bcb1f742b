// One request and its answer, for callers that must know what became of a request that failed.
#pragma once

#include <chrono>

#include "base/error.h"
#include "providers/http/http.h"

namespace ingot {

struct Delivery {
  std::chrono::seconds connect_limit{20}, limit{600};
  bool verbatim = false;        // sent at most once, with `..` left in its path and no content type made up
  bool new_connection = false;  // so that a connection that died while idle cannot put the request in doubt
  bool direct = false;          // past every proxy
};

class NetworkError : public TransientError {
 public:
  NetworkError(std::string message, std::string hint, std::string reason, bool sent)
      : TransientError(std::move(message), std::move(hint)), reason(std::move(reason)), sent(sent) {}
  std::string reason;  // without the address
  bool sent;           // the server may have got the request
};

// As fetch(), but a redirect is an answer like any other. The network's failures are NetworkErrors.
HttpResponse exchange(const HttpRequest& request, const Downloads& downloads, const Delivery& delivery = {});

}  // namespace ingot
