// DPoP (RFC 9449): the proof that whoever uses a refresh token also holds the key that it is bound to.
#pragma once

#include <string>

namespace ingot::aws {

// For a POST to `url`, with a P-256 key in PEM. Throws Error.
std::string proof_of_possession(const std::string& private_key, const std::string& url);

}  // namespace ingot::aws
