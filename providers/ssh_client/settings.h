// What the user's SSH config says about a host and the jump hosts before it. OpenSSH does the reading, in `ssh -G`.
#pragma once

#include <vector>

#include "providers/ssh_client/ssh_client.h"

namespace ingot::ssh {

enum class NewHostKey { ask, accept, refuse };

struct Settings {
  std::string user;
  std::string host;
  int port = 22;
  std::string proxy_command;  // with its tokens expanded

  std::vector<fs::path> identity_files;
  std::vector<fs::path> certificate_files;
  bool identities_only = false;
  fs::path agent_socket;  // empty for no agent
  std::optional<std::string> password;
  bool use_keys = true;

  std::string host_key_alias;
  std::vector<fs::path> user_known_hosts;  // new keys go to the first
  std::vector<fs::path> global_known_hosts;
  std::string known_hosts_command;  // empty if it has % tokens, which stand for what is known only later
  fs::path revoked_host_keys;
  NewHostKey new_host_key = NewHostKey::ask;
  bool hash_known_hosts = false;

  std::chrono::seconds timeout{10};
  std::chrono::seconds alive_interval{5};
  int alive_count = 3;

  // The host, and the port unless it is 22, for messages.
  std::string address() const;
};

// The hosts to log in to in turn; the last is the target.
std::vector<Settings> resolve_route(const SshTarget& target);

}  // namespace ingot::ssh
