// Makes a plan: reads what the state knows of, then walks the graph to decide each resource.
#include "engine/plan/planner.h"

#include <algorithm>
#include <future>

#include "base/parallel.h"
#include "engine/graph/walk.h"
#include "engine/layout.h"
#include "engine/plan/diff.h"
#include "engine/plan/playbook_hosts.h"
#include "engine/plan/readings.h"
#include "engine/plan/removal.h"
#include "engine/plan/repair.h"
#include "engine/plan/strays.h"
#include "engine/plan/switch_hosts.h"
#include "engine/plan/targets.h"
#include "engine/retry.h"

namespace ingot {
namespace {

using Goal = PlanOptions::Goal;

class Planner {
 public:
  Planner(const World& world, const PlanOptions& options)
      : world_(world), options_(options), resources_(world.project.resources) {}

  Plan plan(Store* store) {
    add_steps(select(world_, options_));
    validate_playbooks();
    std::future<TagSurvey> survey;
    if (looks_for_strays()) survey = std::async(std::launch::async, [&] { return survey_tags(world_); });
    read_in_batches();
    if (survey.valid()) strays_ = Strays(world_, options_, survey.get(), store);
    walk(world_.project.graph, threads_, [&](size_t resource) { visit(resource); });
    problems_.gather([&] {
      for (const Error& error : invalid_) problems_.add(error);
      plan_removals(world_, options_, plan_, threads_, problems_);
    });
    strays_.report(world_.catalog, plan_);
    settle_repair(world_, options_, plan_);
    return std::move(plan_);
  }

 private:
  static std::string node_of(const Record& record) {
    constexpr std::string_view kSection = "nodes.";
    const std::string owner = record.hosts.empty()       ? record.address
                              : record.hosts.size() == 1 ? record.hosts[0]
                                                         : record.address.substr(0, record.address.rfind('.'));
    return owner.starts_with(kSection) ? owner.substr(kSection.size()) : "";
  }

  void add_steps(const Selection& selection) {
    const std::vector<Record>& records = world_.state.records();
    plan_.kept = selection.kept;
    plan_.attributes.resize(resources_.size());
    plan_.steps.reserve(resources_.size() + std::ranges::count(selection.doomed, true));
    std::vector<bool> placed(records.size());
    for (size_t i = 0; i < resources_.size(); ++i) {
      const Resource& resource = resources_[i];
      const Record* record = selection.resources[i] ? world_.state.find(resource.address) : nullptr;
      plan_.steps.push_back({.address = resource.address,
                             .node = resource.node,
                             .type = resource.type,
                             .record = record,
                             .selected = selection.resources[i]});
      if (record) placed[record - records.data()] = true;
    }
    auto add = [&](const Record& record) {
      const size_t i = &record - records.data();
      if (placed[i]) return;
      placed[i] = true;
      plan_.steps.push_back({.address = record.address,
                             .node = node_of(record),
                             .type = &world_.catalog.at(record.type),
                             .record = &record,
                             .selected = selection.doomed[i]});
    };
    for (size_t i = 0; i < records.size(); ++i) {
      if (!selection.doomed[i]) continue;
      // A host that stays is read too, since it is the way to what lives on it.
      for (const std::string& address : records[i].hosts) {
        if (const Record* host = world_.state.find(address)) add(*host);
      }
      add(records[i]);
    }
    // Nodes mean waiting on the network, so each gets a thread.
    constexpr size_t kMostThreads = 256;
    size_t machines = std::ranges::count(plan_.steps, Schema::Role::machine, &Step::role);
    threads_ = std::min(core_count() + machines, kMostThreads);
  }

  void validate_playbooks() {
    if (options_.goal != Goal::converge && options_.goal != Goal::validate) return;
    problems_.gather([&] {
      for (size_t i = 0; i < resources_.size(); ++i) {
        Step& step = plan_.steps[i];
        if (!step.selected || step.role() != Schema::Role::playbook) continue;
        problems_.attempt(resources_[i].at, [&] {
          step.warnings = step.type->validate({world_.deployment, step.address, {}, resources_[i].fixed_inputs});
        });
      }
    });
  }

