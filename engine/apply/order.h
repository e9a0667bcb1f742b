// The order in which a plan's work may be done.
#pragma once

#include "engine/plan/plan.h"

namespace ingot {

// Vertex i, below the number of the project's resources, creates or updates steps[i]. The vertices after those each
// remove the recorded object of one step, named in `removals`. The last each start the machines in one of `launches`.
struct Order {
  Graph graph;
  std::vector<size_t> removals;
  std::vector<std::vector<size_t>> launches;
};

Order order_work(const World& world, const Plan& plan);

}  // namespace ingot
