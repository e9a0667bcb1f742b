// Planning beside other people's applies.
#pragma once

#include "engine/plan/plan.h"

namespace ingot {

// As make_plan(), but what an apply made after the state was loaded from `store` is not taken for a stray. With a null
// store the state is taken to be current.
Plan make_plan(const World& world, const PlanOptions& options, Store* store);

}  // namespace ingot
