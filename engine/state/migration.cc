#include "engine/state/migration.h"

#include "base/hash.h"
#include "engine/state/edit.h"

namespace ingot {
namespace {

constexpr std::string_view kMovedTo = "moved_to", kCopiedFrom = "copied_from";

std::string digest_of(const Snapshot& snapshot) {
  const std::string mark = State::setting_entry(kMovedTo, {}).key;
  std::string parts;
  for (const auto& [key, text] : snapshot.entries) {
    if (key != mark) parts += sha256(key) + sha256(*text);
  }
  return sha256(parts);
}

}  // namespace

std::string moved_to(const State& state) { return state.setting(kMovedTo).text(); }

void mark_moved(Store& store, const std::string& place) {
  const StoreEntry mark = State::setting_entry(kMovedTo, place);
  store.append({&mark, 1}, store.load().sequence);
}

bool is_copy_of(const State& state, const Snapshot& source) {
  return moved_to(state).empty() && state.setting(kCopiedFrom).text() == digest_of(source);
}

bool has_room_for(const State& state, const State& source) {
  return state.records().empty() || (!moved_to(state).empty() && state.owner() == source.owner());
}

void copy_state(const Snapshot& source, Store& destination) {
  const Snapshot there = destination.load();
  std::vector<StoreEntry> entries = replace_entries(there, source);
  entries.push_back(State::setting_entry(kMovedTo, {}));
  entries.push_back(State::setting_entry(kCopiedFrom, digest_of(source)));
  destination.append(entries, there.sequence);
}

}  // namespace ingot
