// Requests as they go on the wire, signed by AWS's Signature Version 4.
#pragma once

#include "providers/aws/api/client.h"
#include "providers/aws/api/endpoints.h"

namespace ingot::aws {

// Sorted and escaped, as a query or a form. Nulls are left out.
std::string query_string(const Map& parameters);

// With no credentials it is not signed. The path starts with a slash, or is empty.
HttpRequest signed_request(const RestRequest& request, const Endpoint& endpoint, std::string_view service,
                           const Credentials& credentials, int64_t now);

}  // namespace ingot::aws
