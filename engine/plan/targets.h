// Which resources and records a plan covers.
#pragma once

#include "engine/plan/plan.h"

namespace ingot {

struct Selection {
  std::vector<bool> resources;  // to bring in line with the file
  std::vector<bool> doomed;     // records to destroy
  Strings kept;                 // the storage that a destroy leaves
};

// A target is an address, with or without its first part, or a node group. It brings in what lives on it and what it
// needs; in a destroy, what needs it. Throws Error for one that matches nothing.
Selection select(const World& world, const PlanOptions& options);

// What needs what among the state's records.
Graph record_graph(const State& state);

}  // namespace ingot