  bool looks_for_strays() const {
    if (options_.goal != Goal::converge && options_.goal != Goal::destroy) return false;
    return options_.targets.empty() ||
           std::ranges::any_of(plan_.steps, [](const Step& step) { return step.selected && is_tagged(*step.type); });
  }

  void read_in_batches() {
    std::vector<Step*> steps;
    std::vector<const Record*> records;
    for (Step& step : plan_.steps) {
      if (step.record && step.record->hosts.empty()) records.push_back(steps.emplace_back(&step)->record);
    }
    std::vector<Reading> readings = read_records(world_.catalog, world_.deployment, records);
    for (size_t i = 0; i < steps.size(); ++i) {
      steps[i]->reading = std::move(readings[i]);
      steps[i]->failure = steps[i]->reading.failure;
    }
  }

  void visit(size_t index) {
    Step& step = plan_.steps[index];
    if (!step.selected || step.failure || options_.goal == Goal::look) return;
    for (size_t needed : world_.project.graph.needs(index)) {
      const Step& other = plan_.steps[needed];
      if ((other.failure || !other.blocked_by.empty()) && !other.is_spared_by(resources_[index])) {
        step.blocked_by = other.failure ? other.address : other.blocked_by;
        return;
      }
    }
    // A check goes ahead without some of its nodes, but not when the cloud has told of none.
    const auto& hosts = resources_[index].hosts;
    auto is_blocked = [&](size_t host) {
      const Step& machine = plan_.steps[host];
      return !machine.blocked_by.empty() || (machine.failure && is_tagged(*machine.type));
    };
    if (step.role() == Schema::Role::check && !hosts.empty() && std::ranges::all_of(hosts, is_blocked)) {
      const Step& first = plan_.steps[hosts[0]];
      step.blocked_by = first.failure ? first.address : first.blocked_by;
      return;
    }
    try {
      evaluate(index, step);
      step.role() == Schema::Role::switcher ? plan_switch(index, step) : plan_resource(index, step);
      plan_.attributes[index] = overlay(step.inputs, step.outputs.map());
    } catch (const std::exception& error) {
      step.action = Action::none;
      step.failure = describe(error);
      if (const auto* invalid = dynamic_cast<const InvalidInput*>(&error)) {
        std::lock_guard lock(mutex_);
        invalid_.push_back(resources_[index].at.place(*invalid));
      }
    }
  }

  void evaluate(size_t index, Step& step) const {
    try {
      step.inputs = world_.project.inputs(index, plan_.attributes);
    } catch (const Error& error) {
      throw InvalidInput(error.diagnostics());
    }
  }

