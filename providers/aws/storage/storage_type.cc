#include "providers/aws/storage/storage_type.h"

#include "providers/aws/settings.h"
#include "providers/cloud/lag.h"
#include "providers/storage/users.h"

namespace ingot {
namespace aws {

void StorageType::remember(const Call& call, const Value& object) {
  const std::lock_guard lock(mutex_);
  seen_[call.address] = object;
}

Value StorageType::recall(const Call& call) const {
  const std::lock_guard lock(mutex_);
  const auto found = seen_.find(call.address);
  return found == seen_.end() || call.outputs.map().empty() ? Value() : found->second;
}

StorageType::TagChanges StorageType::tag_changes(const Call& call, const Map& found, const std::string& id) const {
  if (found.find(kOwnerTag)) require_owner(found, call, id);
  TagChanges changes;
  for (const auto& [key, value] : wanted_tags(call)) {
    if (found[key] != value && key != "Name") changes.added.set(key, value);
  }
  for (const std::string& key : dropped_tags(call)) {
    if (found.find(key)) changes.removed.push_back(key);
  }
  return changes;
}

void note_attempt(const Call& call, Map more) {
  more.set(kAttempted, epoch_seconds());
  call.note(more);
  call.commit();
}

bool is_imported(const Map& tags) { return tags.find(kImportedTag) != nullptr; }

Map tags_in(const List& list) {
  Map tags;
  for (const Value& tag : list) {
    if (!tag.is_null()) tags.set(tag["Key"].text(), tag["Value"].text());
  }
  return tags;
}

void require_nearby(const StorageOutline& storage, std::span<const NodeOutline> nodes) {
  require_own_nodes(storage, nodes);
  const std::string region = place_of(storage).region;
  for (const NodeOutline& node : nodes) {
    const std::string& other = node.inputs["region"].text();
    if (other == region) continue;
    throw storage.fault("aws.region",
                        cat("the storage `", storage.name, "` is in ", region, ", out of reach of the group `",
                            node.group, "` in ", other),
                        "give both one region, or use a bucket");
  }
}

}  // namespace aws

void add_aws_storage(Catalog& catalog, const Services& services) {
  aws::add_disk_type(catalog, services);
  aws::add_file_system_type(catalog);
  aws::add_mount_targets_type(catalog);
  aws::add_bucket_type(catalog);
  aws::add_existing_storage_type(catalog);
}

}  // namespace ingot
