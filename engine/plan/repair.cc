#include "engine/plan/repair.h"

#include <algorithm>

namespace ingot {
namespace {

// The addresses of the machines whose repair has begun and not ended.
constexpr std::string_view kUnderRepair = "under_repair";

Strings under_repair(const State& state) { return state.setting(kUnderRepair).texts(); }

StoreEntry under_repair_entry(const Strings& machines) {
  return State::setting_entry(kUnderRepair, machines.empty() ? Value() : Value(machines));
}

// It would be paid for, and lack its disk or its stack.
void hold_back(Step& machine, std::vector<Step>& steps) {
  auto is_part = [&](const Step& step) { return &step != &machine && step.node == machine.node; };
  const auto failed = std::ranges::find_if(steps, [&](const Step& step) { return is_part(step) && step.failure; });
  if (failed == steps.end()) return;
  for (Step& step : steps) {
    if (step.node != machine.node || step.action == Action::none) continue;
    step.action = Action::none;
    step.blocked_by = failed->address;
  }
}

bool needs_repair(const World& world, const Step& machine) {
  if (!machine.record || machine.record->status == Record::Status::destroying) return false;
  if (machine.failure) throw Error(*machine.failure);
  if (!machine.reading.exists || machine.record->status == Record::Status::creating) return true;
  if (machine.reading.asleep) return false;
  if (std::ranges::contains(under_repair(world.state), machine.address)) return true;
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
  if (step.role() == Schema::Role::playbook || step.role() == Schema::Role::output) return true;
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

void settle_repair(const World& world, const PlanOptions& options, Plan& plan) {
  Strings machines = under_repair(world.state);
  if (!options.repair) {
    const bool takes_over = options.goal == PlanOptions::Goal::converge && options.targets.empty();
    if (takes_over && !machines.empty()) plan.refresh.push_back(under_repair_entry({}));
    return;
  }
  for (Step& step : plan.steps) {
    if (step.role() != Schema::Role::machine || step.action != Action::create) continue;
    hold_back(step, plan.steps);
    if (step.action == Action::create && !std::ranges::contains(machines, step.address))
      machines.push_back(step.address);
  }
  if (machines != under_repair(world.state)) plan.refresh.push_back(under_repair_entry(machines));
}

void finish_repair(Store& store, const Strings& machines, const Strings& unfinished) {
  const State state(store.load());
  Strings left = under_repair(state);
  auto is_finished = [&](const std::string& address) {
    return std::ranges::contains(machines, address) && !std::ranges::contains(unfinished, address);
  };
  if (std::erase_if(left, is_finished)) store.append(std::vector{under_repair_entry(left)}, state.sequence());
}

}  // namespace ingot
