// `aws.mount_targets`: the way from a network to a file system, in each zone, behind a security group that admits NFS
// from the nodes that use it. Mount targets take no tags, so Ingot's are known by that group. If the file system has
// another's, they are used as they are, and nothing is made.
#include <algorithm>
#include <atomic>

#include "base/json.h"
#include "base/parallel.h"
#include "providers/aws/storage/efs.h"
#include "providers/aws/storage/storage_type.h"
#include "providers/cloud/lag.h"

namespace ingot::aws {
namespace {

constexpr const char* kFileSystemTag = "ingot-file-system";
constexpr const char* kGroupAttempted = "group_attempted";
constexpr int64_t kNfsPort = 2049, kCatchUpSeconds = 300;
constexpr std::chrono::seconds kLimit{900};

Schema targets_schema() {
  return {
      .type = kMountTargetsType,
      .inputs = {{.name = "file_system", .replaces = true, .internal = true},
                 {.name = "vpc", .replaces = true, .internal = true},
                 {.name = "subnets", .type = Field::Type::any, .doc = "a list for each group", .internal = true},
                 {.name = "sources", .type = Field::Type::any, .doc = "security groups, likewise", .internal = true}},
      .outputs = {{"id", "of the security group, if Ingot made one"}, {"addresses", "of the mount targets, by zone"}},
      .section = Schema::Section::none};
}

Strings flattened(const Value& lists) {
  Strings all;
  for (const Value& list : lists.list()) {
    for (const std::string& item : list.texts()) {
      if (!std::ranges::contains(all, item)) all.push_back(item);
    }
  }
  return all;
}

Map addresses_of(List targets) {
  auto zone_of = [](const Value& target) { return target["AvailabilityZoneName"].text(); };
  std::ranges::sort(targets, {}, zone_of);
  Map addresses;
  for (const Value& target : targets) {
    if (!is_leaving(target) && target["IpAddress"].is_text()) addresses.set(zone_of(target), target["IpAddress"]);
  }
  return addresses;
}

// The groups that may reach NFS. Rules of any other sort are someone's own, and stay.
Strings admitted_by(const Value& group) {
  Strings sources;
  for (const Value& rule : group["ipPermissions"].list()) {
    if (rule["ipProtocol"].text() != "tcp" || rule["fromPort"].text() != cat(kNfsPort) ||
        rule["toPort"].text() != cat(kNfsPort))
      continue;
    for (const Value& source : rule["groups"].list()) sources.push_back(source["groupId"].text());
  }
  return sources;
}

void set_sources(Client& client, const Value& group, const Strings& wanted) {
  auto change = [&](const char* action, const char* done_already, const std::string& source) {
    const Map rule = {{"IpProtocol", "tcp"},
                      {"FromPort", kNfsPort},
                      {"ToPort", kNfsPort},
                      {"Groups", List{Value(Map{{"GroupId", source}})}}};
    retry_while({"InvalidGroup.NotFound"}, listing_lag(), [&] {
      unless_code({done_already},
                  [&] { client.ec2(action, {{"GroupId", group["groupId"]}, {"IpPermissions", List{Value(rule)}}}); });
    });
  };
  const Strings admitted = admitted_by(group);
  for (const std::string& source : wanted) {
    if (!std::ranges::contains(admitted, source))
      change("AuthorizeSecurityGroupIngress", "InvalidPermission.Duplicate", source);
  }
  for (const std::string& source : admitted) {
    if (!std::ranges::contains(wanted, source))
      change("RevokeSecurityGroupIngress", "InvalidPermission.NotFound", source);
  }
}

// Afresh. Null proves that there is none.
Value find_group(Client& client, const Call& call) {
  const Value& id = call.outputs["id"];
  if (id.is_null() && call.outputs[kGroupAttempted].is_null()) return {};
  return look_past_lag(call.outputs[call.outputs[kGroupAttempted].is_null() ? "created" : kGroupAttempted], [&] {
    return first_of(id.is_text() ? list_by_id(client, kSecurityGroups, {id.text()})
                                 : list_own(client, kSecurityGroups, call));
  });
}

Value create_group(Client& client, const Call& call) {
  call.note({{"id", {}}, {"created", epoch_seconds()}});
  Map tags = wanted_tags(call);
  tags.set(kFileSystemTag, call.inputs["file_system"]);
  const Map parameters = {{"GroupName", "ingot-nfs-" + call.key},
                          {"GroupDescription", "NFS from the nodes that mount " + call.inputs["file_system"].text()},
                          {"VpcId", call.inputs["vpc"]},
                          {"TagSpecification", List{tag_specification("security-group", tags)}}};
  // Its name makes a second one impossible.
  auto make = [&] {
    retry_while({"InvalidVpcID.NotFound"}, listing_lag(), [&] {
      unless_code({"InvalidGroup.Duplicate"}, [&] { client.ec2("CreateSecurityGroup", parameters); });
    });
  };
  return create_once(call, kGroupAttempted, [&] { return first_of(list_own(client, kSecurityGroups, call)); }, make);
}

// From each zone to the first of the subnets in it.
Map subnets_by_zone(Client& client, const Strings& ids) {
  List subnets;
  look_past_lag(epoch_seconds(), [&] {
    subnets = list_by_id(client, kSubnets, ids);
    return subnets.size() == ids.size() ? Value(true) : Value();
  });
  Map by_zone;
  for (const std::string& id : ids) {
    const auto subnet = std::ranges::find(subnets, id, [](const Value& one) { return one["subnetId"].text(); });
    if (subnet == subnets.end()) throw Error(cat("there is no subnet ", id));
    if (const std::string& zone = (*subnet)["availabilityZone"].text(); !by_zone.find(zone)) by_zone.set(zone, id);
  }
  return by_zone;
}

// False if EFS does not serve the subnet's zone. A second one in a zone is refused, which makes this safe to repeat.
bool create_target(Client& client, const std::string& file_system, const Value& subnet, const Value& group) {
  const Map body = {{"FileSystemId", file_system}, {"SubnetId", subnet}, {"SecurityGroups", List{group["groupId"]}}};
  return unless_code({"UnsupportedAvailabilityZone", "AvailabilityZonesMismatch"}, [&] {
    retry_while({"SecurityGroupNotFound", "SubnetNotFound", "FileSystemNotFound", "IncorrectFileSystemLifeCycleState"},
                listing_lag(), [&] {
                  unless_code({"MountTargetConflict"}, [&] {
                    client.efs({.method = "POST", .path = efs_path("mount-targets"), .body = to_json(body)});
                  });
                });
  });
}

List await_targets(Client& client, const std::string& file_system, const std::function<bool(const List&)>& enough) {
  List targets;
  wait_for("the mount targets of " + file_system, kLimit, [&] {
    targets = list_mount_targets(client, file_system);
    for (const Value& target : targets) {
      if (target["LifeCycleState"].text() == "error")
        throw Error(cat("AWS reports that ", target["MountTargetId"].text(), " has failed"),
                    "delete it, and apply again");
    }
    auto is_ready = [](const Value& target) { return target["LifeCycleState"].text() == "available"; };
    return enough(targets) && std::ranges::all_of(targets, is_ready);
  });
  return targets;
}

Map make_targets(Client& client, const Call& call, const Value& group, const Map& present) {
  const std::string& file_system = call.inputs["file_system"].text();
  const Map subnets = subnets_by_zone(client, flattened(call.inputs["subnets"]));
  Strings zones = subnets.keys();
  std::erase_if(zones, [&](const std::string& zone) { return present.find(zone) != nullptr; });
  if (!zones.empty()) {
    call.progress(cat("making ", counted(zones.size(), "mount target")));
    note_attempt(call);
  }
  parallel_for(zones.size(), zones.size(), [&](size_t i) {
    if (!create_target(client, file_system, subnets[zones[i]], group)) zones[i].clear();
  });
  std::erase(zones, "");
  if (zones.empty() && present.empty()) throw Error(cat("EFS serves none of the zones ", join(subnets.keys(), ", ")));
  return addresses_of(await_targets(client, file_system, [&](const List& targets) {
    const Map addresses = addresses_of(targets);
    return std::ranges::all_of(zones, [&](const std::string& zone) { return addresses.find(zone) != nullptr; });
  }));
}

void require_network(const Call& call, const List& targets) {
  for (const Value& target : targets) {
    if (is_leaving(target) || target["VpcId"] == call.inputs["vpc"]) continue;
    throw Error(
        cat(call.inputs["file_system"].text(), " has its mount targets in ", target["VpcId"].text(),
            ", and can be mounted in that network only"),
        cat("give its nodes `aws: { vpc: ", target["VpcId"].text(), ", subnets: [", target["SubnetId"].text(), "] }`"));
  }
}

// Whether any of those that have the group are left.
bool delete_targets(Client& client, const std::string& file_system, const std::string& group) {
  const List targets = list_mount_targets(client, file_system);
  std::atomic<bool> left = false;
  parallel_for(targets.size(), targets.size(), [&](size_t i) {
    const std::string path = efs_path("mount-targets/", targets[i]["MountTargetId"].text());
    auto delete_if_own = [&] {
      if (!std::ranges::contains(client.efs({.path = path + "/security-groups"})["SecurityGroups"].texts(), group))
        return;
      left = true;
      client.efs({.method = "DELETE", .path = path});
    };
    if (is_leaving(targets[i]) || !unless_code({"MountTargetNotFound", "IncorrectMountTargetState"}, delete_if_own))
      left = true;
  });
  return left;
}

class MountTargetsType : public StorageType {
 public:
  MountTargetsType() : StorageType(targets_schema()) {}

