#include "providers/aws/compute/ec2_machines.h"

#include <algorithm>
#include <set>

#include "base/encoding.h"
#include "providers/aws/compute/instances.h"
#include "providers/aws/compute/offerings.h"
#include "providers/aws/survey.h"
#include "providers/cloud/api_time.h"
#include "providers/cloud/first_boot.h"
#include "providers/cloud/lag.h"
#include "providers/cloud/node_login.h"

namespace ingot::aws {
namespace {

// Index 0 is left to the primary interface, except on a card that has no other.
int64_t device_index(const Value& type_info, int64_t card) {
  auto has_one_slot = [&](const Value& info) {
    return info["networkCardIndex"].text() == cat(card) && info["maximumNetworkInterfaces"].text() == "1";
  };
  return card == 0 || std::ranges::any_of(type_info["networkInfo"]["networkCards"].list(), has_one_slot) ? 0 : 1;
}

// `efa_type` describes the instance type, and is null for a machine without EFA.
List interfaces_for(const Value& inputs, const Value& subnet, const Value& efa_type) {
  const std::vector<int64_t> cards = efa_cards(efa_type);
  auto interface = [&](int64_t card) {
    return Map{{"DeviceIndex", device_index(efa_type, card)},
               {"SubnetId", subnet},
               {"SecurityGroupId", inputs["security_groups"]},
               {"DeleteOnTermination", true}};
  };
  Map primary = interface(0);
  if (std::ranges::contains(cards, 0)) primary.set("InterfaceType", "efa");
  if (cards.size() <= 1) primary.set("AssociatePublicIpAddress", inputs["has_public_ip"]);
  List interfaces = {primary};
  for (int64_t card : cards) {
    if (card == 0) continue;
    // With no IP address, so that the node has one route and the subnet does not fill up.
    Map other = interface(card);
    other.update({{"NetworkCardIndex", card}, {"InterfaceType", "efa-only"}});
    interfaces.push_back(other);
  }
  return interfaces;
}

// So that the machine takes a place in a group of Ingot's only if all its members have one.
Value placement_group_for(const Value& inputs, size_t count, const List& members) {
  if (inputs["placement_group"].is_text()) return inputs["placement_group"];
  auto is_inside = [&](const Value& member) { return member["placement"]["groupName"] == inputs["cluster"]; };
  return count + members.size() > 1 && std::ranges::all_of(members, is_inside) ? inputs["cluster"] : Value();
}

// An address such as storage.data/gpu-0 is a disk of that node.
Strings zones_of_disks(Client& client, const Calls& calls) {
  std::set<std::string> names, zones;
  for (const Call* call : calls) names.insert(call->inputs["name"].text());
  for (const Value& volume : survey(client, kVolumes, calls[0]->deployment)) {
    const Map tags = tags_of(volume);
    const std::string& address = tags[kAddressTag].text();
    if (tags[kOwnerTag].text() == calls[0]->deployment.owner && address.starts_with("storage.") &&
        names.contains(address.substr(address.find('/') + 1)) && !volume["status"].text().starts_with("delet"))
      zones.insert(volume["availabilityZone"].text());
  }
  return {zones.begin(), zones.end()};
}

bool is_member(const Value& instance, const Call& call) {
  const Map tags = tags_of(instance);
  return tags[kOwnerTag].text() == call.deployment.owner && tags[kGroupTag] == call.inputs["group"];
}

class Ec2Machines : public MachineApi {
 public:
  explicit Ec2Machines(Client& client) : client_(client) {}

