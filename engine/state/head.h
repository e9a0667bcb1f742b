// The one object of a team's state that is ever rewritten, and the data objects that it names. docs/state.md gives the
// format.
#pragma once

#include <map>

#include "base/error.h"
#include "base/text.h"
#include "engine/state/lease.h"

namespace ingot {

// Each key's latest text; none erases it.
using StateChanges = std::map<std::string, std::optional<std::string>>;

// The state as one run left it.
struct StateVersion {
  int64_t number = 0, sequence = 0, records = 0;
  std::string time, by, object;
};

struct StateHead {
  std::string id;  // random; starts the names of this state's data objects
  std::optional<Lease> lease;
  int64_t sequence = 0;
  std::string written_at, written_by;  // of the last append
  std::vector<StateVersion> versions;  // oldest first
  Strings parts;                       // the state is these objects' changes in order, and then `entries`
  StateChanges entries;

  // `shown` names the object in errors. Throws Error.
  static StateHead parse(std::string_view text, const std::string& shown);
  // Never the same twice, so that neither is the object's tag.
  std::string serialize() const;
};

StateChanges parse_state_data(std::string_view text, const std::string& shown);
std::string serialize_state_data(const StateChanges& changes);

Error damaged_state(const std::string& shown, std::string_view cause);

}  // namespace ingot