  Map create(const Call& call) override { return update(call); }

  Map update(const Call& call) override {
    Client& client = enter(call);
    const std::string& file_system = call.inputs["file_system"].text();
    const List targets = await_targets(client, file_system, [](const List&) { return true; });
    require_network(call, targets);
    Value group = find_group(client, call);
    Map addresses = addresses_of(targets);
    if (!group.is_null() || addresses.empty()) {
      if (group.is_null()) group = create_group(client, call);
      const TagChanges tags = tag_changes(call, tags_of(group), group["groupId"].text());
      retag(client, {group}, "groupId", tags.added, tags.removed);
      set_sources(client, group, flattened(call.inputs["sources"]));
      addresses = make_targets(client, call, group, addresses);
    }
    Map outputs = common_outputs(call, group["groupId"]);
    outputs.set("addresses", addresses);
    return outputs;
  }

  void destroy(const Call& call) override {
    Client& client = enter(call);
    const Value group = find_group(client, call);
    if (group.is_null()) return;
    const std::string& id = group["groupId"].text();
    require_owner(tags_of(group), call, id);
    const std::string file_system = tags_of(group)[kFileSystemTag].is_text() ? tags_of(group)[kFileSystemTag].text()
                                                                             : call.inputs["file_system"].text();
    // A mount target that a run made just before it was cut off may not be listed yet.
    look_past_lag(call.outputs[kAttempted], [] { return Value(); });
    wait_for("the mount targets to be deleted", kLimit, [&] { return !delete_targets(client, file_system, id); });
    retry_while({"DependencyViolation"}, kCatchUpSeconds, [&] {
      unless_code({"InvalidGroup.NotFound"}, [&] { client.ec2("DeleteSecurityGroup", {{"GroupId", id}}); });
    });
  }

