#include "providers/ssh_client/known_hosts.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include <algorithm>
#include <mutex>

#include "base/hash.h"
#include "base/process.h"
#include "base/shell_words.h"

namespace ingot::ssh {
namespace {

constexpr std::string_view kHashed = "|1|";
constexpr const char* kFromCommand = "KnownHostsCommand";

std::string hashed_name(std::string_view name, std::string_view salt) {
  return cat(kHashed, to_base64(salt), '|', to_base64(hmac_sha1(salt, name)));
}

bool matches(const std::string& patterns, const std::string& name) {
  if (patterns.starts_with(kHashed)) {
    const auto salt = from_base64(split(patterns, '|').at(2));
    return salt && patterns == hashed_name(name, *salt);
  }
  bool matched = false;
  for (const std::string& pattern : split(lower(patterns), ',')) {
    const bool negated = pattern.starts_with('!');
    // Only * and ? are special here: brackets belong to the name.
    if (fnmatch(replace_all(pattern.substr(negated), "[", "\\[").c_str(), name.c_str(), 0) != 0) continue;
    if (negated) return false;
    matched = true;
  }
  return matched;
}

// The file of RevokedHostKeys holds either public keys or a binary revocation list.
bool is_listed(const PublicKey& key, const fs::path& file) {
  const std::string text = read_file(file);
  if (!text.starts_with("SSHKRL")) {
    return std::ranges::any_of(lines(text), [&](const std::string& line) { return PublicKey::parse(line) == key; });
  }
  const TemporaryFolder folder;
  const fs::path asked = folder.path() / "key.pub";
  write_file(asked, key.line(), 0600, Durability::cached);
  return run({.argv = {"ssh-keygen", "-Q", "-f", file, asked}, .timeout = std::chrono::seconds(30)}).status != 0;
}

std::string describe(const PublicKey& key) { return cat(printable(key.type()), ' ', key.fingerprint()); }

std::string name_in_files(const Settings& settings) {
  if (!settings.host_key_alias.empty()) return lower(settings.host_key_alias);
  return lower(settings.port == 22 ? settings.host : cat('[', settings.host, "]:", settings.port));
}

}  // namespace

KnownHosts::KnownHosts(const Settings& settings) : settings_(settings), name_(name_in_files(settings)) { load(); }

void KnownHosts::load() {
  known_ = known_without_port_ = revoked_ = {};
  for (const auto* files : {&settings_.user_known_hosts, &settings_.global_known_hosts}) {
    for (const fs::path& file : *files) {
      size_t number = 0;
      for (const std::string& line : lines(read_file_if_present(file).value_or(""))) load_line(line, file, ++number);
    }
  }
  if (settings_.known_hosts_command.empty()) return;
  size_t number = 0;
  for (const std::string& line : lines(run_checked({.argv = shell_words(settings_.known_hosts_command)})))
    load_line(line, kFromCommand, ++number);
}

void KnownHosts::load_line(std::string_view text, const fs::path& file, size_t line) {
  const Strings fields = words(text);
  if (fields.empty() || fields[0].starts_with('#')) return;
  const std::string marker = fields[0].starts_with('@') ? fields[0] : "";
  const size_t first = marker.empty() ? 0 : 1;
  if (fields.size() < first + 3) return;
  const std::string& patterns = fields[first];
  // Most lines are for other hosts, so a key is decoded only when its line counts.
  auto add_to = [&](std::vector<Entry>& entries) {
    if (auto key = PublicKey::parse(cat(fields[first + 1], ' ', fields[first + 2])))
      entries.push_back({*key, file, line});
  };
  if (marker == "@revoked") {
    // A stolen key is no safer under another name.
    add_to(revoked_);
  } else if (matches(patterns, name_)) {
    if (marker.empty()) add_to(known_);
    if (marker == "@cert-authority") has_authority_ = true;
  } else if (marker.empty() && name_.starts_with('[') && matches(patterns, lower(settings_.host))) {
    add_to(known_without_port_);
  }
}

std::string KnownHosts::algorithms() const {
  const std::vector<Entry>& entries = known_.empty() ? known_without_port_ : known_;
  Strings preferred, others;
  for (const std::string algorithm : {"ssh-ed25519", "ecdsa-sha2-nistp256", "ecdsa-sha2-nistp384",
                                      "ecdsa-sha2-nistp521", "rsa-sha2-512", "rsa-sha2-256"}) {
    const std::string type = algorithm.starts_with("rsa-") ? "ssh-rsa" : algorithm;
    const bool known = std::ranges::any_of(entries, [&](const Entry& entry) { return entry.key.type() == type; });
    (known ? preferred : others).push_back(algorithm);
  }
  preferred.append_range(others);
  return join(preferred, ",");
}

bool KnownHosts::recognises(const PublicKey& key) const {
  auto refuse_revoked = [&](const std::string& place) {
    throw Error(cat("the host key of ", settings_.address(), " (", describe(key), ") is revoked by ", place),
                "the key may have been stolen; give the machine a new one");
  };
  if (auto entry = std::ranges::find(revoked_, key, &Entry::key); entry != revoked_.end()) {
    refuse_revoked(cat(entry->file, ':', entry->line));
  }
  const fs::path& list = settings_.revoked_host_keys;
  if (!list.empty() && is_listed(key, list)) refuse_revoked(list);

  if (std::ranges::contains(known_, key, &Entry::key)) return true;
  // As in ssh, an entry without the port can vouch for a key but not contradict it.
  if (known_.empty()) return std::ranges::contains(known_without_port_, key, &Entry::key);

  const auto same_type = std::ranges::find(known_, key.type(), [](const Entry& entry) { return entry.key.type(); });
  const Entry& old = same_type == known_.end() ? known_.front() : *same_type;
  if (old.file == kFromCommand) {
    throw Error(cat("the machine at ", settings_.address(), " is not ", name_, ": its host key is ", describe(key),
                    ", not ", describe(old.key)),
                "another machine may have taken over the address, or someone may be intercepting the connection");
  }
  throw Error(cat("the host key of ", settings_.address(), " has changed: it is ", describe(key), ", but ", old.file,
                  ':', old.line, " has ", describe(old.key)),
              cat("someone may be intercepting the connection; if you know that the machine was reinstalled, run: ",
                  "ssh-keygen -f ", shell_quote(old.file.native()), " -R ", shell_quote(name_)));
}

void KnownHosts::approve(const PublicKey& key, const Prompter& prompter) const {
  if (settings_.new_host_key == NewHostKey::accept) return;
  const std::string unknown = cat("the host key of ", settings_.address(), " is not known: ", describe(key),
                                  has_authority_ ? " (Ingot cannot use @cert-authority entries)" : "");
  std::optional<bool> answer;
  if (settings_.new_host_key == NewHostKey::ask && prompter.confirm) {
    answer = prompter.confirm(cat('T', unknown.substr(1), ". Trust it?"));
  }
  if (answer && *answer) return;
  if (answer) throw Error(cat("the host key of ", settings_.address(), " (", describe(key), ") was not accepted"));
  const auto& files = settings_.user_known_hosts;
  throw Error(
      unknown,
      cat("if that is the machine's fingerprint, ",
          settings_.new_host_key == NewHostKey::ask ? "confirm it in a terminal, pass --accept-new-host-keys, or " : "",
          "add this line to ", files.empty() ? fs::path("a known_hosts file") : files.front(), ":\n  ", name_, ' ',
          printable(key.line())));
}

void KnownHosts::record(const PublicKey& key) const {
  if (settings_.user_known_hosts.empty()) return;
  const fs::path file = fs::absolute(settings_.user_known_hosts.front());
  std::error_code reported_by_open;
  fs::create_directories(file.parent_path().parent_path(), reported_by_open);
  mkdir(file.parent_path().c_str(), 0700);

  const std::string before = read_file_if_present(file).value_or("");
  const Descriptor output(open(file.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644));
  if (!output) throw system_error(cat("cannot add the host key of ", settings_.address(), " to ", file));
  constexpr size_t kSaltSize = 20;
  // One appending write, so that lines from other processes do not interleave with it.
  write_all(output.get(),
            cat(before.empty() || before.ends_with('\n') ? "" : "\n",
                settings_.hash_known_hosts ? hashed_name(name_, random_hex(kSaltSize)) : name_, ' ', key.line(), '\n'));
}

void KnownHosts::verify(const PublicKey& key, const Prompter& prompter, Deadline& deadline) {
  if (recognises(key)) return;
  const Deadline::Pause pause(deadline);
  static std::mutex adding;
  const std::lock_guard lock(adding);
  // Another thread may have settled this host in the meantime.
  load();
  if (recognises(key)) return;
  approve(key, prompter);
  record(key);
}

}  // namespace ingot::ssh
