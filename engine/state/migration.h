// Moving a state from one store to another. Cut off at any point and run again, it loses and overwrites nothing.
#pragma once

#include "engine/state/state.h"

namespace ingot {

// Where the state went, if this is only what it left behind; otherwise empty.
std::string moved_to(const State& state);
// Sends whoever still comes to this locked store to the new place.
void mark_moved(Store& store, const std::string& place);

// Whether the state is, or has grown from, a copy of this snapshot.
bool is_copy_of(const State& state, const Snapshot& source);
// Whether a copy of the source would take the place of nothing that matters.
bool has_room_for(const State& state, const State& source);
// In one append. The store must be locked.
void copy_state(const Snapshot& source, Store& destination);

}  // namespace ingot
