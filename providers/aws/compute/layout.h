// How an `aws` node group becomes its machines' inputs and the pieces that support them.
#pragma once

#include "engine/layout.h"

namespace ingot::aws {

const std::vector<Field>& group_keys();
// The inputs that lay_out_group() gives each machine, beside those of every AWS type.
std::vector<Field> machine_inputs();
// Throws Error.
GroupLayout lay_out_group(const GroupOutline& group);

// Whether any group has so far been given a placement group of Ingot's.
bool has_laid_out_placement();
// Whether EC2 takes this public key as a key pair.
bool fits_key_pair(const std::string& key);
// x86_64 or aarch64, as the type's name tells.
std::string arch_of_type(const std::string& instance_type);

}  // namespace ingot::aws
