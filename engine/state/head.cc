#include "engine/state/head.h"

#include "base/hash.h"
#include "base/json.h"

namespace ingot {
namespace {

constexpr const char* kFormatKey = "ingot_state";
constexpr int64_t kFormat = 1;

// Calls `read` with the object's JSON, once its format is known to be this one.
auto read_object(std::string_view text, const std::string& shown, const auto& read) {
  int64_t format = 0;
  try {
    const Value object = parse_json(text);
    format = object.is_map() ? object[kFormatKey].integer() : 0;
    if (format <= 0) throw Error("it holds no state");
    if (format == kFormat) return read(object);
  } catch (const Error& error) {
    throw damaged_state(shown, error.what());
  }
  throw Error(cat(shown, " has format ", format, ", and this version of Ingot reads up to ", kFormat), "upgrade Ingot");
}

StateChanges changes_from(const Value& object) {
  if (!object["entries"].is_map()) throw Error("its entries are missing");
  StateChanges changes;
  for (const auto& [key, value] : object["entries"].map())
    changes.emplace_hint(changes.end(), key, value.is_null() ? std::nullopt : std::optional(value.text()));
  return changes;
}

Value changes_value(const StateChanges& changes) {
  Map map;
  map.reserve(changes.size());
  for (const auto& [key, text] : changes) map.set(key, text ? Value(*text) : Value());
  return map;
}

}  // namespace

Error damaged_state(const std::string& shown, std::string_view cause) {
  return Error(cat(shown, " is damaged: ", cause),
               "restore it from the bucket's versions or a backup; Ingot does not guess what it owns");
}

StateHead StateHead::parse(std::string_view text, const std::string& shown) {
  return read_object(text, shown, [](const Value& object) {
    if (object["id"].text().empty() || object["sequence"].is_null() || !object["parts"].is_list())
      throw Error("a field is missing");
    StateHead head{.id = object["id"].text(),
                   .sequence = object["sequence"].integer(),
                   .written_at = object["written_at"].text(),
                   .written_by = object["written_by"].text(),
                   .parts = object["parts"].texts(),
                   .entries = changes_from(object)};
    if (!object["lease"].is_null()) head.lease = Lease::from_value(object["lease"]);
    for (const Value& kept : object["versions"].list()) {
      head.versions.push_back({kept["number"].integer(), kept["sequence"].integer(), kept["records"].integer(),
                               kept["time"].text(), kept["by"].text(), kept["object"].text()});
    }
    return head;
  });
}

std::string StateHead::serialize() const {
  List kept;
  for (const StateVersion& version : versions) {
    kept.emplace_back(Map{{"number", version.number},
                          {"sequence", version.sequence},
                          {"records", version.records},
                          {"time", version.time},
                          {"by", version.by},
                          {"object", version.object}});
  }
  return to_json(Map{{kFormatKey, kFormat},
                     {"id", id},
                     {"write", random_hex(16)},
                     {"lease", lease ? lease->to_value() : Value()},
                     {"sequence", sequence},
                     {"written_at", written_at},
                     {"written_by", written_by},
                     {"versions", std::move(kept)},
                     {"parts", parts},
                     {"entries", changes_value(entries)}});
}

StateChanges parse_state_data(std::string_view text, const std::string& shown) {
  return read_object(text, shown, changes_from);
}

std::string serialize_state_data(const StateChanges& changes) {
  return to_json(Map{{kFormatKey, kFormat}, {"entries", changes_value(changes)}});
}

}  // namespace ingot
