// The kinds of thing that can be mounted. A mount is described by its `kind`, `path`, `opens`, and by kind:
//   disk     serial
//   scratch  model: that of the disks that are lost when the machine stops
//   nfs      source, options
//   folder   source
//   bucket   source, region, endpoint
#pragma once

#include "modules/storage/mount_point.h"
#include "modules/storage/tools.h"

namespace ingot::storage {

struct MountSource {
  std::vector<Tool> (*tools)(const Value& mount);
  // Runs in the mount's unit. That of a bucket stays there as its server.
  void (*attach)(const Value& mount, const MountPoint& point);
};

extern const MountSource kScratchSource;
extern const MountSource kBucketSource;

// Throws Error if there is none of that kind.
const MountSource& source_of(const Value& mount);

// `arguments` are those of mount(8), before the path.
void mount_at(const MountPoint& point, Strings arguments);

// Throws Error if one of the node's local disks holds anything but Ingot's scratch space.
void require_scratch_free(const Value& mount);

bool has_rclone();
// How many files that were written to a bucket are still only in its cache.
size_t pending_uploads(const fs::path& cache);

}  // namespace ingot::storage
