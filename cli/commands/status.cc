// `ingot status`
#include <algorithm>

#include "cli/terminal/outcome_view.h"
#include "cli/terminal/stacks_view.h"
#include "cli/workspace.h"
#include "engine/plan/strays.h"
#include "gpu-runtime/verdicts/report.h"
#include "terminal/console.h"

namespace ingot {
namespace {

struct NodeStatus {
  const Step* machine = nullptr;
  Map stacks;
  size_t pending = 0;
  std::string problem;
};

std::string state_of(const Step& machine) {
  if (machine.failure) return "unreachable";
  if (!machine.exists()) return machine.record ? "missing" : "not applied";
  return machine.reading.asleep ? "stopped" : "running";
}

Value node_value(const NodeStatus& node, const Report& verdicts) {
  const Step& machine = *node.machine;
  const Value outputs = machine.record ? machine.found_outputs() : Value();
  // A cloud gives the address of a machine that is stopped, or gone, to someone else.
  const bool has_address = machine.exists() && (!machine.reading.asleep || !is_tagged(*machine.type));
  return Map{{"name", machine.node},
             {"provider", split(machine.type->schema().type, '.')[0]},
             {"state", state_of(machine)},
             {"address", has_address ? outputs["public_ip"] : Value()},
             {"hardware", outputs["hardware"]},
             {"login", has_address ? outputs["login"] : Value()},
             {"stacks", node.stacks},
             {"verdict", machine.exists() ? verdicts.verdict(machine.node) : "not-run"},
             {"pending_changes", node.pending},
             {"problem", node.problem}};
}

Styled status_table(const List& nodes) {
  std::vector<std::vector<Styled>> rows(1);
  for (const char* heading : {"NODE", "PROVIDER", "STATE", "ADDRESS", "HARDWARE", "VERDICT", "PENDING"})
    rows[0].emplace_back(heading, Color::dim);
  Styled notes;
  std::map<std::string, Strings> stacks, problems;
  for (const Value& node : nodes) {
    const std::string &name = node["name"].text(), &state = node["state"].text();
    const std::string& problem = node["problem"].text();
    const int64_t pending = node["pending_changes"].integer();
    rows.push_back(
        {name, node["provider"].text(), Styled(state, state == "running" ? Color::plain : Color::yellow),
         node["address"].text(), node["hardware"].text(), status_text(node["verdict"].text()),
         pending ? Styled(counted(pending, "change"), Color::yellow) : Styled(problem.empty() ? "none" : "unknown")});
    if (!problem.empty()) problems[problem].push_back(name);
    for (const auto& [stack, about] : node["stacks"].map()) {
      stacks[cat("stack ", stack, " (", about["summary"].text(), ")\n  ", about["use"].text())].push_back(name);
    }
  }
  for (const auto& [problem, names] : problems)
    notes += Styled(fold_names(names) + ": ", Color::red) + (problem + '\n');
  for (const auto& [about, names] : stacks) notes += Styled(fold_names(names) + ": ", Color::bold) + (about + '\n');
  return table(rows) + (notes.pieces().empty() ? "" : "\n") + notes;
}

int run(const Options& options, bool compare_stacks) {
  Workspace workspace(options, Workspace::Use::glance, Stacks::Mode::consult);
  const Plan& plan = workspace.plan(PlanOptions::Goal::converge);
  if (compare_stacks) {
    const List stacks = stack_differences(plan);
    options.json ? console().print_json(Map{{"stacks", stacks}}) : console().print(stack_differences_text(stacks));
    return kExitDone;
  }
  Report verdicts;
  std::map<std::string, NodeStatus> by_node;
  size_t resources = 0, pending = 0, unknown = 0;
  for (const Step& step : plan.steps) {
    if (step.role() == Schema::Role::playbook) {
      for (const PlannedTask& task : step.tasks)
        by_node[task.node].pending += task.drifted && task.kind != PlannedTask::Kind::always;
      continue;
    }
    if (step.role() == Schema::Role::switcher) {
      for (const Value& name : step.outputs["nodes"].is_list() ? step.outputs["nodes"].list() : List())
        ++by_node[name.text()].pending;
      continue;
    }
    NodeStatus& node = by_node[step.node];
    node.pending += step.action != Action::none;
    if (step.failure) node.problem = step.failure->message;
    if (step.role() == Schema::Role::machine) node.machine = &step;
    if (step.role() == Schema::Role::machine && !step.blocked_by.empty())
      node.problem = std::ranges::find(plan.steps, step.blocked_by, &Step::address)->failure->message;
    if (step.role() == Schema::Role::check && step.record) add_findings(step.record->outputs, verdicts);
    if (step.role() == Schema::Role::layer && step.exists() && step.record->outputs["path"].is_text()) {
      const Value& outputs = step.record->outputs;
      const Value use =
          outputs["use"].is_text() ? outputs["use"] : "source " + shell_quote(outputs["path"].text() + "/bin/activate");
      node.stacks.set(step.record->inputs["name"].text(),
                      Map{{"summary", outputs["summary"]}, {"path", outputs["path"]}, {"use", use}});
    }
    resources += step.role() == Schema::Role::resource && step.record;
    pending += step.role() == Schema::Role::resource && step.action != Action::none;
    unknown += step.role() == Schema::Role::resource && step.failure;
  }
  List nodes;
  for (const Step& step : plan.steps) {
    if (step.role() == Schema::Role::machine) nodes.push_back(node_value(by_node[step.node], verdicts));
  }
  if (options.json) {
    console().print_json(
        Map{{"nodes", nodes}, {"resources", Map{{"managed", resources}, {"pending_changes", pending}}}});
    return kExitDone;
  }
  if (!nodes.empty()) console().print(status_table(nodes));
  if (nodes.empty() || resources + pending + unknown > 0) {
    console().print(cat(nodes.empty() ? "" : "\n", counted(resources, "resource"), ", ", counted(pending, "change"),
                        " pending", unknown ? cat("; ", unknown, " could not be read, and `ingot plan` says why") : "",
                        ".\n"));
  }
  return kExitDone;
}

}  // namespace

void add_status_command(Parser& root, Options& options) {
  Parser& parser = root.command("status", "Show each node's state, stacks and last verdict");
  add_node_flags(parser, options);
  auto stacks = std::make_shared<bool>();
  parser.flag("--stacks", *stacks, "Show where the nodes of each stack differ");
  parser.on_run([&options, stacks] { return run(options, *stacks); });
}

}  // namespace ingot
