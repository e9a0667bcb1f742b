#include "providers/cloud/node_login.h"

#include <algorithm>
#include <ranges>

#include "base/regex.h"
#include "providers/cloud/api.h"
#include "providers/cloud/api_time.h"
#include "providers/cloud/memo.h"
#include "providers/ssh_client/login.h"

namespace ingot {
namespace {

constexpr const char* kDefaultUser = "ubuntu";

Value check_user(const Value& value) {
  if (!Regex("[a-zA-Z_][a-zA-Z0-9_.-]{0,31}").full_match(value.text()))
    throw Error(cat('`', printable(value.text()), "` cannot be the name of a user"));
  return value;
}

Value check_jump(const Value& value) {
  for (const std::string& host : split(value.text(), ',')) parse_destination(host);
  return value;
}

Value check_proxy_command(const Value& value) {
  const std::string command(trim(value.text()));
  if (command.empty() || command.contains('\n') || Regex("%(?![hipr])").search(replace_all(command, "%%", "")))
    throw Error("`proxy_command` must be one line, whose only tokens are %h, %p, %r, %i (the machine's id) and %%");
  return command;
}

std::string with_id(const std::string& command, const std::string& id) {
  std::string out;
  for (size_t i = 0; i < command.size(); ++i) {
    const std::string piece = command.substr(i, command[i] == '%' ? 2 : 1);
    out += piece == "%i" ? id : piece;
    i += piece.size() - 1;
  }
  return out;
}

fs::path key_file(const Deployment& deployment, const Value& ssh) {
  return ssh["key"].is_null() ? fs::path() : resolve_path(ssh["key"].text(), deployment.folder);
}

SshTarget target_of(const NodeLogin& login, const fs::path& key) {
  // One that was recovered from its tags alone has no settings.
  const std::string user = login.ssh.is_null() ? kDefaultUser : login.ssh["user"].text();
  SshTarget target{cat(user, '@', login.address), key};
  auto add = [&](const char* flag, const std::string& value) { target.arguments.append_range(Strings{flag, value}); };
  if (login.ssh["jump"].is_text()) add("-J", login.ssh["jump"].text());
  if (const Value& command = login.ssh["proxy_command"]; command.is_text())
    add("-o", "ProxyCommand=" + with_id(command.text(), login.id));
  if (login.host_key.empty()) return target;
  // Under its id, since an address passes from one machine to the next.
  add("-o", "HostKeyAlias=" + login.id);
  add("-o", cat("KnownHostsCommand=/bin/echo ", login.id, ' ', login.host_key));
  return target;
}

}  // namespace

const Field& login_field() {
  static const Field kField{
      .name = "ssh",
      .type = Field::Type::object,
      .fields = {{.name = "user", .doc = "the account to log in to", .fallback = kDefaultUser, .normalize = check_user},
                 {.name = "key", .doc = "the private key to log in with"},
                 {.name = "jump", .doc = "hosts to go through, as for ssh -J", .normalize = check_jump},
                 {.name = "proxy_command", .doc = "as ssh's ProxyCommand", .normalize = check_proxy_command}}};
  return kField;
}

Strings team_lines(const std::vector<TeamKey>& team) {
  Strings lines, seen;
  for (const TeamKey& one : team) {
    if (std::ranges::contains(seen, one.key)) continue;
    seen.push_back(one.key);
    lines.push_back(cat(one.key, ' ', kKeyMark, "team-", join(words(printable(one.person)), "-")));
  }
  return lines;
}

std::vector<std::pair<std::string, fs::path>> own_keys(const Deployment& deployment, const Value& ssh) {
  static Memo memo;
  const fs::path file = key_file(deployment, ssh);
  const Value found = memo.get(file, [&]() -> Value {
    Map keys;
    // No machine has an address yet, so this finds what the SSH config has for any host.
    for (const auto& [key, path] : public_keys_for({"new-node.invalid", file})) keys.set(key, path.string());
    return keys;
  });
  std::vector<std::pair<std::string, fs::path>> keys;
  for (const auto& [key, path] : found.map()) keys.emplace_back(key, path.text());
  return keys;
}

Strings first_keys(const Call& call) {
  if (!call.inputs["keys"].list().empty()) return call.inputs["keys"].texts();
  const auto own = own_keys(call.deployment, call.inputs["ssh"]);
  return own.empty() ? Strings() : Strings{cat(own[0].first, ' ', kKeyMark, "creator")};
}

bool lists_key(const Strings& lines, const std::string& key) {
  return std::ranges::any_of(lines, [&](const std::string& line) { return line.starts_with(key + ' '); });
}

std::string NodeLogin::command() const { return login_command(target_of(*this, ssh["key"].text())); }

std::unique_ptr<Transport> NodeLogin::connect(const Deployment& deployment, const Services& services) const {
  if (!services.run_commands && ssh["proxy_command"].is_text())
    throw Error("--no-exec does not run the `proxy_command` that leads to it");
  return connect_ssh(target_of(*this, key_file(deployment, ssh)), services.prompter);
}

std::string NodeLogin::run_when_up(const Deployment& deployment, const Services& services, const std::string& command,
                                   std::chrono::seconds patience) const {
  const int64_t deadline = epoch_seconds() + patience.count();
  std::string output;
  wait_for(cat("SSH on ", id), patience + std::chrono::hours(1), [&] {
    try {
      output = output_of(*connect(deployment, services), command);
      return true;
    } catch (const ConnectionLost& error) {
      if (epoch_seconds() < deadline && !(services.stop && *services.stop)) return false;
      throw Error(
          cat(id, " runs, but does not answer: ", describe(error).message),
          "check that `ssh_from` has this machine's address, and apply again; `ingot destroy` removes the node");
    }
  });
  return output;
}

bool goes_through_proxy(const Value& ssh) { return ssh["jump"].is_text() || ssh["proxy_command"].is_text(); }

std::string output_of(Transport& transport, const std::string& command) {
  constexpr size_t kMost = 1 << 16;
  const std::unique_ptr<Channel> channel = transport.start(command);
  std::string output(kMost, 0);
  size_t size = 0;
  while (const size_t count = size < kMost ? channel->read(&output[size], kMost - size) : 0) size += count;
  output.resize(size);
  return output;
}

}  // namespace ingot
