// Which nodes can use a provider's storage.
#pragma once

#include <algorithm>

#include "engine/config/keys.h"
#include "engine/layout.h"

namespace ingot {

// Throws Error unless every user is from the storage's own provider.
inline void require_own_nodes(const StorageOutline& storage, std::span<const NodeOutline> users) {
  for (const NodeOutline& user : users) {
    if (user.provider == storage.provider) continue;
    throw storage.fault("provider",
                        cat("the group `", user.group, "` is from ", user.provider, ", and cannot mount ", storage.kind,
                            " storage from ", storage.provider),
                        "take it out of that group's `storage`, and give the group storage from its own provider");
  }
}

// The node that the entry's `key` names. Throws Error.
inline const NodeOutline& node_named(const StorageOutline& storage, std::string_view key, const std::string& name,
                                     std::span<const NodeOutline> nodes) {
  const auto found = std::ranges::find(nodes, name, &NodeOutline::name);
  if (found != nodes.end()) return *found;
  Strings names;
  for (const NodeOutline& node : nodes) names.push_back(node.name);
  throw storage.fault(key, cat("there is no node `", name, '`'), suggest(name, names));
}

}  // namespace ingot
