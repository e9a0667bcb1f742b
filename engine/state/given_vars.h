// The vars that the last apply had from --var and --var-file, kept so that a plan can tell when it undoes one.
#pragma once

#include "engine/plan/plan.h"

namespace ingot {

// A warning for each that is not given now, and has another value in the files.
std::vector<Diagnostic> undone_vars(const World& world, const LoadOptions& load);

// What applying the plan is to record; nothing if the state has it already.
std::vector<StoreEntry> given_vars_entries(const World& world, const LoadOptions& load, const Plan& plan,
                                           const PlanOptions& options);

}  // namespace ingot
