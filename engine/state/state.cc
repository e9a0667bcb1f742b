#include "engine/state/state.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/parallel.h"

namespace ingot {
namespace {

// Every address has a dot, so these are none.
constexpr std::string_view kSettingPrefix = "setting/";
constexpr const char* kIdentityKey = "identity";
constexpr const char* kSealKey = "$secret";
constexpr std::array<std::string_view, 4> kStatusNames = {"ready", "creating", "updating", "destroying"};

Record parse_record(const StoreEntry& entry) {
  try {
    const Value value = parse_json(*entry.value);
    const auto* status = std::ranges::find(kStatusNames, value["status"].text());
    if (status == kStatusNames.end() || !value["inputs"].is_map() || !value["outputs"].is_map()) {
      throw Error("a field is missing");
    }
    return {.address = entry.key,
            .type = value["type"].text(),
            .key = value["key"].text(),
            .status = static_cast<Record::Status>(status - kStatusNames.begin()),
            .inputs = value["inputs"],
            .outputs = value["outputs"],
            .needs = value["needs"].texts(),
            .hosts = value["hosts"].texts()};
  } catch (const Error& error) {
    throw Error(cat("the state's record of ", entry.key, " is damaged: ", error.what()),
                "restore the state from a backup");
  }
}

}  // namespace

Value Record::to_value() const {
  return Map{{"type", type},     {"key", key},         {"status", kStatusNames[static_cast<size_t>(status)]},
             {"inputs", inputs}, {"outputs", outputs}, {"needs", needs},
             {"hosts", hosts}};
}

StoreEntry Record::entry() const { return {address, to_json(to_value())}; }

State::State(const Snapshot& snapshot) : sequence_(snapshot.sequence) {
  std::vector<const StoreEntry*> entries;
  for (const StoreEntry& entry : snapshot.entries) {
    if (entry.key.starts_with(kSettingPrefix)) {
      settings_.set(entry.key.substr(kSettingPrefix.size()), parse_json(*entry.value));
      continue;
    }
    if (entry.key != kIdentityKey) {
      entries.push_back(&entry);
      continue;
    }
    const Value identity = parse_json(*entry.value);
    owner_ = identity["owner"].text();
    salt_ = identity["salt"].text();
  }
  if (sequence_ == 0) {
    owner_ = random_hex(16);
    salt_ = random_hex(32);
  }
  if (owner_.empty() || salt_.empty())
    throw Error("the state is damaged: its identity is missing", "restore it from a backup");

  records_.resize(entries.size());
  parallel_for(entries.size(), core_count(), [&](size_t i) { records_[i] = parse_record(*entries[i]); });
  index_.reserve(records_.size());
  for (size_t i = 0; i < records_.size(); ++i) index_.emplace(records_[i].address, i);
}

StoreEntry State::identity() const { return {kIdentityKey, to_json(Map{{"owner", owner_}, {"salt", salt_}})}; }

StoreEntry State::setting_entry(std::string_view name, const Value& value) {
  return {cat(kSettingPrefix, name), value.is_null() ? std::nullopt : std::optional(to_json(value))};
}

const Record* State::find(const std::string& address) const {
  auto found = index_.find(address);
  return found == index_.end() ? nullptr : &records_[found->second];
}

Value State::seal(const Value& value) const {
  if (!value.secret() || value.is_unknown()) return value;
  // repr() rather than JSON, which would blur bytes that are not UTF-8.
  if (value.own_marks() & kSecret) return Map{{kSealKey, sha256(salt_ + value.repr())}};
  return value.transformed([&](const Value& item) { return seal(item); });
}

bool is_sealed(const Value& value) { return value.is_map() && value.map().size() == 1 && value.map().find(kSealKey); }

bool holds_sealed(const Value& value) {
  if (value.is_list()) return std::ranges::any_of(value.list(), holds_sealed);
  return value.is_map() && (is_sealed(value) || std::ranges::any_of(value.map(), holds_sealed, &Map::Entry::second));
}

Value without_secrets(const Value& value) {
  if ((value.own_marks() & kSecret) || is_sealed(value)) return "(secret)";
  return value.transformed(without_secrets);
}

Value overlay(const Value& base, const Map& over) {
  if (over.empty() && base.is_map()) return base;
  Map map;
  map.reserve(base.map().size() + over.size());
  map.update(base.map());
  map.update(over);
  return map;
}

}  // namespace ingot
