// The sessions that `aws sso login` and `aws login` leave in the CLI's caches, and their renewal.
#include "base/digest.h"
#include "base/hash.h"
#include "base/json.h"
#include "providers/aws/api/credentials.h"
#include "providers/aws/api/failures.h"
#include "providers/aws/api/possession.h"
#include "providers/cloud/api_time.h"

namespace ingot::aws {
namespace {

// In seconds before the end.
constexpr int64_t kRenewSsoToken = 900, kRenewLogin = 300;

// A refresh token works once, so two runs of Ingot take turns with it.
class CachedSession {
 public:
  CachedSession(fs::path file, Error signed_out) : file_(std::move(file)), signed_out_(std::move(signed_out)) {
    load();
  }

  const Value& operator[](std::string_view key) const { return fields_[key]; }
  // Calls `renew`, and saves the fields that it returns, if `due` still holds once no other run is at it.
  void renew_if(const std::function<bool()>& due, const std::function<Map()>& renew) {
    if (!due()) return;
    const FileLock turn = FileLock::acquire(user_cache() / "aws-session.lock");
    load();
    if (!due()) return;
    fields_.update(renew());
    write_file(file_, to_json(fields_), 0600);
  }

 private:
  void load() {
    fields_ = content_or_null(read_file_if_present(file_).value_or("")).map();
    if (!fields_.find("accessToken")) throw Error(signed_out_.diagnostics());
  }

  const fs::path file_;
  const Error signed_out_;
  Map fields_;
};

int64_t seconds_left(const Value& time) { return parse_timestamp(text_or_empty(time)).value_or(0) - epoch_seconds(); }

Error signed_out(const Profile& profile, std::string_view command, std::string_view detail = {}) {
  return Error(cat("the AWS profile `", profile.name(), "` is not signed in, or its session has ended",
                   detail.empty() ? "" : ": ", detail),
               cat("run `", command, " --profile ", shell_quote(profile.name()), '`'));
}

bool is_refusal(const ApiError& error) { return error.status == 400 || error.status == 401 || error.status == 403; }

std::string sso_token(const Surroundings& surroundings, const std::string& cache_key) {
  const Error ended = signed_out(surroundings.profile, "aws sso login");
  CachedSession token(user_path(cat("~/.aws/sso/cache/", Digest("sha1").add(cache_key).hex(), ".json")), ended);
  auto due = [&] {
    return seconds_left(token["expiresAt"]) < kRenewSsoToken && token["refreshToken"].is_text() &&
           seconds_left(token["registrationExpiresAt"]) > 0;
  };
  try {
    token.renew_if(due, [&] {
      const Map asked{{"grantType", "refresh_token"},
                      {"clientId", token["clientId"]},
                      {"clientSecret", token["clientSecret"]},
                      {"refreshToken", token["refreshToken"]}};
      const Value answer = Service(surroundings, "oidc")
                               .rest_json("CreateToken", {.method = "POST", .path = "/token", .body = to_json(asked)});
      return Map{{"accessToken", answer["accessToken"]},
                 {"expiresAt", format_timestamp(epoch_seconds() + answer["expiresIn"].integer())},
                 {"refreshToken", answer["refreshToken"].is_text() ? answer["refreshToken"] : token["refreshToken"]}};
    });
  } catch (const ApiError& error) {
    if (!is_refusal(error) && seconds_left(token["expiresAt"]) <= 0) throw;
  }
  if (seconds_left(token["expiresAt"]) <= 0) throw Error(ended);
  return text_or_empty(token["accessToken"]);
}

}  // namespace

std::optional<Credentials> sso_credentials(const Surroundings& surroundings) {
  const Profile& profile = surroundings.profile;
  if (profile["sso_account_id"].empty() && profile["sso_role_name"].empty()) return std::nullopt;
  const Section session = profile.linked("sso_session", "sso-session");
  auto required = [&](const std::string& key) {
    const std::string own = profile[key], shared = session(key);
    if (own.empty() && shared.empty())
      throw Error(cat("the AWS profile `", profile.name(), "` uses SSO, but has no `", key, '`'),
                  "run `aws configure sso`");
    if (!own.empty() && !shared.empty() && own != shared)
      throw Error(cat("the AWS profile `", profile.name(), "` and its sso-session differ in `", key, '`'));
    return own.empty() ? shared : own;
  };
  const Surroundings portal = surroundings.in(required("sso_region"));
  const Map role{{"account_id", required("sso_account_id")}, {"role_name", required("sso_role_name")}};
  const std::string start_url = required("sso_start_url");
  const std::string token = sso_token(portal, profile["sso_session"].empty() ? start_url : profile["sso_session"]);
  try {
    const Value answer = Service(portal, "portal.sso")
                             .rest_json("GetRoleCredentials", {.path = "/federation/credentials",
                                                               .query = role,
                                                               .headers = {{"x-amz-sso_bearer_token", token}}});
    return credentials_in(answer["roleCredentials"], cat("the SSO session of the profile `", profile.name(), '`'));
  } catch (const ApiError& error) {
    if (error.status == 401) throw signed_out(profile, "aws sso login");
    throw;
  }
}

std::optional<Credentials> login_credentials(const Surroundings& surroundings) {
  const Profile& profile = surroundings.profile;
  if (profile["login_session"].empty()) return std::nullopt;
  const std::string chosen = env("AWS_LOGIN_CACHE_DIRECTORY");
  CachedSession session(
      user_path(chosen.empty() ? "~/.aws/login/cache" : chosen) / cat(sha256(profile["login_session"]), ".json"),
      signed_out(profile, "aws login"));
  auto left = [&] { return seconds_left(session["accessToken"]["expiresAt"]); };
  auto renew = [&] {
    const std::string region = text_or_empty(session["signInRegion"]);
    Service sign_in(region.empty() ? surroundings : surroundings.in(region), "signin");
    const Map asked{
        {"clientId", session["clientId"]}, {"grantType", "refresh_token"}, {"refreshToken", session["refreshToken"]}};
    const std::string proof =
        proof_of_possession(text_or_empty(session["dpopKey"]), sign_in.endpoint().url + "/v1/token");
    const Value answer = sign_in.rest_json(
        "CreateOAuth2Token",
        {.method = "POST", .path = "/v1/token", .headers = {{"DPoP", proof}}, .body = to_json(asked)});
    Map keys = session["accessToken"].map();
    keys.update(answer["accessToken"].map());
    keys.set("expiresAt", format_timestamp(epoch_seconds() + answer["expiresIn"].integer()));
    return Map{{"accessToken", keys}, {"refreshToken", answer["refreshToken"]}};
  };
  try {
    session.renew_if([&] { return left() <= kRenewLogin; }, renew);
  } catch (const ApiError& error) {
    if (left() <= 0 && is_refusal(error)) throw signed_out(profile, "aws login", describe(error).message);
    if (left() <= 0) throw;
  }
  return credentials_in(session["accessToken"], cat("the `aws login` session of the profile `", profile.name(), '`'));
}

}  // namespace ingot::aws
