#include "engine/recover/newcomers.h"

#include <algorithm>
#include <set>

#include "base/hash.h"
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
    Map outputs = record.outputs.map();
    for (const Output& output : world.catalog.at(record.type).schema().outputs) {
      if (const Value* value = readings[i].outputs.find(output.name)) outputs.set(output.name, *value);
    }
    record.outputs = world.state.seal(outputs);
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

// Such as an output, or a file: the inputs say which object it is, and a preview says all about it.
bool needs_no_tag(const ResourceType& type) {
  const Schema& schema = type.schema();
  return (schema.role == Role::resource || schema.role == Role::output) && schema.holds_data.empty() &&
         !is_tagged(type);
}

struct Evaluated {
  Value inputs = Value::unknown();
  std::optional<Map> foreseen;  // the outputs of an unrecorded one that needs no tag, if they are all known
};

// For each of the project's resources, as a plan would have it if the newcomers were recorded.
std::vector<Evaluated> evaluate(const World& world, const std::map<size_t, Newcomer*>& newcomers) {
  const Project& project = world.project;
  std::vector<Evaluated> all(project.resources.size());
  std::vector<Value> attributes(project.resources.size());
  walk(project.graph, 1, [&](size_t i) {
    const Resource& resource = project.resources[i];
    const Record* record = newcomers.contains(i) ? &newcomers.at(i)->record : world.state.find(resource.address);
    Map known;
    for (const std::string& name : resource.type->schema().attributes()) known.set(name, Value::unknown());
    try {
      const Value& inputs = all[i].inputs = project.inputs(i, attributes);
      known.update(inputs.map());
      if (!record && inputs.known() && needs_no_tag(*resource.type)) {
        const Preview preview = resource.type->preview({world.deployment, resource.address, {}, inputs});
        known.update(preview.outputs);
        if (Value(preview.outputs).known() && preview.overwrites.empty()) all[i].foreseen = preview.outputs;
      }
    } catch (const Error&) {
      // What is wrong with the rest of the project is for the next plan to tell.
      if (newcomers.contains(i)) throw;
    }
    if (record) known.update(record->outputs.map());
    attributes[i] = std::move(known);
  });
  return all;
}

// Of the resources that need no tag, those that are there just as the file has them.
std::vector<Record> untagged_records(const World& world, const std::vector<Evaluated>& evaluated) {
  std::vector<Record> candidates, records;
  for (size_t i = 0; i < evaluated.size(); ++i) {
    if (const auto& [inputs, foreseen] = evaluated[i]; foreseen)
      candidates.push_back(make_record(world, i, random_hex(16), inputs, *foreseen));
  }
  const std::vector<Reading> readings = read_records(world.catalog, world.deployment, candidates);
  for (size_t i = 0; i < candidates.size(); ++i) {
    const Step step{.type = &world.catalog.at(candidates[i].type), .record = &candidates[i], .reading = readings[i]};
    const Value& inputs = evaluated[world.project.index.at(candidates[i].address)].inputs;
    if (step.exists() && !step.reading.failure && compare_inputs(step, inputs, world.state).empty())
      records.push_back(candidates[i]);
  }
  return records;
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
  return !id.empty() && (holds_text(record.inputs, id) || holds_text(record.outputs, id));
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
  for (Newcomer& newcomer : newcomers) {
    if (auto resource = resource_of(world, newcomer)) by_resource[*resource] = &newcomer;
  }
  const std::vector<Evaluated> evaluated = evaluate(world, by_resource);

  for (Newcomer& newcomer : newcomers) {
    Record& record = newcomer.record;
    record.address = newcomer.object.address;
    if (auto resource = resource_of(world, newcomer)) {
      record = make_record(world, *resource, record.key,
                           overlay(known_entries(evaluated[*resource].inputs), newcomer.object.inputs), record.outputs);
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
      newcomer.differences = differences_from(world, newcomer, evaluated[*resource].inputs);
    } else if (newcomer.declared) {
      newcomer.differences = {{"type", newcomer.type, project.resources[declared->second].type->schema().type, true}};
    }
  }
  add_observed_needs(world, newcomers);
  return untagged_records(world, evaluated);
}

}  // namespace ingot
