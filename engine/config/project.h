// A project, checked and reduced to one list of resources: nodes, stacks, checks and outputs are resources too.
#pragma once

#include <unordered_map>

#include "engine/config/documents.h"
#include "engine/config/download_settings.h"
#include "engine/config/expression.h"
#include "engine/config/secrets.h"
#include "engine/graph/graph.h"
#include "engine/provider.h"
#include "engine/stack/definition.h"
#include "engine/stack/knowledge.h"

namespace ingot {

// An entry of `resources`, `nodes`, `storage` or `secrets` that a resource's templates read.
struct Use {
  enum class Kind { resource, node, group, secret, storage };
  Kind kind;
  std::string name;
  size_t index = 0;  // of the resource, or of the group
};

struct Resource {
  std::string address;
  ResourceType* type = nullptr;
  Location at;
  std::string node;  // the node or group that it belongs to, if any
  Expression inputs;
  const Scope* variables = nullptr;
  std::vector<Use> uses;
  std::vector<size_t> hosts;  // the machines that it lives on
  bool tolerant = false;      // it goes ahead without those of its needs that fail or wait, and sees them as null
  Value
      fixed_inputs;  // of a playbook or a piece: those that need no secret and no other resource; the rest are unknown
  const Schema* stands_for = nullptr;  // in a rehearsal
};

struct NodeGroup {
  std::string name;
  std::vector<size_t> machines;
  std::vector<size_t> members;  // the machines and all that is on them
  std::vector<size_t> playbooks;
  Strings stacks;
  Problem hardware;  // as declared
};

struct Project {
  explicit Project(const LoadOptions& options)
      : secrets(options.folder, options.secrets), rehearsal(options.rehearsal) {}

  Problems problems;
  Documents documents;
  Secrets secrets;
  DownloadSettings downloads{secrets};
  Knowledge knowledge;
  std::map<std::string, StackDefinition> stacks;
  std::vector<Resource> resources;
  std::vector<NodeGroup> groups;
  std::unordered_map<std::string, size_t> index;  // by address
  Graph graph;                                    // a vertex for each resource
  std::map<std::string, Value> providers;         // their shared settings, where those use vars alone
  bool rehearsal;
  Strings skipped;  // what the rehearsal leaves out

  // A resource's inputs, given the attributes of those that it needs. Throws Error.
  Value inputs(size_t resource, std::span<const Value> attributes) const;
};

// Throws one Error with everything that is wrong. Reads the project's files and nothing else.
std::unique_ptr<Project> load_project(const LoadOptions& options, const Catalog& catalog);

}  // namespace ingot
