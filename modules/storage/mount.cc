// The `mount` module. It has the mount's unit do the mounting, so an apply proves what the next boot will do.
#include <csignal>

#include "base/error.h"
#include "base/json.h"
#include "base/process_table.h"
#include "base/wait.h"
#include "modules/storage/block_device.h"
#include "modules/storage/mount_source.h"
#include "modules/storage/storage.h"

namespace ingot {
namespace storage {
namespace {

using namespace std::chrono_literals;

constexpr int64_t kGibibyte = 1 << 30;

bool is_kind(const Value& mount, std::string_view kind) { return mount["kind"].text() == kind; }

Map settings_of(const Request& request) {
  return {{"project", request.args["project"]}, {"mount", request.args["mount"]}};
}

// How what is mounted differs from what is wanted; empty if it does not.
std::string fault_of(const MountPoint& point, const Value& mount) {
  const auto now = point.mounted();
  if (!now) return point.path() + " is not mounted";
  std::string other = cat(point.path(), " has ", now->device, " (", now->type, ") mounted in place of the storage");
  if (point.mounted_as() != mount) return other;
  if (is_kind(mount, "disk")) {
    const auto disk = disk_with_serial(mount["serial"].text());
    if (!disk || disk->data().path() != now->device) return other;
  }
  return split(now->options, ',')[0] == "ro" ? point.path() + " has become read-only" : "";
}

// What the file system was last grown to. It is noted, since each kind of file system keeps some room for itself.
bool must_grow(const Request& request, const MountPoint& point) {
  const auto disk = disk_with_serial(request.args["mount"]["serial"].text());
  if (!disk) return false;
  const int64_t grown = parse_integer(read_file_if_present(point.size_file()).value_or("")).value_or(0);
  return grown < std::max(disk->bytes(), request.args["size"].integer() * kGibibyte);
}

void grow(const Request& request, const MountPoint& point) {
  const BlockDevice disk = await_disk(request.args["mount"]["serial"].text());
  const int64_t gibibytes = request.args["size"].integer();
  if (!wait_until(120s, [&] { return disk.bytes() >= gibibytes * kGibibyte; }))
    throw Error(cat("the node does not see that ", disk.path(), " has ", gibibytes, " GiB"), "apply again later");
  const int64_t bytes = disk.bytes();
  disk.grow(point.path());
  write_file(point.size_file(), cat(bytes));
}

void require_place(const MountPoint& point) {
  const auto now = point.mounted();
  if (!now) return point.require_empty();
  const bool is_new = point.saved().is_null() && point.mounted_as().is_null();
  // The files of a tmpfs would go with it.
  if (is_new || (point.mounted_as().is_null() && now->type == "tmpfs" && !fs::is_empty(point.path()))) {
    throw Error(cat(now->device, " (", now->type, ") is already mounted at ", point.path()),
                "unmount it and take it out of /etc/fstab, or choose another `mount`");
  }
}

Diff inspect_absence(const Request& request) {
  if (!request.folders.system) return {};
  const MountPoint point(request.args["mount"]["path"].text());
  const Value saved = point.saved();
  if (saved.is_null() || (saved["project"] != request.args["project"] && !request.args["recorded"].boolean()))
    return {};
  return {{point.path() + " is still kept mounted"}, {{"unmounts", !point.mounted_as().is_null()}}};
}

// Nobody asked for scratch space, so a node that cannot have it goes without.
std::optional<Diff> without_scratch(const Request& request) {
  const Value& mount = request.args["mount"];
  if (disks_of_model(mount["model"].text()).empty()) return Diff{{}, {{"needless", "it has no local disk"}}};
  try {
    require_system(request, "it");
    const MountPoint point(mount["path"].text());
    if (!point.saved().is_null() && point.mounted()) return std::nullopt;
    require_scratch_free(mount);
    require_place(point);
    return std::nullopt;
  } catch (const Error& error) {
    return Diff{{}, {{"needless", describe(error).message}, {"warns", true}}};
  }
}

Diff inspect(const Request& request) {
  if (request.args["absent"].boolean()) return inspect_absence(request);
  const Value& mount = request.args["mount"];
  if (auto nothing = is_kind(mount, "scratch") ? without_scratch(request) : std::nullopt) return *nothing;
  require_system(request, "mounting storage");
  const MountPoint point(mount["path"].text());
  refuse_other_project(request, point.saved()["project"].text(), point.path());
  const bool installed = point.is_installed(settings_of(request));
  // Just after a boot, the unit may still be at it.
  if (installed)
    wait_until(20s, [&] { return !point.mounted_as().is_null() || unit_property(point.unit(), "Job").empty(); });
  require_place(point);

  Diff diff;
  const std::string fault = fault_of(point, mount);
  if (!fault.empty()) {
    diff.changes.push_back(fault);
    diff.found.update({{"mounts", true}, {"unmounts", point.mounted().has_value()}});
  } else if (!installed) {
    diff.changes.push_back(point.path() + " would not be mounted as it is now after a reboot");
  }
  if (fault.empty() && must_grow(request, point))
    diff.changes.push_back(cat("the file system at ", point.path(), " is to grow with its disk"));
  if (is_kind(mount, "bucket") && !has_rclone()) {
    diff.changes.emplace_back("the node lacks rclone");
    diff.found.set("lacks_rclone", true);
  }
  if (!diff.changes.empty() || !is_kind(mount, "disk")) note_missing(source_of(mount).tools(mount), diff);
  return diff;
}

// An upload starts when its file is closed, and a small one is over in a moment.
Strings uploads_from(const fs::path& cache) {
  size_t pending = 0;
  if (wait_until(2s, [&] { return (pending = pending_uploads(cache)) == 0; })) return {};
  return {cat("the upload of ", counted(pending, "file"))};
}

Strings users_of(const MountPoint& point) {
  Strings users;
  for (const int64_t pid : processes_using(point.path())) users.push_back(describe_process(pid));
  return users.empty() ? uploads_from(point.cache()) : users;
}

void end_users(const MountPoint& point) {
  for (const int signal : {SIGTERM, SIGKILL}) {
    for (const int64_t pid : processes_using(point.path())) kill(pid, signal);
    wait_until(10s, [&] { return processes_using(point.path()).empty(); });
  }
}

void unmount(const Request& request, const MountPoint& point) {
  if (request.args["interrupt"].boolean()) {
    end_users(point);
  } else if (const Strings users = users_of(point); !users.empty()) {
    throw Error(cat(point.path(), " is in use by ", join_some(users, 2)),
                "apply again when that is over, or with --interrupt");
  }
  if (!point.saved().is_null()) run({{"systemctl", "stop", point.unit()}});
  while (const auto now = point.mounted()) {
    Command command{.argv = {"umount", "--no-canonicalize", "--internal-only", point.path()}, .timeout = 60s};
    // A server that is gone would be waited for without end.
    if (now->type.starts_with("nfs") && run(command).status == 0) continue;
    if (now->type.starts_with("nfs")) command.argv.insert(command.argv.begin() + 1, {"--force", "--lazy"});
    run_checked(command);
  }
}

// The disk is detached next, which must not happen under a mount that Ingot cannot see.
void require_released(const Value& mount) {
  const auto disk = disk_with_serial(mount["serial"].text());
  if (!disk || wait_until(5s, [&] { return !disk->is_claimed(); })) return;
  throw Error(cat(disk->path(), " is still mounted elsewhere on the node, perhaps in a container"),
              "end that, and apply again");
}

void remove(const Request& request, const MountPoint& point) {
  if (!point.mounted_as().is_null()) unmount(request, point);
  run({{"systemctl", "stop", point.unit()}});
  require_released(point.saved()["mount"]);
  if (pending_uploads(point.cache()) == 0) fs::remove_all(point.cache());
  point.uninstall();
}

void start_unit(const MountPoint& point) {
  fs::remove(point.failure_file());
  const Outcome started = run({{"systemctl", "restart", point.unit()}});
  if (started.status == 0) return;
  const Value failure = parse_json(read_file_if_present(point.failure_file()).value_or("null"));
  if (!failure.is_null()) throw Error(failure["message"].text(), failure["hint"].text());
  throw Error(cat("cannot mount ", point.path()), cat("`journalctl -u ", point.unit(), "` on the node tells why"));
}

void apply(const Request& request, const Diff& diff) {
  const MountPoint point(request.args["mount"]["path"].text());
  if (request.args["absent"].boolean()) return remove(request, point);
  if (diff.found["unmounts"].boolean()) unmount(request, point);
  point.install(settings_of(request));
  if (diff.found["mounts"].boolean()) {
    fs::remove(point.size_file());
    start_unit(point);
  }
  if (must_grow(request, point)) grow(request, point);
}

void start(const MountPoint& point, const Value& mount) {
  // What a server that crashed leaves behind.
  if (is_kind(point.mounted_as(), "bucket")) run_checked({{"umount", "--lazy", "--no-canonicalize", point.path()}});
  if (point.mounted_as() == mount) return;
  if (point.mounted()) throw Error(cat("something else is mounted at ", point.path()));
  point.seal();
  source_of(mount).attach(mount, point);
}

void finish(const MountPoint& point, const Value& mount) {
  if (!point.mounted()) return;
  point.note_mounted(mount);
  if (mount["opens"].boolean()) open_to_users(point.path());
}

}  // namespace
}  // namespace storage

const Module kMountModule{storage::inspect, storage::apply};

Strings unfinished_uploads() {
  Strings uploads;
  for (const std::string& cache : storage::MountPoint::caches()) uploads.append_range(storage::uploads_from(cache));
  return uploads;
}

Value probe_mount_users(const Request& request) {
  const storage::MountPoint point(request.args["path"].text());
  return point.mounted() ? Value(storage::users_of(point)) : Value();
}

void run_mount_step(const std::string& step, const std::string& name) {
  const storage::MountPoint point = storage::MountPoint::named(name);
  try {
    (step == "start" ? storage::start : storage::finish)(point, point.saved()["mount"]);
  } catch (const std::exception& error) {
    const Diagnostic problem = describe(error);
    write_file(point.failure_file(), to_json(Map{{"message", problem.message}, {"hint", problem.hint}}));
    throw;
  }
}

}  // namespace ingot
