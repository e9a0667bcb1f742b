// Changes to the state that touch no real object.
#pragma once

#include "engine/state/state.h"

namespace ingot {

// The record with this address; `resources.` or `nodes.` may be left out. Throws Error.
const Record& find_record(const State& state, const std::string& address);

// Forgets the records, and those that live on them.
std::vector<StoreEntry> forget_records(const State& state, const Strings& addresses);

// Gives a resource or a node, with what lives on it, another address.
std::vector<StoreEntry> move_record(const State& state, const std::string& from, const std::string& to);

// The entries that turn one snapshot into the other.
std::vector<StoreEntry> replace_entries(const Snapshot& present, const Snapshot& wanted);

}  // namespace ingot
