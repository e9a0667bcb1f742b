// The `aws:` settings of a node group or of storage, which are also those of `providers.aws`.
#pragma once

#include "engine/cloud.h"
#include "engine/layout.h"

namespace ingot::aws {

const Field& settings_field();

// The file's region, or else the one that the AWS CLI would take. Throws Error if there is none.
Place place_of(const Outline& outline);
// Whether place_of() took this region from the user's machine.
bool is_assumed(const std::string& region);

// The inputs that every AWS type has: region, profile and tags.
Map common_inputs(const Outline& outline);

// A Field::normalize for sizes, which gives GiB as an integer.
Value normalize_size(const Value& value);

}  // namespace ingot::aws
