#include "providers/aws/aws_type.h"

#include "base/parallel.h"
#include "providers/aws/settings.h"
#include "providers/cloud/lag.h"

namespace ingot::aws {
namespace {

std::optional<Diagnostic> wrong_account(Client& client, const Call& call) {
  const std::string& recorded = call.outputs["account"].text();
  if (recorded.empty() || recorded == client.account()) return std::nullopt;
  return Diagnostic{cat("it is in the AWS account ", recorded, ", but the credentials are for ", client.account()),
                    "use credentials for that account, as with AWS_PROFILE"};
}

}  // namespace

AwsType::AwsType(Schema schema) : schema_(std::move(schema)) {
  for (const Field& field : {Field{.name = "region", .replaces = true, .internal = true},
                             {.name = "profile", .internal = true},
                             {.name = "tags", .type = Field::Type::any, .internal = true}}) {
    if (!schema_.has_attribute(field.name)) schema_.inputs.push_back(field);
  }
  // An update of a piece may have to make its object, as when an earlier run was cut off before that.
  const bool is_made_once = schema_.role == Schema::Role::machine;
  for (const Output& output : {Output{"id", "AWS's name for it", true},
                               {"account", "the AWS account that it is in", true},
                               {"created", "when Ingot made it, in seconds since 1970", is_made_once}}) {
    if (!schema_.has_attribute(output.name)) schema_.outputs.push_back(output);
  }
}

std::vector<Reading> AwsType::read(std::span<const Call> calls) {
  std::map<Place, std::vector<size_t>> by_place;
  for (size_t i = 0; i < calls.size(); ++i) {
    by_place[Place::of(calls[i].inputs)].push_back(i);
    const std::lock_guard lock(mutex_);
    recorded_[calls[i].address] = calls[i].inputs;
  }
  const std::vector batches(by_place.begin(), by_place.end());
  std::vector<Reading> readings(calls.size());
  parallel_for(batches.size(), batches.size(), [&](size_t batch) {
    Client& client = client_at(batches[batch].first);
    std::vector<size_t> positions;
    std::vector<Call> here;
    for (size_t i : batches[batch].second) {
      readings[i].failure = wrong_account(client, calls[i]);
      if (readings[i].failure) continue;
      positions.push_back(i);
      here.push_back(calls[i]);
    }
    if (here.empty()) return;
    std::vector<Reading> found = read_at(client, here);
    for (size_t n = 0; n < positions.size(); ++n) {
      found.at(n).outputs.set("account", client.account());
      readings[positions[n]] = std::move(found[n]);
    }
  });
  return readings;
}

Preview AwsType::preview(const Call& call) {
  const std::string recorded = recorded_inputs(call.address)["region"].text(), &wanted = call.inputs["region"].text();
  if (!recorded.empty() && recorded != wanted && is_assumed(wanted)) {
    throw InvalidInput(cat(call.address, " is in ", recorded, ", but the file names no region, and yours is ", wanted),
                       cat("add `region: ", recorded, "` under `providers.aws`"));
  }
  return look_ahead(call);
}

Client& AwsType::enter(const Call& call) {
  Client& client = client_at(Place::of(call.inputs));
  if (const auto problem = wrong_account(client, call)) throw Error(*problem);
  if (call.outputs["account"].is_null()) call.note({{"account", client.account()}});
  return client;
}

Map AwsType::common_outputs(const Call& call, const Value& id) {
  const Value& created = call.outputs["created"];
  return {{"id", id},
          {"account", client_at(Place::of(call.inputs)).account()},
          {"created", created.is_null() ? Value(epoch_seconds()) : created}};
}

Strings AwsType::dropped_tags(const Call& call) const {
  Strings keys = recorded_inputs(call.address)["tags"].map().keys();
  std::erase_if(keys, [&](const std::string& key) { return call.inputs["tags"].map().find(key) != nullptr; });
  return keys;
}

Value AwsType::recorded_inputs(const std::string& address) const {
  const std::lock_guard lock(mutex_);
  const auto found = recorded_.find(address);
  return found == recorded_.end() ? Value() : found->second;
}

Map place_inputs(const Place& place) {
  return {{"region", place.region}, {"profile", place.profile.empty() ? Value() : Value(place.profile)}};
}

}  // namespace ingot::aws
