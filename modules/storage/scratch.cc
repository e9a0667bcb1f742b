// Scratch space on the disks that a cloud machine loses when it stops: striped, and made again whenever it is gone.
#include <algorithm>

#include "base/error.h"
#include "base/wait.h"
#include "modules/storage/block_device.h"
#include "modules/storage/mount_source.h"

namespace ingot::storage {
namespace {

constexpr const char* kLabel = "ingot-scratch";

std::vector<BlockDevice> local_disks(const Value& mount) { return disks_of_model(mount["model"].text()); }

// An array's label may have a host's name in front.
bool is_scratch(const BlockDevice& device) { return device.signature()["LABEL"].text().ends_with(kLabel); }

void require_free(const BlockDevice& disk) {
  const Map found = disk.signature();
  // A wiped disk reads as noise, which now and then passes for an Atari's partition table.
  const bool is_blank = found.empty() || (found["TYPE"].is_null() && found["PTTYPE"].text() == "atari");
  if (is_blank ? disk.is_claimed() : !is_scratch(disk))
    throw Error(cat("the local disk ", disk.path(), " is already used for something else"));
}

BlockDevice stripe(const std::vector<BlockDevice>& disks) {
  Strings members;
  for (const BlockDevice& disk : disks) members.push_back(disk.path());
  // udev may have put some of it together.
  for (const BlockDevice& disk : disks) {
    if (const auto array = disk.holder()) run_checked({{"mdadm", "--stop", array->path()}});
  }
  Strings command = {"mdadm", "--assemble", cat("/dev/md/", kLabel), "--run"};
  if (!std::ranges::all_of(disks, is_scratch)) {
    command[1] = "--create";
    command.insert(command.end(),
                   {"--level=0", "--homehost=any", cat("--name=", kLabel), cat("--raid-devices=", disks.size())});
  }
  command.append_range(members);
  run_checked({command});
  const std::optional<BlockDevice> array = disks[0].holder();
  if (!array) throw Error(cat("mdadm made no array of ", join(members, ", ")));
  return *array;
}

std::vector<Tool> tools(const Value& mount) {
  std::vector<Tool> needed = {{"mkfs.ext4", "e2fsprogs", "e2fsprogs"}};
  if (local_disks(mount).size() > 1) needed.push_back({"mdadm", "mdadm", "mdadm"});
  return needed;
}

void attach(const Value& mount, const MountPoint& point) {
  // Early in a boot they are still being found. A node that was resized may have none.
  if (!wait_until(std::chrono::seconds(30), [&] { return !local_disks(mount).empty(); })) return;
  if (find_program("udevadm")) run({{"udevadm", "settle", "--timeout=30"}});
  const std::vector<BlockDevice> disks = local_disks(mount);
  std::ranges::for_each(disks, require_free);
  const bool survived = std::ranges::all_of(disks, is_scratch);
  const BlockDevice device = disks.size() == 1 ? disks[0] : stripe(disks);
  if (!survived || !is_scratch(device)) device.format(kLabel);
  mount_at(point, {"-t", "ext4", "-o", "nosuid,nodev,noatime", device.path()});
}

}  // namespace

const MountSource kScratchSource{tools, attach};

void require_scratch_free(const Value& mount) { std::ranges::for_each(local_disks(mount), require_free); }

}  // namespace ingot::storage
