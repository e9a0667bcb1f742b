// What a node group says of its machines, so that its stacks can be checked before any is reached or rented.
#pragma once

#include "engine/config/compiler.h"
#include "engine/config/project.h"
#include "engine/layout.h"

namespace ingot {

// From `gpus`, `instance_type`, `arch` and `os`. `gpus` is that key's value, and gets the instance type's if it is
// null. The outline gets all four, unless one has an error.
Problem read_hardware(Keys& keys, Compiler& compiler, Value& gpus, Project& project,
                      std::optional<GroupOutline>& outline);

}  // namespace ingot
