#include "providers/aws/api/credentials.h"

#include <unistd.h>

#include <algorithm>

#include "base/digest.h"
#include "base/json.h"
#include "base/process.h"
#include "base/shell_words.h"
#include "providers/aws/api/failures.h"
#include "providers/cloud/api_time.h"

namespace ingot::aws {
namespace {

using Found = std::optional<Credentials>;

std::string profile_named(const Profile& profile) { return cat("the profile `", profile.name(), '`'); }

// `get` takes a name as the files spell it.
Found keys_from(const std::function<std::string(const std::string&)>& get, std::string source) {
  Credentials keys{get("aws_access_key_id"), get("aws_secret_access_key"), get("aws_security_token")};
  if (keys.key_id.empty()) return std::nullopt;
  if (keys.secret.empty())
    throw Error(cat("there is an AWS access key in ", source, ", but no secret key"), "set both, or neither");
  if (keys.token.empty()) keys.token = get("aws_session_token");
  keys.source = std::move(source);
  return keys;
}

Found from_environment() {
  auto get = [](std::string name) {
    for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
    return std::string(trim(env(name)));
  };
  Found keys = keys_from(get, "the environment (AWS_ACCESS_KEY_ID)");
  if (keys) keys->expires = parse_timestamp(env("AWS_CREDENTIAL_EXPIRATION")).value_or(0);
  return keys;
}

Found from_file(const Profile& profile, const Profile::Part& part) {
  return keys_from(part.section, cat(profile_named(profile), " in ", part.file));
}

Found from_process(const Profile& profile) {
  const Strings argv = shell_words(profile["credential_process"]);
  if (argv.empty()) return std::nullopt;
  const std::string source = cat("`credential_process` of ", profile_named(profile));
  const Outcome outcome = run({.argv = argv, .interactive = isatty(STDIN_FILENO) == 1});
  if (outcome.status != 0) {
    throw Error(cat(source, " ended with the status ", outcome.status, trim(outcome.err).empty() ? "" : ": ",
                    printable(trim(last_lines(outcome.err, 10)))));
  }
  const Value answer = content_or_null(outcome.out);
  if (answer["Version"] != Value(1)) throw Error(cat(source, " did not print JSON with `\"Version\": 1`"));
  return credentials_in(answer, source);
}

std::string session_name(const std::string& chosen) { return chosen.empty() ? cat("ingot-", epoch_seconds()) : chosen; }

Found from_web_identity(const Surroundings& surroundings) {
  const Profile& profile = surroundings.profile;
  auto get = [&](const char* variable, const char* key) {
    return profile.is_named() ? profile[key] : profile.setting(variable, key);
  };
  const std::string file = get("AWS_WEB_IDENTITY_TOKEN_FILE", "web_identity_token_file");
  if (file.empty()) return std::nullopt;
  const std::string role = get("AWS_ROLE_ARN", "role_arn");
  if (role.empty())
    throw Error("a web identity token is set, but no role to assume with it", "set AWS_ROLE_ARN or `role_arn`");
  const Value answer = Service(surroundings, "sts")
                           .query("AssumeRoleWithWebIdentity",
                                  {{"RoleArn", role},
                                   {"RoleSessionName", session_name(get("AWS_ROLE_SESSION_NAME", "role_session_name"))},
                                   {"WebIdentityToken", trim(read_file(user_path(file)))}});
  return credentials_in(answer["Credentials"], cat("the role ", role, ", by web identity"));
}

// What a profile gives without assuming a role by other credentials.
Found from_profile(const Surroundings& surroundings) {
  const Profile& profile = surroundings.profile;
  return from_web_identity(surroundings)
      .or_else([&] { return sso_credentials(surroundings); })
      .or_else([&] { return from_file(profile, profile.in_credentials()); })
      .or_else([&] { return login_credentials(surroundings); })
      .or_else([&] { return from_process(profile); })
      .or_else([&] { return from_file(profile, profile.in_config()); });
}

bool assumes_role(const Profile& profile) {
  return !profile["role_arn"].empty() && profile["web_identity_token_file"].empty();
}

// In the order of their names, which the CLI's cache depends on.
Map role_parameters(const Profile& profile) {
  Map parameters;
  if (const auto seconds = parse_integer(profile["duration_seconds"])) parameters.set("DurationSeconds", *seconds);
  for (const auto& [name, key] : {std::pair{"ExternalId", "external_id"},
                                  {"RoleArn", "role_arn"},
                                  {"RoleSessionName", "role_session_name"},
                                  {"SerialNumber", "mfa_serial"}}) {
    if (!profile[key].empty()) parameters.set(name, profile[key]);
  }
  return parameters;
}

// The session that the CLI began when it last asked for a code. It files that by a digest of Python's JSON.
Credentials from_mfa_session(const Profile& profile, const std::string& source) {
  Map parameters = role_parameters(profile);
  for (const bool with_name : {true, false}) {  // versions of the CLI differ in this
    Strings entries;
    for (const auto& [name, value] : parameters) {
      if (with_name || name != "RoleSessionName") entries.push_back(cat('"', name, "\": ", to_json(value)));
    }
    const std::string key = Digest("sha1").add(cat('{', join(entries, ", "), '}')).hex();
    const Value cached =
        content_or_null(read_file_if_present(user_path(cat("~/.aws/cli/cache/", key, ".json"))).value_or(""));
    if (cached.is_null()) continue;
    if (Credentials session = credentials_in(cached["Credentials"], source); session.expires > epoch_seconds())
      return session;
  }
  throw Error(
      cat(profile_named(profile), " needs an MFA code, and the AWS CLI holds no session for it"),
      cat("run `aws sts get-caller-identity --profile ", shell_quote(profile.name()), "`, which asks for the code"));
}

Credentials from_named_source(const Surroundings& surroundings) {
  const std::string written = surroundings.profile["credential_source"], name = lower(written);
  std::string why_not = "it is not set up here";
  Found found;
  if (name == "environment") {
    found = from_environment();
  } else if (name == "ecscontainer") {
    found = container_credentials(surroundings);
  } else if (name == "ec2instancemetadata") {
    found = instance_credentials(surroundings.profile, why_not);
  } else {
    why_not = "use Environment, EcsContainer or Ec2InstanceMetadata";
  }
  if (found) return *found;
  throw Error(cat("`credential_source = ", printable(written), "` of ", profile_named(surroundings.profile),
                  " gives no credentials"),
              why_not);
}

Credentials from_role(const Surroundings& surroundings, Strings visited);

Credentials from_source_profile(const Surroundings& surroundings, Strings visited) {
  const Surroundings source = surroundings.with(surroundings.profile.other(surroundings.profile["source_profile"]));
  const std::string& name = source.profile.name();
  const bool has_keys = !source.profile["aws_access_key_id"].empty();
  visited.push_back(surroundings.profile.name());
  // A profile with keys may be its own source.
  if (std::ranges::contains(visited, name) && !(has_keys && name == visited.back()))
    throw Error(cat("AWS profiles name each other as `source_profile`: ", join(visited, " → "), " → ", name));
  if (!has_keys && assumes_role(source.profile)) return from_role(source, std::move(visited));
  if (Found found = from_profile(source)) return *found;
  throw Error(cat(profile_named(source.profile), ", the source of `", visited.back(), "`, has no credentials"));
}

Credentials from_role(const Surroundings& surroundings, Strings visited) {
  const Profile& profile = surroundings.profile;
  if (profile["source_profile"].empty() == profile["credential_source"].empty())
    throw Error(
        cat(profile_named(profile), " has `role_arn`, and so needs either `source_profile` or `credential_source`"));
  const std::string source = cat("the role ", profile["role_arn"], " of ", profile_named(profile));
  if (!profile["mfa_serial"].empty()) return from_mfa_session(profile, source);

  const Credentials base = profile["source_profile"].empty() ? from_named_source(surroundings)
                                                             : from_source_profile(surroundings, std::move(visited));
  Map parameters = role_parameters(profile);
  parameters.set("RoleSessionName", session_name(profile["role_session_name"]));
  Service sts(surroundings, "sts", [&](const Credentials*) { return Credentials(base); });
  try {
    return credentials_in(sts.query("AssumeRole", parameters)["Credentials"], source);
  } catch (const ApiError& error) {
    throw Error(cat("cannot assume ", source, ": ", describe(error).message), describe(error).hint);
  }
}

}  // namespace

Credentials credentials_in(const Value& answer, std::string source) {
  Map fields;
  if (answer.is_map()) {
    for (const auto& [name, value] : answer.map()) fields.set(lower(name), value);
  }
  Credentials found{text_or_empty(fields["accesskeyid"]), text_or_empty(fields["secretaccesskey"]),
                    text_or_empty(fields[fields.find("token") ? "token" : "sessiontoken"])};
  if (found.key_id.empty() || found.secret.empty())
    throw Error(cat(source, " gave no AccessKeyId and SecretAccessKey"));
  const Value& expiry = fields[fields.find("expiresat") ? "expiresat" : "expiration"];
  const std::optional<int64_t> expires =
      expiry.kind() == Value::Kind::integer ? expiry.integer() / 1000 : parse_timestamp(text_or_empty(expiry));
  if (!expires && !expiry.is_null()) throw Error(cat(source, " gave an expiry that is not an ISO 8601 time"));
  found.expires = expires.value_or(0);
  found.source = std::move(source);
  return found;
}

Credentials find_credentials(const Surroundings& surroundings) {
  const Profile& profile = surroundings.profile;
  if (Found found = profile.is_named() ? std::nullopt : from_environment()) return *found;
  if (assumes_role(profile)) return from_role(surroundings, {});
  std::string no_instance_role;
  if (Found found =
          from_profile(surroundings).or_else([&] { return container_credentials(surroundings); }).or_else([&] {
            return instance_credentials(profile, no_instance_role);
          })) {
    return *found;
  }
  throw Error(
      cat("found no AWS credentials in ", profile.is_named() ? "" : "the environment, ", profile_named(profile), " (",
          profile.in_credentials().file, ", ", profile.in_config().file,
          "), a container's role or an instance's role (", no_instance_role, ')'),
      profile.is_named()
          ? cat("run `aws configure --profile ", shell_quote(profile.name()),
                "`; a profile that the project names goes before AWS_ACCESS_KEY_ID")
          : "run `aws configure` or `aws login`, or set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
}

}  // namespace ingot::aws
