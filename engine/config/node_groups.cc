#include "engine/config/node_groups.h"

#include <algorithm>

#include "engine/config/hardware.h"
#include "engine/config/limits.h"
#include "engine/config/rehearsal.h"
#include "engine/switch.h"

namespace ingot {
namespace {

const Field kProvider{.name = "provider"};
const Field kCount{.name = "count", .type = Field::Type::integer};
const Field kNames{.name = "names", .list = true};
const Field kStack{.name = "stack", .list = true};

// `ops@rack1` is rack1, and `ops@10.1.0.7:2222` is 10.1.0.7-2222, wherever they stand in the list.
std::string name_of_host(const std::string& host) {
  std::string name = host.substr(host.rfind('@') + 1);
  std::erase_if(name, [](char c) { return c == '[' || c == ']'; });
  name = replace_all(name, ":", "-");
  return name.starts_with('-') ? '_' + name : name;
}

// The place of a list's item, or of the list if a template made it.
Location item_location(const YamlNode& list, size_t position) {
  return position < list.entries.size() ? list.entries[position].value->at : list.at;
}

}  // namespace

struct NodeGroups::Group {
  NodeGroup out;
  Location at;
  const Scope* variables;
  ResourceType* type = nullptr;
  std::string provider;
  Expression::Entries settings;
  std::optional<GroupOutline> outline;
  std::optional<GroupLayout> layout;
  std::vector<const StorageOutline*> storage;
  std::map<std::string, std::vector<size_t>> groundwork;  // by node: the pieces and mounts that come before its stacks
  const Schema* stands_for = nullptr;
  Map check_settings;
  std::vector<size_t> checks;
  std::vector<Expression> outcomes;
  std::vector<size_t> layers;                 // of all its nodes
  std::vector<Expression::Entries> switched;  // for each node, what the switch is told of it
};

std::optional<std::vector<NodeGroups::Member>> NodeGroups::read_members(Keys& keys, Compiler& compiler,
                                                                        const Group& group) {
  const Field* host_field = find_field(group.type->schema().inputs, "host");
  const YamlNode* names_node = keys.take("names");
  const YamlNode* size_node = keys.take(host_field ? "hosts" : "count");
  const Value names = compiler.constant(names_node, kNames);
  const Value size = compiler.constant(
      size_node, host_field ? Field{.name = "hosts", .list = true, .normalize = host_field->normalize} : kCount);
  if (!names.known() || !size.known()) return std::nullopt;
  if (host_field && size.is_null())
    throw Error("`hosts` is missing", "list the machines, as in [ops@rack1, ops@rack2]");

  const Location size_at = size_node ? size_node->at : group.at;
  int64_t count = host_field ? std::ssize(size.list()) : !size.is_null() ? size.integer() : 1;
  if (!names.is_null() && size.is_null()) count = std::ssize(names.list());
  if (count < 0) throw size_at.error("`count` cannot be negative");
  if (static_cast<size_t>(count) > limits::kNodes - node_count_) {
    throw size_at.error(cat("more than the limit of ", limits::kNodes, " nodes"));
  }
  if (!names.is_null() && std::ssize(names.list()) != count) {
    throw names_node->at.error(
        cat("`names` has ", counted(names.list().size(), "name"), " for ", counted(count, "node")));
  }
  node_count_ += count;

  std::vector<Member> members(count);
  for (size_t i = 0; i < members.size(); ++i) {
    Member& member = members[i];
    member = {cat(group.out.name, '-', i), {}, group.at};
    if (host_field) member = {name_of_host(size.list()[i].text()), size.list()[i], item_location(*size_node, i)};
    if (!names.is_null()) member = {names.list()[i].text(), member.host, item_location(*names_node, i)};
    problems_.attempt(member.at, [&] { check_name(member.name, "a node"); });
  }
  return members;
}

Strings NodeGroups::read_stacks(const YamlNode* node, Compiler& compiler) {
  const Value names = compiler.constant(node, kStack);
  Strings chosen;
  for (size_t i = 0; names.known() && i < names.list().size(); ++i) {
    const std::string& name = names.list()[i].text();
    if (!project_.stacks.contains(name)) {
      Strings known;
      for (const auto& [declared, stack] : project_.stacks) known.push_back(declared);
      problems_.add(item_location(*node, i), cat("there is no `", name, "` under `stacks`"), suggest(name, known));
    } else if (!std::ranges::contains(chosen, name)) {
      chosen.push_back(name);
    }
  }
  return chosen;
}

size_t NodeGroups::add_resource(Group& group, Resource resource) {
  resource.variables = group.variables;
  return group.out.members.emplace_back(assembly_.add(std::move(resource)));
}

bool NodeGroups::lay_out(Group& group, const YamlNode& body, const std::vector<Member>& members) {
  if (!group.outline || !Value(group.outline->settings).known()) return false;
  GroupOutline& outline = *group.outline;
  outline.name = group.out.name;
  outline.fault = fault_in(body, group.at, sections_.providers.find(group.provider));
  for (const Member& member : members) outline.nodes.push_back(member.name);
  outline.team = sections_.team;
  outline.storage = group.storage;
  outline.knowledge = &project_.knowledge;
  return problems_.attempt(group.at, [&] { group.layout = dynamic_cast<GroupLayouts&>(*group.type).lay_out(outline); });
}

void NodeGroups::rehearse(Group& group) {
  const std::string address = "nodes." + group.out.name;
  if (const Value& gpus = group.check_settings["gpus"]; gpus.is_text())
    project_.skipped.push_back(cat(address, ": the driver and the checks of its GPUs (", gpus.text(), ')'));
  group.check_settings.set("gpus", {});
  if (group.provider == kRehearsalProvider) return;
  project_.skipped.push_back(cat(address, ": its machines from ", group.provider, "; sandboxes stand in"));
  group.stands_for = &group.type->schema();
  group.provider = kRehearsalProvider;
  group.type = &catalog_.at(group.provider + ".node");
  const Map missing = missing_attributes(*group.stands_for, group.type->schema());
  group.settings.assign(missing.begin(), missing.end());
  group.layout.reset();
}

void NodeGroups::add_machine(Group& group, const Member& member) {
  const NodeOutline node{member.name, group.out.name, group.provider, group.layout ? group.layout->inputs : Map()};
  Map identity = {{"name", node.name}, {"group", node.group}, {"provider", node.provider}};
  if (!member.host.is_null()) identity.set("host", member.host);
  Expression::Entries inputs(identity.begin(), identity.end());
  inputs.append_range(group.settings);
  const size_t machine = add_resource(group, {.address = node.address(),
                                              .type = group.type,
                                              .at = member.at,
                                              .node = member.name,
                                              .inputs = Expression::map(inputs),
                                              .stands_for = group.stands_for});
  group.out.machines.push_back(machine);
  if (group.layout) {
    identity.update(group.layout->inputs);
    sections_.pieces.fill(machine, std::move(identity), group.layout->needs);
  }
  group.groundwork[member.name] = sections_.storage.add_node(node, group.storage);
}

void NodeGroups::add_layers(Group& group, const Member& member, size_t machine) {
  const std::string address = "nodes." + member.name;
  const std::vector<size_t>& groundwork = group.groundwork[member.name];
  group.out.members.append_range(groundwork);

  std::vector<size_t> stacks;
  std::vector<Expression> installed, placed;
  const size_t system = group.out.stacks.empty()
                            ? machine
                            : add_resource(group, {.address = address + ".system",
                                                   .type = &catalog_.at(kSystemType),
                                                   .at = project_.stacks.at(group.out.stacks[0]).at,
                                                   .node = member.name,
                                                   .inputs = Value(Map{{"stacks", group.out.stacks}}),
                                                   .hosts = {machine}});
  for (const std::string& name : group.out.stacks) {
    const StackDefinition& stack = project_.stacks.at(name);
    stacks.push_back(add_resource(group, {.address = cat(address, ".stack.", name),
                                          .type = &catalog_.at(stack.image.empty() ? kStackType : kImageType),
                                          .at = stack.at,
                                          .node = member.name,
                                          .inputs = Value(stack.inputs()),
                                          .hosts = {machine}}));
    assembly_.need(stacks.back(), system);
    for (size_t piece : groundwork) assembly_.need(stacks.back(), piece);
    // Checks test the build that the lock asks for, which `current` may not lead to yet.
    Expression::Entries summary = {{"path", Expression::link(stacks.back(), "build_path")}};
    for (const char* attribute : {"name", "driver", "cuda", "cudnn", "build", "has_torch"}) {
      summary.emplace_back(attribute, Expression::link(stacks.back(), attribute));
    }
    installed.push_back(Expression::map(summary));
    summary.insert(summary.end(), {{"current", Expression::link(stacks.back(), "path")},
                                   {"pins", Expression::link(stacks.back(), "pins")}});
    placed.push_back(Expression::map(std::move(summary)));
  }
  if (system != machine) group.layers.push_back(system);
  group.layers.append_range(stacks);
  group.switched.push_back({{"stacks", Expression::list(std::move(placed))}});
  std::vector<Expression> revisions;
  for (size_t playbook : group.out.playbooks) {
    assembly_.need(playbook, machine);
    for (size_t stack : stacks) assembly_.need(playbook, stack);
    for (size_t piece : groundwork) assembly_.need(playbook, piece);
    revisions.push_back(Expression::link(playbook, "revisions", member.name));
  }
  if (group.check_settings["verify"] == Value("off")) return;

  // A check runs again whenever one of these differs from what it last saw.
  const Expression stack_summaries = Expression::list(std::move(installed));
  Expression::Entries check_inputs(group.check_settings.begin(), group.check_settings.end());
  check_inputs.insert(check_inputs.end(),
                      {{"machine", Expression::link(machine, "id")},
                       {"hardware", Expression::link(system, "hardware")},
                       {"stacks", stack_summaries},
                       {"playbooks", revisions.empty() ? Expression() : Expression::list(std::move(revisions))}});
  const size_t check = add_resource(group, {.address = address + ".verify",
                                            .type = &catalog_.at(kNodeCheckType),
                                            .at = member.at,
                                            .node = member.name,
                                            .inputs = Expression::map(std::move(check_inputs)),
                                            .hosts = {machine}});
  for (size_t stack : stacks) assembly_.need(check, stack);
  for (size_t piece : groundwork) assembly_.need(check, piece);
  for (size_t playbook : group.out.playbooks) assembly_.need(check, playbook);
  group.checks.push_back(check);
  Expression::Entries outcome = {{"stacks", stack_summaries}};
  for (const char* attribute : {"passed", "time", "metrics"})
    outcome.emplace_back(attribute, Expression::link(check, attribute));
  group.outcomes.push_back(Expression::map(std::move(outcome)));
}

// Checks follow the playbooks, which must find the new builds in use. So with playbooks it comes first, and does its
// own.
void NodeGroups::add_switch(Group& group, std::optional<size_t> group_check) {
  const bool comes_first = !group.out.playbooks.empty();
  std::vector<size_t> needs = group.layers;
  Expression::Entries inputs;
  if (comes_first && !group.checks.empty()) inputs.emplace_back("proof", Value(group.check_settings));
  if (!comes_first && group_check) {
    inputs.emplace_back("findings", Expression::link(*group_check, "nodes"));
    needs.push_back(*group_check);
  }
  std::vector<Expression> members;
  for (size_t i = 0; i < group.switched.size(); ++i) {
    if (!comes_first && !group.checks.empty()) {
      group.switched[i].emplace_back("findings", Expression::link(group.checks[i], "nodes"));
      needs.push_back(group.checks[i]);
    }
    members.push_back(Expression::map(group.switched[i]));
  }
  inputs.emplace_back("members", Expression::list(std::move(members)));
  const size_t step = add_resource(group, {.address = switch_address(group.out.name),
                                           .type = &catalog_.at(kSwitchType),
                                           .at = group.at,
                                           .node = group.out.name,
                                           .inputs = Expression::map(std::move(inputs)),
                                           .hosts = group.out.machines,
                                           .tolerant = true});
  for (size_t needed : needs) assembly_.need(step, needed);
  if (!comes_first) return;
  for (const auto* followers : {&group.out.playbooks, &group.checks}) {
    for (size_t follower : *followers) assembly_.need(follower, step);
  }
}

void NodeGroups::add_group(const std::string& name, Location at, const YamlNode& body, const Scope& variables) {
  Keys keys(&body, "a node group", problems_);
  Compiler compiler(variables, problems_);
  Group group{.out = {name}, .at = at, .variables = &variables};

  const YamlNode* provider_node = keys.take("provider");
  if (!provider_node) {
    problems_.add(at, cat("the node group `", name, "` has no `provider`"), suggest("", catalog_.providers()));
  } else if (Value provider = compiler.constant(provider_node, kProvider); provider.is_text()) {
    group.provider = lower(provider.text());
    group.type = sections_.providers.machine_type(group.provider, provider_node->at);
  }
  group.out.stacks = read_stacks(keys.take("stack"), compiler);
  group.check_settings =
      compiler.constant_fields(keys, catalog_.at(kNodeCheckType).schema().inputs, at, "verification");
  Value gpus = group.check_settings["gpus"];
  group.out.hardware = read_hardware(keys, compiler, gpus, project_, group.outline);
  group.check_settings.set("gpus", gpus);
  const YamlNode* depends_on = keys.take("depends_on");
  group.out.playbooks = playbooks_.add(keys.take("playbooks"), variables, !depends_on);
  group.out.members = group.out.playbooks;
  group.storage = sections_.storage.choose(keys.take("storage"), compiler);
  keys.refuse({"schedule", "idle_stop"});
  if (!group.type) return assembly_.add_broken_group(name);

  const auto* layouts = dynamic_cast<const GroupLayouts*>(group.type);
  if (layouts) {
    Map settings = sections_.providers.constants(keys, variables, layouts->keys(), at);
    if (group.outline) group.outline->settings = std::move(settings);
  } else {
    group.settings = sections_.providers.compile(keys, compiler, group.type->schema().inputs);
  }
  std::optional<std::vector<Member>> members;
  problems_.attempt(at, [&] { members = read_members(keys, compiler, group); });
  keys.finish();
  if (!members || (layouts && !lay_out(group, body, *members))) return assembly_.add_broken_group(name);
  if (project_.rehearsal) rehearse(group);

  for (const Member& member : *members) add_machine(group, member);
  for (Piece& piece : group.layout ? std::move(group.layout->pieces) : std::vector<Piece>()) {
    const std::string node = piece.node;
    problems_.attempt(at, [&] {
      const size_t index = sections_.pieces.add(std::move(piece), at, variables);
      if (!node.empty()) group.groundwork[node].push_back(index);
    });
  }
  for (size_t i = 0; i < members->size(); ++i) add_layers(group, (*members)[i], group.out.machines[i]);
  std::optional<size_t> together;
  if (group.checks.size() > 1) {
    together = add_resource(group, {.address = cat("nodes.", name, ".verify"),
                                    .type = &catalog_.at(kGroupCheckType),
                                    .at = at,
                                    .node = name,
                                    .inputs = Expression::map({{"verify", group.check_settings["verify"]},
                                                               {"floors", group.check_settings["floors"]},
                                                               {"members", Expression::list(group.outcomes)}}),
                                    .hosts = group.out.machines,
                                    .tolerant = true});
    for (size_t check : group.checks) assembly_.need(*together, check);
  }
  if (!group.out.stacks.empty() && !members->empty()) add_switch(group, together);
  assembly_.link(group.out.machines, {compiler.take_references(), depends_on});
  assembly_.add_group(std::move(group.out), at);
}

}  // namespace ingot
