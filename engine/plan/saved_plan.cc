#include "engine/plan/saved_plan.h"

#include "base/hash.h"
#include "base/json.h"

namespace ingot {
namespace {

constexpr int kFormat = 1;

Error stale(std::string_view cause) {
  return Error(cat("the saved plan is stale: ", cause), "make a new one with `ingot plan --out`");
}

Map change_digests(const Plan& plan, const std::string& salt) {
  Map digests;
  for (const Step& step : plan.steps) {
    if (step.action == Action::none) continue;
    List parts = {action_name(step.action), step.reason, step.details, step.data_loss, step.inputs, step.outputs};
    for (const Difference& difference : step.differences) parts.push_back(difference.before);
    for (const PlannedTask& task : step.tasks) {
      parts.emplace_back(List{task.node, task.title, task.summary});
      for (const auto& [path, before, after] : task.diffs) parts.emplace_back(List{path, before, after});
    }
    digests.set(step.address, sha256(salt + Value(std::move(parts)).repr()));
  }
  return digests;
}

}  // namespace

SavedPlan SavedPlan::of(const World& world, const std::string& lock_digest, const Plan& plan, const LoadOptions& load,
                        const PlanOptions& options) {
  SavedPlan saved{load,
                  options,
                  world.state.owner(),
                  world.state.sequence(),
                  sha256(world.project.documents.digest() + lock_digest),
                  random_hex(32)};
  // Kept relative to the project, so that the plan can be applied from another folder or checkout.
  for (std::string& file : saved.load.var_files) file = fs::proximate(file, load.folder);
  saved.changes = change_digests(plan, saved.salt);
  return saved;
}

std::string SavedPlan::serialize(const Value& summary) const {
  return to_json(Map{{"ingot_plan", kFormat},
                     {"env", load.env},
                     {"vars", load.vars},
                     {"var_files", load.var_files},
                     {"rehearse", load.rehearsal},
                     {"targets", options.targets},
                     {"cloud_only", options.cloud_only},
                     {"owner", owner},
                     {"sequence", sequence},
                     {"files", files},
                     {"salt", salt},
                     {"digests", changes},
                     {"plan", summary}},
                 2) +
         '\n';
}

SavedPlan SavedPlan::parse(std::string_view text) {
  const Value file = parse_json(text);
  if (!file.is_map() || file["ingot_plan"] != Value(kFormat)) throw Error("it was not saved by this version of Ingot");
  return {.load = {.env = file["env"].text(),
                   .var_files = file["var_files"].texts(),
                   .vars = file["vars"].texts(),
                   .rehearsal = file["rehearse"].boolean()},
          .options = {.targets = file["targets"].texts(), .cloud_only = file["cloud_only"].boolean()},
          .owner = file["owner"].text(),
          .sequence = file["sequence"].integer(),
          .files = file["files"].text(),
          .salt = file["salt"].text(),
          .changes = file["digests"].map()};
}

void SavedPlan::check_sources(const World& world, const std::string& lock_digest) const {
  if (files != sha256(world.project.documents.digest() + lock_digest)) throw stale("the project's files have changed");
  if (sequence != world.state.sequence() || (sequence > 0 && owner != world.state.owner()))
    throw stale("the state has changed");
}

void SavedPlan::check_changes(const Plan& plan) const {
  const Map now = change_digests(plan, salt);
  Strings differing;
  for (const auto& [address, digest] : now) {
    if (changes[address] != digest) differing.push_back(address);
  }
  for (const auto& [address, digest] : changes) {
    if (!now.find(address)) differing.push_back(address);
  }
  if (!differing.empty()) throw stale(cat("the plan for ", join_some(differing, 3), " is no longer the same"));
}

}  // namespace ingot
