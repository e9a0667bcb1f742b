// Reading many objects at once.
#pragma once

#include "engine/plan/plan.h"

namespace ingot {

// A reading for each record, from one batch for each type. What goes wrong is the reading's `failure`.
std::vector<Reading> read_records(const Catalog& catalog, const Deployment& deployment,
                                  std::span<const Record* const> records);
std::vector<Reading> read_records(const Catalog& catalog, const Deployment& deployment,
                                  std::span<const Record> records);

}  // namespace ingot
