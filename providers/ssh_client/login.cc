#include "providers/ssh_client/login.h"

#include "base/process.h"
#include "base/text.h"
#include "providers/ssh_client/identities.h"
#include "providers/ssh_client/settings.h"

namespace ingot {

std::string resolve_host_name(const SshTarget& target) { return ssh::resolve_route(target).back().host; }

std::vector<std::pair<std::string, fs::path>> public_keys_for(const SshTarget& target) {
  std::vector<Diagnostic> unusable;
  std::vector<std::pair<std::string, fs::path>> keys;
  for (const ssh::Identity& identity : ssh::find_identities(ssh::resolve_route(target).back(), unusable)) {
    std::optional<ssh::PublicKey> key = identity.offered;
    // A PEM file does not show its public half.
    if (!key && !identity.file.locked)
      key = ssh::PublicKey::parse(run({.argv = {"ssh-keygen", "-y", "-f", identity.file.path}}).out);
    if (key && !key->type().contains("-cert-")) keys.emplace_back(key->line(), identity.file.path);
  }
  return keys;
}

std::string login_command(const SshTarget& target) {
  const SshDestination destination = parse_destination(target.destination);
  Strings words = {"ssh"};
  if (!target.config.empty()) words.insert(words.end(), {"-F", target.config});
  if (!target.key.empty()) words.insert(words.end(), {"-i", target.key});
  if (!target.known_hosts.empty()) words.insert(words.end(), {"-o", cat("UserKnownHostsFile ", target.known_hosts)});
  if (destination.port) words.insert(words.end(), {"-p", cat(destination.port)});
  words.append_range(target.arguments);
  words.push_back(cat(destination.user, destination.user.empty() ? "" : "@", destination.host));
  for (std::string& word : words) word = shell_quote(word);
  return join(words, " ");
}

}  // namespace ingot
