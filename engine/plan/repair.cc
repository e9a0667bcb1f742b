#include "engine/plan/repair.h"

#include <algorithm>

namespace ingot {
namespace {

bool needs_repair(const World& world, const Step& machine) {
  if (!machine.record || machine.record->status == Record::Status::destroying) return false;
  if (machine.failure) throw Error(*machine.failure);
  if (!machine.reading.exists || machine.record->status == Record::Status::creating) return true;
  if (machine.reading.asleep) return false;
  const Record* check = world.state.find(machine.address + ".verify");
  return check && check->inputs["machine"] != machine.found_outputs()["id"];
}

}  // namespace

Strings machines_to_repair(const World& world, const Plan& looked) {
  Strings addresses;
  for (const Step& step : looked.steps) {
    const bool owned = step.role() == Schema::Role::machine && !step.type->schema().holds_data.empty();
    if (owned && step.selected && needs_repair(world, step)) addresses.push_back(step.address);
  }
  return addresses;
}

bool is_part_of_repair(const World& world, const PlanOptions& options, const Step& step) {
  if (step.role() == Schema::Role::playbook) return true;
  if (!std::ranges::contains(options.targets, "nodes." + step.node)) {
    if (step.exists()) return false;
    throw Error("it does not exist, and --repair makes only nodes", "run `ingot apply`");
  }
  if (!step.record || step.role() == Schema::Role::check) return true;
  const Value& fixed = world.project.resources[world.project.index.at(step.address)].fixed_inputs;
  for (const auto& [name, wanted] : step.inputs.map()) {
    const bool linked = !wanted.known() || !fixed[name].known();
    if (linked || world.state.seal(wanted) == step.record->inputs[name]) continue;
    throw Error(cat("its `", name, "` is not as the last apply had it, and --repair brings in no change"),
                "run `ingot apply`, or give the same --var as then");
  }
  if (step.removes() && step.role() != Schema::Role::layer)
    throw Error("it would be replaced, which --repair does not do", "run `ingot apply`");
  return true;
}

}  // namespace ingot