  Strings zones_for(const Calls& calls) override {
    Strings allowed = sites_for(client_, calls[0]->inputs).keys();
    Strings pinned = zones_of_disks(client_, calls);
    if (pinned.size() > 1) {
      throw Error(cat("the disks of these nodes are in ", join(pinned, " and "), ", and one launch has one zone"),
                  "bring them back one by one, with --target");
    }
    const char* by = pinned.empty() ? "the group's other nodes are" : "their disks are";
    for (const Value& member : pinned.empty() ? members(calls) : List()) pinned.push_back(machine_of(member).zone);
    if (pinned.empty()) return allowed;
    Strings zones = allowed;
    std::erase_if(zones, [&](const std::string& zone) { return !std::ranges::contains(pinned, zone); });
    if (zones.empty()) {
      throw Error(cat(by, " in ", pinned[0], ", but new nodes can go only to ", join(allowed, ", ")),
                  "allow that zone, with a type that it offers, or give the new nodes a group of their own");
    }
    return zones;
  }

  size_t launch_limit(const Calls& calls) const override { return roster_limit(calls); }
  bool honours_tokens() const override { return true; }

  Strings run(const Calls& calls, const std::string& token, const std::string& zone) override {
    Map request = request_for(calls, zone);
    List tags = {tag_specification("instance", launch_tags(calls, token)),
                 tag_specification("volume", volume_tags(*calls[0])),
                 tag_specification("network-interface", interface_tags(*calls[0]))};
    request.update({{"ClientToken", token}, {"TagSpecification", tags}});
    Strings ids(calls.size());
    const Value reservation = send(request);
    for (const Value& instance : reservation["instancesSet"].list()) {
      // The answer to a token that was used before may be of another launch's size.
      const size_t index = parse_integer(instance["amiLaunchIndex"].text()).value_or(0);
      if (index < ids.size()) ids[index] = instance["instanceId"].text();
    }
    return ids;
  }

  Refusal classify(const ApiError& error) const override {
    if (error.code.starts_with("Idempotent")) return Refusal::token_used;
    const bool is_zones_fault = is_no_capacity(error.code) || error.code == "Unsupported" ||
                                error.code == "InsufficientFreeAddressesInSubnet" || error.code == "SpotMaxPriceTooLow";
    return is_zones_fault ? Refusal::no_capacity : Refusal::other;
  }

  List launched_with(const std::string& token) override {
    return list_objects(client_, kInstances, {{cat("tag:", kLaunchTag), token + "/*"}});
  }
  List describe(const Strings& ids) override { return list_by_id(client_, kInstances, ids); }
  Machine machine(const Value& description) const override { return machine_of(description); }

  void terminate(const Strings& ids) override {
    retry_while({"InvalidInstanceID.NotFound"}, listing_lag(),
                [&] { client_.ec2("TerminateInstances", {{"InstanceId", ids}}); });
  }

 private:
  // Afresh, since some may have been replaced, or launched, since the plan.
  List members(const Calls& calls) {
    List found = living(list_objects(
        client_, kInstances,
        {{cat("tag:", kGroupTag), calls[0]->inputs["group"]}, {cat("tag:", kOwnerTag), calls[0]->deployment.owner}}));
    std::erase_if(found, [&](const Value& instance) {
      return std::ranges::contains(calls, machine_of(instance).key, [](const Call* call) { return call->key; });
    });
    return found;
  }

  Map request_for(const Calls& calls, const std::string& zone) {
    const Call& call = *calls[0];
    const Value& inputs = call.inputs;
    const List others = inputs["efa"].text() == "auto" || inputs["cluster"].is_text() ? members(calls) : List();
    const Value efa_type = joins_with_efa(inputs, calls.size(), others)
                               ? instance_type_info(client_, inputs["instance_type"].text())
                               : Value();
    const Map root = {
        {"VolumeSize", inputs["disk"]}, {"VolumeType", "gp3"}, {"Encrypted", true}, {"DeleteOnTermination", true}};
    Map request = {
        {"MinCount", calls.size()},
        {"MaxCount", calls.size()},
        {"ImageId", inputs["image"]},
        {"InstanceType", inputs["instance_type"]},
        {"KeyName", inputs["key_pair"]},
        {"UserData", to_base64(cloud_config(inputs["ssh"]["user"].text(), first_keys(call)))},
        {"IamInstanceProfile", Map{{"Name", inputs["instance_profile"]}}},
        {"BlockDeviceMapping",
         List{Map{{"DeviceName", image_info(client_, inputs["image"].text())["rootDeviceName"]}, {"Ebs", root}}}},
        // The second hop is for containers.
        {"MetadataOptions",
         Map{{"HttpEndpoint", "enabled"}, {"HttpTokens", "required"}, {"HttpPutResponseHopLimit", 2}}},
        {"NetworkInterface", interfaces_for(inputs, sites_for(client_, inputs)[zone], efa_type)},
        {"Placement",
         Map{{"AvailabilityZone", zone}, {"GroupName", placement_group_for(inputs, calls.size(), others)}}}};
    add_market(request, inputs, zone);
    return request;
  }

