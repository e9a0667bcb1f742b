// The places that `ingot storage` takes, and the way to each.
#pragma once

#include "cli/workspace.h"
#include "providers/transfer/remote.h"

namespace ingot {

// STORAGE[@NODE]:PATH, or a path on this machine.
struct StoragePlace {
  // Throws Error.
  explicit StoragePlace(const std::string& written);

  std::string written;
  std::string storage, node;  // empty for this machine
  std::string path;           // below the storage's root or /, with no slash at either end
  std::string name;           // that it has when copied into a folder; empty if only its contents are meant
  bool is_folder = false;     // by its spelling
};

// What the state holds of one storage.
struct AppliedStorage {
  struct Mount {
    std::string path;
    bool is_mount_point = true;
  };
  const Record* bucket = nullptr;
  std::map<std::string, Mount> mounts;  // by node
  bool is_per_node = false;
};
std::map<std::string, AppliedStorage> applied_storage(const World& world);

// Throws Error if the storage cannot be reached.
transfer::End reach(Workspace& workspace, const StoragePlace& place);

}  // namespace ingot
