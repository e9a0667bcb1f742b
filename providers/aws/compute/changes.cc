#include "providers/aws/compute/changes.h"

#include <algorithm>

#include "providers/aws/compute/ec2_machines.h"
#include "providers/aws/compute/instances.h"
#include "providers/aws/storage/volume.h"
#include "providers/cloud/api_time.h"
#include "providers/cloud/lag.h"

namespace ingot::aws {
namespace {

using State = Machine::State;

// The listing may show a state before the API acts on it.
void ask(Client& client, const char* action, const Map& parameters) {
  retry_while({"IncorrectInstanceState"}, listing_lag(), [&] { client.ec2(action, parameters); });
}

void set_type(Client& client, const std::string& id, const Value& type) {
  ask(client, "ModifyInstanceAttribute", {{"InstanceId", id}, {"InstanceType", Map{{"Value", type}}}});
}

}  // namespace

Machine stop_instance(Client& client, const std::string& id) {
  Fleet& fleet = fleet_at(client.place());
  const Machine machine = fleet.at_rest(id);
  if (is_spot(machine.description))
    throw Error(cat(id, " is a spot node, which cannot be stopped"), "`ingot destroy --target` removes it");
  if (machine.state == State::running) ask(client, "StopInstances", {{"InstanceId", List{id}}});
  return fleet.await(id, {State::stopped});
}

Machine start_instance(Client& client, const std::string& id) {
  Fleet& fleet = fleet_at(client.place());
  if (Machine machine = fleet.at_rest(id); machine.state == State::running) return machine;
  try {
    ask(client, "StartInstances", {{"InstanceId", List{id}}});
  } catch (const ApiError& error) {
    if (!is_no_capacity(error.code)) throw;
    throw ApiError(cat("there is no capacity to start ", id, " in its zone"),
                   "it stays stopped, with its disk; try again later", error.status, error.code, false);
  }
  // A start that fails after all ends where it began.
  Machine machine;
  const Value running = look_past_lag(epoch_seconds(), [&] {
    machine = fleet.at_rest(id);
    return machine.state == State::running ? Value(true) : Value();
  });
  if (running.is_null())
    throw ApiError(cat(id, " did not start: ", machine.reason), "it stays stopped, with its disk", 0, "", false);
  return machine;
}

Machine resize(Client& client, const Call& call, Machine machine) {
  const Value wanted = call.inputs["instance_type"], had = machine.description["instanceType"];
  if (had != wanted && machine.state == State::running) {
    call.note({{kResizedFrom, had}});
    call.commit();
    call.progress("stopping it");
    machine = stop_instance(client, machine.id);
  }
  if (had != wanted) set_type(client, machine.id, wanted);
  const Value old = call.outputs[kResizedFrom];
  if (old.is_null()) return machine;
  call.progress("starting it as " + wanted.text());
  try {
    return start_instance(client, machine.id);
  } catch (const ApiError& error) {
    if (error.in_doubt || old == wanted) throw;
    set_type(client, machine.id, old);
    start_instance(client, machine.id);
    call.note({{kResizedFrom, {}}});
    throw Error(cat("it could not start as ", wanted.text(), ": ", describe(error).message),
                cat("it runs again as ", old.text(), ", with its disk; apply again later, or choose another type"));
  }
}

bool grow_root_volume(Client& client, const Call& call, const Value& instance) {
  const std::string id = root_volume(instance);
  if (id.empty()) return false;
  const Value volume = look_at_volume(client, id), wanted = Map{{"size", call.inputs["disk"]}};
  if (modifications(volume, wanted).empty() && call.outputs[kGrowing].is_null()) return false;
  call.note({{kGrowing, true}});
  call.commit();
  Volume(client, volume).modify(wanted);
  return true;
}

void set_security_groups(Client& client, const Call& call, const Value& instance) {
  const Value& wanted = call.inputs["security_groups"];
  if (std::ranges::is_permutation(security_groups(instance), wanted.texts())) return;
  const List& interfaces = instance["networkInterfaceSet"].list();
  if (interfaces.size() <= 1)
    return ask(client, "ModifyInstanceAttribute", {{"InstanceId", instance["instanceId"]}, {"GroupId", wanted}});
  auto set = [&](const Value& interface) {
    client.ec2("ModifyNetworkInterfaceAttribute",
               {{"NetworkInterfaceId", interface["networkInterfaceId"]}, {"SecurityGroupId", wanted}});
  };
  // The primary one last, since it is the one that a plan looks at.
  const Value primary = primary_interface(instance);
  for (const Value& interface : interfaces) {
    if (interface != primary && interface["interfaceType"].text().starts_with("efa")) set(interface);
  }
  set(primary);
}

void set_instance_profile(Client& client, const Call& call, const Value& instance) {
  const Value &wanted = call.inputs["instance_profile"], &id = instance["instanceId"];
  if (instance_profile(instance) == wanted) return;
  constexpr Kind kAssociations{"DescribeIamInstanceProfileAssociations", "iamInstanceProfileAssociationSet",
                               "associationId", ""};
  const Value profile = Map{{"Name", wanted}};
  // A new profile takes a while to reach EC2.
  retry_while({"InvalidParameterValue", "IncorrectState"}, 2 * listing_lag(), [&] {
    for (const Value& association : list_objects(client, kAssociations, {{"instance-id", id}})) {
      if (association["state"].text().starts_with("disassociat")) continue;
      if (instance_profile(association) == wanted) return;
      client.ec2("DisassociateIamInstanceProfile", {{"AssociationId", association["associationId"]}});
    }
    if (!wanted.is_null())
      client.ec2("AssociateIamInstanceProfile", {{"InstanceId", id}, {"IamInstanceProfile", profile}});
  });
}

void set_tags(Client& client, const Call& call, const Value& instance, Strings dropped, bool is_edited) {
  if (is_edited && !is_imported(instance)) {
    List ids = {root_volume(instance)};
    for (const Value& interface : instance["networkInterfaceSet"].list())
      ids.push_back(interface["networkInterfaceId"]);
    List keys;
    for (const std::string& key : dropped) keys.push_back(Map{{"Key", key}});
    client.ec2("CreateTags", {{"ResourceId", ids}, {"Tag", tag_list(volume_tags(call))}});
    if (!keys.empty()) client.ec2("DeleteTags", {{"ResourceId", ids}, {"Tag", keys}});
  }
  Map wanted = node_tags(call);
  if (const Value name = tags_of(instance)["Name"]; name.is_text() && !call.inputs["tags"].map().find("Name"))
    wanted.set("Name", name);
  dropped.emplace_back(kImageTag);
  retag(client, {instance}, kInstances.id, wanted, dropped);
}

}  // namespace ingot::aws
