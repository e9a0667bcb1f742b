#include "modules/storage/mount_point.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "base/hash.h"
#include "base/json.h"
#include "modules/storage/tools.h"
#include "modules/tasks/files/place.h"
#include "modules/tasks/system/node.h"

namespace ingot::storage {
namespace {

using tasks::Place;
using tasks::system::Mount;

fs::path helper() { return kProgramFolder / "agent"; }

fs::path settings_file(const std::string& name) { return cat("/etc/ingot/mounts/", name, ".json"); }

Value read_json(const fs::path& file) { return parse_json(read_file_if_present(file).value_or("null")); }

// /mnt/data is mnt-data. A path that such a name would not tell from another also gets a digest.
std::string name_for(const std::string& path) {
  constexpr size_t kLongest = 80, kDigits = 10;
  auto is_plain = [](unsigned char c) { return std::isalnum(c) || c == '_'; };
  std::string name = path.substr(1, kLongest);
  std::ranges::replace_if(name, std::not_fn(is_plain), '-');
  return '/' + replace_all(name, "-", "/") == path ? name : cat(name, '.', sha256(path).substr(0, kDigits));
}

std::string identity_of(const Mount& mount) { return cat(mount.type, ' ', mount.device, ' ', mount.root); }

// Not every file system has the flag, and a container may not set it. The folder's mode then stops all but root.
void set_immutable(const Place& folder, bool immutable) {
  const Descriptor file(open(folder.alias().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  int flags = 0;
  if (ioctl(file.get(), FS_IOC_GETFLAGS, &flags) != 0) return;
  flags = immutable ? flags | FS_IMMUTABLE_FL : flags & ~FS_IMMUTABLE_FL;
  ioctl(file.get(), FS_IOC_SETFLAGS, &flags);
}

}  // namespace

MountPoint::MountPoint(const std::string& path)
    : path_(Place(fs::path(path).parent_path(), true).path() / fs::path(path).filename()), name_(name_for(path)) {}

MountPoint MountPoint::named(const std::string& name) {
  return MountPoint(parse_json(read_file(settings_file(name)))["mount"]["path"].text());
}

Strings MountPoint::caches() { return tasks::system::paths_matching(cat(kKept, "*.cache")); }

// Without the default dependencies the boot waits for it at no point, though a unit that names it in After= does.
std::string MountPoint::unit_text(const Value& mount) const {
  const bool is_served = mount["kind"].text() == "bucket";
  const bool is_remote = is_served || mount["kind"].text() == "nfs";
  return cat(
      "# Written by Ingot, from ", settings_file(name_), ".\n[Unit]\nDescription=Ingot's mount ", name_,
      "\nDefaultDependencies=no\nAfter=basic.target\nConflicts=shutdown.target\nBefore=shutdown.target\n",
      is_remote ? "Wants=network-online.target\nAfter=network-online.target\n" : "",
      "StartLimitIntervalSec=0\n\n[Service]\n",
      is_served ? "Type=notify\nSuccessExitStatus=143\n" : "Type=forking\nGuessMainPID=no\nRemainAfterExit=yes\n",
      "ExecStart=", helper(), " mount start ", name_, "\nExecStartPost=", helper(), " mount finish ", name_,
      "\nRestart=on-failure\nRestartSec=10\nTimeoutStartSec=300\n\n[Install]\nWantedBy=multi-user.target\n");
}

Value MountPoint::saved() const { return read_json(settings_file(name_)); }

bool MountPoint::is_installed(const Map& settings) const {
  return saved() == Value(settings) && read_file_if_present(unit_file()) == unit_text(settings["mount"]) &&
         fs::is_symlink(boot_link()) && fs::exists(helper());
}

void MountPoint::install(const Map& settings) const {
  if (const std::string self = read_file("/proc/self/exe"); read_file_if_present(helper()) != self)
    write_file(helper(), self, 0755);
  write_file(settings_file(name_), to_json(settings, 2) + '\n');
  write_file(unit_file(), unit_text(settings["mount"]));
  fs::create_directories(cache().parent_path());
  fs::permissions(cache().parent_path(), fs::perms::owner_all);
  run_checked({{"systemctl", "enable", "--quiet", unit()}});
}

void MountPoint::uninstall() const {
  if (!mounted()) {
    if (const Place folder(path_, false); folder.is_folder()) {
      set_immutable(folder, false);
      if (rmdir(path_.c_str()) != 0 && folder.permissions() == 0) chmod(folder.alias().c_str(), 0755);
    }
  }
  for (const fs::path& file : {boot_link(), unit_file(), size_file(), failure_file(), live(".json")}) fs::remove(file);
  run_checked({{"systemctl", "daemon-reload"}});
  run({{"systemctl", "reset-failed", unit()}});
  // Last, since it is what says that there is something to remove.
  fs::remove(settings_file(name_));
}

std::optional<Mount> MountPoint::mounted() const {
  const std::vector<Mount> table = tasks::system::mount_table();
  const auto found = std::ranges::find(table, path_, &Mount::path);
  return found == table.end() ? std::nullopt : std::optional(*found);
}

Value MountPoint::mounted_as() const {
  const std::optional<Mount> now = mounted();
  const Value noted = read_json(live(".json"));
  return now && noted["identity"].text() == identity_of(*now) ? noted["mount"] : Value();
}

void MountPoint::note_mounted(const Value& mount) const {
  write_file(live(".json"), to_json(Map{{"mount", mount}, {"identity", identity_of(mounted().value())}}), 0644,
             Durability::cached);
}

void MountPoint::require_empty() const {
  const Place folder(path_, false);
  if (!folder.exists()) return;
  if (!folder.is_folder())
    throw Error(cat(path_, " is a ", folder.is_link() ? "link" : "file", ", not a folder"), "choose another `mount`");
  if (const Strings names = folder.names(); !names.empty()) {
    throw Error(cat(path_, " holds files that a mount would hide: ", join_some(names, 3)),
                "move them away, or choose another `mount`");
  }
}

void MountPoint::seal() const {
  require_empty();
  const Place folder(path_, false);
  folder.make_folders();
  if (folder.permissions() != 0 || folder.status().st_uid != 0) {
    set_immutable(folder, false);
    check_call(chown(folder.alias().c_str(), 0, 0), "take over", folder);
    check_call(chmod(folder.alias().c_str(), 0), "close", folder);
  }
  set_immutable(folder, true);
}

}  // namespace ingot::storage
