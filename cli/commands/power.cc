// `ingot start`, `ingot stop` and `ingot reboot`
#include "base/parallel.h"
#include "cli/workspace.h"
#include "engine/plan/removal.h"
#include "terminal/console.h"

namespace ingot {
namespace {

struct Switch {
  const char *name, *summary, *done;
  void (Power::*call)(const Call&);
  bool disturbs;
};

constexpr Switch kSwitches[] = {{"start", "Start stopped nodes", "started", &Power::start, false},
                                {"stop", "Stop nodes, keeping their disks", "stopped", &Power::stop, true},
                                {"reboot", "Restart nodes", "rebooted", &Power::reboot, true}};

std::optional<Diagnostic> objection(const World& world, const Step& step, const Switch& action, bool interrupt) {
  if (!dynamic_cast<Power*>(step.type))
    return Diagnostic{cat("Ingot does not ", action.name, ' ', step.node, ", a machine that it did not create")};
  if (step.failure) return step.failure;
  if (!step.exists()) return Diagnostic{cat(step.node, " does not exist"), "`ingot apply` creates it"};
  if (!action.disturbs || interrupt || step.reading.asleep) return std::nullopt;
  const std::string work = running_work(*step.type, recorded_call(world, step));
  return work.empty() ? std::nullopt : std::optional(Diagnostic{cat(step.node, " is ", work)});
}

int run(const Options& options, const Switch& action) {
  Workspace workspace(options, Workspace::Use::write, Stacks::Mode::consult);
  std::vector<const Step*> machines;
  Strings names;
  for (const Step& step : workspace.plan(PlanOptions::Goal::look).steps) {
    if (!step.selected || step.role() != Schema::Role::machine) continue;
    machines.push_back(&step);
    names.push_back(step.node);
  }
  if (machines.empty()) throw Error(cat(join(options.targets, ", "), " names no node"));

  std::vector<std::optional<Diagnostic>> objections(machines.size());
  parallel_for(machines.size(), machines.size(), [&](size_t i) {
    objections[i] = objection(workspace.world(), *machines[i], action, options.interrupt);
  });
  std::vector<Diagnostic> refusals;
  for (const auto& one : objections) {
    if (one) refusals.push_back(*one);
  }
  if (!refusals.empty()) throw Error(std::move(refusals));

  parallel_for(machines.size(), machines.size(), [&](size_t i) {
    Call call = recorded_call(workspace.world(), *machines[i]);
    call.progress = [&](const std::string& text) { console().note(cat(machines[i]->node, ": ", text, '\n')); };
    (dynamic_cast<Power*>(machines[i]->type)->*action.call)(call);
  });
  options.json ? console().print_json(Map{{action.done, names}})
               : console().print(cat(fold_names(names), ": ", action.done, '\n'));
  return kExitDone;
}

}  // namespace

void add_power_commands(Parser& root, Options& options) {
  for (const Switch& action : kSwitches) {
    Parser& parser = root.command(action.name, action.summary);
    parser.option("nodes", options.targets, "NAME", "Nodes or groups");
    parser.require("nodes");
    if (action.disturbs) parser.flag("--interrupt", options.interrupt, "Even under running work");
    add_file_flags(parser, options);
    parser.on_run([&options, &action] { return run(options, action); });
  }
}

}  // namespace ingot
