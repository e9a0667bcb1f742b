#include "engine/plan/targets.h"

#include <algorithm>
#include <set>

#include "engine/config/keys.h"
#include "engine/switch.h"

namespace ingot {
namespace {

using Addresses = std::set<std::string>;

// Adds the addresses that `target` names, and says whether there were any.
bool match(const World& world, const std::string& target, Addresses& matched) {
  const std::string name = target.starts_with("nodes.") ? target.substr(6) : target;
  Strings found;
  for (const std::string& address : {target, "nodes." + target, "resources." + target}) {
    if (world.project.index.contains(address) || world.state.find(address)) found.push_back(address);
  }
  auto group = std::ranges::find(world.project.groups, name, &NodeGroup::name);
  if (found.size() + (group != world.project.groups.end()) > 1) {
    throw Error(cat('`', target, "` names both a resource and a node"),
                cat("write resources.", name, " or nodes.", name));
  }
  if (group != world.project.groups.end()) {
    for (size_t member : group->members) found.push_back(world.project.resources[member].address);
  }
  for (const Record& record : world.state.records()) {
    if (record.inputs["group"] == Value(name) && world.catalog.at(record.type).schema().role == Schema::Role::machine)
      found.push_back(record.address);
  }
  // A disk stands for its volume on each node.
  auto add_volume = [&](const std::string& address) {
    if (target.starts_with("storage.") && address.starts_with(target + '/')) found.push_back(address);
  };
  for (const Resource& resource : world.project.resources) add_volume(resource.address);
  for (const Record& record : world.state.records()) add_volume(record.address);
  matched.insert(found.begin(), found.end());
  return !found.empty() || group != world.project.groups.end();
}

bool has_short_form(const std::string& address) {
  return address.starts_with("nodes.") || address.starts_with("resources.");
}

Addresses match_all(const World& world, const Strings& targets) {
  Addresses matched;
  for (const std::string& target : targets) {
    if (match(world, target, matched)) continue;
    Strings known;
    const bool full = has_short_form(target);
    for (const Resource& resource : world.project.resources) {
      const std::string& address = resource.address;
      known.push_back(!full && has_short_form(address) ? address.substr(address.find('.') + 1) : address);
    }
    for (const NodeGroup& group : world.project.groups) known.push_back(full ? "nodes." + group.name : group.name);
    throw Error(cat("nothing is called `", target, '`'), suggest(target, known));
  }
  return matched;
}

// As the project's graph, but a playbook or a switch brings in no node: it works on those that are selected.
Graph without_groups_nodes(const Project& project) {
  Graph::Edges edges;
  for (size_t i = 0; i < project.resources.size(); ++i) {
    const Schema::Role role = project.resources[i].type->schema().role;
    const bool takes_any = role == Schema::Role::playbook || role == Schema::Role::switcher;
    for (size_t needed : project.graph.needs(i)) {
      if (!takes_any || project.resources[needed].node.empty()) edges.emplace_back(needed, i);
    }
  }
  return Graph(project.resources.size(), std::move(edges));
}

// A named node brings its group's playbooks and switch, and one of those that is named itself brings the group.
void add_group_steps(const Project& project, const Addresses& matched, const Strings& targets,
                     std::vector<size_t>& named) {
  auto is_target = [&](size_t resource) { return std::ranges::contains(targets, project.resources[resource].address); };
  auto is_matched = [&](size_t resource) { return matched.contains(project.resources[resource].address); };
  for (const NodeGroup& group : project.groups) {
    std::vector<size_t> steps = group.playbooks;
    const auto switcher = project.index.find(switch_address(group.name));
    if (switcher != project.index.end()) steps.push_back(switcher->second);
    if (std::ranges::any_of(group.machines, is_matched)) named.append_range(steps);
    if (std::ranges::any_of(steps, is_target)) named.append_range(group.members);
  }
}

void narrow_to_targets(const World& world, const PlanOptions& options, Selection& selection) {
  const Addresses matched = match_all(world, options.targets);
  const std::vector<Resource>& resources = world.project.resources;
  const std::vector<Record>& records = world.state.records();

  std::vector<size_t> named;
  for (size_t i = 0; i < resources.size(); ++i) {
    bool on_named = !resources[i].tolerant && resources[i].hosts.size() == 1 &&
                    matched.contains(resources[resources[i].hosts[0]].address);
    if (on_named || matched.contains(resources[i].address)) named.push_back(i);
  }
  add_group_steps(world.project, matched, options.targets, named);
  const std::vector<bool> needed =
      (options.goal == PlanOptions::Goal::look ? Graph(resources.size()) : without_groups_nodes(world.project))
          .with_needs(named);
  for (size_t i = 0; i < resources.size(); ++i) selection.resources[i] = selection.resources[i] && needed[i];

  named.clear();
  for (size_t i = 0; i < records.size(); ++i) {
    bool on_named = records[i].hosts.size() == 1 && matched.contains(records[i].hosts[0]);
    if (selection.doomed[i] && (on_named || matched.contains(records[i].address))) named.push_back(i);
  }
  const std::vector<bool> dependent = record_graph(world.state).with_dependents(named);
  for (size_t i = 0; i < records.size(); ++i) selection.doomed[i] = selection.doomed[i] && dependent[i];
}

std::vector<size_t> resources_where(const World& world, const auto& holds) {
  std::vector<size_t> found;
  for (size_t i = 0; i < world.project.resources.size(); ++i) {
    if (holds(world.project.resources[i])) found.push_back(i);
  }
  return found;
}

void narrow_to_checks(const World& world, Selection& selection) {
  auto is_check = [](const Resource& resource) { return resource.type->schema().role == Schema::Role::check; };
  const std::vector<bool> needed = without_groups_nodes(world.project).with_needs(resources_where(world, is_check));
  for (size_t i = 0; i < needed.size(); ++i) selection.resources[i] = selection.resources[i] && needed[i];
}

// An output that tells of a machine would otherwise go on naming the one that vanished.
void add_outputs_of_selected(const World& world, Selection& selection) {
  const std::vector<Resource>& resources = world.project.resources;
  auto is_selected = [&](size_t i) -> bool { return selection.resources[i]; };
  auto is_recorded = [&](size_t i) { return world.state.find(resources[i].address) != nullptr; };
  std::vector<size_t> outputs;
  for (size_t i = 0; i < resources.size(); ++i) {
    if (resources[i].type->schema().role != Schema::Role::output || !is_recorded(i)) continue;
    const auto& needs = world.project.graph.needs(i);
    if (std::ranges::any_of(needs, is_selected) && std::ranges::all_of(needs, is_recorded)) outputs.push_back(i);
  }
  const std::vector<bool> needed = world.project.graph.with_needs(outputs);
  for (size_t i = 0; i < needed.size(); ++i) selection.resources[i] = selection.resources[i] || needed[i];
}

void keep_storage(const World& world, const PlanOptions& options, Selection& selection) {
  const std::vector<Record>& records = world.state.records();
  for (size_t i = 0; i < records.size(); ++i) {
    if (!selection.doomed[i]) continue;
    const Schema& schema = world.catalog.at(records[i].type).schema();
    if (schema.section != Schema::Section::storage || schema.holds_data.empty() ||
        options.allows_loss_of(records[i].address))
      continue;
    selection.doomed[i] = false;
    selection.kept.push_back(records[i].address);
  }
}

void narrow_to_cloud(const World& world, Selection& selection) {
  // All that Ingot knows of a machine that it does not own, it learns by connecting.
  auto is_borrowed = [](const Schema& schema) {
    return schema.role == Schema::Role::machine && schema.holds_data.empty();
  };
  auto needs_connection = [&](const Resource& resource) {
    return !resource.hosts.empty() || is_borrowed(resource.type->schema());
  };
  const std::vector<bool> left_out = world.project.graph.with_dependents(resources_where(world, needs_connection));
  for (size_t i = 0; i < left_out.size(); ++i) selection.resources[i] = selection.resources[i] && !left_out[i];

  const std::vector<Record>& records = world.state.records();
  for (size_t i = 0; i < records.size(); ++i) {
    if (records[i].hosts.empty() && is_borrowed(world.catalog.at(records[i].type).schema()))
      selection.doomed[i] = false;
  }
  for (size_t i = 0; i < records.size(); ++i) {
    const Record* host = records[i].hosts.empty() ? nullptr : world.state.find(records[i].hosts[0]);
    if (host && !selection.doomed[host - records.data()]) selection.doomed[i] = false;
  }
}

}  // namespace

Graph record_graph(const State& state) {
  const std::vector<Record>& records = state.records();
  Graph::Edges edges;
  for (size_t i = 0; i < records.size(); ++i) {
    for (const std::string& address : records[i].needs) {
      if (const Record* needed = state.find(address)) edges.emplace_back(needed - records.data(), i);
    }
  }
  // Records written at different times can contradict one another.
  return Graph(records.size(), std::move(edges)).acyclic();
}

Selection select(const World& world, const PlanOptions& options) {
  using Goal = PlanOptions::Goal;
  const std::vector<Resource>& resources = world.project.resources;
  Selection selection{std::vector<bool>(resources.size(), options.goal != Goal::destroy)};
  for (const Record& record : world.state.records()) {
    selection.doomed.push_back(options.goal == Goal::destroy ||
                               (options.goal == Goal::converge && !world.project.index.contains(record.address)));
  }
  if (!options.targets.empty()) narrow_to_targets(world, options, selection);
  if (options.repair) {
    selection.doomed.assign(selection.doomed.size(), false);
    add_outputs_of_selected(world, selection);
  }
  if (options.goal == Goal::destroy) keep_storage(world, options, selection);

  if (options.goal == Goal::verify) narrow_to_checks(world, selection);
  if (options.cloud_only) narrow_to_cloud(world, selection);
  return selection;
}

}  // namespace ingot
