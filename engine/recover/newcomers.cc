#include "engine/recover/newcomers.h"

#include <algorithm>
#include <set>

#include "engine/graph/walk.h"
#include "engine/plan/diff.h"
#include "engine/plan/readings.h"
#include "engine/plan/strays.h"

namespace ingot {
namespace {

using Role = Schema::Role;

bool holds_text(const Value& value, const std::string& text) {
  auto inside = [&](const Value& item) { return holds_text(item, text); };
  if (value.is_list()) return std::ranges::any_of(value.list(), inside);
  if (value.is_map()) return std::ranges::any_of(value.map(), inside, &Map::Entry::second);
  return value.is_text() && value.text() == text;
}

Map known_entries(const Value& map) {
  Map known;
  for (const auto& [name, value] : map.map()) {
    if (value.known()) known.set(name, value);
  }
  return known;
}

// The resource at its address, if that is of its type.
std::optional<size_t> resource_of(const World& world, const Newcomer& newcomer) {
  auto found = world.project.index.find(newcomer.object.address);
  if (found == world.project.index.end()) return std::nullopt;
  const bool same_type = world.project.resources[found->second].type->schema().type == newcomer.type;
  return same_type ? std::optional(found->second) : std::nullopt;
}

// Corrects the records, and drops those whose objects are gone.
void observe(const World& world, std::vector<Newcomer>& newcomers) {
  std::vector<const Record*> records;
  for (const Newcomer& newcomer : newcomers) records.push_back(&newcomer.record);
  const std::vector<Reading> readings = read_records(world.catalog, world.deployment, records);
  std::vector<Newcomer> living;
  for (size_t i = 0; i < newcomers.size(); ++i) {
    Record& record = newcomers[i].record;
    if (const std::optional<Diagnostic>& failure = readings[i].failure)
      throw Error(cat(record.address, " (", newcomers[i].object.id, "): ", failure->message), failure->hint);
    if (!readings[i].exists) continue;
    record.inputs = world.state.seal(overlay(record.inputs, readings[i].inputs));
    record.outputs = world.state.seal(overlay(record.outputs, readings[i].outputs));
    newcomers[i].asleep = readings[i].asleep;
    living.push_back(std::move(newcomers[i]));
  }
  newcomers = std::move(living);
}

// Of the inputs that `wanted` has.
std::vector<Difference> differences_from(const World& world, const Newcomer& newcomer, const Value& wanted) {
  const Step step{.type = &world.catalog.at(newcomer.type), .record = &newcomer.record};
  std::vector<Difference> differences = compare_inputs(step, wanted, world.state);
  std::erase_if(differences, [&](const Difference& difference) { return !wanted.map().find(difference.name); });
  return differences;
}

// The inputs of the given resources and of what they need, as a plan would have them if the newcomers were recorded.
std::vector<Value> evaluate_inputs(const World& world, const std::map<size_t, Newcomer*>& newcomers,
                                   const std::vector<size_t>& wanted) {
  const Project& project = world.project;
  const std::vector<bool> needed = project.graph.with_needs(wanted);
  std::vector<Value> inputs(project.resources.size()), attributes(project.resources.size());
  walk(project.graph, 1, [&](size_t i) {
    if (!needed[i]) return;
    const Resource& resource = project.resources[i];
    inputs[i] = project.inputs(i, attributes);
    Map outputs;
    for (const Output& output : resource.type->schema().outputs) outputs.set(output.name, Value::unknown());
    const Record* record = newcomers.contains(i) ? &newcomers.at(i)->record : world.state.find(resource.address);
    if (record) {
      outputs.update(record->outputs.map());
    } else if (resource.type->schema().role == Role::resource && !is_tagged(*resource.type)) {
      outputs.update(resource.type->preview({world.deployment, resource.address, {}, inputs[i]}).outputs);
    }
    attributes[i] = overlay(inputs[i], outputs);
  });
  return inputs;
}

// The file tells nothing of what it no longer has, so the order of removal comes from what the objects say.
void add_observed_needs(const World& world, std::vector<Newcomer>& newcomers) {
  std::map<std::string, const Record*> cloud;
  for (const Record& record : world.state.records()) {
    if (is_tagged(world.catalog.at(record.type))) cloud[record.address] = &record;
  }
  for (const Newcomer& newcomer : newcomers) cloud[newcomer.record.address] = &newcomer.record;

  for (Newcomer& newcomer : newcomers) {
    Record& record = newcomer.record;
    const bool is_machine = world.catalog.at(record.type).schema().role == Role::machine;
    std::set<std::string> needs(record.needs.begin(), record.needs.end());
    for (const auto& [address, other] : cloud) {
      if (other == &record || (newcomer.declared && world.project.index.contains(address))) continue;
      const bool supports = world.catalog.at(other->type).schema().section == Schema::Section::none;
      const Value& id = other->outputs["id"];
      // A machine may name a piece by a part of it, such as a subnet, and it names the disks that need it in turn.
      const bool needed = is_machine ? supports && other->inputs["region"] == record.inputs["region"]
                                     : other->type != record.type && id.is_text() && mentions(record, id.text());
      if (needed) needs.insert(address);
    }
    record.needs.assign(needs.begin(), needs.end());
  }
}

}  // namespace

bool Newcomer::would_be_replaced() const { return std::ranges::any_of(differences, &Difference::replaces); }

bool mentions(const Record& record, const std::string& id) {
  return holds_text(record.inputs, id) || holds_text(record.outputs, id);
}

void read_newcomers(const World& world, std::vector<Newcomer>& newcomers) {
  auto settled = [&](const Newcomer& newcomer) {
    const std::optional<size_t> resource = resource_of(world, newcomer);
    return resource ? settled_inputs(world.project.resources[*resource]) : Map();
  };
  for (Newcomer& newcomer : newcomers) {
    const TaggedObject& object = newcomer.object;
    newcomer.record = {.address = object.address,
                       .type = newcomer.type,
                       .key = object.key,
                       .inputs = overlay(settled(newcomer), object.inputs),
                       .outputs = object.outputs};
  }
  observe(world, newcomers);
  for (Newcomer& newcomer : newcomers) newcomer.differences = differences_from(world, newcomer, settled(newcomer));
}

std::vector<Record> complete_records(const World& world, std::vector<Newcomer>& newcomers) {
  const Project& project = world.project;
  std::map<size_t, Newcomer*> by_resource;
  std::vector<size_t> outputs, wanted;
  for (Newcomer& newcomer : newcomers) {
    if (auto resource = resource_of(world, newcomer)) by_resource[wanted.emplace_back(*resource)] = &newcomer;
  }
  for (size_t i = 0; i < project.resources.size(); ++i) {
    const Resource& resource = project.resources[i];
    if (resource.type->schema().role == Role::output && !world.state.find(resource.address)) outputs.push_back(i);
  }
  wanted.append_range(outputs);
  const std::vector<Value> inputs = evaluate_inputs(world, by_resource, wanted);

  for (Newcomer& newcomer : newcomers) {
    Record& record = newcomer.record;
    record.address = newcomer.object.address;
    if (auto resource = resource_of(world, newcomer)) {
      record = make_record(world, *resource, record.key,
                           overlay(known_entries(inputs[*resource]), newcomer.object.inputs), record.outputs);
    } else if (world.catalog.at(record.type).schema().role == Role::machine) {
      record.inputs = overlay(record.inputs, {{"name", record.address.substr(record.address.find('.') + 1)},
                                              {"provider", provider_of(record.type)}});
    }
  }
  observe(world, newcomers);
  for (Newcomer& newcomer : newcomers) {
    const auto declared = project.index.find(newcomer.object.address);
    newcomer.declared = declared != project.index.end();
    newcomer.differences.clear();
    if (auto resource = resource_of(world, newcomer)) {
      newcomer.differences = differences_from(world, newcomer, inputs[*resource]);
    } else if (newcomer.declared) {
      newcomer.differences = {{"type", newcomer.type, project.resources[declared->second].type->schema().type, true}};
    }
  }
  add_observed_needs(world, newcomers);

  std::vector<Record> records;
  for (size_t output : outputs) {
    if (inputs[output].known()) records.push_back(make_record(world, output, {}, inputs[output], Map()));
  }
  return records;
}

}  // namespace ingot
