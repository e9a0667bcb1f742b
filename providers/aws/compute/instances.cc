#include "providers/aws/compute/instances.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/parallel.h"
#include "providers/cloud/lag.h"

namespace ingot::aws {
namespace {

constexpr std::string_view kRosterTag = "ingot-roster-";
// EC2 allows 50 tags of 256 characters.
constexpr size_t kTagLength = 256, kMostRosterTags = 14;
constexpr std::string_view kSection = "nodes.";

std::string roster_entry(const Call& call) { return cat(call.address.substr(kSection.size()), ':', call.key, '/'); }

}  // namespace

Map volume_tags(const Call& call) {
  Map tags = call.inputs["tags"].map();
  tags.update(deployment_tags(call.deployment));
  return tags;
}

Map interface_tags(const Call& call) {
  Map tags = call.inputs["tags"].map();
  tags.set(kProjectTag, call.deployment.name);
  return tags;
}

Map node_tags(const Call& call) {
  Map tags = wanted_tags(call);
  for (const auto& [tag, input] : {std::pair(kGroupTag, "group"), {kImageTag, "image_pin"}}) {
    if (call.inputs[input].is_text()) tags.set(tag, call.inputs[input]);
  }
  return tags;
}

Map launch_tags(const Calls& calls, const std::string& token) {
  const Call& first = *calls[0];
  Map tags = calls.size() == 1 ? node_tags(first) : volume_tags(first);
  tags.update({{kLaunchTag, cat(token, '/', calls.size())}, {kGroupTag, first.inputs["group"]}});
  if (calls.size() == 1) return tags;
  if (first.inputs["image_pin"].is_text()) tags.set(kImageTag, first.inputs["image_pin"]);
  std::string roster;
  for (const Call* call : calls) roster += roster_entry(*call);
  for (size_t at = 0; at < roster.size(); at += kTagLength)
    tags.set(cat(kRosterTag, at / kTagLength), roster.substr(at, kTagLength));
  return tags;
}

size_t roster_limit(const Calls& calls) {
  size_t count = 0;
  for (size_t length = 0; count < calls.size(); ++count) {
    length += roster_entry(*calls[count]).size();
    if (length > kTagLength * kMostRosterTags) break;
  }
  return count;
}

void name_instances(Client& client, std::span<const Call> calls) {
  constexpr size_t kThreads = 8, kMostResources = 1000;
  auto ask = [&](const char* action, const List& ids, const List& tags) {
    retry_while({"InvalidInstanceID.NotFound"}, 4 * listing_lag(),
                [&] { client.ec2(action, {{"ResourceId", ids}, {"Tag", tags}}); });
  };
  parallel_for(calls.size(), kThreads, [&](size_t i) {
    const Call& call = calls[i];
    const Map own = {{"Name", wanted_tags(call)["Name"]}, {kAddressTag, call.address}, {kKeyTag, call.key}};
    if (call.outputs["id"].is_text()) ask("CreateTags", {call.outputs["id"]}, tag_list(own));
  });
  List ids, rosters;
  for (const Call& call : calls) {
    if (call.outputs["id"].is_text()) ids.push_back(call.outputs["id"]);
  }
  for (size_t i = 0; i < kMostRosterTags; ++i) rosters.push_back(Map{{"Key", cat(kRosterTag, i)}});
  for (const auto& some : ids | std::views::chunk(kMostResources))
    ask("DeleteTags", List(some.begin(), some.end()), rosters);
}

Map identity_of(const Value& instance) {
  Map tags = tags_of(instance);
  if (tags.find(kKeyTag)) return tags;
  std::string roster;
  for (size_t i = 0; i < kMostRosterTags; ++i) roster += tags[cat(kRosterTag, i)].text();
  const Strings entries = split(roster, '/');
  const size_t index = parse_integer(instance["amiLaunchIndex"].text()).value_or(0);
  if (const Strings entry = index < entries.size() ? split(entries[index], ':') : Strings(); entry.size() == 2)
    tags.update({{kAddressTag, cat(kSection, entry[0])}, {kKeyTag, entry[1]}});
  return tags;
}

Machine machine_of(const Value& instance) {
  using enum Machine::State;
  static const std::map<std::string, Machine::State> kStates = {{"pending", starting},     {"running", running},
                                                                {"stopping", stopping},    {"stopped", stopped},
                                                                {"shutting-down", ending}, {"terminated", gone}};
  const Map tags = identity_of(instance);
  const std::string& launch = tags[kLaunchTag].text();
  const std::string& state = instance["instanceState"]["name"].text();
  if (!kStates.contains(state))
    throw Error(cat(instance["instanceId"].text(), " is in the unknown state `", state, '`'));
  return {.id = instance["instanceId"].text(),
          .zone = instance["placement"]["availabilityZone"].text(),
          .key = tags[kKeyTag].text(),
          .state = kStates.at(state),
          .launch_size = static_cast<size_t>(parse_integer(launch.substr(launch.find('/') + 1)).value_or(1)),
          .reason = instance["stateReason"]["message"].text(),
          .description = instance};
}

List living(List instances) {
  std::erase_if(instances, [](const Value& instance) { return !machine_of(instance).lives(); });
  return instances;
}

bool is_imported(const Value& instance) { return tags_of(instance)[kImportedTag].is_text(); }

bool is_spot(const Value& instance) { return instance["instanceLifecycle"].text() == "spot"; }

bool has_efa(const Value& instance) {
  return std::ranges::any_of(instance["networkInterfaceSet"].list(), [](const Value& interface) {
    return interface["interfaceType"].text().starts_with("efa");
  });
}

std::string root_volume(const Value& instance) {
  for (const Value& device : instance["blockDeviceMapping"].list()) {
    if (device["deviceName"] == instance["rootDeviceName"]) return device["ebs"]["volumeId"].text();
  }
  return {};
}

Value primary_interface(const Value& instance) {
  for (const Value& interface : instance["networkInterfaceSet"].list()) {
    const Value& attachment = interface["attachment"];
    if (attachment["deviceIndex"].text() == "0" &&
        parse_integer(attachment["networkCardIndex"].text()).value_or(0) == 0)
      return interface;
  }
  return {};
}

Value instance_profile(const Value& instance) {
  const std::string& arn = instance["iamInstanceProfile"]["arn"].text();
  return arn.empty() ? Value() : Value(arn.substr(arn.rfind('/') + 1));
}

Strings security_groups(const Value& instance) {
  std::set<std::pair<bool, std::string>> ordered;
  for (const Value& group : instance["groupSet"].list())
    ordered.emplace(group["groupName"].text().starts_with("ingot-peers-"), group["groupId"].text());
  Strings ids;
  for (const auto& [is_for_peers, id] : ordered) ids.push_back(id);
  return ids;
}

}  // namespace ingot::aws
