#include "providers/aws/tags.h"

#include <algorithm>

namespace ingot::aws {

Map wanted_tags(const Call& call) {
  const Deployment& deployment = call.deployment;
  const std::string name = call.address.substr(call.address.find('.') + 1);
  Map tags = {{"Name", cat(deployment.name, deployment.env.empty() ? "" : "@", deployment.env, '/', name)}};
  tags.update(call.inputs["tags"].map());
  tags.update(object_tags(call));
  return tags;
}

List tag_list(const Map& tags) {
  List list;
  for (const auto& [key, value] : tags) list.push_back(Map{{"Key", key}, {"Value", value}});
  return list;
}

Value tag_specification(std::string_view resource_type, const Map& tags) {
  return Map{{"ResourceType", resource_type}, {"Tag", tag_list(tags)}};
}

Map tags_of(const Value& object) {
  Map tags;
  for (const Value& tag : object["tagSet"].list()) tags.set(tag["key"].text(), tag["value"].text());
  return tags;
}

bool lacks_tags(const Value& object, const Map& wanted) {
  const Map tags = tags_of(object);
  // The name is for people, who may change it.
  return std::ranges::any_of(wanted,
                             [&](const auto& tag) { return tag.first != "Name" && tags[tag.first] != tag.second; });
}

void retag(Client& client, const List& objects, const char* id_field, const Map& wanted, const Strings& dropped) {
  List lacking, surplus, keys;
  for (const std::string& key : dropped) {
    if (!wanted.find(key)) keys.push_back(Map{{"Key", key}});
  }
  for (const Value& object : objects) {
    const Map tags = tags_of(object);
    if (lacks_tags(object, wanted)) lacking.push_back(object[id_field]);
    if (std::ranges::any_of(keys, [&](const Value& key) { return tags.find(key["Key"].text()) != nullptr; }))
      surplus.push_back(object[id_field]);
  }
  if (!lacking.empty()) client.ec2("CreateTags", {{"ResourceId", lacking}, {"Tag", tag_list(wanted)}});
  if (!surplus.empty()) client.ec2("DeleteTags", {{"ResourceId", surplus}, {"Tag", keys}});
}

void require_owner(const Map& tags, const Call& call, const std::string& id) {
  if (tags[kOwnerTag].text() == call.deployment.owner) return;
  const bool is_untagged = tags[kOwnerTag].is_null();
  throw Error(
      cat(id, is_untagged ? " has lost its tag " : " now has another project's tag ", kOwnerTag,
          ", so Ingot leaves it alone"),
      cat(is_untagged ? "`ingot apply` puts the tag back; " : "", "`ingot state rm ", call.address, "` forgets it"));
}

void refuse_foreign(const Value& object, const Call& call, const std::string& id) {
  if (const Map tags = tags_of(object); !tags[kOwnerTag].is_null()) require_owner(tags, call, id);
}

}  // namespace ingot::aws
