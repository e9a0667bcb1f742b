#include "engine/apply/apply.h"

#include <algorithm>
#include <utility>

#include "base/hash.h"
#include "engine/apply/order.h"
#include "engine/graph/walk.h"
#include "engine/plan/diff.h"
#include "engine/plan/playbook_hosts.h"
#include "engine/plan/removal.h"
#include "engine/plan/switch_hosts.h"
#include "engine/retry.h"
#include "engine/state/journal.h"
#include "engine/switch.h"

namespace ingot {
namespace {

using Status = Result::Status;
using Clock = std::chrono::steady_clock;

bool succeeded(const Result& result) { return result.status == Status::unchanged || result.status == Status::done; }

class Applier {
 public:
  Applier(const World& world, const Plan& plan, Store& store, const ApplyOptions& options)
      : world_(world),
        plan_(plan),
        options_(options),
        order_(order_work(world, plan)),
        journal_(store, world.state),
        attributes_(plan.attributes),
        results_(order_.graph.size()),
        launched_(attributes_.size()) {}

  std::vector<Result> apply() {
    journal_.write(plan_.refresh);
    if (plan_.has_changes())
      walk(order_.graph, threads(), [&](size_t vertex) {
        if (is_launch(vertex)) return launch(order_.launches[vertex - attributes_.size() - order_.removals.size()]);
        Result& result = results_[vertex] = visit(vertex);
        if (step_of(vertex).role() == Schema::Role::switcher && !succeeded(result) && result.failed_nodes.empty())
          result.failed_nodes = step_of(vertex).outputs["nodes"].texts();
        if (vertex < attributes_.size() && !succeeded(result) && result.status != Status::rejected &&
            result.failed_nodes.empty())
          attributes_[vertex] = {};
      });
    journal_.sync();

    std::vector<Result> by_step(plan_.steps.size());
    std::move(results_.begin(), results_.begin() + attributes_.size(), by_step.begin());
    for (size_t n = 0; n < order_.removals.size(); ++n) {
      const size_t step = order_.removals[n];
      Result& removal = results_[attributes_.size() + n];
      if (step >= attributes_.size() || !succeeded(removal)) by_step[step] = std::move(removal);
    }
    for (size_t i = 0; i < by_step.size(); ++i) {
      const Step& step = plan_.steps[i];
      if (step.failure) {
        by_step[i] = {Status::failed, *step.failure};
      } else if (!step.blocked_by.empty()) {
        by_step[i] = {Status::skipped, {step.blocked_by + " failed"}};
      } else if (step.action == Action::none) {
        by_step[i] = {};
      }
    }
    return by_step;
  }

 private:
  size_t threads() const {
    // Enough that the intents of many share each sync of the store.
    constexpr size_t kFewest = 128, kMost = 512;
    size_t machines = std::ranges::count(plan_.steps, Schema::Role::machine, &Step::role);
    return options_.parallel ? options_.parallel : std::min(kFewest + machines, kMost);
  }

  // A create or an update under way.
  struct Work {
    Work(const World& world, const Step& step, std::string chosen_key, Value inputs, Value outputs, List hosts)
        : key(std::move(chosen_key)),
          call{world.deployment, step.address, key, std::move(inputs), std::move(outputs), std::move(hosts)} {
      call.may_overwrite = step.overwrites;
    }

    std::string key;
    Call call;
    Record intent;
    bool begun = false;  // the intent is written
    std::optional<Diagnostic> failure;
  };

  bool is_launch(size_t vertex) const { return vertex >= attributes_.size() + order_.removals.size(); }

  const Step& step_of(size_t vertex) const {
    return plan_.steps[vertex < attributes_.size() ? vertex : order_.removals[vertex - attributes_.size()]];
  }

  bool goes_ahead(size_t resource, const Step& needed, const Result& result) const {
    const Step& step = plan_.steps[resource];
    if (needed.is_spared_by(world_.project.resources[resource])) return true;
    if (result.failed_nodes.empty()) return false;
    return step.role() == Schema::Role::playbook ||
           (step.role() == Schema::Role::check && !std::ranges::contains(result.failed_nodes, step.node));
  }

  List hosts(size_t resource) const {
    if (plan_.steps[resource].role() != Schema::Role::playbook)
      return hosts_of(world_.project.resources[resource], attributes_);
    return playbook_hosts(world_, plan_, resource, attributes_,
                          [&](size_t earlier) { return results_[earlier].failed_nodes; });
  }

  // Why the vertex cannot run, if it cannot.
  std::optional<Result> obstacle(size_t vertex) const {
    const Step& step = step_of(vertex);
    if (step.failure) return Result{Status::failed};
    std::optional<Result> worst;
    for (size_t needed : order_.graph.needs(vertex)) {
      if (is_launch(needed)) continue;
      const Result& other = results_[needed];
      if (vertex < attributes_.size() && goes_ahead(vertex, step_of(needed), other)) continue;
      if (other.status == Status::failed || other.status == Status::rejected) {
        return Result{Status::skipped, {step_of(needed).address + " failed"}};
      }
      if (!succeeded(other) && (!worst || other.status < worst->status)) worst = Result{other.status, other.cause};
    }
    if (worst) return worst;
    if (!step.blocked_by.empty()) return Result{Status::skipped, {step.blocked_by + " failed"}};
    if (!step.waiting.empty()) return Result{Status::waiting, {step.waiting}};
    // A machine that was launched is finished, so that its result is recorded.
    const bool launched = vertex < launched_.size() && launched_[vertex];
    if (options_.stop && *options_.stop && !launched) return Result{Status::cancelled, {"interrupted"}};
    return std::nullopt;
  }

