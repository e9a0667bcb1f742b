#include "engine/state/edit.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "engine/config/keys.h"

namespace ingot {
namespace {

constexpr std::string_view kNodes = "nodes.", kStorage = "storage.";

// Empty if the record stays. A node takes along what lives on it and its volumes, and storage takes its pieces.
std::string address_after_move(const Record& record, const std::string& source, const std::string& target) {
  const std::string& address = record.address;
  const bool is_piece = source.starts_with(kStorage) &&
                        (address.starts_with(source + '/') ||
                         (address.starts_with(source + '.') && std::ranges::contains(record.needs, source)));
  if (address == source || is_piece || record.hosts == Strings{source}) return target + address.substr(source.size());
  if (source.starts_with(kNodes) && address.starts_with(kStorage) &&
      address.ends_with('/' + source.substr(kNodes.size())))
    return address.substr(0, address.find('/') + 1) + target.substr(kNodes.size());
  return {};
}

}  // namespace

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
  // A disk has no record of its own, but one for each node.
  auto is_volume = [&](const Record& record) { return record.address.starts_with(from + '/'); };
  const bool is_disk = std::ranges::any_of(state.records(), is_volume);
  const Record* moved = is_disk ? nullptr : &find_record(state, from);
  if (moved && !moved->hosts.empty())
    throw Error(cat(moved->address, " moves with its node"), cat("move ", moved->hosts[0]));
  const std::string& source = moved ? moved->address : from;
  const std::string section = source.substr(0, source.find('.') + 1);
  const std::string target = to.starts_with(section) ? to : section + to;
  if (!to.starts_with(section) &&
      (to.starts_with("nodes.") || to.starts_with("resources.") || to.starts_with(kStorage)))
    throw Error(cat(source, " can move only to another address that starts with `", section, '`'));
  const std::string name = target.substr(section.size());
  for (const std::string& part : moved&& section == kStorage && !name.empty() ? split(name, '/') : Strings{name})
    check_name(part, "a resource or node");

  std::map<std::string, std::string> renamed;
  for (const Record& record : state.records()) {
    const std::string address = address_after_move(record, source, target);
    if (address.empty()) continue;
    if (state.find(address)) throw Error(cat("the state already has ", address));
    renamed[record.address] = address;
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
