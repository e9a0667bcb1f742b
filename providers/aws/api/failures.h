// What a failed answer from AWS says, and whether another attempt is worth it.
#pragma once

#include "base/value.h"
#include "providers/cloud/api_caller.h"

namespace ingot::aws {

// For an answer that is no success, in any of AWS's protocols. `action` is as IAM names it.
ApiVerdict judge_failure(const HttpResponse& response, const std::string& action);

// Whether the code says that the credentials are wrong or old, or that the request was signed at the wrong time.
bool blames_signature(std::string_view code);

// Empty unless the value is text.
std::string text_or_empty(const Value& value);
// An answer's XML or JSON; null if it is neither.
Value content_or_null(std::string_view body);

}  // namespace ingot::aws
