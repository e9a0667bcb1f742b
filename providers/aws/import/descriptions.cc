#include "providers/aws/import/descriptions.h"

#include "providers/aws/compute/instances.h"
#include "providers/aws/storage/bucket.h"
#include "providers/aws/storage/efs.h"
#include "providers/aws/storage/storage_type.h"
#include "providers/aws/storage/volume.h"
#include "providers/cloud/lag.h"

namespace ingot::aws {
namespace {

Description missing(Client& client) {
  return {cat("the account ", client.account(), " has no such thing in ", client.place().region)};
}

Value find(Client& client, const Kind& kind, const Value& id) {
  return first_of(list_by_id(client, kind, {id.text()}));
}

std::string obstacle_of(const Value& instance) {
  if (!machine_of(instance).lives()) return "it is terminated";
  if (lower(instance["platform"].text()) == "windows") return "it runs Windows";
  if (instance["rootDeviceType"] == Value("instance-store")) return "its root disk is not an EBS volume";
  if (const Value group = tags_of(instance)["aws:autoscaling:groupName"]; group.is_text())
    return cat("the Auto Scaling group ", group.text(), " manages it");
  return {};
}

// A stopped instance has given its address back.
bool has_public_ip(Client& client, const Value& instance) {
  if (instance["ipAddress"].is_text()) return true;
  return instance["instanceState"]["name"] != Value("running") &&
         find(client, kSubnets, instance["subnetId"])["mapPublicIpOnLaunch"] == Value("true");
}

// The account that the image's maker puts the key pair in.
std::string login_user(Client& client, const Value& instance) {
  constexpr Kind kImages{"DescribeImages", "imagesSet", "imageId", "image-id"};
  constexpr std::pair<const char*, const char*> kUsers[] = {
      {"ubuntu", "ubuntu"}, {"debian", "admin"},    {"rocky", "rocky"},   {"centos", "centos"},
      {"fedora", "fedora"}, {"amazon", "ec2-user"}, {"amzn", "ec2-user"}, {"al20", "ec2-user"},
      {"rhel", "ec2-user"}, {"alma", "ec2-user"},   {"suse", "ec2-user"}};
  const std::string name = lower(find(client, kImages, instance["imageId"])["name"].text());
  for (const auto& [word, user] : kUsers) {
    if (name.contains(word)) return user;
  }
  return "ubuntu";
}

Map launch_settings(Client& client, const Value& instance, const Value& shared) {
  auto or_none = [](const Value& name) { return name.is_text() ? name : "none"; };
  return {{"region", client.place().region},
          {"zones", shared["zones"].is_null() ? Value() : List{instance["placement"]["availabilityZone"]}},
          {"vpc", instance["vpcId"]},
          {"subnets", List{instance["subnetId"]}},
          {"security_groups", security_groups(instance)},
          {"image", instance["imageId"]},
          {"key_pair", or_none(instance["keyName"])},
          {"instance_profile", or_none(instance_profile(instance))},
          {"public_ip", has_public_ip(client, instance)},
          {"placement_group", or_none(instance["placement"]["groupName"])},
          {"efa", has_efa(instance)},
          {"capacity_reservation",
           instance["capacityReservationSpecification"]["capacityReservationTarget"]["capacityReservationId"]}};
}

}  // namespace

Description describe_instance(Client& client, const std::string& id, const Value& shared) {
  const Value instance = find(client, kInstances, id);
  if (instance.is_null()) return missing(client);
  Description description{.obstacle = obstacle_of(instance), .tags = tags_of(instance)};
  if (!description.obstacle.empty()) return description;

  const Value size = find(client, kVolumes, root_volume(instance))["size"];
  // A check loads the GPUs, and scratch formats the local disks, neither of which the user has asked for.
  description.settings = {{"instance_type", instance["instanceType"]},
                          {"disk", size.is_text() ? Value(size.text() + "GB") : Value()},
                          {"spot", is_spot(instance) ? Value(true) : Value()},
                          {"verify", "off"},
                          {"scratch", false},
                          {"ssh", Map{{"user", login_user(client, instance)}}},
                          {"aws", launch_settings(client, instance, shared)}};
  return description;
}

Description describe_volume(Client& client, const std::string& id, const Value&) {
  const Value volume = find(client, kVolumes, id);
  if (living_volume(volume).is_null()) return missing(client);
  Description description{.tags = tags_of(volume)};
  const List& attachments = volume["attachmentSet"].list();
  if (attachments.size() > 1) description.obstacle = "it is attached to several instances";
  if (attachments.size() == 1) {
    const Value& attachment = attachments[0];
    description.machine = attachment["instanceId"].text();
    if (find(client, kInstances, description.machine)["rootDeviceName"] == attachment["device"])
      description.obstacle = cat("it is the root disk of ", description.machine, ", and is imported with that");
    if (attachment["deleteOnTermination"] == Value("true"))
      description.notes.emplace_back("AWS would delete it with its instance, so DeleteOnTermination is turned off");
  }
  description.settings = {{"size", volume["size"].text() + "GB"},
                          {"zone", attachments.empty() ? volume["availabilityZone"] : Value()},
                          {"aws", Map{{"region", client.place().region}}}};
  return description;
}

Description describe_file_system(Client& client, const std::string& id, const Value&) {
  const Value system = first_of(list_file_systems(client, {{"FileSystemId", id}}));
  if (system.is_null()) return missing(client);
  return {.settings = {{"aws", Map{{"region", client.place().region}}}}, .tags = tags_in(system["Tags"].list())};
}

Description describe_bucket(Client& client, const std::string& id, const Value&) {
  std::optional<Map> tags;
  if (!unless_code({"AccessDenied"}, [&] { tags = Bucket(client, id).tags(); }))
    return {"it is another account's, or these credentials may not read its tags"};
  if (!tags) return {"there is no such bucket"};
  return {.settings = {{"name", id}, {"aws", Map{{"region", client.bucket_home(id).region}}}}, .tags = *tags};
}

}  // namespace ingot::aws
