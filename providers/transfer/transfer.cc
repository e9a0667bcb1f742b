#include "providers/transfer/transfer.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/json.h"
#include "providers/cloud/api_time.h"

namespace ingot::transfer {
namespace {

// The time that a file had is in each object's own headers, which would cost a request apiece.
const Strings kQuickListing = {"--no-mimetype", "--use-server-modtime"};

Tally tally_of(const Value& stats) {
  return {stats["transfers"].integer(),
          stats["totalTransfers"].integer(),
          stats["bytes"].integer(),
          stats["totalBytes"].integer(),
          stats["checks"].integer(),
          stats["speed"].real(),
          stats["eta"].is_null() ? std::nullopt : std::optional(static_cast<int64_t>(stats["eta"].real()))};
}

bool holds(const End& outer, const End& inner) {
  auto whole = [](const End& end) { return cat(end.remote.root, end.path, end.path.empty() ? "" : "/"); };
  return outer.remote.identity == inner.remote.identity && whole(inner).starts_with(whole(outer));
}

}  // namespace

Presence presence_of(const Rclone& rclone, const End& end) {
  if (end.path.empty()) return Presence::folder;
  if (end.remote.settings.at("type") == "local") {
    const fs::file_status status = fs::status(end.remote.root + end.path);
    return fs::is_directory(status) ? Presence::folder : fs::exists(status) ? Presence::file : Presence::none;
  }
  Rclone::Job job{.command = "lsjson", .ends = {&end}, .flags = kQuickListing, .may_be_missing = true};
  job.flags.emplace_back("--stat");
  const std::string found = rclone.run(job);
  if (found.empty()) return Presence::none;
  if (!parse_json(found)["IsDir"].boolean()) return Presence::file;
  return end.remote.settings.at("type") == "s3" && list(rclone, end, false).empty() ? Presence::none : Presence::folder;
}

std::vector<Entry> list(const Rclone& rclone, const End& end, bool recursive) {
  Rclone::Job job{.command = "lsjson", .ends = {&end}, .flags = kQuickListing};
  if (recursive) job.flags.insert(job.flags.end(), {"--recursive", "--files-only"});
  std::vector<Entry> entries;
  for (const Value& item : parse_json(rclone.run(job)).list()) {
    Entry& entry = entries.emplace_back(item["Path"].text(), item["IsDir"].boolean());
    if (entry.is_folder) continue;
    entry.bytes = item["Size"].integer();
    entry.modified = format_timestamp(parse_timestamp(item["ModTime"].text()).value_or(0));
  }
  std::ranges::sort(entries, {}, &Entry::path);
  return entries;
}

Transfer::Transfer(const Rclone& rclone, End source, End destination, Settings settings)
    : rclone_(rclone),
      source_(std::move(source)),
      destination_(std::move(destination)),
      settings_(std::move(settings)) {
  if (holds(source_, destination_) || holds(destination_, source_))
    throw Error(cat(printable(source_.shown), " and ", printable(destination_.shown), " overlap"),
                "name places that are apart");
}

Tally Transfer::copy(Presence source) const {
  return source == Presence::file ? run("copyto", {}, nullptr) : run("copy", {"--create-empty-src-dirs"}, nullptr);
}

Differences Transfer::compare() const {
  Differences found;
  Strings differing;
  run("sync", {"--dry-run"}, nullptr, [&](const Value& entry) {
    const std::string &action = entry["skipped"].text(), &name = entry["object"].text();
    if (action == "copy") differing.push_back(name);
    if (action == "delete") found.extra.push_back(name);
    if (action == "update modification time") found.retimed.push_back(name);
  });
  std::set<std::string> safe;
  run("copy", {"--dry-run", "--update"}, &differing, [&](const Value& entry) { safe.insert(entry["object"].text()); });
  for (const std::string& name : differing) (safe.contains(name) ? found.copies : found.newer).push_back(name);
  for (Strings* names : {&found.copies, &found.newer, &found.extra}) {
    std::ranges::sort(*names);
    names->erase(std::ranges::unique(*names).begin(), names->end());
  }
  return found;
}

Tally Transfer::copy(const Strings& names, bool over_newer) const {
  return run("copy", over_newer ? Strings() : Strings{"--update"}, &names);
}

void Transfer::remove(const Strings& names) const {
  if (!names.empty()) rclone_.run({"delete", {&destination_}, {"--files-from-raw=-"}, join(names, "\n")});
}

Tally Transfer::run(const std::string& command, Strings flags, const Strings* names,
                    const std::function<void(const Value&)>& on_skipped) const {
  Tally tally;
  if (names && names->empty()) return tally;
  // sshd lets ten commands share a login, and each file in flight takes two: its stream and its checksum.
  const bool over_ssh =
      source_.remote.settings.at("type") == "sftp" || destination_.remote.settings.at("type") == "sftp";
  const int64_t parallel = settings_.parallel ? settings_.parallel : over_ssh ? 4 : 16;
  flags.insert(flags.end(), {cat("--transfers=", parallel), cat("--checkers=", over_ssh ? parallel : 2 * parallel),
                             "--stats=500ms", "--stats-log-level=NOTICE"});
  if (settings_.by_checksum) flags.emplace_back("--checksum");
  if (names) flags.emplace_back("--files-from-raw=-");
  auto on_log = [&](const Value& entry) {
    if (entry["stats"].is_map()) {
      tally = tally_of(entry["stats"]);
      settings_.on_progress(on_skipped ? Tally{.checked = tally.checked} : tally);
    } else if (entry["skipped"].is_text()) {
      if (on_skipped) on_skipped(entry);
    } else if (entry["level"].text() == "notice" && entry["object"].is_text()) {
      settings_.on_warning(cat(entry["object"].text(), ": ", trim(entry["msg"].text())));
    }
  };
  rclone_.run({command, {&source_, &destination_}, std::move(flags), names ? join(*names, "\n") : "", on_log});
  return tally;
}

}  // namespace ingot::transfer
