#include "modules/storage/mount_source.h"

#include "base/error.h"
#include "modules/storage/block_device.h"

namespace ingot::storage {
namespace {

using namespace std::chrono_literals;

constexpr auto kMountLimit = 60s;

std::vector<Tool> disk_tools(const Value& mount) {
  std::vector<Tool> tools = {{"mkfs.ext4", "e2fsprogs", "e2fsprogs"}};
  const std::optional<BlockDevice> disk = disk_with_serial(mount["serial"].text());
  if (!disk) return tools;
  if (disk->data().name != disk->name) tools.push_back({"growpart", "cloud-guest-utils", "cloud-utils-growpart"});
  const std::string type = disk->data().signature()["TYPE"].text();
  if (type == "xfs") tools.push_back({"xfs_growfs", "xfsprogs", "xfsprogs"});
  if (type == "btrfs") tools.push_back({"btrfs", "btrfs-progs", "btrfs-progs"});
  return tools;
}

void attach_disk(const Value& mount, const MountPoint& point) {
  const std::string& serial = mount["serial"].text();
  const BlockDevice device = await_disk(serial).data();
  const Map found = device.signature();
  if (found.empty()) {
    throw Error(cat(serial, " (", device.path(), ") shows no file system, and is not known to be blank"),
                "Ingot formats only a disk that it made and has never used. Repair it (`e2fsck -b 32768`), or, if it "
                "holds nothing, run mkfs.ext4 on it; then apply again");
  }
  if (found["USAGE"].text() != "filesystem") {
    throw Error(cat(serial, " (", device.path(), ") holds `", found[found["TYPE"].is_null() ? "PTTYPE" : "TYPE"].text(),
                    "`, which is no file system"),
                "Ingot leaves it as it is; mount it with a playbook");
  }
  mount_at(point, {"-t", found["TYPE"].text(), "-o", "nosuid,nodev", device.path()});
}

void attach_nfs(const Value& mount, const MountPoint& point) {
  const std::string& source = mount["source"].text();
  try {
    mount_at(point, {"-t", "nfs4", "-o", mount["options"].text() + ",hard,retry=0,nosuid,nodev", "--source", source});
  } catch (const Error& error) {
    throw Error(describe(error).message, read_file("/proc/filesystems").contains("nfs4")
                                             ? cat("the node must reach port 2049 of ", split(source, ':')[0])
                                             : "the node's kernel has no NFS");
  }
}

void attach_folder(const Value& mount, const MountPoint& point) {
  const std::string& source = mount["source"].text();
  if (!fs::is_directory(source)) {
    throw Error(cat("the node has no folder ", source),
                "a sandbox that an older Ingot started sees shared storage after `ingot stop` and `ingot start`");
  }
  mount_at(point, {"--bind", source});
}

}  // namespace

const MountSource& source_of(const Value& mount) {
  static const MountSource kDisk{disk_tools, attach_disk};
  static const MountSource kNfs{
      [](const Value&) { return std::vector<Tool>{{"mount.nfs4", "nfs-common", "nfs-utils"}}; }, attach_nfs};
  static const MountSource kFolder{[](const Value&) { return std::vector<Tool>(); }, attach_folder};
  static const std::map<std::string_view, const MountSource*> kSources = {
      {"disk", &kDisk}, {"nfs", &kNfs}, {"folder", &kFolder}, {"scratch", &kScratchSource}, {"bucket", &kBucketSource}};
  const auto found = kSources.find(mount["kind"].text());
  if (found == kSources.end()) throw Error(cat("the agent cannot mount the kind `", mount["kind"].text(), '`'));
  return *found->second;
}

void mount_at(const MountPoint& point, Strings arguments) {
  const std::string source = arguments.back();
  arguments.insert(arguments.begin(), "mount");
  arguments.insert(arguments.end(), {"--target", point.path()});
  const Outcome outcome = run({.argv = arguments, .timeout = kMountLimit});
  if (outcome.status == 0 && !outcome.timed_out) return;
  throw Error(cat("cannot mount ", source, " at ", point.path(), ": ",
                  outcome.timed_out ? cat("no answer in ", kMountLimit.count(), " s") : last_lines(outcome.err, 2)));
}

}  // namespace ingot::storage