  Result visit(size_t vertex) {
    const Step& step = step_of(vertex);
    if (auto stopped = obstacle(vertex)) return *stopped;
    if (step.action == Action::none) return {};

    const bool removal = vertex >= attributes_.size();
    const Action action = removal ? Action::destroy : step.action == Action::replace ? Action::create : step.action;
    const auto start = Clock::now();
    auto tell = [&](Event::Kind kind, std::string_view text) {
      if (step.is_bookkeeping()) return;
      world_.listener({kind, step.address, step.node, std::string(text),
                       std::chrono::duration<double>(Clock::now() - start).count()});
    };
    tell(Event::Kind::started, action_name(action));
    Result result;
    try {
      auto progress = [&](const std::string& text) { tell(Event::Kind::progress, text); };
      result = removal                         ? remove(step, progress)
               : action == Action::switch_over ? switch_over(vertex, progress)
                                               : converge(vertex, action, progress);
    } catch (const std::exception& error) {
      result = {Status::failed, describe(error)};
    }
    tell(succeeded(result) ? Event::Kind::finished : Event::Kind::failed,
         result.status == Status::done ? action_name(action) : status_name(result.status));
    return result;
  }

  // Work may have started while the plan was on the screen.
  std::optional<Result> newly_busy(ResourceType& type, const Call& call) const {
    const std::string why = options_.interrupt ? "" : running_work(type, call);
    return why.empty() ? std::nullopt : std::optional(Result{Status::waiting, {why}});
  }

  void intend(Record record, Record::Status status) {
    record.status = status;
    journal_.write({record.entry()});
    journal_.sync();
  }

  Result remove(const Step& step, const decltype(Call::progress)& progress) {
    if (!step.forget_only) {
      const Record& record = *step.record;
      ResourceType& type = world_.catalog.at(record.type);
      Call call = recorded_call(world_, step);
      call.progress = progress;
      if (auto busy = step.ask_before_removal ? newly_busy(type, call) : std::nullopt) return *busy;
      // One that was never finished stays marked so, which tells the provider that it has no outputs.
      intend(record, record.status == Record::Status::creating ? record.status : Record::Status::destroying);
      with_retries([&] { type.destroy(call); });
    }
    journal_.write({Record::erasure(step.address)});
    return {Status::done};
  }

  // Nothing is recorded: what a crash leaves undone, the next plan learns from the nodes.
  Result switch_over(size_t index, const decltype(Call::progress)& progress) const {
    const Step& step = plan_.steps[index];
    const List hosts = switch_hosts(world_, plan_, index, attributes_, [&](size_t needed) {
      const Status status = results_[needed].status;
      if (status == Status::waiting || status == Status::cancelled) return Setback::waiting;
      return status == Status::failed || status == Status::skipped ? Setback::failure : Setback::none;
    });
    try {
      const Map outputs = step.type->update(
          {world_.deployment, step.address, {}, world_.project.inputs(index, attributes_), Map(), hosts, progress});
      return {outputs["nodes"].list().empty() ? Status::unchanged : Status::done};
    } catch (const HeldBack& held) {
      constexpr Status kByCause[] = {Status::waiting, Status::skipped, Status::rejected};
      return {.status = kByCause[static_cast<size_t>(held.cause)],
              .cause = describe(held),
              .outputs = Map{{"nodes", held.findings}},
              .failed_nodes = held.nodes};
    }
  }

  std::unique_ptr<Work> prepare(size_t index) {
    const Step& step = plan_.steps[index];
    const bool existing = step.exists() && step.action != Action::replace;
    const Value inputs = step.inputs.known() ? step.inputs : world_.project.inputs(index, attributes_);
    if (!inputs.known()) throw Error("one of its inputs is still unknown");
    const bool resumed = step.record && step.record->status == Record::Status::creating &&
                         step.action != Action::replace && compare_inputs(step, inputs, world_.state).empty();
    const Value outputs = existing ? step.found_outputs() : resumed ? step.record->outputs : Value(Map());
    return std::make_unique<Work>(world_, step, existing || resumed ? step.record->key : random_hex(16), inputs,
                                  outputs, hosts(index));
  }

