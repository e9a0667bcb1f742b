// What Ingot has made, as records in a store. docs/state.md gives the format.
#pragma once

#include <unordered_map>

#include "base/text.h"
#include "base/value.h"
#include "engine/state/store.h"

namespace ingot {

struct Record {
  // Any but `ready` is an intent whose result was never written: the call may have done all, part or none of its work.
  enum class Status { ready, creating, updating, destroying };

  std::string address;
  std::string type;
  std::string key;
  Status status = Status::ready;
  Value inputs;  // maps, with secrets sealed
  Value outputs;
  Strings needs;  // addresses, for destroying in order once the file no longer tells
  Strings hosts;

  bool operator==(const Record&) const = default;
  Value to_value() const;
  StoreEntry entry() const;
  static StoreEntry erasure(const std::string& address) { return {address, std::nullopt}; }
};

class State {
 public:
  // Throws Error if a record cannot be read: skipping one could leave a machine running unseen.
  explicit State(const Snapshot& snapshot);

  int64_t sequence() const { return sequence_; }
  // Fresh and random in a new state; identity() must be its first entry.
  const std::string& owner() const { return owner_; }
  StoreEntry identity() const;

  // What the state remembers of the deployment as a whole; null if nothing.
  const Value& setting(std::string_view name) const { return settings_[name]; }
  static StoreEntry setting_entry(std::string_view name, const Value& value);

  const std::vector<Record>& records() const { return records_; }  // by address
  const Record* find(const std::string& address) const;

  // The value with a salted digest in place of each secret, which is enough to notice a change.
  Value seal(const Value& value) const;

 private:
  int64_t sequence_;
  std::string owner_, salt_;
  Map settings_;
  std::vector<Record> records_;
  std::unordered_map<std::string_view, size_t> index_;
};

bool is_sealed(const Value& value);
bool holds_sealed(const Value& value);
// The value with the text "(secret)" in place of each secret, sealed or not.
Value without_secrets(const Value& value);

// A map's entries over another's.
Value overlay(const Value& base, const Map& over);

}  // namespace ingot
