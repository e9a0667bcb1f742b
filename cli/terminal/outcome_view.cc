#include "cli/terminal/outcome_view.h"

#include "cli/terminal/plan_view.h"
#include "engine/layout.h"

namespace ingot {

using Status = Result::Status;

namespace {

const char* part_of_node(const Step& step) {
  const Schema& schema = step.type->schema();
  if (schema.type == kMountType || schema.section == Schema::Section::storage) return "storage";
  return schema.role == Schema::Role::check ? "verify" : schema.role == Schema::Role::layer ? "stack" : "machine";
}

}  // namespace

void add_findings(const Value& outputs, Report& report) {
  for (const auto& [node, findings] : outputs["nodes"].map()) report.add(node, findings);
}

Report verdicts_of(const Plan& plan, const std::vector<Result>& results) {
  Report report;
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    const Step& step = plan.steps[i];
    const Result& result = results[i];
    if (step.node.empty() || step.action == Action::destroy) continue;
    if (step.role() == Schema::Role::switcher) {
      add_findings(result.outputs, report);
      continue;
    }
    const bool check = step.role() == Schema::Role::check;
    Findings findings;
    if (check && !result.outputs.is_null()) {
      add_findings(result.outputs, report);
    } else if (result.status == Status::failed) {
      findings.add(part_of_node(step), Verdict::fail, lines(result.cause.message + '\n')[0]);
    } else if (check && result.status == Status::waiting) {
      findings.add("verify", Verdict::not_run, result.cause.message);
    }
    if (!findings.checks.empty()) report.add(step.node, findings.value());
  }
  return report;
}

Styled problems_text(const Plan& plan, const std::vector<Result>& results) {
  // Many addresses often share one cause.
  std::map<std::pair<Status, std::string>, Strings> by_cause;
  for (size_t i = 0; i < results.size(); ++i) {
    const Status status = results[i].status;
    if (status == Status::unchanged || status == Status::done) continue;
    if (status == Status::rejected && plan.steps[i].role() == Schema::Role::check) continue;
    by_cause[{status, results[i].cause.text()}].push_back(plan.steps[i].address);
  }
  Styled out;
  for (const auto& [cause, addresses] : by_cause) {
    out += Styled(cat(status_name(cause.first), ": "), cause.first == Status::failed ? Color::red : Color::yellow) +
           Styled(join_some(addresses, 4), Color::bold) + cat("\n  ", replace_all(cause.second, "\n", "\n  "), "\n");
  }
  return by_cause.empty() ? out : out + "\n";
}

Styled outcome_summary(const Plan& plan, const std::vector<Result>& results, double seconds) {
  constexpr std::string_view kDone[] = {"",          "created", "updated", "replaced",
                                        "destroyed", "checked", "run",     "switched"};
  std::map<Action, size_t> done;
  std::map<Status, size_t> undone;
  for (size_t i = 0; i < results.size(); ++i) {
    const Step& step = plan.steps[i];
    if (results[i].status == Status::done) {
      if (!step.is_bookkeeping()) ++done[step.action];
    } else if (results[i].status != Status::unchanged) {
      ++undone[results[i].status];
    }
  }
  Strings parts;
  for (const auto& [action, count] : done) parts.push_back(cat(count, ' ', kDone[static_cast<size_t>(action)]));
  for (const auto& [status, count] : undone)
    parts.push_back(cat(count, ' ', status == Status::rejected ? "failed verification" : status_name(status)));
  return {cat(undone.empty() ? "Done" : "Not done", " after ", format_seconds(seconds), parts.empty() ? "" : ": ",
              join(parts, ", "), ".\n"),
          undone.empty() ? Color::green : Color::red};
}

List results_value(const Plan& plan, const std::vector<Result>& results) {
  List list;
  for (size_t i = 0; i < results.size(); ++i) {
    const Step& step = plan.steps[i];
    if (step.role() == Schema::Role::output || (step.action == Action::none && results[i].status == Status::unchanged))
      continue;
    list.push_back(Map{{"address", step.address},
                       {"action", action_name(step.action)},
                       {"status", status_name(results[i].status)},
                       {"cause", results[i].cause.text()}});
  }
  return list;
}

Map outputs_of(const State& state) {
  Map outputs;
  for (const Record& record : state.records()) {
    if (record.type == kOutputType)
      outputs.set(record.address.substr(record.address.find('.') + 1), record.inputs["value"]);
  }
  return outputs;
}

Styled outputs_text(const Map& outputs) {
  Styled out;
  for (const auto& [name, value] : outputs) out += cat(name, " = ", value_text(value), '\n');
  return out;
}

}  // namespace ingot
