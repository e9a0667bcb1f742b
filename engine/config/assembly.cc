#include "engine/config/assembly.h"

#include <algorithm>

#include "engine/config/limits.h"

namespace ingot {

size_t Assembly::add(Resource resource) {
  const size_t index = project_.resources.size();
  if (index == limits::kResources)
    throw resource.at.error(cat("more than the limit of ", limits::kResources, " resources"));
  if (auto [first, fresh] = project_.index.emplace(resource.address, index); !fresh) {
    // What lives on a node that is declared twice adds nothing to that error.
    if (resource.hosts.empty()) {
      project_.problems.add(resource.at, cat('`', resource.address, "` is declared twice"),
                            cat("it is first declared at ", project_.resources[first->second].at.brief()));
    }
  }
  for (size_t host : resource.hosts) need(index, host);
  if (resource.hosts.size() == 1) hosted_[resource.hosts[0]].push_back(index);
  project_.resources.push_back(std::move(resource));
  return index;
}

void Assembly::link(std::vector<size_t> resources, Links links) {
  if (resources.empty() || (links.references.empty() && !links.depends_on)) return;
  pending_.push_back({std::move(resources), std::move(links)});
}

void Assembly::add_group(NodeGroup group, Location at) {
  if (!groups_.emplace(group.name, project_.groups.size()).second) {
    project_.problems.add(at, cat("the node group `", group.name, "` is declared twice"));
  }
  project_.groups.push_back(std::move(group));
}

std::optional<Use> Assembly::find(const std::string& root, const std::string& name) const {
  if (root == "secrets") return project_.secrets.has(name) ? std::optional(Use{Use::Kind::secret, name}) : std::nullopt;
  const bool node = root == "nodes";
  if (auto group = groups_.find(name); node && group != groups_.end())
    return Use{Use::Kind::group, name, group->second};
  auto found = project_.index.find(cat(root, '.', name));
  if (found == project_.index.end()) return std::nullopt;
  if (root == "storage") return Use{Use::Kind::storage, name, found->second};
  if (!project_.resources[found->second].hosts.empty()) return std::nullopt;
  return Use{node ? Use::Kind::node : Use::Kind::resource, name, found->second};
}

Strings Assembly::names_under(const std::string& root) const {
  if (root == "secrets") return project_.secrets.names();
  Strings names;
  if (root == "nodes") {
    for (const NodeGroup& group : project_.groups) names.push_back(group.name);
  }
  const std::string prefix = root + '.';
  for (const Resource& resource : project_.resources) {
    if ((resource.hosts.empty() || root == "storage") && resource.address.starts_with(prefix))
      names.push_back(resource.address.substr(prefix.size()));
  }
  return names;
}

Error Assembly::no_such_name(const std::string& root, const std::string& name) const {
  Strings known = names_under(root);
  auto dashed = std::ranges::find_if(known, [&](const std::string& one) { return one.starts_with(name + '-'); });
  return Error(cat("there is no `", name, "` under `", root, '`'),
               dashed == known.end() ? suggest(name, known)
                                     : cat("a name with a dash is written ", root, "['", *dashed, "'] in a template"));
}

bool Assembly::is_broken(const std::string& root, const std::string& name) const {
  return root == "nodes" &&
         std::ranges::any_of(broken_groups_, [&](const std::string& group) { return name.starts_with(group); });
}

void Assembly::check_attribute(const PlacedReference& placed, const Use& use) const {
  const auto& path = placed.reference.path;
  if (path.size() < 3 || use.kind == Use::Kind::secret || placed.reference.guarded) return;
  size_t step = 2, resource = use.index;
  auto error = [&](std::string message, std::string hint) {
    return locate_in_template(*placed.scalar, path[step].offset).error(std::move(message), std::move(hint));
  };
  if (use.kind == Use::Kind::group) {
    const auto& machines = project_.groups[use.index].machines;
    auto position = parse_integer(path[step].key);
    if (!position) {
      throw error(cat("`nodes.", use.name, "` is a list of nodes, and has no `", path[step].key, '`'),
                  cat("write nodes.", use.name, "[0].", path[step].key, ", or use `map(attribute=…)` for all of them"));
    }
    if (machines.empty() || ++step == path.size()) return;
    resource = machines[0];
  }
  const ResourceType* type = project_.resources[resource].type;
  if (!type) return;
  const Schema& schema =
      project_.resources[resource].stands_for ? *project_.resources[resource].stands_for : type->schema();
  if (schema.has_attribute(path[step].key)) return;
  throw error(cat("a `", schema.type, "` has no `", path[step].key, '`'), suggest(path[step].key, schema.attributes()));
}

void Assembly::resolve(const PlacedReference& placed, size_t self, std::vector<Use>& uses) const {
  const auto& path = placed.reference.path;
  const std::string& root = path[0].key;
  if (path.size() == 1) {
    // The name is computed, so it could be any other.
    for (const std::string& name : names_under(root)) {
      Use use = *find(root, name);
      if (use.kind == Use::Kind::secret || use.kind == Use::Kind::group || use.index != self) uses.push_back(use);
    }
  } else if (auto use = find(root, path[1].key)) {
    check_attribute(placed, *use);
    uses.push_back(std::move(*use));
  } else if (!placed.reference.guarded && !is_broken(root, path[1].key)) {
    throw locate_in_template(*placed.scalar, path[1].offset).place(no_such_name(root, path[1].key));
  }
}

// Depending on a node waits for its stack and its verdict too, where a reference waits only for the machine.
void Assembly::resolve_depends_on(const YamlNode& item, const Resource& from, std::vector<size_t>& needed) const {
  static const Field kField{.name = "depends_on", .list = true, .required = true};
  Value addresses = Compiler(*from.variables, project_.problems).constant(&item, kField);
  if (!addresses.known()) return;
  for (std::string name : addresses.texts()) {
    std::string root = name.starts_with("nodes.") ? "nodes" : name.starts_with("storage.") ? "storage" : "resources";
    if (name.starts_with(root + '.')) {
      name.erase(0, root.size() + 1);
    } else if (find("nodes", name)) {
      if (find(root, name))
        throw Error(cat('`', name, "` is both a resource and a node"),
                    cat("write resources.", name, " or nodes.", name));
      root = "nodes";
    }
    auto use = find(root, name);
    if (!use && is_broken(root, name)) continue;
    if (!use) throw Error(cat("there is no `", name, "` under `", root, '`'), suggest(name, names_under(root)));
    if (use->kind == Use::Kind::group) {
      needed.append_range(project_.groups[use->index].members);
      continue;
    }
    needed.push_back(use->index);
    if (auto on = hosted_.find(use->index); on != hosted_.end()) needed.append_range(on->second);
  }
}

void Assembly::resolve(const Pending& pending) {
  const Resource& first = project_.resources[pending.resources[0]];
  std::vector<Use> uses;
  std::vector<size_t> needed;
  for (const PlacedReference& placed : pending.links.references) {
    project_.problems.attempt(placed.scalar->at, [&] { resolve(placed, pending.resources[0], uses); });
  }
  for (const YamlNode* item : items_of(pending.links.depends_on)) {
    project_.problems.attempt(item->at, [&] { resolve_depends_on(*item, first, needed); });
  }
  for (const Use& use : uses) {
    if (use.kind == Use::Kind::group) {
      needed.append_range(project_.groups[use.index].machines);
    } else if (use.kind != Use::Kind::secret) {
      needed.push_back(use.index);
    }
  }
  if (edges_.size() + needed.size() * pending.resources.size() > limits::kReferences) {
    throw first.at.error(cat("the project has more than the limit of ", limits::kReferences, " dependencies"));
  }
  for (size_t resource : pending.resources) {
    project_.resources[resource].uses.append_range(uses);
    for (size_t one : needed) need(resource, one);
  }
}

// A playbook sees the whole inventory, so it waits for every machine that does not itself wait for the playbook.
void Assembly::show_machines_to_playbooks() {
  for (size_t i = 0; i < project_.resources.size(); ++i) {
    Resource& resource = project_.resources[i];
    if (!resource.type || resource.type->schema().role != Schema::Role::playbook) continue;
    const std::vector<bool> waits = Graph(project_.resources.size(), edges_).with_dependents({i});
    for (const NodeGroup& group : project_.groups) {
      std::ranges::copy_if(group.machines, std::back_inserter(resource.hosts),
                           [&](size_t machine) { return !waits[machine]; });
    }
    for (size_t machine : resource.hosts) need(i, machine);
  }
}

void Assembly::finish() {
  for (const NodeGroup& group : project_.groups) {
    auto namesake = project_.index.find("nodes." + group.name);
    if (namesake != project_.index.end()) {
      project_.problems.add(project_.resources[namesake->second].at,
                            cat('`', group.name, "` is the name of both a node and a group"), "rename one of them");
    }
  }
  for (const Pending& pending : pending_) resolve(pending);
  show_machines_to_playbooks();
  project_.graph = Graph(project_.resources.size(), std::move(edges_));
  for (const std::vector<size_t>& loop : project_.graph.cycles()) {
    constexpr size_t kLongestShown = 100;
    Strings addresses;
    for (size_t resource : loop) addresses.push_back(project_.resources[resource].address);
    if (loop.size() > kLongestShown) {
      addresses.resize(kLongestShown);
      addresses.push_back(cat("(", loop.size() - kLongestShown, " more)"));
    }
    project_.problems.add(project_.resources[loop[0]].at,
                          cat("dependency cycle: ", join(addresses, " -> "), " -> ", addresses[0]),
                          "each needs the next; remove one of these references");
  }
}

}  // namespace ingot
