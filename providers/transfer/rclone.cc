#include "providers/transfer/rclone.h"

#include <unistd.h>

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/json.h"
#include "modules/downloads/certificates.h"
#include "modules/downloads/proxies.h"
#include "modules/python/rclone_package.h"
#include "providers/downloads/installer_settings.h"
#include "providers/node/bundled.h"
#include "providers/transfer/memory_file.h"

namespace ingot::transfer {
namespace {

// A variable could turn a copy into a dry run, or bring other credentials. A limit on bandwidth does no harm.
Strings without_own_settings() {
  Strings argv = {"env"};
  for (char** entry = environ; *entry; ++entry) {
    const std::string name = split(*entry, '=')[0];
    if ((name.starts_with("RCLONE_") && name != "RCLONE_BWLIMIT") || name.starts_with("AWS_"))
      argv.push_back("--unset=" + name);
  }
  return argv;
}

// Links are followed only at the source, so that a deletion never reaches through one.
std::map<std::string, std::string> settings_of(const Remote& remote, bool is_source) {
  auto settings = remote.settings;
  if (settings["type"] == "local") settings[is_source ? "copy_links" : "skip_links"] = "true";
  if (settings["type"] == "sftp" && !is_source) settings["skip_links"] = "true";
  return settings;
}

std::string setting_variable(std::string_view remote, std::string_view key) {
  std::string name = cat("RCLONE_CONFIG_", remote, '_', key);
  for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
  return name;
}

// Of the last attempt; rclone makes three.
class Complaints {
 public:
  void take(const Value& entry) {
    const std::string& message = entry["msg"].text();
    if (entry["stats"].is_map()) return;
    if (message.starts_with("Attempt ")) {
      earlier_ = std::exchange(lines_, {});
    } else if (entry["level"].text() == "error" || entry["level"].text() == "critical") {
      const std::string& object = entry["object"].text();
      lines_.push_back(cat(object, object.empty() ? "" : ": ", trim(message)));
    } else {
      last_word_ = trim(message);
    }
  }

  std::string text() const {
    constexpr size_t kMostShown = 8;
    Strings shown = lines_.empty() ? earlier_ : lines_;
    if (shown.empty()) return last_word_;
    if (const size_t count = shown.size(); count > kMostShown) {
      shown.resize(kMostShown);
      shown.push_back(cat("and ", count - kMostShown, " more"));
    }
    return join(shown, "\n  ");
  }

 private:
  Strings lines_, earlier_;
  std::string last_word_;
};

Value log_entry(std::string_view line) {
  try {
    if (line.starts_with('{')) return parse_json(line);
  } catch (const Error&) {
    return Map{{"msg", line}};
  }
  return Map{{"msg", line}};
}

}  // namespace

Rclone::Rclone(Downloads downloads, const std::function<void(const std::string&)>& note)
    : downloads_(std::move(downloads)), program_(user_cache() / "tools" / cat("rclone-", kRcloneVersion)) {
  const FileLock alone = FileLock::acquire(cat(program_, ".lock"));
  if (fs::exists(program_)) return;
  note(cat("Getting rclone ", kRcloneVersion, " from conda-forge; this happens once."));
  install_rclone_at(program_, Installers(bundled_micromamba().path, user_cache(), installer_settings(downloads_)));
}

std::string Rclone::run(const Job& job) const {
  Command command{.argv = without_own_settings(), .input = job.input};
  std::string aws_config, ca_bundle = downloads_.ca_bundle;
  Strings places;
  for (const End* end : job.ends) {
    // With one name for both, S3 copies by itself.
    const bool same_store = end->remote.settings.at("type") == "s3" && end->remote.root == job.ends[0]->remote.root &&
                            end->remote.identity == job.ends[0]->remote.identity;
    const bool is_source = end == job.ends[0] && job.command != "delete";
    const std::string name = is_source || same_store ? "from" : "to";
    for (const auto& [key, value] : settings_of(end->remote, is_source))
      command.argv.push_back(cat(setting_variable(name, key), '=', value));
    places.push_back(cat(name, ':', end->remote.root, end->path));
    aws_config += end->remote.aws_config;
    ca_bundle += end->remote.ca_bundle;
  }
  const MemoryFile config(aws_config),
      authorities(ca_bundle.empty() ? ""
                                    : cat(read_file_if_present(system_certificates()).value_or(""), '\n', ca_bundle));
  command.argv.insert(command.argv.end(),
                      {"AWS_CONFIG_FILE=" + config.path(), "AWS_SHARED_CREDENTIALS_FILE=/dev/null",
                       "AWS_EC2_METADATA_DISABLED=true", program_, job.command, "--config=", "--use-json-log"});
  if (!ca_bundle.empty()) command.argv.push_back("--ca-cert=" + authorities.path());
  // Only root can read this folder at the top of a disk. A list of names takes no filter, and needs none.
  auto is_top = [](const End* end) { return end->path.empty() && end->remote.settings.at("type") != "s3"; };
  if (job.input.empty() && std::ranges::any_of(job.ends, is_top)) command.argv.emplace_back("--exclude=/lost+found/**");
  command.argv.append_range(job.flags);
  command.argv.append_range(places);
  if (!downloads_.proxy.empty()) {
    for (const auto& [name, value] : Proxies::given_or_own(downloads_.proxy, downloads_.no_proxy).environment())
      command.env[name] = value.text();
  }

  Complaints complaints;
  command.on_error_line = [&](std::string_view line) {
    const Value entry = log_entry(line);
    complaints.take(entry);
    job.on_log(entry);
  };
  Outcome outcome = ingot::run(command);
  constexpr int kNoSuchFolder = 3, kNoSuchFile = 4;
  if (outcome.status == 0) return std::move(outcome.out);
  if (job.may_be_missing && (outcome.status == kNoSuchFolder || outcome.status == kNoSuchFile)) return {};
  const std::string said = complaints.text();
  throw Error(cat("rclone ", job.command, " failed", said.empty() ? cat(" with the status ", outcome.status) : ":\n  ",
                  printable(said)));
}

}  // namespace ingot::transfer