  // The intent is queued, and the call may add notes to it.
  void begin(size_t index, Work& work) {
    if (std::exchange(work.begun, true)) return;
    const Step& step = plan_.steps[index];
    const bool is_new = step.action == Action::create || step.action == Action::replace;
    work.intent = is_new ? make_record(world_, index, work.key, work.call.inputs, work.call.outputs) : *step.record;
    work.call.note = [this, &work](const Map& notes) {
      work.call.outputs = overlay(work.call.outputs, notes);
      work.intent.outputs = overlay(work.intent.outputs, notes);
      journal_.write({work.intent.entry()});
    };
    work.call.commit = [this] { journal_.sync(); };
    if (is_new || work.intent.status == Record::Status::ready)
      work.intent.status = is_new ? Record::Status::creating : Record::Status::updating;
    // Even one that is there already: the write proves that this run still holds the state.
    journal_.write({work.intent.entry()});
  }

  void launch(const std::vector<size_t>& machines) {
    std::vector<size_t> going = machines;
    std::erase_if(going, [&](size_t machine) { return obstacle(machine).has_value(); });
    if (going.empty()) return;
    const Step& first = plan_.steps[going[0]];
    std::vector<Call> calls;
    try {
      for (size_t machine : going) {
        Work& work = *(launched_[machine] = prepare(machine));
        begin(machine, work);
        calls.push_back(work.call);
        calls.back().note = [&work, &calls, position = calls.size() - 1](const Map& notes) {
          work.call.note(notes);
          calls[position].outputs = work.call.outputs;
        };
        calls.back().progress = [&](const std::string& text) {
          world_.listener({Event::Kind::progress, first.address, first.node, text});
        };
      }
      journal_.sync();
      with_retries([&] { dynamic_cast<Launcher&>(*first.type).launch(calls); });
    } catch (const std::exception& error) {
      for (size_t machine : going) {
        // One that could not even be prepared meets the same error by itself.
        if (launched_[machine]) launched_[machine]->failure = describe(error);
      }
    }
  }

  Result converge(size_t index, Action action, const decltype(Call::progress)& progress) {
    const Step& step = plan_.steps[index];
    const std::unique_ptr<Work> work = launched_[index] ? std::move(launched_[index]) : prepare(index);
    if (work->failure) throw Error(*work->failure);
    work->call.progress = progress;
    const Call& call = work->call;
    const Value& inputs = call.inputs;
    const bool existing = step.exists() && step.action != Action::replace;

    Result result{Status::done};
    if (existing && !step.forced && compare_inputs(step, inputs, world_.state).empty()) {
      // What was unknown turned out as it already is.
      Preview preview = with_retries([&] { return step.type->preview(call); });
      if (preview.differences.empty()) result = {Status::unchanged, {}, overlay(call.outputs, preview.outputs)};
    }
    if (result.status == Status::done) {
      if (auto busy = step.disturbs ? newly_busy(*step.type, call) : std::nullopt) return *busy;
      try {
        result.outputs = action == Action::create ? create(index, *work) : update(index, *work);
      } catch (const PartlyFailed& failure) {
        result = {.status = Status::failed,
                  .cause = describe(failure),
                  .outputs = failure.outputs,
                  .failed_nodes = failure.nodes};
      }
    }
    journal_.write({make_record(world_, index, work->key, inputs, result.outputs).entry()});
    result.inputs = inputs;
    attributes_[index] = overlay(inputs, result.outputs.map());

    // What a playbook's commands do is beyond any plan.
    if (step.role() == Schema::Role::playbook) return result;
    for (const auto& [name, planned] : step.outputs.map()) {
      if (planned.known() && planned != result.outputs[name]) {
        throw Error(cat("its `", name, "` is not what the plan said"), "the result is recorded; plan again");
      }
    }
    if (step.role() == Schema::Role::check && !result.outputs["passed"].boolean()) result.status = Status::rejected;
    return result;
  }

  Value create(size_t index, Work& work) {
    const Call& call = work.call;
    const Step& step = plan_.steps[index];
    // The plan may not have known the place, or something may have appeared there since.
    if (step.role() != Schema::Role::machine && step.role() != Schema::Role::playbook && !step.overwrites) {
      std::string loss = with_retries([&] { return step.type->preview(call); }).overwrites;
      if (!loss.empty()) throw Error(cat("it would lose ", loss, ", which the plan did not show"), "plan again");
    }
    begin(index, work);
    journal_.sync();
    return with_retries([&] { return step.type->create(call); });
  }

  Value update(size_t index, Work& work) {
    const Step& step = plan_.steps[index];
    // A check leaves nothing behind, so there is no intent to keep.
    if (step.action == Action::update) {
      begin(index, work);
      journal_.sync();
    }
    return with_retries([&] { return step.type->update(work.call); });
  }

  const World& world_;
  const Plan& plan_;
  const ApplyOptions& options_;
  const Order order_;
  Journal journal_;
  std::vector<Value> attributes_;
  std::vector<Result> results_;                  // by vertex
  std::vector<std::unique_ptr<Work>> launched_;  // by resource
};

}  // namespace

std::string_view status_name(Result::Status status) {
  constexpr std::string_view kNames[] = {"unchanged", "done", "failed", "rejected", "skipped", "waiting", "cancelled"};
  return kNames[static_cast<size_t>(status)];
}

std::vector<Result> apply_plan(const World& world, const Plan& plan, Store& store, const ApplyOptions& options) {
  return Applier(world, plan, store, options).apply();
}

}  // namespace ingot
