// Disks: finding one by what it says of itself, learning what is on it, and making or growing a file system.
#pragma once

#include <optional>

#include "base/files.h"
#include "base/text.h"
#include "base/value.h"

namespace ingot::storage {

struct BlockDevice {
  std::string name;  // the kernel's, which can differ from boot to boot

  std::string path() const { return "/dev/" + name; }
  int64_t bytes() const;
  // Whether it is mounted in any namespace, or is part of an array or a logical volume.
  bool is_claimed() const;
  // The device that is built on it, such as an array.
  std::optional<BlockDevice> holder() const;
  // Itself, or its largest partition.
  BlockDevice data() const;
  // By blkid's names: TYPE, USAGE, LABEL, PTTYPE. Empty only if it could be read, and has no signature at all.
  Map signature() const;

  void format(const std::string& label) const;
  // Has the partition and the file system that is mounted at `path` take all the room there is.
  void grow(const std::string& mount_path) const;
};

// Dashes do not count, since EBS leaves them out of a volume's id.
std::optional<BlockDevice> disk_with_serial(const std::string& serial);
// The same, but waits for one that is being attached. Throws Error.
BlockDevice await_disk(const std::string& serial);
std::vector<BlockDevice> disks_of_model(const std::string& model);

}  // namespace ingot::storage
