#include "engine/apply/order.h"

#include <algorithm>
#include <map>

#include "engine/layout.h"
#include "engine/plan/targets.h"

namespace ingot {
namespace {

// A removal is as late as it can be, so that a failure leaves the old object standing: after its dependents have moved
// off it, and after its replacement's needs are met. It is early only when something must wait for it, since the two
// rules together could form a cycle. Early removals wait for nothing but one another.
class Orderer {
 public:
  Orderer(const World& world, const Plan& plan)
      : world_(world), steps_(plan.steps), resources_(world.project.resources.size()) {}

  Order order() {
    for (size_t i = 0; i < resources_; ++i) {
      for (size_t needed : world_.project.graph.needs(i)) edges_.emplace_back(needed, i);
    }
    for (size_t i = 0; i < steps_.size(); ++i) {
      // One that could not be looked at stays, and so holds back the removal of what it needs.
      bool stuck = i >= resources_ && (steps_[i].failure || !steps_[i].blocked_by.empty());
      if (steps_[i].removes() || stuck) removals_.push_back(i);
    }
    if (!removals_.empty()) order_removals();
    std::vector<std::vector<size_t>> launches = order_launches();
    return {Graph(resources_ + removals_.size() + launches.size(), std::move(edges_)), std::move(removals_),
            std::move(launches)};
  }

 private:
  size_t record_index(const Step& step) const { return step.record - world_.state.records().data(); }

  // A disk goes after its machine, which has it mounted to the end.
  bool outlasts(size_t dependent, size_t needed) const {
    auto schema_of = [&](size_t record) { return &world_.catalog.at(world_.state.records()[record].type).schema(); };
    return schema_of(dependent)->section == Schema::Section::storage && !schema_of(dependent)->holds_data.empty() &&
           schema_of(needed)->role == Schema::Role::machine;
  }

  // A mount that goes with its machine is never unmounted, so the pieces that serve it must last as long as that does.
  // Each pair is of the machine's record and a piece's.
  std::vector<std::pair<size_t, size_t>> served_to_the_end(const Step& step, const Graph& graph) const {
    if (!step.forget_only || step.record->type != kMountType) return {};
    const auto& records = world_.state.records();
    std::optional<size_t> machine;
    std::vector<size_t> pieces;
    for (size_t needed : graph.needs(record_index(step))) {
      const Record& record = records[needed];
      if (std::ranges::contains(step.record->hosts, record.address)) machine = needed;
      if (record.hosts.empty() && world_.catalog.at(record.type).schema().section == Schema::Section::none)
        pieces.push_back(needed);
    }
    if (!machine) return {};
    std::vector<std::pair<size_t, size_t>> pairs;
    for (size_t piece : pieces) pairs.emplace_back(*machine, piece);
    return pairs;
  }

  static bool awaits_launch(const Step& step) {
    if (step.action == Action::none || !dynamic_cast<const Launcher*>(step.type)) return false;
    return step.action != Action::update || step.record->status == Record::Status::creating;
  }

  // A launch comes after all that any of its machines needs, and before each of them.
  std::vector<std::vector<size_t>> order_launches() {
    std::vector<std::vector<size_t>> launches;
    std::map<size_t, size_t> launch_of;
    for (const NodeGroup& group : world_.project.groups) {
      std::vector<size_t> machines = group.machines;
      std::erase_if(machines, [&](size_t machine) { return !awaits_launch(steps_[machine]); });
      for (size_t machine : machines) launch_of[machine] = resources_ + removals_.size() + launches.size();
      if (!machines.empty()) launches.push_back(std::move(machines));
    }
    for (size_t i = edges_.size(); i-- > 0;) {
      const auto [needed, vertex] = edges_[i];
      if (auto launch = launch_of.find(vertex); launch != launch_of.end()) edges_.emplace_back(needed, launch->second);
    }
    for (const auto& [machine, launch] : launch_of) edges_.emplace_back(launch, machine);
    return launches;
  }

  // Makes each create wait for the removal that frees its place, and returns those removals' records.
  std::vector<size_t> hand_over_claims() {
    std::map<std::string_view, size_t> holders;
    for (size_t n = 0; n < removals_.size(); ++n) {
      if (!steps_[removals_[n]].old_claim.empty()) holders[steps_[removals_[n]].old_claim] = n;
    }
    std::vector<size_t> awaited;
    for (size_t i = 0; i < resources_; ++i) {
      auto holder = holders.find(steps_[i].claim);
      if (holder == holders.end() || removals_[holder->second] == i) continue;
      edges_.emplace_back(resources_ + holder->second, i);
      awaited.push_back(record_index(steps_[removals_[holder->second]]));
    }
    return awaited;
  }

  void order_removals() {
    const Graph records = record_graph(world_.state);
    std::vector<std::optional<size_t>> removal_of(records.size()), resource_of(records.size());
    for (size_t n = 0; n < removals_.size(); ++n) removal_of[record_index(steps_[removals_[n]])] = resources_ + n;
    for (size_t i = 0; i < resources_; ++i) {
      if (steps_[i].record) resource_of[record_index(steps_[i])] = i;
    }

    std::vector<size_t> awaited = hand_over_claims();
    for (size_t step : removals_) {
      if (step >= resources_) continue;
      for (size_t dependent : records.dependents(record_index(steps_[step]))) {
        if (removal_of[dependent]) awaited.push_back(dependent);
      }
    }
    const std::vector<bool> early = records.with_dependents(awaited);

    for (size_t n = 0; n < removals_.size(); ++n) {
      const size_t vertex = resources_ + n, step = removals_[n], record = record_index(steps_[step]);
      const bool replaced = step < resources_;
      for (size_t dependent : records.dependents(record)) {
        if (removal_of[dependent] && outlasts(dependent, record)) {
          edges_.emplace_back(vertex, *removal_of[dependent]);
        } else if (removal_of[dependent]) {
          edges_.emplace_back(*removal_of[dependent], vertex);
        }
        if (resource_of[dependent] && !replaced && !early[record]) edges_.emplace_back(*resource_of[dependent], vertex);
      }
      for (const auto& [machine, piece] : served_to_the_end(steps_[step], records)) {
        if (removal_of[machine] && removal_of[piece] && (early[machine] || (!early[piece] && !resource_of[piece])))
          edges_.emplace_back(*removal_of[machine], *removal_of[piece]);
      }
      if (!replaced) continue;
      edges_.emplace_back(vertex, step);
      if (early[record]) continue;
      for (size_t needed : world_.project.graph.needs(step)) edges_.emplace_back(needed, vertex);
    }
  }

  const World& world_;
  const std::vector<Step>& steps_;
  const size_t resources_;
  Graph::Edges edges_;
  std::vector<size_t> removals_;
};

}  // namespace

Order order_work(const World& world, const Plan& plan) { return Orderer(world, plan).order(); }

}  // namespace ingot
