// A target as its user would name it and reach it by hand.
#pragma once

#include "providers/ssh_client/ssh_client.h"

namespace ingot {

// The name or address that the SSH config gives for the target.
std::string resolve_host_name(const SshTarget& target);

// The keys that a login would offer, as TYPE BASE64, each with its file; that is empty if only an agent has it.
std::vector<std::pair<std::string, fs::path>> public_keys_for(const SshTarget& target);

// The `ssh` command line that logs in to the target.
std::string login_command(const SshTarget& target);

}  // namespace ingot
