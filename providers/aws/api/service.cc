#include "providers/aws/api/service.h"

#include "base/json.h"
#include "providers/aws/api/failures.h"
#include "providers/aws/api/signature.h"
#include "providers/cloud/api_time.h"

namespace ingot::aws {
namespace {

using Kind = ApiVerdict::Kind;

// AWS allows five minutes.
constexpr int64_t kMostSkew = 240;

bool is_success(const HttpResponse& response) { return response.status / 100 == 2; }

void flatten(const std::string& name, const Value& value, bool ec2, Map& flat) {
  if (value.is_map()) {
    for (const auto& [key, item] : value.map()) flatten(cat(name, '.', key), item, ec2, flat);
  } else if (value.is_list()) {
    size_t number = 0;
    for (const Value& item : value.list()) {
      if (!item.is_null()) flatten(cat(name, ec2 ? "." : ".member.", ++number), item, ec2, flat);
    }
    if (number == 0 && !ec2) flat.set(name, "");
  } else {
    flat.set(name, value);
  }
}

Value without_nulls(const Value& value) {
  if (!value.is_map()) return value.transformed(without_nulls);
  Map kept;
  for (const auto& [key, item] : value.map()) {
    if (!item.is_null()) kept.set(key, without_nulls(item));
  }
  return kept;
}

ApiCaller::Settings caller_settings(const Surroundings& surroundings, const Endpoint& endpoint) {
  const std::string attempts = surroundings.profile.setting("AWS_MAX_ATTEMPTS", "max_attempts");
  const int64_t most = parse_integer(attempts).value_or(0);
  if (!attempts.empty() && (most < 1 || most > INT16_MAX))
    throw Error(cat("AWS_MAX_ATTEMPTS or `max_attempts` is `", printable(attempts), "`, not a number from 1"));
  return {.downloads = surroundings.downloads,
          .most_attempts = static_cast<int>(most),
          .unreachable_hint =
              endpoint.custom
                  ? "this address is set in the place of AWS's own, as by AWS_ENDPOINT_URL; is its server running?"
                  : "check the region's name and the network; behind a firewall, set `proxy` or HTTPS_PROXY"};
}

}  // namespace

Service::Service(const Surroundings& surroundings, std::string_view name, Signer signer, const std::string& custom)
    : facts_(facts_of(name)),
      endpoint_(endpoint_of(surroundings.profile, name, surroundings.region, custom)),
      signer_(std::move(signer)),
      caller_(caller_settings(surroundings, endpoint_)) {}

Value Service::query(std::string_view action, const Map& parameters, Repeat repeat) {
  const bool ec2 = facts_.name == "ec2";
  Map flat;
  for (const auto& [name, value] : parameters) flatten(name, value, ec2, flat);
  const std::string form = query_string(flat);
  const RestRequest request{.method = "POST",
                            .headers = {{"Content-Type", "application/x-www-form-urlencoded; charset=utf-8"}},
                            .body = cat("Action=", action, "&Version=", facts_.version, form.empty() ? "" : "&", form),
                            .repeat = repeat};
  Value answer;
  send({.action = action, .request = request, .read = [&](const HttpResponse& response) -> std::optional<ApiVerdict> {
          if (!is_success(response)) return std::nullopt;
          // A page from something in between must not pass for an empty listing.
          if (!response.body.contains("Response")) throw Error("the answer is not AWS's");
          const Value whole = parse_xml(response.body);
          answer = !whole.is_map() ? Value() : ec2 ? whole : whole[cat(action, "Result")];
          return std::nullopt;
        }});
  return answer;
}

Value Service::json(std::string_view action, const Map& parameters, Repeat repeat) {
  return rest_json(action, {.method = "POST",
                            .headers = {{"Content-Type", "application/x-amz-json-1.1"},
                                        {"X-Amz-Target", cat(facts_.version, '.', action)}},
                            .body = to_json(without_nulls(parameters)),
                            .repeat = repeat});
}

Value Service::rest_json(std::string_view action, RestRequest request) {
  if (!request.body.empty() && !request.headers.find("Content-Type"))
    request.headers.set("Content-Type", "application/json");
  Value answer;
  send({.action = action, .request = request, .read = [&](const HttpResponse& response) -> std::optional<ApiVerdict> {
          if (!is_success(response) || (trim(response.body).empty() && request.method != "GET")) return std::nullopt;
          answer = content_or_null(response.body);
          if (answer.is_null() || !trim(response.body).starts_with('{')) throw Error("the answer is not JSON");
          return std::nullopt;
        }});
  return answer;
}

HttpResponse Service::send(const Call& call) {
  const std::string action = cat(facts_.name.substr(facts_.name.rfind('.') + 1), ':', call.action);
  Credentials used;
  int64_t skew = 0;
  auto build = [&] {
    if (signer_) used = signer_(nullptr);
    skew = skew_;
    return signed_request(call.request, call.endpoint ? call.endpoint() : endpoint_, facts_.name, used,
                          epoch_seconds() + skew);
  };
  auto judge = [&](const HttpResponse& response) -> ApiVerdict {
    try {
      if (std::optional<ApiVerdict> verdict = call.read(response)) return std::move(*verdict);
    } catch (const Error& error) {
      return {.kind = Kind::fault, .message = describe(error).message};
    }
    if (is_success(response)) return {};
    ApiVerdict verdict = judge_failure(response, action);
    const bool unexplained = response.body.empty() && (response.status == 400 || response.status == 403);
    if (!signer_ || !(unexplained || blames_signature(verdict.code))) return verdict;
    return judge_signature(std::move(verdict), response, skew, used);
  };
  return caller_.call({action, build, judge, call.request.repeat});
}

ApiVerdict Service::judge_signature(ApiVerdict verdict, const HttpResponse& response, int64_t skew,
                                    const Credentials& used) {
  const auto date = response.headers.find("date");
  const int64_t now = epoch_seconds();
  const int64_t ahead =
      (date == response.headers.end() ? std::nullopt : parse_timestamp(date->second)).value_or(now + skew) - now;
  if (std::abs(ahead - skew) > kMostSkew) {
    skew_ = ahead;
    verdict.kind = Kind::corrected;
    verdict.hint = cat("this machine's clock is ", std::abs(ahead) / 60, " minutes off AWS's");
    return verdict;
  }
  const Credentials renewed = signer_(&used);
  if (renewed.key_id != used.key_id || renewed.token != used.token) verdict.kind = Kind::corrected;
  if (verdict.hint.empty()) {
    verdict.hint = cat("the credentials come from ", used.source,
                       "; renew them if they have expired, and check that they are valid in ", endpoint_.region);
  }
  return verdict;
}

}  // namespace ingot::aws
