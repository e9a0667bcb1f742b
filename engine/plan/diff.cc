#include "engine/plan/diff.h"

#include <algorithm>

namespace ingot {
namespace {

// `held` is from a record, where a secret is sealed, or from a reading, where it is plain.
bool same(const Value& held, const Value& wanted, const State& state) {
  if (!wanted.known()) return false;
  if (held == wanted) return true;
  if (is_sealed(held)) return held == state.seal(wanted.marked(kSecret));
  return wanted.secret() && held == state.seal(wanted);
}

std::string explain(const Step& step, const State& state) {
  Strings edited, drifted, pending;
  for (const Difference& difference : step.differences) {
    bool as_recorded = same(step.record->inputs[difference.name], difference.after, state);
    (!difference.after.known() ? pending : as_recorded ? drifted : edited).push_back(difference.name);
  }
  Strings parts;
  if (!edited.empty()) parts.push_back(join(edited, ", ") + " changed");
  if (!drifted.empty()) parts.push_back(join(drifted, ", ") + " changed outside Ingot");
  if (!pending.empty()) parts.push_back(join(pending, ", ") + " known only after apply");
  return join(parts, "; ");
}

void decide_change(Step& step, const State& state) {
  step.differences = compare_inputs(step, step.inputs, state);
  if (!step.differences.empty()) {
    step.action = std::ranges::any_of(step.differences, &Difference::replaces) ? Action::replace : Action::update;
    step.reason = explain(step, state);
  }
  if (step.record->status != Record::Status::ready && step.action != Action::replace) {
    step.action = Action::update;
    step.forced = true;
    step.reason = "an earlier run did not finish with it";
  }
}

}  // namespace

std::vector<Difference> compare_inputs(const Step& step, const Value& wanted, const State& state) {
  std::vector<Difference> differences;
  for (const Field& field : step.type->schema().inputs) {
    const Value& recorded = step.record->inputs[field.name];
    const Value* observed = step.reading.inputs.find(field.name);
    const Value &found = observed ? *observed : recorded, &after = wanted[field.name];
    if (same(found, after, state)) continue;
    const bool hidden = field.secret && observed && !same(recorded, *observed, state);
    // What was, or will be, a secret may well be one now.
    const bool secret =
        hidden || (!found.is_null() && !holds_sealed(found) && (holds_sealed(recorded) || after.secret()));
    differences.push_back({field.name, secret ? found.marked(kSecret) : found, after, field.replaces, hidden});
  }
  return differences;
}

void decide(Step& step, const State& state) {
  if (!step.exists()) {
    step.action = Action::create;
    step.reason = !step.record                                      ? "it is new"
                  : step.record->status == Record::Status::creating ? "an earlier run did not create it"
                  : step.record->hosts.empty()                      ? "it was deleted outside Ingot"
                                                                    : "it is missing from the node";
  } else if (step.record->type != step.type->schema().type) {
    step.action = Action::replace;
    step.reason = cat("its type changed from ", step.record->type);
  } else {
    decide_change(step, state);
  }
}

void add_preview(Step& step, Preview preview) {
  std::ranges::move(preview.warnings, std::back_inserter(step.warnings));
  if (preview.needless && !step.record) {
    step.action = Action::none;
    step.outputs = std::move(preview.outputs);
    return;
  }
  step.disturbs = step.role() == Schema::Role::layer
                      ? !preview.differences.empty() && !preview.beside
                      : preview.disturbs && step.exists() && step.action != Action::replace && !step.reading.asleep;
  step.tasks = std::move(preview.tasks);
  step.foreseen_failures = std::move(preview.failures);
  step.waiting = std::move(preview.waiting);
  if (step.action == Action::create && step.role() == Schema::Role::resource) step.details = preview.differences;
  if (!preview.differences.empty() && (step.action == Action::none || step.action == Action::update)) {
    step.action = Action::update;
    step.forced = true;
    if (step.reason.empty()) step.reason = join_some(preview.differences, 1);
    if (preview.differences.size() > 2 || step.reason != join_some(preview.differences, 1)) {
      step.details = std::move(preview.differences);
    }
  }
  if (step.action == Action::none && !preview.runs_because.empty()) {
    step.action = Action::run;
    step.reason = std::move(preview.runs_because);
  }
  // It may have work that no preview shows, so it is never let off at the last moment.
  step.forced = step.forced || (step.role() == Schema::Role::playbook && step.action != Action::none);
  if (step.role() == Schema::Role::check && step.action != Action::none) {
    if (!step.forced) step.reason = step.exists() ? "what it checked changes" : "not verified yet";
    step.action = Action::verify;
    step.differences.clear();
  }
  if (step.action == Action::create || step.action == Action::replace) step.data_loss = std::move(preview.overwrites);
  step.overwrites = !step.data_loss.empty();

  Map outputs;
  for (const Output& output : step.type->schema().outputs) {
    const Value* value = preview.outputs.find(output.name);
    if (!value && (step.action == Action::none || (step.action == Action::update && output.stable))) {
      value = step.reading.outputs.find(output.name);
      if (!value) value = step.record->outputs.map().find(output.name);
    }
    if (value || step.action != Action::none) outputs.set(output.name, value ? *value : Value::unknown());
  }
  step.outputs = std::move(outputs);
}

}  // namespace ingot
