// Choosing a cloud's instance type by its GPUs.
#pragma once

#include "engine/layout.h"

namespace ingot {

// The group's `instance_type`, or else the cloud's smallest with just its `gpus`. `size` orders the names of types.
// Throws Error.
std::string instance_type_of(const GroupOutline& group, const std::string& cloud,
                             const std::function<int64_t(const std::string&)>& size);

// The outputs `gpu_family` and `hardware` of a machine with these GPUs, such as A100:8, or with none.
Map gpu_outputs(const std::string& gpus);

}  // namespace ingot
