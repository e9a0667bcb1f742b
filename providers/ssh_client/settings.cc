#include "providers/ssh_client/settings.h"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "base/host_name.h"
#include "base/process.h"
#include "providers/ssh_client/encoding.h"

namespace ingot::ssh {
namespace {

using Tokens = std::map<char, std::string>;

// The output of `ssh -G`.
class Options {
 public:
  explicit Options(std::string_view text) {
    for (const std::string& line : lines(text)) {
      const size_t space = line.find(' ');
      if (space != std::string::npos) values_[line.substr(0, space)].push_back(line.substr(space + 1));
    }
  }

  Strings all(const std::string& name) const {
    const auto found = values_.find(name);
    Strings values = found == values_.end() ? Strings() : found->second;
    std::erase(values, "none");
    return values;
  }
  // Empty if unset or `none`.
  std::string text(const std::string& name) const {
    const Strings values = all(name);
    return values.empty() ? "" : values.front();
  }
  // For names, where `none` is a name like any other.
  std::string literal(const std::string& name) const { return values_.contains(name) ? values_.at(name).front() : ""; }
  int number(const std::string& name) const { return static_cast<int>(parse_integer(text(name)).value_or(0)); }

 private:
  std::map<std::string, Strings> values_;
};

enum class Role { target, jump_host };
enum class Proxy { as_configured, none };

using Flags = std::vector<std::pair<char, std::string>>;

// Throws Error on a word that is no option, which ssh would take for the host, and on those that ask for more than a
// login.
Flags parse_flags(const Strings& arguments) {
  constexpr std::string_view kPlain = "46AaCgKknqTtvXxYy", kWithValue = "ceFiJlmoPpS";
  Flags flags;
  for (auto word = arguments.begin(); word != arguments.end(); ++word) {
    auto refusal = [&](std::string_view why) { return Error(cat("the SSH argument `", *word, "` ", why)); };
    if (word->size() < 2 || word->front() != '-') throw refusal("is not an option");
    const size_t at = word->find_first_not_of(kPlain, 1);
    if (at == std::string::npos) continue;
    const char letter = (*word)[at];
    if (!kWithValue.contains(letter)) throw refusal("is not supported");
    if (at + 1 == word->size() && word + 1 == arguments.end()) throw refusal("needs a value");
    flags.emplace_back(letter, at + 1 < word->size() ? word->substr(at + 1) : *++word);
  }
  return flags;
}

Strings arguments_for(const SshTarget& target, Role role) {
  Strings arguments;
  for (const auto& [letter, value] : parse_flags(target.arguments)) {
    if (letter == 'F' ? target.config.empty() : role == Role::target) {
      arguments.insert(arguments.end(), {cat('-', letter), value});
    }
  }
  if (!target.config.empty()) arguments.insert(arguments.end(), {"-F", target.config});
  return arguments;
}

bool arguments_name_a_key(const SshTarget& target) {
  return std::ranges::any_of(parse_flags(target.arguments), [](const auto& flag) {
    const std::string option = flag.first == 'o' ? lower(trim(flag.second)) : "";
    return flag.first == 'i' || option.starts_with("identityfile") || option.starts_with("certificatefile");
  });
}

Options read_options(const SshDestination& destination, const Strings& arguments, Proxy proxy) {
  if (!find_program("ssh")) throw Error("cannot read the SSH config without `ssh`", "install openssh-client");
  // Under BatchMode, Debian's ssh reports a ServerAliveInterval of 300 s that the user never chose.
  Command command{.argv = {"ssh", "-G", "-T", "-o", "BatchMode=no"}, .timeout = std::chrono::seconds(30)};
  auto add = [&](const Strings& more) { command.argv.append_range(more); };
  if (!destination.user.empty()) add({"-l", destination.user});
  if (destination.port) add({"-p", cat(destination.port)});
  if (proxy == Proxy::none) add({"-o", "ProxyCommand=none"});
  add(arguments);
  add({"--", destination.host});

  const Outcome outcome = run(command);
  if (outcome.status != 0 || outcome.timed_out) {
    throw Error(cat("cannot read the SSH config for ", destination.host, ": ",
                    outcome.timed_out ? "`ssh -G` did not finish" : join(lines(trim(outcome.err)), "\n")));
  }
  return Options(outcome.out);
}

struct Account {
  std::string name;
  std::string home;
};

// As ssh does, this believes the account database before $HOME. An empty name means the current user.
Account find_account(const std::string& name) {
  passwd entry;
  passwd* found = nullptr;
  std::vector<char> buffer(65536);
  if (name.empty()) {
    getpwuid_r(getuid(), &entry, buffer.data(), buffer.size(), &found);
  } else {
    getpwnam_r(name.c_str(), &entry, buffer.data(), buffer.size(), &found);
  }
  if (found) return {entry.pw_name, entry.pw_dir};
  return name.empty() ? Account{env("USER"), env("HOME")} : Account{name, "~" + name};
}

Tokens make_tokens(const Settings& settings, const std::string& alias, const std::string& jump) {
  const std::string local = host_name();
  const Account account = find_account("");
  return {{'%', "%"},
          {'C', sha1_hex(cat(local, settings.host, settings.port, settings.user, jump))},
          {'d', account.home},
          {'h', settings.host},
          {'i', cat(getuid())},
          {'j', jump},
          {'k', settings.host_key_alias.empty() ? alias : settings.host_key_alias},
          {'L', local.substr(0, local.find('.'))},
          {'l', local},
          {'n', alias},
          {'p', cat(settings.port)},
          {'r', settings.user},
          {'u', account.name}};
}

enum class Variables { expand, keep };

std::string expand(std::string_view text, const Tokens& tokens, Variables variables) {
  std::string out;
  for (size_t i = 0; i < text.size(); ++i) {
    const size_t close = text.substr(i).starts_with("${") ? text.find('}', i) : std::string_view::npos;
    if (variables == Variables::expand && close != std::string_view::npos) {
      out += env(std::string(text.substr(i + 2, close - i - 2)));
      i = close;
    } else if (text[i] != '%') {
      out += text[i];
    } else if (i + 1 < text.size() && tokens.contains(text[i + 1])) {
      out += tokens.at(text[++i]);
    } else {
      throw Error(cat("the SSH config has an unknown % token in `", text, "`"), "write %% for a percent sign");
    }
  }
  return out;
}

fs::path expand_home(const std::string& path) {
  if (!path.starts_with('~')) return path;
  const size_t slash = std::min(path.find('/'), path.size());
  return find_account(path.substr(1, slash - 1)).home + path.substr(slash);
}

std::vector<fs::path> expand_paths(const Strings& paths, const Tokens& tokens) {
  std::vector<fs::path> out;
  for (const std::string& path : paths) out.push_back(expand_home(expand(path, tokens, Variables::expand)));
  return out;
}

// ssh prints these on one line without quotes, so a relative word after an absolute path is taken as part of it.
std::vector<fs::path> split_paths(const std::string& line) {
  std::vector<fs::path> out;
  for (const std::string& word : words(line)) {
    const fs::path path = expand_home(word);
    if (path.is_relative() && !out.empty() && out.back().is_absolute()) {
      out.back() += " " + word;
    } else {
      out.push_back(path);
    }
  }
  return out;
}

fs::path agent_socket(const std::string& setting) {
  if (setting == "none") return {};
  if (setting.empty() || setting == "SSH_AUTH_SOCK") return env("SSH_AUTH_SOCK");
  return setting.starts_with('$') ? fs::path(env(setting.substr(1))) : expand_home(setting);
}

NewHostKey new_host_key(const std::string& strictness) {
  if (strictness == "ask") return NewHostKey::ask;
  return strictness == "accept-new" || strictness == "false" ? NewHostKey::accept : NewHostKey::refuse;
}

Settings configured_settings(const Options& options, const std::string& alias) {
  if (options.text("proxyusefdpass") == "yes" && !options.text("proxycommand").empty()) {
    throw Error(cat("the SSH config for ", alias, " sets ProxyUseFdpass, which Ingot does not support"),
                "use ProxyJump, or a ProxyCommand that relays its standard input and output");
  }
  Settings settings;
  settings.user = options.literal("user");
  settings.host = options.literal("hostname");
  settings.port = options.number("port");
  settings.host_key_alias = options.literal("hostkeyalias");

  const Tokens tokens = make_tokens(settings, alias, options.text("proxyjump"));
  settings.proxy_command = expand(options.text("proxycommand"), tokens, Variables::keep);
  settings.identity_files = expand_paths(options.all("identityfile"), tokens);
  settings.certificate_files = expand_paths(options.all("certificatefile"), tokens);
  settings.identities_only = options.text("identitiesonly") == "yes";
  settings.use_keys = options.text("pubkeyauthentication") != "false" &&
                      (options.text("preferredauthentications").empty() ||
                       options.text("preferredauthentications").contains("publickey"));
  settings.agent_socket = agent_socket(options.literal("identityagent"));

  settings.user_known_hosts = split_paths(options.text("userknownhostsfile"));
  settings.global_known_hosts = split_paths(options.text("globalknownhostsfile"));
  if (const std::string command = options.text("knownhostscommand"); !command.contains('%'))
    settings.known_hosts_command = command;
  settings.revoked_host_keys = expand_home(options.text("revokedhostkeys"));
  settings.new_host_key = new_host_key(options.text("stricthostkeychecking"));
  settings.hash_known_hosts = options.text("hashknownhosts") == "yes";

  if (int seconds = options.number("connecttimeout"); seconds > 0) settings.timeout = std::chrono::seconds(seconds);
  // libssh2 sends no more than one keep-alive in 2 s, and the first one needs an interval for its answer.
  if (int seconds = options.number("serveraliveinterval"); seconds > 0) {
    settings.alive_interval = std::chrono::seconds(std::max(seconds, 2));
  }
  if (int count = options.number("serveralivecountmax"); count > 0) settings.alive_count = std::clamp(count, 2, 10'000);
  return settings;
}

void apply_overrides(Settings& settings, const SshTarget& target, Role role) {
  if (target.timeout.count() > 0) settings.timeout = target.timeout;
  if (!target.known_hosts.empty()) settings.user_known_hosts = {target.known_hosts};
  if (role == Role::target) settings.password = target.password;
  if (target.key.empty()) return;
  // A jump host often belongs to someone else, and wants the user's usual key.
  if (role == Role::target && !arguments_name_a_key(target)) {
    settings.identity_files.clear();
    settings.certificate_files.clear();
    settings.identities_only = true;
  }
  settings.identity_files.insert(settings.identity_files.begin(), target.key);
}

// `waiting` lists the hosts that are to be reached through this one.
std::vector<Settings> route_to(const std::string& name, const SshTarget& target, Proxy proxy, Strings waiting) {
  const Role role = waiting.empty() ? Role::target : Role::jump_host;
  const bool loops = proxy == Proxy::as_configured && std::ranges::contains(waiting, name);
  waiting.push_back(name);
  if (loops) {
    throw Error(cat("ProxyJump forms a loop: ", join(waiting, " -> ")),
                "set `ProxyJump none` for the first jump host in the SSH config");
  }

  const SshDestination destination = parse_destination(name);
  const Options options = read_options(destination, arguments_for(target, role), proxy);
  std::vector<Settings> route;
  if (const std::string jumps = options.text("proxyjump"); !jumps.empty()) {
    for (const std::string& jump : split(jumps, ',')) {
      // As in ssh, only the first host of the list may have a proxy of its own.
      const auto part = route_to(jump.starts_with("ssh://") ? jump.substr(6) : jump, target,
                                 route.empty() ? Proxy::as_configured : Proxy::none, waiting);
      route.append_range(part);
    }
  }
  route.push_back(configured_settings(options, destination.host));
  apply_overrides(route.back(), target, role);
  return route;
}

}  // namespace

std::string Settings::address() const {
  if (port == 22) return host;
  return host.contains(':') ? cat('[', host, "]:", port) : cat(host, ':', port);
}

std::vector<Settings> resolve_route(const SshTarget& target) {
  return route_to(target.destination, target, Proxy::as_configured, {});
}

}  // namespace ingot::ssh
