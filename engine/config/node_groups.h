// Turns `nodes` into resources: machines, the stacks on them, and their checks.
#pragma once

#include "engine/config/playbooks.h"
#include "engine/config/storage.h"

namespace ingot {

class NodeGroups {
 public:
  // The other sections, which groups draw on.
  struct Sections {
    const ProviderSettings& providers;
    Pieces& pieces;
    StorageSection& storage;
    const std::vector<TeamKey>& team;
  };

  NodeGroups(const Catalog& catalog, Project& project, Assembly& assembly, Sections sections)
      : catalog_(catalog),
        project_(project),
        assembly_(assembly),
        problems_(project.problems),
        playbooks_(catalog, assembly, problems_),
        sections_(sections) {}

  // After every provider, stack, person and storage.
  void add_group(const std::string& name, Location at, const YamlNode& body, const Scope& variables);

 private:
  struct Member {
    std::string name;
    Value host;
    Location at;
  };
  struct Group;

  bool lay_out(Group& group, const YamlNode& body, const std::vector<Member>& members);
  void rehearse(Group& group);
  void add_machine(Group& group, const Member& member);
  std::optional<std::vector<Member>> read_members(Keys& keys, Compiler& compiler, const Group& group);
  Strings read_stacks(const YamlNode* node, Compiler& compiler);
  void add_layers(Group& group, const Member& member, size_t machine);
  void add_switch(Group& group, std::optional<size_t> group_check);
  size_t add_resource(Group& group, Resource resource);

  const Catalog& catalog_;
  Project& project_;
  Assembly& assembly_;
  Problems& problems_;
  PlaybookLists playbooks_;
  Sections sections_;

  size_t node_count_ = 0;
};

}  // namespace ingot
