// The role of the container or the instance that Ingot runs in.
#include <algorithm>

#include "base/url.h"
#include "providers/aws/api/credentials.h"
#include "providers/aws/api/failures.h"
#include "providers/http/web_address.h"

namespace ingot::aws {
namespace {

using std::chrono::seconds;

// What is asked and answered here is secret and often not encrypted, so no proxy sees it.
ApiCaller::Settings direct(seconds limit, int64_t attempts, Downloads downloads = {}) {
  return {.downloads = std::move(downloads),
          .delivery = {.connect_limit = limit, .limit = 2 * limit, .direct = true},
          .most_attempts = static_cast<int>(attempts)};
}

std::string ask(ApiCaller& caller, const HttpRequest& request) {
  const std::string action = cat(request.method, ' ', Url(request.url).shown());
  auto judge = [&](const HttpResponse& response) {
    return response.status == 200
               ? ApiVerdict()
               : ApiVerdict{judge_failure(response, action).kind, "", cat("the HTTP status is ", response.status)};
  };
  return caller.call({action, [&] { return request; }, judge}).body;
}

bool may_hold_credentials(const std::string& url) {
  constexpr std::string_view kAgents[] = {"169.254.170.2", "169.254.170.23", "fd00:ec2::23"};
  const WebAddress address(url);
  return address.is_secure() || address.is_loopback() || std::ranges::contains(kAgents, Url(address.origin()).host());
}

std::string metadata_service(const Profile& profile) {
  std::string url = profile.setting("AWS_EC2_METADATA_SERVICE_ENDPOINT", "ec2_metadata_service_endpoint");
  while (url.ends_with('/')) url.pop_back();
  if (!url.empty()) return url;
  const std::string mode =
      profile.setting("AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE", "ec2_metadata_service_endpoint_mode");
  return lower(mode) == "ipv6" ? "http://[fd00:ec2::254]" : "http://169.254.169.254";
}

}  // namespace

std::optional<Credentials> container_credentials(const Surroundings& surroundings) {
  const std::string relative = env("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
  HttpRequest request{relative.empty() ? env("AWS_CONTAINER_CREDENTIALS_FULL_URI") : "http://169.254.170.2" + relative};
  if (request.url.empty()) return std::nullopt;
  if (!may_hold_credentials(request.url)) {
    throw Error(cat("a container's credentials are not taken from ", WebAddress(request.url).origin()),
                "AWS_CONTAINER_CREDENTIALS_FULL_URI must be https, on loopback, or the agent of ECS or EKS");
  }
  const std::string file = env("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
  const std::string token = file.empty() ? env("AWS_CONTAINER_AUTHORIZATION_TOKEN") : read_file(user_path(file));
  if (!token.empty()) request.headers.push_back(cat("Authorization: ", trim(token)));
  ApiCaller caller(direct(seconds(2), 3, surroundings.downloads));
  try {
    return credentials_in(content_or_null(ask(caller, request)), "the container's role");
  } catch (const ApiError& error) {
    throw Error(cat("cannot get the AWS credentials of the container's role: ", describe(error).message));
  }
}

std::optional<Credentials> instance_credentials(const Profile& profile, std::string& why_not) {
  if (lower(env("AWS_EC2_METADATA_DISABLED")) == "true") {
    why_not = "AWS_EC2_METADATA_DISABLED is set";
    return std::nullopt;
  }
  auto number = [&](const char* variable, const char* key) {
    return std::clamp<int64_t>(parse_integer(profile.setting(variable, key)).value_or(1), 1, 100);
  };
  const seconds limit(number("AWS_METADATA_SERVICE_TIMEOUT", "metadata_service_timeout"));
  const int64_t attempts = number("AWS_METADATA_SERVICE_NUM_ATTEMPTS", "metadata_service_num_attempts");
  // Most machines have no such service, so only one that has answered is asked twice.
  ApiCaller first(direct(limit, attempts)), later(direct(limit, attempts + 2));
  const std::string service = metadata_service(profile),
                    roles = service + "/latest/meta-data/iam/security-credentials/";
  try {
    const std::string token =
        ask(first, {service + "/latest/api/token", "PUT", {"X-aws-ec2-metadata-token-ttl-seconds: 300"}});
    const Strings headers{cat("X-aws-ec2-metadata-token: ", trim(token))};
    const std::string role(trim(ask(later, {roles, "GET", headers})));
    return credentials_in(content_or_null(ask(later, {roles + role, "GET", headers})),
                          cat("the instance's role ", printable(role)));
  } catch (const ApiError& error) {
    why_not = describe(error).message;
    return std::nullopt;
  }
}

}  // namespace ingot::aws
