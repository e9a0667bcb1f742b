#include "engine/plan/removal.h"

#include <set>

#include "base/parallel.h"
#include "engine/layout.h"
#include "engine/plan/claims.h"

namespace ingot {
namespace {

// A machine that left the file is still reached with its password, if some declared secret has the same digest.
Value unseal(const World& world, const Value& value) {
  if (!holds_sealed(value)) return value;
  if (!is_sealed(value)) return value.transformed([&](const Value& item) { return unseal(world, item); });
  for (const std::string& name : world.project.secrets.names()) {
    try {
      if (Value secret = world.project.secrets.value(name); world.state.seal(secret) == value) return secret;
    } catch (const Error&) {
      continue;  // a secret that cannot be read is not the one
    }
  }
  return {};
}

class Remover {
 public:
  Remover(const World& world, const PlanOptions& options, Plan& plan) : world_(world), options_(options), plan_(plan) {}

  void plan(size_t threads, Problems& problems) {
    std::vector<Step*> removals;
    for (size_t i = 0; i < plan_.steps.size(); ++i) {
      Step& step = plan_.steps[i];
      if (i >= world_.project.resources.size() && step.selected) doom(step);
      if (step.removes()) removals.push_back(&step);
      if (step.record && old_type(step).schema().role == Schema::Role::machine) machines_[step.address] = &step;
    }
    for (const Record& record : world_.state.records()) {
      inhabited_.insert(record.hosts.begin(), record.hosts.end());
      if (record.type == kMountType) inhabited_.insert(record.needs.begin(), record.needs.end());
    }
    parallel_for(removals.size(), threads, [&](size_t i) { look_at(*removals[i]); });
    settle_claims(world_, options_, plan_, problems);
    if (!options_.interrupt) parallel_for(removals.size(), threads, [&](size_t i) { ask_about_work(*removals[i]); });
    // What would go with a machine stays on the books for as long as the machine does.
    for (Step* step : removals) {
      const Step* host = host_of(*step);
      if (host && host->removes() && step->waiting.empty()) step->waiting = host->waiting;
    }
  }

 private:
  void doom(Step& step) {
    if (step.failure) return;
    if (!step.reading.exists) return plan_.refresh.push_back(Record::erasure(step.address));
    step.action = Action::destroy;
    const bool is_piece = step.role() == Schema::Role::resource && step.type->schema().section == Schema::Section::none;
    step.reason = options_.goal == PlanOptions::Goal::destroy ? "destroy was asked for"
                  : is_piece                                  ? "nothing in the file needs it"
                                                              : "it is no longer in the file";
    step.forget_only = step.leaves_nothing();
  }

  ResourceType& old_type(const Step& step) const { return world_.catalog.at(step.record->type); }

  const Step* host_of(const Step& step) const {
    auto found = step.record->hosts.empty() ? machines_.end() : machines_.find(step.record->hosts[0]);
    return found == machines_.end() ? nullptr : found->second;
  }

  // Whether the step's object can be reached on its node, and needs to be.
  bool find_host(Step& step) const {
    const Step* host = host_of(step);
    step.forget_only |=
        !host || !host->reading.exists || (host->removes() && !old_type(*host).schema().holds_data.empty());
    if (step.forget_only) return false;
    if (host->failure) step.failure = host->failure;
    if (host->reading.asleep) step.waiting = cat(host->node, " is stopped");
    if (step.failure || !step.waiting.empty()) return false;
    step.old_hosts = {machine_attributes(world_, *host)};
    return true;
  }

  void look_at(Step& step) const {
    const Record& record = *step.record;
    try {
      if (!record.hosts.empty() && !find_host(step)) return;
      step.old_claim = old_type(step).claim(recorded_call(world_, step));
    } catch (const std::exception& error) {
      step.failure = describe(error);
      if (record.hosts.empty()) return;
      step.failure->hint =
          cat("if the machine is gone for good, forget it with `ingot state rm ", record.hosts[0], '`');
    }
    // A create that never finished was never handed to anyone.
    const std::string& data = old_type(step).schema().holds_data;
    if (!data.empty() && record.status != Record::Status::creating)
      step.data_loss = step.overwrites ? cat(data, ", and ", step.data_loss) : data;
  }

  void ask_about_work(Step& step) const {
    if (step.failure || step.forget_only || step.reading.asleep || !step.waiting.empty()) return;
    if (step.record->status == Record::Status::creating || step.record->status == Record::Status::destroying) return;
    if (options_.cloud_only) {
      if (inhabited_.contains(step.address)) step.waiting = kCannotSeeWork;
      return;
    }
    step.ask_before_removal = true;
    step.waiting = running_work(old_type(step), recorded_call(world_, step));
  }

  const World& world_;
  const PlanOptions& options_;
  Plan& plan_;
  std::unordered_map<std::string_view, const Step*> machines_;
  std::set<std::string_view> inhabited_;
};

}  // namespace

Value machine_attributes(const World& world, const Step& machine) {
  Value inputs = machine.record->inputs;
  // The file has today's key and password, where the record has those of the last apply.
  if (auto found = world.project.index.find(machine.address); found != world.project.index.end()) {
    const bool same_type = world.project.resources[found->second].type->schema().type == machine.record->type;
    if (same_type && world.project.graph.needs(found->second).empty()) inputs = world.project.inputs(found->second, {});
  }
  return overlay(unseal(world, inputs), machine.found_outputs().map());
}

Call recorded_call(const World& world, const Step& step) {
  return {world.deployment, step.address, step.record->key, step.record->inputs, step.found_outputs(), step.old_hosts};
}

void plan_removals(const World& world, const PlanOptions& options, Plan& plan, size_t threads, Problems& problems) {
  Remover(world, options, plan).plan(threads, problems);
  for (Step& step : plan.steps) {
    if (step.failure) step.action = Action::none;
  }
}

}  // namespace ingot