  void plan_resource(size_t index, Step& step) {
    static const std::string kNoKey;
    Call call{world_.deployment, step.address, step.record ? step.record->key : kNoKey,
              step.inputs,       {},           hosts_of(resources_[index], plan_.attributes)};
    call.progress = [&](const std::string& text) {
      world_.listener({Event::Kind::progress, step.address, step.node, text});
    };

    const bool is_playbook = step.role() == Schema::Role::playbook;
    if (is_playbook) {
      call.hosts = playbook_hosts(world_, plan_, index, plan_.attributes, [](size_t) { return Strings(); });
      // Nobody knows which nodes that run changed.
      if (step.record && step.record->status != Record::Status::ready) step.reading.outputs.set("cut_off", true);
    }

    const Step *sleeping_host = nullptr, *new_host = nullptr;
    for (size_t host : resources_[index].hosts) {
      const Step& machine = plan_.steps[host];
      if (machine.action == Action::create || machine.action == Action::replace) {
        new_host = &machine;
      } else if (machine.reading.asleep && !resources_[index].tolerant) {
        sleeping_host = &machine;
      }
    }
    if (step.record && step.role() == Schema::Role::layer && !new_host && !sleeping_host) {
      step.reading = read_one(*step.type, {world_.deployment, step.address, step.record->key, step.record->inputs,
                                           step.record->outputs, call.hosts});
    }
    decide(step, world_.state);
    strays_.refuse_twin(step);
    if (step.record && new_host && step.role() == Schema::Role::layer) {
      step.reading.exists = new_host->action == Action::replace;
      step.action = step.reading.exists ? Action::replace : Action::create;
      step.reason = "its node is new";
      step.differences.clear();
    }
    if (step.exists() && step.action != Action::replace) call.outputs = step.found_outputs();

    // Most nodes have no record of their system or their scratch space, since it needed nothing.
    const std::string& type = step.type->schema().type;
    const bool is_scratch = type == kMountType && step.inputs["kind"] == Value("scratch");
    if (!step.record && (type == kSystemType || is_scratch) && (options_.goal == Goal::verify || sleeping_host))
      return add_preview(step, {.outputs = {{"hardware", call.hosts[0]["hardware"]}}, .needless = true});
    if (options_.goal == Goal::verify && step.role() != Schema::Role::check && step.action == Action::create) {
      throw Error(step.record ? step.reason : "it has not been applied yet", "run `ingot apply` first");
    }
    if (options_.goal == Goal::verify && step.role() == Schema::Role::check) {
      step.action = Action::update;
      step.forced = true;
      step.reason = "verify was asked for";
    }
    const bool offline =
        options_.goal == Goal::validate || sleeping_host || (is_playbook && options_.goal == Goal::verify);
    Preview preview = offline ? Preview() : with_retries([&] { return step.type->preview(call); });
    if (!offline && !new_host && is_found_again(step, call, preview))
      step.reason = "it is on the node already, and is only recorded";
    add_preview(step, std::move(preview));
    if (options_.goal == Goal::verify) keep_only_checks(step);
    if (options_.repair && step.action != Action::none && !is_part_of_repair(world_, options_, step))
      return leave_as_it_is(step);
    if (sleeping_host && step.action != Action::none) step.waiting = cat(sleeping_host->node, " is stopped");
    if (step.disturbs && step.action != Action::none && !options_.interrupt)
      step.waiting = options_.cloud_only ? kCannotSeeWork : running_work(*step.type, call);
    if (!sleeping_host) step.claim = step.type->claim(call);
    if (step.action == Action::none && step.record && options_.goal == Goal::converge) refresh(index, step);
  }

  // As after `state recover`, which leaves what lives on nodes to the next plan.
  static bool is_found_again(const Step& step, const Call& call, const Preview& preview) {
    if (step.record || step.role() != Schema::Role::layer || !call.inputs.known()) return false;
    return preview.differences.empty() && preview.overwrites.empty() && !preview.needless &&
           read_one(*step.type, call).exists;
  }

  void plan_switch(size_t index, Step& step) const {
    if (options_.goal != Goal::converge) return;
    const List hosts = switch_hosts(world_, plan_, index, plan_.attributes, [](size_t) { return Setback::none; });
    Preview preview = step.type->preview({world_.deployment, step.address, {}, step.inputs, {}, hosts});
    if (preview.differences.empty()) return;
    step.action = Action::switch_over;
    step.reason = join(preview.differences, "; ");
    step.waiting = std::move(preview.waiting);
    step.outputs = std::move(preview.outputs);
  }

  static void leave_as_it_is(Step& step) {
    step.action = Action::none;
    step.inputs = step.record->inputs;
    step.outputs = step.found_outputs();
  }

  // Checks look at things as they are, not as the file would have them.
  static void keep_only_checks(Step& step) {
    if (step.role() == Schema::Role::check) return;
    if (step.action != Action::none) leave_as_it_is(step);
    // Of a stack, that is the build in use.
    if (const Value& found = step.reading.outputs["found"]; !found["build"].is_null())
      step.outputs = overlay(step.outputs, {{"build", found["build"]}, {"build_path", found["build_path"]}});
  }

  void refresh(size_t index, const Step& step) {
    Record current = make_record(world_, index, step.record->key, step.inputs, step.outputs);
    if (current == *step.record) return;
    std::lock_guard lock(mutex_);
    plan_.refresh.push_back(current.entry());
  }

  const World& world_;
  const PlanOptions& options_;
  const std::vector<Resource>& resources_;
  Plan plan_;
  Strays strays_;
  size_t threads_ = 1;
  Problems problems_;
  std::mutex mutex_;
  std::vector<Error> invalid_;
};

}  // namespace

Plan make_plan(const World& world, const PlanOptions& options, Store* store) {
  return Planner(world, options).plan(store);
}

Plan make_plan(const World& world, const PlanOptions& options) { return make_plan(world, options, nullptr); }

}  // namespace ingot
