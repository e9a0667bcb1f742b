#include "providers/aws/import/descriptions.h"

#include <algorithm>

#include "base/as_list.h"
#include "base/json.h"
#include "providers/aws/survey.h"

namespace ingot::aws {
namespace {

Description missing(Client& client) {
  return {cat("the account ", client.account(), " has no such thing in ", client.place().region)};
}

Value find(Client& client, const Kind& kind, const Value& id) {
  return first_of(list_by_id(client, kind, {id.text()}));
}

std::string obstacle_of(const Value& instance) {
  const std::string& state = instance["instanceState"]["name"].text();
  if (state == "terminated" || state == "shutting-down") return "it is terminated";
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
  Strings groups;
  for (const Value& group : instance["groupSet"].list()) groups.push_back(group["groupId"].text());
  std::ranges::sort(groups);
  auto or_none = [](const std::string& name) { return name.empty() ? "none" : name; };
  auto is_efa = [](const Value& card) { return card["interfaceType"].text().starts_with("efa"); };
  const std::string& profile = instance["iamInstanceProfile"]["arn"].text();
  return {{"region", client.place().region},
          {"zones", shared["zones"].is_null() ? Value() : List{instance["placement"]["availabilityZone"]}},
          {"vpc", instance["vpcId"]},
          {"subnets", List{instance["subnetId"]}},
          {"security_groups", groups},
          {"image", instance["imageId"]},
          {"key_pair", or_none(instance["keyName"].text())},
          {"instance_profile", or_none(profile.substr(profile.rfind('/') + 1))},
          {"public_ip", has_public_ip(client, instance)},
          {"placement_group", or_none(instance["placement"]["groupName"].text())},
          {"efa", std::ranges::any_of(instance["networkInterfaceSet"].list(), is_efa)},
          {"capacity_reservation",
           instance["capacityReservationSpecification"]["capacityReservationTarget"]["capacityReservationId"]}};
}

// Throws ApiError if there is no such bucket, or it is another account's.
Map bucket_tags(Client& client, const std::string& bucket) {
  Map tags;
  try {
    const HttpResponse answer =
        client.s3(bucket, {.query = {{"tagging", ""}}, .headers = {{"x-amz-expected-bucket-owner", client.account()}}});
    const Value found = parse_xml(answer.body)["TagSet"]["Tag"];
    for (const Value& tag : found.is_null() ? List() : as_list(found)) tags.set(tag["Key"].text(), tag["Value"].text());
  } catch (const ApiError& error) {
    if (error.code != "NoSuchTagSet") throw;
  }
  return tags;
}

}  // namespace

Description describe_instance(Client& client, const std::string& id, const Value& shared) {
  const Value instance = find(client, kInstances, id);
  if (instance.is_null()) return missing(client);
  Description description{.obstacle = obstacle_of(instance), .tags = tags_of(instance)};
  if (!description.obstacle.empty()) return description;

  Value disk;
  for (const Value& device : instance["blockDeviceMapping"].list()) {
    if (device["deviceName"] == instance["rootDeviceName"])
      disk = find(client, kVolumes, device["ebs"]["volumeId"])["size"].text() + "GB";
  }
  // A check loads the GPUs, and scratch formats the local disks, neither of which the user has asked for.
  description.settings = {{"instance_type", instance["instanceType"]},
                          {"disk", disk},
                          {"spot", instance["instanceLifecycle"] == Value("spot") ? Value(true) : Value()},
                          {"verify", "off"},
                          {"scratch", false},
                          {"ssh", Map{{"user", login_user(client, instance)}}},
                          {"aws", launch_settings(client, instance, shared)}};
  return description;
}

Description describe_volume(Client& client, const std::string& id, const Value&) {
  const Value volume = find(client, kVolumes, id);
  if (volume.is_null() || volume["status"].text().starts_with("delet")) return missing(client);
  Description description{.tags = tags_of(volume)};
  const List& attachments = volume["attachmentSet"].list();
  if (attachments.size() > 1) description.obstacle = "it is attached to several instances";
  if (attachments.size() == 1) {
    const Value& attachment = attachments[0];
    description.machine = attachment["instanceId"].text();
    if (find(client, kInstances, description.machine)["rootDeviceName"] == attachment["device"])
      description.obstacle = cat("it is the root disk of ", description.machine, ", and is imported with that");
    if (attachment["deleteOnTermination"] == Value("true"))
      description.notes.emplace_back("AWS deletes it with its instance, until DeleteOnTermination is turned off");
  }
  description.settings = {{"size", volume["size"].text() + "GB"},
                          {"zone", attachments.empty() ? volume["availabilityZone"] : Value()},
                          {"aws", Map{{"region", client.place().region}}}};
  return description;
}

Description describe_file_system(Client& client, const std::string& id, const Value&) {
  Value system;
  try {
    system = first_of(
        client.efs({.path = "/2015-02-01/file-systems", .query = {{"FileSystemId", id}}})["FileSystems"].list());
  } catch (const ApiError& error) {
    if (error.code != "FileSystemNotFound") throw;
  }
  if (system.is_null() || system["LifeCycleState"].text().starts_with("delet")) return missing(client);
  Description description{.settings = {{"aws", Map{{"region", client.place().region}}}}};
  for (const Value& tag : system["Tags"].list()) description.tags.set(tag["Key"].text(), tag["Value"].text());
  return description;
}

Description describe_bucket(Client& client, const std::string& id, const Value&) {
  try {
    Map tags = bucket_tags(client, id);
    return {.settings = {{"name", id}, {"aws", Map{{"region", client.bucket_home(id).region}}}},
            .tags = std::move(tags)};
  } catch (const ApiError& error) {
    if (error.code == "NoSuchBucket") return {"there is no such bucket"};
    if (error.code == "AccessDenied") return {"it is another account's, or these credentials may not read its tags"};
    throw;
  }
}

void tag_file_system(Client& client, const std::string& id, const Map& tags) {
  client.efs(
      {.method = "POST", .path = "/2015-02-01/resource-tags/" + id, .body = to_json(Map{{"Tags", tag_list(tags)}})});
}

void tag_bucket(Client& client, const std::string& id, const Map& tags) {
  Map all = bucket_tags(client, id);
  all.update(tags);
  std::string set;
  for (const auto& [key, value] : all)
    set += cat("<Tag><Key>", xml_escaped(key), "</Key><Value>", xml_escaped(value.text()), "</Value></Tag>");
  client.s3(
      id, {.method = "PUT", .query = {{"tagging", ""}}, .body = cat("<Tagging><TagSet>", set, "</TagSet></Tagging>")});
}

}  // namespace ingot::aws
