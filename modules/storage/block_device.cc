#include "modules/storage/block_device.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/wait.h"
#include "modules/storage/storage.h"
#include "modules/tasks/system/node.h"

namespace ingot {
namespace storage {
namespace {

using namespace std::chrono_literals;
using namespace tasks::system;

constexpr int64_t kSectorBytes = 512;

std::string in_sysfs(const std::string& name, std::string_view file) {
  return cat("/sys/class/block/", name, '/', file);
}

// blkid has one exit status for "nothing found" and for "cannot read", so the parts that it looks at are read first.
void require_readable(const BlockDevice& device) {
  constexpr int64_t kProbed = 4 << 20;
  const Descriptor file(open(device.path().c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw system_error("cannot open " + device.path());
  const int64_t size = lseek(file.get(), 0, SEEK_END);
  if (size <= 0) throw Error(device.path() + " has no size, so what is on it cannot be told");
  std::string buffer(std::min(size, kProbed), '\0');
  for (const int64_t offset : {int64_t{0}, size - std::ssize(buffer)}) {
    if (pread(file.get(), buffer.data(), buffer.size(), offset) != std::ssize(buffer))
      throw Error(cat("cannot read ", device.path(), ", so what is on it cannot be told"), "`sudo dmesg` tells why");
  }
}

Diff inspect_format(const Request& request) {
  const BlockDevice disk = await_disk(request.args["serial"].text());
  if (disk.is_claimed() || disk.data().name != disk.name || !disk.signature().empty()) return {};
  return {{disk.path() + " is blank"}, {{"device", disk.name}}};
}

void apply_format(const Request& request, const Diff& diff) {
  request.progress("formatting the blank disk " + request.args["serial"].text());
  BlockDevice{diff.found["device"].text()}.format("");
}

}  // namespace

int64_t BlockDevice::bytes() const { return parse_integer(peek(in_sysfs(name, "size"))).value_or(0) * kSectorBytes; }

bool BlockDevice::is_claimed() const {
  return !Descriptor(open(path().c_str(), O_RDONLY | O_EXCL | O_CLOEXEC)) && errno == EBUSY;
}

std::optional<BlockDevice> BlockDevice::holder() const {
  const Strings holders = names_in(in_sysfs(name, "holders"));
  return holders.empty() ? std::nullopt : std::optional(BlockDevice{holders[0]});
}

BlockDevice BlockDevice::data() const {
  std::vector<BlockDevice> partitions;
  for (const std::string& entry : names_in(in_sysfs(name, ""))) {
    if (entry.starts_with(name)) partitions.push_back({entry});
  }
  return partitions.empty() ? *this : std::ranges::max(partitions, {}, &BlockDevice::bytes);
}

Map BlockDevice::signature() const {
  constexpr int kNothingFound = 2;
  require_readable(*this);
  const Outcome probed = run_tool({"blkid", "--probe", "--output", "export", path()});
  if (probed.status == kNothingFound && probed.err.empty() && probed.out.empty()) return {};
  Map found;
  for (const std::string& line : lines(probed.out)) found.set(cut(line, '=').first, cut(line, '=').second);
  if (probed.status != 0 || found.empty())
    throw Error(cat("cannot tell what is on ", path(), ": blkid ended with ", probed.status, ' ', trim(probed.err)));
  return found;
}

// mke2fs writes the signature last, so a disk on which it was cut off is still blank.
void BlockDevice::format(const std::string& label) const {
  run_checked({{"mkfs.ext4", "-q", "-m", "0", "-L", label, "-E", "nodiscard,lazy_journal_init", path()}});
}

void BlockDevice::grow(const std::string& mount_path) const {
  const BlockDevice part = data();
  if (part.name != name) {
    const Outcome grown = run_tool({"growpart", path(), peek(in_sysfs(part.name, "partition"))});
    if (grown.status != 0 && !grown.out.contains("NOCHANGE"))
      throw Error(cat("cannot grow the partition ", part.path(), ": ", last_lines(grown.out + grown.err, 3)));
  }
  const std::string type = part.signature()["TYPE"].text();
  if (type.starts_with("ext")) run_checked({{"resize2fs", part.path()}});
  if (type == "xfs") run_checked({{"xfs_growfs", "-d", mount_path}});
  if (type == "btrfs") run_checked({{"btrfs", "filesystem", "resize", "max", mount_path}});
}

std::optional<BlockDevice> disk_with_serial(const std::string& serial) {
  const std::string wanted = replace_all(serial, "-", "");
  for (const std::string& name : wanted.empty() ? Strings() : names_in("/sys/class/block")) {
    // NVMe and virtio. With multipath, an NVMe disk has a twin in sysfs that has no node in /dev.
    for (const char* file : {"device/serial", "serial"}) {
      if (replace_all(peek(in_sysfs(name, file)), "-", "") == wanted && is_there("/dev/" + name)) return {{name}};
    }
  }
  return std::nullopt;
}

BlockDevice await_disk(const std::string& serial) {
  std::optional<BlockDevice> disk;
  if (wait_until(30s, [&] { return (disk = disk_with_serial(serial)).has_value(); })) return *disk;
  throw Error(cat("none of the node's disks has the serial number ", serial),
              "see whether it is attached. Instance types from before Nitro do not tell a disk's id");
}

std::vector<BlockDevice> disks_of_model(const std::string& model) {
  std::vector<BlockDevice> disks;
  for (const std::string& name : model.empty() ? Strings() : names_in("/sys/class/block")) {
    if (peek(in_sysfs(name, "device/model")) == model && is_there("/dev/" + name)) disks.push_back({name});
  }
  return disks;
}

}  // namespace storage

const Module kFormatModule{storage::inspect_format, storage::apply_format};

}  // namespace ingot
