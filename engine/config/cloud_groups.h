// Which node groups are rented. Their machines are what the file declares, so nobody need ask.
#pragma once

#include "engine/config/project.h"
#include "engine/layout.h"

namespace ingot {

inline bool is_in_a_cloud(const Project& project, const NodeGroup& group) {
  return !group.machines.empty() && dynamic_cast<const GroupLayouts*>(project.resources[group.machines[0]].type);
}

}  // namespace ingot
