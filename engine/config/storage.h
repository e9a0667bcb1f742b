// Turns `storage` into resources: what holds the data, and a mount on each node that uses it.
#pragma once

#include "engine/config/pieces.h"
#include "engine/config/provider_settings.h"

namespace ingot {

class StorageSection {
 public:
  StorageSection(const Catalog& catalog, Project& project, const ProviderSettings& providers, Pieces& pieces)
      : catalog_(catalog), project_(project), providers_(providers), pieces_(pieces) {}

  // After every provider.
  void add(const std::string& name, Location at, const YamlNode& body, const Scope& variables);
  // Those that a group's `storage` names, less any with an error.
  std::vector<const StorageOutline*> choose(const YamlNode* names, Compiler& compiler) const;
  // Returns the node's mounts.
  std::vector<size_t> add_node(const NodeOutline& node, std::span<const StorageOutline* const> used);
  // After every node.
  void lay_out();

 private:
  struct Entry {
    StorageOutline outline;
    Location at;
    const Scope* variables;
    const ResourceType* type = nullptr;  // null after an error
    std::vector<NodeOutline> users;
    std::vector<size_t> mounts;
  };

  const ResourceType* find_type(const StorageOutline& outline) const;
  void lay_out(Entry& entry);

  const Catalog& catalog_;
  Project& project_;
  const ProviderSettings& providers_;
  Pieces& pieces_;
  std::map<std::string, Entry> entries_;
  std::vector<NodeOutline> nodes_;
};

}  // namespace ingot
