// `apply --repair`: bringing back the machines that vanished, as they were, and changing nothing else.
#pragma once

#include "engine/plan/plan.h"

namespace ingot {

// From a plan that only looked: the addresses of the machines that are gone, or whose return was cut off.
Strings machines_to_repair(const World& world, const Plan& looked);

// Whether the step, which has a change, is a repair's to make. Throws Error if it would bring in an edit of the files.
bool is_part_of_repair(const World& world, const PlanOptions& options, const Step& step);

}  // namespace ingot
