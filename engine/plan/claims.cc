#include "engine/plan/claims.h"

#include "engine/layout.h"

namespace ingot {
namespace {

// A resource that --target leaves out still holds its place.
void add_recorded_claim(const World& world, Step& step) {
  const Record* record = world.state.find(step.address);
  if (!record || !record->hosts.empty()) return;
  step.claim = world.catalog.at(record->type)
                   .claim({world.deployment, step.address, record->key, record->inputs, record->outputs});
}

void hand_over(Step& from, Step& heir) {
  // A layer is brought up to date where it is; anything else is made anew once the old one is gone.
  const bool remade = heir.action == Action::create || heir.action == Action::replace;
  // So is a mount, since its storage may be the next to go.
  from.forget_only |= !remade || (heir.role() == Schema::Role::layer && heir.type->schema().type != kMountType);
  if (remade && heir.role() == Schema::Role::resource && heir.type->schema().holds_data.empty()) {
    heir.data_loss.clear();
    heir.overwrites = false;
    heir.details.clear();
  }
}

}  // namespace

void settle_claims(const World& world, const PlanOptions& options, Plan& plan, Problems& problems) {
  std::unordered_map<std::string_view, Step*> holders;
  holders.reserve(plan.steps.size());
  for (size_t i = 0; i < world.project.resources.size(); ++i) {
    Step& step = plan.steps[i];
    if (!step.selected && options.goal == PlanOptions::Goal::converge) add_recorded_claim(world, step);
    if (step.claim.empty()) continue;
    Step*& holder = holders[step.claim];
    if (holder && holder->selected && step.selected) {
      problems.add(world.project.resources[i].at,
                   cat(step.address, " and ", holder->address, " both manage ",
                       replace_all(step.claim, cat(world.deployment.folder, '/'), "")),
                   "each would undo the other's work; keep one");
    }
    if (!holder || step.selected) holder = &step;
  }
  for (Step& step : plan.steps) {
    auto holder = step.old_claim.empty() ? holders.end() : holders.find(step.old_claim);
    if (holder != holders.end()) hand_over(step, *holder->second);
  }
}

}  // namespace ingot
