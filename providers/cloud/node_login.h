// Logging in to a cloud's machine: the `ssh:` settings, the keys that it starts with, and its pinned host key.
#pragma once

#include "engine/layout.h"
#include "providers/providers.h"
#include "providers/ssh_client/ssh_client.h"

namespace ingot {

// A group's `ssh`, which is also its machines' input.
const Field& login_field();

// Lines of authorized_keys, for the machines' input `keys`. Their comments start with kKeyMark.
Strings team_lines(const std::vector<TeamKey>& team);
constexpr const char* kKeyMark = "ingot-";

// The keys that this user could log in with, as TYPE BASE64, each with the file to name for it; none if an agent has
// it.
std::vector<std::pair<std::string, fs::path>> own_keys(const Deployment& deployment, const Value& ssh);
// The input `keys`, or with no team this user's own.
Strings first_keys(const Call& call);
bool lists_key(const Strings& lines, const std::string& key);

// The way to one machine.
struct NodeLogin {
  std::string id, address;
  std::string host_key;  // empty leaves it to the user's known hosts
  Value ssh;

  // The same for everybody. It needs no file but `ssh.key`.
  std::string command() const;
  std::unique_ptr<Transport> connect(const Deployment& deployment, const Services& services) const;
  // Tries until the machine answers, and returns what the shell command prints.
  std::string run_when_up(const Deployment& deployment, const Services& services, const std::string& command,
                          std::chrono::seconds patience) const;
};

// Whether Ingot reaches such a machine by its private address.
bool goes_through_proxy(const Value& ssh);
std::string output_of(Transport& transport, const std::string& command);

// The layer that keeps the team's keys on a machine. Its input is `keys`.
constexpr std::string_view kTeamType = "node.team";
void add_team_type(Catalog& catalog, const Services& services);

}  // namespace ingot
