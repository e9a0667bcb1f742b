// How a provider turns a node group, or an entry of `storage`, into resources that the file does not spell out.
// All of it runs while the files load, and so reads nothing but its arguments.
#pragma once

#include "engine/provider.h"
#include "engine/stack/knowledge.h"

namespace ingot {

// Stands anywhere in a piece's inputs for an attribute of the resource at that address, which the piece then needs.
Value link_to(const std::string& address, const std::string& attribute);

struct Piece {
  std::string address;  // pieces with one address are one resource, and must agree
  std::string type;
  Map inputs;
  Strings needs;     // addresses, beside those that it links to
  std::string node;  // the name of the node that it belongs to, if any. A layer lives there
};

struct Outline {
  std::string name;
  Map settings;  // by the type's keys; under the provider's name, the entry's own over those of `providers`
  // An error at the place of a key, such as `disk` or `aws.region`, or else at the entry.
  std::function<Error(std::string_view key, std::string message, std::string hint)> fault;
};

struct StorageOutline : Outline {
  std::string provider, kind;
  std::string mount;  // an absolute path; empty if it is mounted nowhere

  std::string address() const { return "storage." + name; }
};

struct TeamKey {
  std::string person;
  std::string key;  // its type, a space, and its base64
};

struct GroupOutline : Outline {
  Strings nodes;                                  // their names
  std::string gpus, instance_type, arch, system;  // as declared, or as the instance type implies; empty if neither
  std::vector<TeamKey> team;
  std::vector<const StorageOutline*> storage;
  const Knowledge* knowledge = nullptr;
};

struct GroupLayout {
  Map inputs;                 // of each machine, beside its name, group and provider
  Strings needs;              // of each machine
  std::vector<Piece> pieces;  // those with a node come before its stacks, playbooks and checks
};

// An optional ability of a machine type. Its schema's inputs are then all internal.
class GroupLayouts {
 public:
  virtual ~GroupLayouts() = default;
  // What a group may set. The object with the provider's name is also what `providers` may set.
  virtual const std::vector<Field>& keys() const = 0;
  // Throws Error.
  virtual GroupLayout lay_out(const GroupOutline& group) const = 0;
};

struct NodeOutline {
  std::string name, group, provider;
  Value inputs;  // its group's GroupLayout::inputs, links included; empty if it has no layout

  std::string address() const { return "nodes." + name; }
};

struct StorageLayout {
  std::vector<Piece> pieces;  // the one at the storage's address is what `storage.NAME` means in a template
  std::vector<Map> mounts;    // for each user, in order, the inputs of its kMountType
};

// What the type `PROVIDER.KIND` adds, to serve entries of `storage`.
class StorageLayouts {
 public:
  virtual ~StorageLayouts() = default;
  // What an entry may set, beside `provider`, `kind`, `mount` and the provider's own object.
  virtual const std::vector<Field>& keys() const = 0;
  // `users` are the nodes that mount it, and `nodes` all of the project's. Throws Error.
  virtual StorageLayout lay_out(const StorageOutline& storage, std::span<const NodeOutline> users,
                                std::span<const NodeOutline> nodes) const = 0;
};

constexpr std::string_view kMountType = "node.mount";

// In a rehearsal, these serve every node group and every entry of `storage`.
constexpr std::string_view kRehearsalProvider = "sandbox";
constexpr std::string_view kRehearsalStorageType = "rehearsal.storage";

}  // namespace ingot