  std::vector<TaggedObject> tagged(const Deployment& deployment, const Place& place) override {
    std::vector<TaggedObject> objects;
    for (const Value& group : survey(client_at(place), kSecurityGroups, deployment)) {
      const Map tags = tags_of(group);
      if (tags[kFileSystemTag].is_null()) continue;
      Map inputs = place_inputs(place);
      inputs.set("file_system", tags[kFileSystemTag]);
      objects.push_back(tagged_object(tags, group["groupId"].text(), inputs, {{"id", group["groupId"]}}));
    }
    return objects;
  }

 private:
  Reading read_one(Client& client, const Call& call, const Value& group) {
    if (group.is_null() && call.outputs["id"].is_text()) return {.exists = false};
    Reading reading;
    Value file_system = call.inputs["file_system"];
    if (!group.is_null()) {
      if (const Value tagged = tags_of(group)[kFileSystemTag]; tagged.is_text()) file_system = tagged;
      reading.inputs = {{"file_system", file_system}, {"vpc", group["vpcId"]}};
      reading.outputs.set("id", group["groupId"]);
    }
    if (!file_system.is_text()) return reading;
    const Strings recorded = call.outputs["addresses"].map().keys();
    Map addresses;
    Strings lost;
    look_past_lag(call.outputs["created"], [&] {
      addresses = addresses_of(list_mount_targets(client, file_system.text()));
      lost = recorded;
      std::erase_if(lost, [&](const std::string& zone) { return addresses.find(zone) != nullptr; });
      return lost.empty() ? Value(true) : Value();
    });
    reading.outputs.set("addresses", addresses);
    remember(call, Map{{"group", group}, {"lost", lost}});
    return reading;
  }

  std::vector<Reading> read_at(Client& client, std::span<const Call> calls) override {
    const List groups = find_objects(client, kSecurityGroups, calls);
    std::vector<Reading> readings(calls.size());
    parallel_for(calls.size(), calls.size(), [&](size_t i) { readings[i] = read_one(client, calls[i], groups[i]); });
    return readings;
  }

  static Preview preview_new(const Call& call) {
    if (!call.inputs["file_system"].known()) return {};
    const List targets = list_mount_targets(client_at(Place::of(call.inputs)), call.inputs["file_system"].text());
    const Map addresses = addresses_of(targets);
    if (addresses.empty()) return {};
    require_network(call, targets);
    return {.outputs = {{"addresses", addresses}}, .needless = true};
  }

  Preview look_ahead(const Call& call) override {
    const Value recorded = recorded_inputs(call.address), seen = recall(call);
    if (recorded.is_null()) return preview_new(call);
    Preview preview;
    if (seen.is_null()) return preview;
    if (const Strings lost = seen["lost"].texts(); !lost.empty()) {
      preview.differences.push_back(cat("the mount target in ", join(lost, " and "), " is gone"));
    } else if (call.outputs["addresses"].map().empty()) {
      preview.differences.emplace_back("the file system has no mount target");
    } else if (recorded["subnets"] == call.inputs["subnets"] && call.outputs[kAttempted].is_null()) {
      preview.outputs.set("addresses", call.outputs["addresses"]);
    }
    const Value& group = seen["group"];
    if (group.is_null()) return preview;
    if (!tag_changes(call, tags_of(group), group["groupId"].text()).empty())
      preview.differences.emplace_back("its tags differ");
    if (call.inputs["sources"].known() &&
        !std::ranges::is_permutation(admitted_by(group), flattened(call.inputs["sources"])))
      preview.differences.emplace_back("its security group admits others than the nodes that mount it");
    return preview;
  }
};

}  // namespace

void add_mount_targets_type(Catalog& catalog) { catalog.add(std::make_unique<MountTargetsType>()); }

}  // namespace ingot::aws
