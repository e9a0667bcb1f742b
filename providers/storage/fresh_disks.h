// An optional ability of a disk's type, without which its disks are never formatted.
#pragma once

#include "engine/provider.h"

namespace ingot {

// The mark is on the disk itself, so that it outlives the node and the state. `disk` is a mount's input of that name:
// the `type`, the `id`, and whatever else the type needs to find it.
class FreshDisks {
 public:
  virtual ~FreshDisks() = default;
  // Whether this deployment made it empty, and it has not been marked since. Asks afresh.
  virtual bool is_fresh(const Deployment& deployment, const Value& disk) = 0;
  // Called once it has a file system, and before that is first mounted.
  virtual void mark_used(const Value& disk) = 0;
};

}  // namespace ingot