  void add_market(Map& request, const Value& inputs, const std::string& zone) {
    if (inputs["spot"].boolean()) {
      // A persistent request would launch machines behind Ingot's back.
      const Map once = {{"SpotInstanceType", "one-time"}, {"InstanceInterruptionBehavior", "terminate"}};
      return request.set("InstanceMarketOptions", Map{{"MarketType", "spot"}, {"SpotOptions", once}});
    }
    request.set("InstanceInitiatedShutdownBehavior", "stop");
    const Value& id = inputs["capacity_reservation"];
    if (id.is_null()) return;
    const Value reservation = reservation_info(client_, id.text());
    request.set("CapacityReservationSpecification",
                Map{{"CapacityReservationTarget", Map{{"CapacityReservationId", id}}}});
    if (reservation["reservationType"].text() == "capacity-block")
      request.set("InstanceMarketOptions", Map{{"MarketType", "capacity-block"}});
    if (const std::string& arn = reservation["placementGroupArn"].text(); !arn.empty())
      request.set("Placement", Map{{"AvailabilityZone", zone}, {"GroupName", arn.substr(arn.rfind('/') + 1)}});
  }

  // What was made a moment ago, and above all a profile of IAM's, may not have reached EC2 yet.
  Value send(const Map& request) {
    static const Strings kNotYet = {"InvalidGroup.NotFound", "InvalidSubnetID.NotFound", "InvalidKeyPair.NotFound",
                                    "InvalidPlacementGroup.Unknown"};
    const int64_t deadline = epoch_seconds() + 4 * listing_lag();
    Value reservation;
    bool is_in_doubt = false;
    wait_for("EC2 to catch up", std::chrono::seconds(4 * listing_lag()) + std::chrono::minutes(10), [&] {
      try {
        reservation = client_.ec2("RunInstances", request);
        return true;
      } catch (ApiError& error) {
        // The token makes another try safe, but a later refusal does not undo what an earlier try may have done.
        error.in_doubt = is_in_doubt = is_in_doubt || error.in_doubt;
        const bool may_lag =
            std::ranges::contains(kNotYet, error.code) || lower(error.what()).contains("iam instance profile");
        if (!may_lag || epoch_seconds() > deadline) throw;
        return false;
      }
    });
    return reservation;
  }

  Client& client_;
};

}  // namespace

bool joins_with_efa(const Value& inputs, size_t count, const List& members) {
  if (inputs["efa"].text() != "auto") return inputs["efa"].text() == "true";
  return count + members.size() > 1 && std::ranges::all_of(members, has_efa);
}

List surveyed_members(Client& client, const Call& call) {
  List members = living(survey(client, kInstances, call.deployment));
  std::erase_if(members, [&](const Value& instance) { return !is_member(instance, call); });
  return members;
}

Fleet& fleet_at(const Place& place) {
  struct Entry {
    explicit Entry(const Place& place) : machines(client_at(place)), fleet(machines) {}
    Ec2Machines machines;
    Fleet fleet;
  };
  static std::mutex mutex;
  static std::map<Place, Entry> entries;
  const std::lock_guard lock(mutex);
  return entries.try_emplace(place, place).first->second.fleet;
}

}  // namespace ingot::aws
