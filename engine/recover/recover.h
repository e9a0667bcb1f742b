// Rebuilding what the state lacks from the tags on the clouds' objects.
#pragma once

#include "engine/recover/newcomers.h"

namespace ingot {

struct RecoverOptions {
  std::string owner;                         // or its start; needed only to choose among several
  std::multimap<std::string, Place> places;  // by provider, beside those that the file and the state name
};

struct Recovery {
  std::string owner;
  bool takes_over = false;  // the state had another owner id
  std::vector<Newcomer> objects;
  std::vector<Diagnostic> warnings;
  std::vector<StoreEntry> entries;  // to append; none if nothing was found
};

// A second object with one address is recorded at that address followed by this and a number.
constexpr char kTwinMark = '~';

// Changes nothing. Throws Error if the owner is in doubt, or if the result could be incomplete.
Recovery plan_recovery(const World& world, const RecoverOptions& options);

}  // namespace ingot
