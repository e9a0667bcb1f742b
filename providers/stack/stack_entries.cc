// Stacks: when a lock entry still holds, and how one is renewed.
#include <algorithm>

#include "engine/config/cloud_groups.h"
#include "engine/stack/version.h"
#include "providers/stack/resolver.h"
#include "providers/stack/stacks.h"

namespace ingot {
namespace {

bool is_of_the_system(const std::string& part) { return part == "driver" || part == "gcc"; }

// What is installed for the stack is settled; the driver and the compiler beneath it depend on the node.
Problem held_to(Problem problem, const LockEntry& entry) {
  for (const PartName& name : kParts) {
    const std::string version = entry.version(name.key);
    if (!version.empty() && !is_of_the_system(name.key))
      problem.pins.push_back({name.part, version, {cat(name.title, ' ', version, " in ingot.lock")}});
  }
  problem.preferred = entry.versions;
  problem.present_driver = problem.present_driver == entry.version("driver") || !entry.versions.contains("driver")
                               ? problem.present_driver
                               : "";
  return problem;
}

}  // namespace

// Its own pins, or else those for another GPU family or environment, so that a stack has the same versions everywhere.
LockEntry Stacks::starting_point(const LockKey& key) const {
  const std::string name = split(key.stack, '@')[0];
  LockEntry chosen;
  bool is_renewed = false;
  for (const auto& [other, entry] : lock_.stacks) {
    if (split(other.stack, '@')[0] != name || other.platform != key.platform) continue;
    if (is_renewed && !renewed_.contains(other)) continue;
    chosen = entry;
    is_renewed = upgrades_ && renewed_.contains(other);
    if (other == key) break;
  }
  // A driver means a reboot, so it moves only when it is named.
  const std::string driver = lock_.stacks.contains(key) ? lock_.stacks.at(key).version("driver") : "";
  if (!is_renewed) {
    auto is_let_go = [&](const std::string& one) { return is_due(name) || is_due(one); };
    std::erase_if(chosen.versions, [&](const auto& version) { return is_let_go(version.first); });
    std::erase_if(chosen.packages, [&](const PinnedPackage& package) { return is_let_go(package.name); });
    if (std::ranges::any_of(chosen.runtime, is_let_go, &PinnedPackage::name)) chosen.runtime.clear();
  }
  chosen.versions.erase("driver");
  if (!driver.empty()) chosen.versions["driver"] = driver;
  return chosen;
}

LockEntry Stacks::renew(const StackDefinition& stack, const LockKey& key, const Site& site, const Call& call) {
  const LockEntry earlier = starting_point(key);
  const std::vector<Problem> uses = problems_like(stack, site, call.deployment);
  Problem whole;
  for (const Problem& use : uses) {
    solved(use, uses);
    whole.add(use);
  }
  whole.preferred = earlier.versions;
  if (earlier.versions.contains("driver")) whole.present_driver = earlier.version("driver");
  if (upgrades_ && std::ranges::contains(*upgrades_, "driver")) {
    whole.present_driver.clear();
    whole.preferred.erase("driver");
  }
  if (!stack.image.empty()) return {.asked = stack.asked(), .versions = solved(whole, uses)};
  const Resolution resolution{stack, key, whole, solved(whole, uses), earlier, knowledge(), downloads(), call.progress};
  try {
    return resolve_stack(resolution);
  } catch (const InvalidInput&) {
    throw;
  } catch (const std::exception& error) {
    throw InvalidInput(
        cat("cannot lock the stack `", key.stack, "` for ", key.platform, " with GPU family ", key.gpu_family),
        error.what());
  }
}

// The versions for this node, unless the stack was edited since the entry was made.
std::optional<Versions> Stacks::still_valid(const LockEntry& entry, const StackDefinition& stack, const Site& site) {
  const Problem as_declared = problem_at(stack, site.group, site.has_cards() ? Problem() : site.group.hardware);
  auto agrees = [&](const Pin& pin) {
    const auto python = std::ranges::find(entry.runtime, "python", &PinnedPackage::name);
    return pin.part != Part::python || python == entry.runtime.end() || versions_agree(python->version, pin.version);
  };
  if (!stack.is_answered_by(entry) || !std::ranges::all_of(as_declared.pins, agrees) ||
      !is_solvable(held_to(as_declared, entry), knowledge()))
    return std::nullopt;

  const Problem here = problem_at(stack, site.group, site.machine), held = held_to(here, entry);
  if (auto versions = solve(held, knowledge())) return versions;
  solved(here, {here});
  Diagnostic conflict = explain_conflict(held, {}, knowledge()).diagnostic;
  conflict.hint = cat("`ingot lock --upgrade ", stack.name, "` chooses versions that suit every node");
  throw InvalidInput(conflict);
}

std::optional<LockEntry> Stacks::entry_at(const StackDefinition& stack, const Site& site, const Call& call) {
  std::lock_guard guard(mutex_);
  if (!stack.image.empty() && !image(stack.image)) return std::nullopt;
  auto valid = [&](const LockKey& which) {
    const bool is_kept = lock().stacks.contains(which) && (!upgrades_ || renewed_.contains(which));
    return is_kept ? still_valid(lock_.stacks.at(which), stack, site) : std::nullopt;
  };
  // An environment that asks for something else gets an entry of its own.
  const LockKey shared{stack.name, site.platform, site.gpu_family},
      own{cat(stack.name, '@', call.deployment.env), site.platform, site.gpu_family};
  const LockKey key = !call.deployment.env.empty() && (lock().stacks.contains(own) || !valid(shared)) ? own : shared;
  const std::string what = cat("the stack `", key.stack, "` for ", key.platform, " with GPU family ", key.gpu_family);

  if (const std::optional<Versions> versions = valid(key)) {
    LockEntry entry = lock_.stacks.at(key);
    const bool has_pin_moved = std::ranges::any_of(stack.problem.pins, [&](const Pin& pin) {
      return !versions_agree(entry.version(name_of(pin.part).key), pin.version);
    });
    if (has_pin_moved && !may_change(what, true)) return std::nullopt;
    for (const auto& [part, version] : *versions) {
      if (has_pin_moved || !entry.versions.contains(part)) entry.versions[part] = version;
    }
    // An entry for a stack with no such part yet, or from format 1, gains it with the next plan that may write.
    if (mode_ == Mode::extend) lock_.stacks[key] = entry;
    return entry;
  }
  if (!may_change(what, lock_.stacks.contains(key))) return std::nullopt;
  if (!failures_.contains(key)) {
    try {
      LockEntry fresh = renew(stack, key, site, call);
      renewed_.insert(key);
      return lock_.stacks[key] = std::move(fresh);
    } catch (const Error& error) {
      failures_.emplace(key, stack.at.place(error));
    }
  }
  throw InvalidInput(failures_.at(key).diagnostics());
}

std::optional<LockEntry> Stacks::entry(const Call& call, const std::string& stack) {
  return entry_at(project_->stacks.at(stack), site_of(call), call);
}

bool Stacks::lock_as_declared(const std::string& name, const Deployment& deployment) {
  const auto group = std::ranges::find(project_->groups, name, &NodeGroup::name);
  if (group == project_->groups.end()) return false;
  const Site site = declared_site(*group);
  const bool is_known = site.has_cards() || is_in_a_cloud(*project_, *group);
  for (const std::string& stack : is_known ? group->stacks : Strings())
    entry_at(project_->stacks.at(stack), site, {deployment, name, name});
  return is_known;
}

std::optional<NodeNeeds> Stacks::needs(const Call& call) {
  const Site site = site_of(call);
  std::vector<SolvedStack> stacks;
  for (const std::string& name : site.group.stacks) {
    const StackDefinition& stack = project_->stacks.at(name);
    const std::optional<LockEntry> entry = entry_at(stack, site, call);
    if (!entry) return std::nullopt;
    std::lock_guard guard(mutex_);
    stacks.push_back({stack, held_to(problem_at(stack, site.group, site.machine), *entry)});
  }
  NodeNeeds needs = needs_of(stacks, site.has_cards(), knowledge());
  // Without the software, NCCL would leave a cloud node's adapters unused, and say nothing.
  needs.efa = needs.efa || (site.has_cards() && call.hosts[0]["has_efa"] == Value(true));
  return needs;
}

}  // namespace ingot
