#include "providers/aws/pieces/ec2_piece.h"

#include <algorithm>

#include "base/parallel.h"
#include "providers/aws/compute/ec2_machines.h"
#include "providers/aws/compute/instances.h"
#include "providers/cloud/api_time.h"
#include "providers/cloud/lag.h"

namespace ingot::aws {
namespace {

Schema as_piece(Schema schema) {
  schema.section = Schema::Section::none;
  return schema;
}

}  // namespace

List tags_for(std::string_view resource_type, const Call& call) {
  return {tag_specification(resource_type, wanted_tags(call))};
}

Ec2Piece::Ec2Piece(Schema schema, Kind kind, const char* tag_id, Strings endings)
    : AwsType(as_piece(std::move(schema))), kind_(kind), tag_id_(tag_id), endings_(std::move(endings)) {}

std::vector<TaggedObject> Ec2Piece::tagged(const Deployment& deployment, const Place& place) {
  std::vector<TaggedObject> found;
  for (const Value& object : survey(client_at(place), kind_, deployment)) {
    const Map tags = tags_of(object);
    const std::string& address = tags[kAddressTag].text();
    if (address.starts_with("aws.") && std::ranges::contains(endings_, address.substr(address.rfind('.') + 1)))
      found.push_back(tagged_object(tags, object[kind_.id].text(), place_inputs(place), {{"id", object[kind_.id]}}));
  }
  return found;
}

std::vector<Reading> Ec2Piece::read_at(Client& client, std::span<const Call> calls) {
  const List objects = find_objects(client, kind_, calls);
  std::vector<Reading> readings(calls.size());
  parallel_for(calls.size(), calls.size(), [&](size_t i) {
    Reading& reading = readings[i];
    if (objects[i].is_null()) {
      reading.exists = calls[i].outputs["id"].is_null() && !calls[i].outputs[kAttempted].is_null();
      return;
    }
    Strings drift = inspect(client, calls[i], objects[i], reading);
    if (lacks_tags(objects[i], wanted_tags(calls[i]))) drift.emplace_back(kTagsDrifted);
    reading.outputs.update({{"id", objects[i][kind_.id]}, {"drift", drift}});
  });
  return readings;
}

Value Ec2Piece::look(Client& client, const Call& call) const {
  const std::string& id = call.outputs["id"].text();
  return first_of(id.empty() ? list_own(client, kind_, call) : list_by_id(client, kind_, {id}));
}

Map Ec2Piece::create(const Call& call) {
  Client& client = enter(call);
  Value object;
  if (call.outputs["id"].is_text()) {
    object = look_past_lag(epoch_seconds(), [&] { return look(client, call); });
    if (object.is_null()) throw Error(cat(call.outputs["id"].text(), " has just been deleted"), "plan again");
  } else {
    object = create_once(call, kAttempted, [&] { return look(client, call); }, [&] { make(client, call); });
  }
  refuse_foreign(object, call, object[kind_.id].text());
  retag(client, {object}, tag_id_, wanted_tags(call), dropped_tags(call));
  Map outputs = common_outputs(call, object[kind_.id]);
  outputs.update(complete(client, call, object));
  return outputs;
}

void Ec2Piece::destroy(const Call& call) {
  Client& client = enter(call);
  const Value& since = call.outputs[call.outputs["created"].is_null() ? kAttempted : "created"];
  const Value object = look_past_lag(since, [&] { return look(client, call); });
  if (object.is_null()) return;
  require_owner(tags_of(object), call, object[kind_.id].text());
  // Machines hold on to their network until they are gone, and a little longer. Those that an earlier run left
  // shutting down have no record any more.
  for (const Value& instance : survey(client, kInstances, call.deployment)) {
    if (const Machine machine = machine_of(instance); !machine.lives()) fleet_at(client.place()).terminate(machine);
  }
  retry_while({"DependencyViolation", "InvalidPlacementGroup.InUse"}, 5 + 4 * listing_lag(),
              [&] { remove(client, call, object); });
}

}  // namespace ingot::aws
