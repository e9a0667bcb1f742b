// What AWS's kinds of storage share.
#pragma once

#include "engine/layout.h"
#include "providers/aws/aws_type.h"
#include "providers/providers.h"

namespace ingot::aws {

// Its previews go by what its reads saw, and so ask nothing more.
class StorageType : public AwsType {
 public:
  using AwsType::AwsType;

 protected:
  void remember(const Call& call, const Value& object);
  // Null for an object that is new, or is to be replaced.
  Value recall(const Call& call) const;

  struct TagChanges {
    Map added;
    Strings removed;
    bool empty() const { return added.empty() && removed.empty(); }
  };
  // Others' tags stay, and so does the name, which is for people. Throws Error if it has another owner.
  TagChanges tag_changes(const Call& call, const Map& found, const std::string& id) const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, Value> seen_;
};

// Notes and commits the time of a create, so that a later run knows for how long a listing may not show it.
constexpr const char* kAttempted = "attempted";
void note_attempt(const Call& call, Map more = {});

bool is_imported(const Map& tags);
// Of [{Key, Value}], as all services but EC2 give them.
Map tags_in(const List& list);

// Throws Error unless all are AWS's nodes, in the storage's region.
void require_nearby(const StorageOutline& storage, std::span<const NodeOutline> nodes);

// For an entry with an `id`: storage that Ingot mounts, and never changes.
Piece existing_storage(const StorageOutline& storage);

void add_disk_type(Catalog& catalog, const Services& services);
void add_file_system_type(Catalog& catalog);
void add_mount_targets_type(Catalog& catalog);
void add_bucket_type(Catalog& catalog);
void add_existing_storage_type(Catalog& catalog);

}  // namespace ingot::aws
