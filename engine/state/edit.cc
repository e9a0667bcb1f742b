#include "engine/state/edit.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "engine/config/keys.h"

namespace ingot {

const Record& find_record(const State& state, const std::string& address) {
  if (const Record* exact = state.find(address)) return *exact;
  const Record *resource = state.find("resources." + address), *node = state.find("nodes." + address);
  if (resource && node) throw Error(cat('`', address, "` is both ", resource->address, " and ", node->address));
  if (resource || node) return resource ? *resource : *node;
  Strings known;
  for (const Record& record : state.records()) known.push_back(record.address);
  std::string hint = did_you_mean(address, known);
  throw Error(cat("the state has no `", address, '`'), hint.empty() ? "`ingot state list` shows what it has" : hint);
}

std::vector<StoreEntry> forget_records(const State& state, const Strings& addresses) {
  std::set<std::string> named;
  for (const std::string& address : addresses) named.insert(find_record(state, address).address);
  auto is_named = [&](const std::string& address) { return named.contains(address); };
  std::vector<StoreEntry> erasures;
  for (const Record& record : state.records()) {
    if (is_named(record.address) || std::ranges::any_of(record.hosts, is_named))
      erasures.push_back(Record::erasure(record.address));
  }
  return erasures;
}

std::vector<StoreEntry> move_record(const State& state, const std::string& from, const std::string& to) {
  const Record& moved = find_record(state, from);
  if (!moved.hosts.empty()) throw Error(cat(moved.address, " moves with its node"), cat("move ", moved.hosts[0]));
  const std::string section = moved.address.substr(0, moved.address.find('.') + 1);
  const std::string target = to.starts_with(section) ? to : section + to;
  if (!to.starts_with(section) && (to.starts_with("nodes.") || to.starts_with("resources."))) {
    throw Error(cat(moved.address, " can move only to another address that starts with `", section, '`'));
  }
  check_name(target.substr(section.size()), "a resource or node");

  std::map<std::string, std::string> renamed;
  for (const Record& record : state.records()) {
    if (&record != &moved && record.hosts != Strings{moved.address}) continue;
    const std::string& address = renamed[record.address] = target + record.address.substr(moved.address.size());
    if (state.find(address)) throw Error(cat("the state already has ", address));
  }
  auto rename = [&](std::string& address) {
    if (auto found = renamed.find(address); found != renamed.end()) address = found->second;
  };
  std::vector<StoreEntry> entries;
  for (const Record& record : state.records()) {
    Record changed = record;
    rename(changed.address);
    std::ranges::for_each(changed.needs, rename);
    std::ranges::for_each(changed.hosts, rename);
    if (changed.address != record.address) entries.push_back(Record::erasure(record.address));
    if (changed != record) entries.push_back(changed.entry());
  }
  return entries;
}

std::vector<StoreEntry> replace_entries(const Snapshot& present, const Snapshot& wanted) {
  std::map<std::string, std::optional<std::string>> left;
  for (const auto& [key, text] : present.entries) left.emplace(key, text);
  std::vector<StoreEntry> entries;
  for (const StoreEntry& entry : wanted.entries) {
    const auto held = left.extract(entry.key);
    if (!held || held.mapped() != entry.value) entries.push_back(entry);
  }
  for (const auto& [key, text] : left) entries.push_back({key, std::nullopt});
  return entries;
}

}  // namespace ingot
