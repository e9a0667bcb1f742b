// `apply --repair`: bringing back the machines that vanished, as they were, and changing nothing else.
#pragma once

#include "engine/plan/plan.h"

namespace ingot {

// From a plan that only looked: the addresses of the machines that are gone, or whose return was cut off.
Strings machines_to_repair(const World& world, const Plan& looked);

// Whether the step, which has a change, is a repair's to make. Throws Error if it would bring in an edit of the files.
bool is_part_of_repair(const World& world, const PlanOptions& options, const Step& step);

// Holds back each machine of which a part could not be planned, and has the state note that the others are under repair
// until finish_repair() says otherwise. A plan that covers everything takes over from a repair that was cut off.
void settle_repair(const World& world, const PlanOptions& options, Plan& plan);

// After the apply of a repair. The machines that are not in `unfinished` need none any more.
void finish_repair(Store& store, const Strings& machines, const Strings& unfinished);

}  // namespace ingot
