#include "providers/aws/api/failures.h"

#include <algorithm>

#include "base/as_list.h"
#include "base/json.h"
#include "base/regex.h"
#include "providers/aws/api/client.h"

namespace ingot::aws {
namespace {

using Kind = ApiVerdict::Kind;

constexpr std::string_view kThrottled[] = {"Throttling",
                                           "ThrottlingException",
                                           "ThrottledException",
                                           "RequestThrottled",
                                           "RequestThrottledException",
                                           "TooManyRequests",
                                           "TooManyRequestsException",
                                           "RequestLimitExceeded",
                                           "BandwidthLimitExceeded",
                                           "SlowDown",
                                           "EC2ThrottledException",
                                           "PriorRequestNotComplete"};
constexpr std::string_view kBusy[] = {"RequestTimeout",       "RequestTimeoutException",    "ConcurrentModification",
                                      "ConcurrentTagAccess",  "ConditionalRequestConflict", "OperationAborted",
                                      "IDPCommunicationError"};
constexpr std::string_view kDenied[] = {"UnauthorizedOperation", "AccessDenied", "AccessDeniedException", "Forbidden"};
constexpr std::string_view kSignature[] = {"AuthFailure",
                                           "InvalidClientTokenId",
                                           "InvalidAccessKeyId",
                                           "UnrecognizedClientException",
                                           "InvalidToken",
                                           "ExpiredToken",
                                           "ExpiredTokenException",
                                           "TokenRefreshRequired",
                                           "RequestExpired",
                                           "RequestTimeTooSkewed",
                                           "RequestInTheFuture",
                                           "SignatureDoesNotMatch",
                                           "InvalidSignatureException"};

// The answer to HEAD has no body, and so no code.
std::string code_of_status(int status) {
  if (status == 304) return "NotModified";
  if (status == 403) return "Forbidden";
  if (status == 412) return "PreconditionFailed";
  return status == 404 ? "NotFound" : "";
}

std::string first_text(const Value& error, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (error[name].is_text()) return std::string(trim(error[name].text()));
  }
  return {};
}

Kind kind_of(int status, std::string_view code) {
  if (is_no_capacity(code) || status == 501) return Kind::refused;
  if (status == 429 || std::ranges::contains(kThrottled, code)) return Kind::throttled;
  if (status == 408 || std::ranges::contains(kBusy, code)) return Kind::busy;
  return status >= 500 || code == "InternalError" ? Kind::fault : Kind::refused;
}

}  // namespace

std::string text_or_empty(const Value& value) { return value.is_text() ? value.text() : ""; }

Value content_or_null(std::string_view body) {
  try {
    const Value content = trim(body).starts_with('<') ? parse_xml(body) : parse_json(body);
    return content.is_map() ? content : Value();
  } catch (const Error&) {
    return {};
  }
}

bool is_no_capacity(std::string_view code) {
  return (code.contains("Insufficient") && code.contains("Capacity")) || code == "UnfulfillableCapacity";
}

bool blames_signature(std::string_view code) { return std::ranges::contains(kSignature, code); }

ApiVerdict judge_failure(const HttpResponse& response, const std::string& action) {
  Value error = content_or_null(response.body);
  for (const char* wrapper : {"Errors", "Error"}) {
    if (const List inner = as_list(error[wrapper]); !inner.empty() && inner[0].is_map()) error = inner[0];
  }
  std::string code = first_text(error, {"Code", "ErrorCode", "__type", "code", "error"});
  if (const auto type = response.headers.find("x-amzn-errortype"); type != response.headers.end()) code = type->second;
  code = code.substr(0, code.find(':'));
  code = code.substr(code.rfind('#') + 1);
  if (response.body.empty() && code.empty()) code = code_of_status(response.status);

  std::string message = first_text(error, {"Message", "message", "error_description"});
  message = std::string(trim(message.substr(0, message.find("Encoded authorization failure message"))));
  if (message.empty()) message = cat("the HTTP status is ", response.status);

  std::string hint;
  if (std::ranges::contains(kDenied, code)) {
    // A call can need more than its own action, as a launch needs iam:PassRole.
    static const Regex kNamed(R"(perform: ([\w-]+:\w+))");
    const auto named = kNamed.search(message);
    hint = cat("the credentials need the IAM action ", named ? *(*named)[1] : std::string_view(action));
  }
  return {kind_of(response.status, code), code, message, hint};
}

}  // namespace ingot::aws
