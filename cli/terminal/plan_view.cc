#include "cli/terminal/plan_view.h"

#include <algorithm>
#include <array>

#include "base/json.h"
#include "cli/terminal/folder.h"
#include "cli/terminal/tasks_view.h"
#include "engine/plan/strays.h"
#include "terminal/console.h"

namespace ingot {
namespace {

using Role = Schema::Role;
using Rows = std::vector<std::vector<Styled>>;

constexpr size_t kMostInFull = 20, kMostDetails = 10, kLongestValue = 100;

Styled sign(Action action) {
  switch (action) {
    case Action::create:
      return {"+ ", Color::green};
    case Action::update:
      return {"~ ", Color::yellow};
    case Action::replace:
      return {"± ", Color::red};
    case Action::destroy:
      return {"- ", Color::red};
    case Action::run:
    case Action::switch_over:
      return {"> ", Color::cyan};
    default:
      return {"? ", Color::cyan};
  }
}

std::string shorten(const std::string& text) {
  if (text.size() <= kLongestValue) return text;
  size_t end = kLongestValue;
  while (end > 0 && (text[end] & 0xC0) == 0x80) --end;
  return text.substr(0, end) + "…";
}

// The lines between the first and the last that differ.
void add_line_diff(const Difference& difference, std::vector<Styled>& out) {
  Strings before = split(difference.before.text(), '\n'), after = split(difference.after.text(), '\n');
  while (!before.empty() && !after.empty() && before.back() == after.back()) {
    before.pop_back();
    after.pop_back();
  }
  const size_t same = std::ranges::mismatch(before, after).in1 - before.begin();
  out.emplace_back(cat(difference.name, ", from line ", same + 1, ':'));
  auto add = [&](const Strings& side, const char* mark, Color color) {
    const size_t end = std::min(side.size(), same + kMostDetails);
    for (size_t i = same; i < end; ++i) out.emplace_back(cat("  ", mark, shorten(side[i])), color);
    if (end < side.size()) out.emplace_back(cat("  ", mark, "(", counted(side.size() - end, "more line"), ")"), color);
  };
  add(before, "- ", Color::red);
  add(after, "+ ", Color::green);
}

// The items that go and come. Each keeps its end, where a key has its owner's name.
bool add_list_diff(const Difference& difference, std::vector<Styled>& out) {
  constexpr size_t kEnd = kLongestValue / 3;
  const Value &before = difference.before, &after = difference.after;
  auto is_plain = [](const Value& list) {
    return list.is_list() && list.known() && !list.secret() && std::ranges::all_of(list.list(), &Value::is_text);
  };
  if (!is_plain(before) || !is_plain(after) || difference.replaces ||
      std::max(value_text(before).size(), value_text(after).size()) <= kLongestValue)
    return false;
  std::vector<Styled> changed;
  auto add = [&](const Value& side, const Value& other, const char* mark, Color color) {
    for (const Value& item : side.list()) {
      if (std::ranges::contains(other.list(), item)) continue;
      const std::string text = printable(item.text());
      const size_t last_word = text.rfind(' ');
      const bool is_cut = text.size() > kLongestValue && last_word > kLongestValue && text.size() - last_word < kEnd;
      changed.emplace_back(cat("  ", mark, shorten(text), is_cut ? text.substr(last_word) : ""), color);
    }
  };
  add(before, after, "- ", Color::red);
  add(after, before, "+ ", Color::green);
  if (changed.empty()) return false;
  out.emplace_back(difference.name + ':');
  out.append_range(changed);
  return true;
}

void add_difference(const Difference& difference, std::vector<Styled>& out) {
  auto plain_text = [](const Value& value) { return value.is_text() && !value.secret(); };
  if (plain_text(difference.before) && plain_text(difference.after) &&
      (lines(difference.before.text()).size() > 1 || lines(difference.after.text()).size() > 1)) {
    return add_line_diff(difference, out);
  }
  if (add_list_diff(difference, out)) return;
  out.push_back(
      Styled(cat(difference.name, ": ", difference.hidden ? "(not shown)" : shorten(value_text(difference.before)),
                 " -> ", shorten(value_text(difference.after)))) +
      Styled(difference.replaces ? "  (needs a new one)" : "", Color::red));
}

// Whether a provider derived it from the file's nodes or storage.
bool is_laid_out(const Step& step) { return step.type->schema().section != Schema::Section::resources; }

// What someone who approves a rented machine must know of it.
std::string rental_text(const Value& inputs) {
  Strings parts = {cat(inputs["instance_type"].text(), " in ", inputs["region"].text()),
                   inputs["spot"].boolean() ? "spot" : "on demand"};
  if (!inputs["disk"].is_null()) parts.push_back(value_text(inputs["disk"]) + " GB disk");
  if (inputs["capacity_reservation"].is_text()) parts.push_back("in " + inputs["capacity_reservation"].text());
  if (!inputs["has_public_ip"].is_null())
    parts.emplace_back(inputs["has_public_ip"].boolean() ? "public address" : "no public address");
  return join(parts, ", ");
}

// What goes under a change's own line.
std::vector<Styled> details_of(const Step& step, bool all) {
  std::vector<Styled> out;
  if (step.action == Action::create && step.role() == Role::resource) {
    for (const auto& [name, value] : step.inputs.map()) {
      // The links between a provider's pieces, and a rehearsal's stand-in values, are nothing that the file says.
      const bool says_nothing =
          !value.known() || value == Value(Map()) || value == Value(List()) || value == Value("rehearsal");
      if (value.is_null() || (is_laid_out(step) && says_nothing)) continue;
      out.emplace_back(
          cat(name, ": ", is_laid_out(step) && name == "ssh_from" ? value_text(value) : shorten(value_text(value))));
    }
  }
  const bool is_rented = step.role() == Role::machine && is_tagged(*step.type);
  if (is_rented && (step.action == Action::create || step.action == Action::replace))
    out.emplace_back(rental_text(step.inputs));
  for (const Difference& difference : step.differences) add_difference(difference, out);
  const size_t shown = all ? step.details.size() : std::min(step.details.size(), kMostDetails);
  out.insert(out.end(), step.details.begin(), step.details.begin() + shown);
  if (shown < step.details.size())
    out.emplace_back(cat("and ", step.details.size() - shown, " more (--all lists them)"), Color::dim);
  if (!step.data_loss.empty()) out.emplace_back("loses " + step.data_loss, Color::red);
  if (!step.waiting.empty()) out.emplace_back("must wait: " + step.waiting, Color::yellow);
  return out;
}

void add_change(const Step& step, const std::string& label, const std::string& what, bool all, Rows& rows) {
  rows.push_back({sign(step.action) + label, what, Styled(step.reason, Color::dim)});
  for (const Styled& detail : details_of(step, all)) rows.push_back({"    " + detail});
}

Styled node_text(const std::vector<const Step*>& steps, bool all) {
  Rows rows;
  for (const Step* step : steps) {
    const size_t own_part = std::string_view("nodes.").size() + step->node.size() + 1;
    if (step->role() == Role::machine) {
      const Value& hardware = step->outputs["hardware"];
      add_change(*step, "machine",
                 cat(split(step->type->schema().type, '.')[0], hardware.is_text() ? ", " + hardware.text() : ""), all,
                 rows);
    } else if (step->type->schema().section == Schema::Section::storage) {
      add_change(*step, step->address, step->type->schema().type, all, rows);
    } else if (step->role() == Role::layer) {
      const Value& summary = step->outputs["summary"];
      const std::string part = step->address.substr(own_part);
      add_change(*step, part.starts_with("stack.") ? "stack " + part.substr(part.find('.') + 1) : part,
                 summary.is_text() ? summary.text() : "", all, rows);
    } else if (step->role() == Role::switcher) {
      add_change(*step, "switch", "", all, rows);
    } else {
      add_change(*step, "verify", step->type->schema().type == kGroupCheckType ? "the nodes together" : "", all, rows);
    }
  }
  return table(rows, "  ");
}

Styled nodes_text(const std::vector<const Step*>& steps, bool all) {
  Strings order;
  std::unordered_map<std::string, std::vector<const Step*>> by_node;
  for (const Step* step : steps) {
    if (!by_node.contains(step->node)) order.push_back(step->node);
    by_node[step->node].push_back(step);
  }
  Folder<Styled> folder;
  for (const std::string& node : order) {
    const Styled body = node_text(by_node[node], all);
    const Step& first = *by_node[node][0];
    const bool group = first.type->schema().type == kGroupCheckType || first.role() == Role::switcher;
    folder.add(body.plain(), group ? "group " + node : node, body);
  }
  Styled out;
  for (const auto& [body, names] : folder.groups()) {
    out += Styled(fold_names(names), Color::bold) +
           Styled(names.size() > 1 ? cat("  (", names.size(), " alike)") : "", Color::dim) + "\n" + body + "\n";
  }
  return out;
}

Styled resources_text(const std::vector<const Step*>& steps, bool all) {
  Rows rows;
  Folder<const Step*> folder;
  for (const Step* step : steps) {
    const std::string& type = step->type->schema().type;
    if (all || steps.size() <= kMostInFull || !step->data_loss.empty()) {
      add_change(*step, step->address, type, all, rows);
    } else {
      // Sizes and firewall rules stay in sight, so only pieces that agree are folded.
      std::string key = cat(action_name(step->action), type, step->reason);
      for (const Styled& detail : is_laid_out(*step) ? details_of(*step, all) : std::vector<Styled>())
        key += detail.plain();
      folder.add(key, step->address, step);
    }
  }
  for (const auto& [step, addresses] : folder.groups()) {
    if (addresses.size() == 1) {
      add_change(*step, step->address, step->type->schema().type, all, rows);
      continue;
    }
    rows.push_back({sign(step->action) + counted(addresses.size(), "resource"), step->type->schema().type,
                    Styled(step->reason, Color::dim)});
    rows.push_back({"    " + join_some(addresses, 3)});
    for (const Styled& detail : is_laid_out(*step) ? details_of(*step, all) : std::vector<Styled>())
      rows.push_back({"    " + detail});
  }
  if (!folder.groups().empty()) rows.push_back({Styled("  (--all lists each)", Color::dim)});
  return rows.empty() ? Styled() : table(rows) + "\n";
}

Styled playbooks_text(const std::vector<const Step*>& steps, bool all) {
  Styled out;
  for (const Step* step : steps) {
    Rows rows;
    add_change(*step, step->address, "", all, rows);
    out += table(rows) + tasks_text(step->tasks, all) + "\n";
  }
  return out;
}

Styled outputs_text(const std::vector<const Step*>& steps) {
  Rows rows;
  for (const Step* step : steps) {
    rows.push_back({sign(step->action) + step->address,
                    step->action == Action::destroy ? "" : shorten(value_text(step->inputs["value"]))});
  }
  return rows.empty() ? Styled() : table(rows) + "\n";
}

Styled asleep_text(const Plan& plan) {
  Strings asleep;
  for (const Step& step : plan.steps) {
    if (step.reading.asleep && !step.removes()) asleep.push_back(step.node);
  }
  return {asleep.empty() ? "" : cat("Stopped, and so not inspected: ", fold_names(asleep), "\n\n"), Color::yellow};
}

Styled kept_text(const Plan& plan) {
  if (plan.kept.empty()) return {};
  return cat("Kept, and still billed: ", join_some(plan.kept, 8),
             ". To delete one, name it with --allow-data-loss.\n\n");
}

Styled strays_text(const Plan& plan, bool all) {
  if (plan.strays.empty()) return {};
  Rows rows;
  for (const auto& [type, object] : plan.strays) {
    if (all || rows.size() < kMostInFull)
      rows.push_back({object.address, type, object.id, Place::of(object.inputs).region});
  }
  if (rows.size() < plan.strays.size())
    rows.push_back({Styled(cat("and ", plan.strays.size() - rows.size(), " more (--all lists them)"), Color::dim)});
  return Styled("Tagged for this project, but missing from the state, and so left as they are:\n", Color::yellow) +
         table(rows, "  ") +
         "`ingot state recover` records them. To keep one apart from Ingot, remove its `ingot-project` tag.\n\n";
}

Styled summary_text(const Plan& plan) {
  std::array<size_t, 8> counts{};
  for (const Step& step : plan.steps) counts[static_cast<size_t>(step.action)] += !step.is_bookkeeping();
  Strings parts;
  for (Action action : {Action::create, Action::update, Action::replace, Action::destroy, Action::verify,
                        Action::switch_over, Action::run}) {
    if (size_t count = counts[static_cast<size_t>(action)]) parts.push_back(cat(count, " to ", action_name(action)));
  }
  if (!plan.has_changes())
    return {plan.has_failures() ? "No changes in what could be planned.\n" : "No changes.\n", Color::bold};
  if (!plan.has_drift()) return {"No drift found. An apply would still run what is listed.\n", Color::bold};
  return {cat("Plan: ", parts.empty() ? "only the state changes" : join(parts, ", "), ".\n"), Color::bold};
}

Value shown_value(const Value& value) { return value.known() ? without_secrets(value) : value_text(value); }

}  // namespace

std::string value_text(const Value& value) {
  if (!value.known()) return "(known after apply)";
  if ((value.own_marks() & kSecret) || is_sealed(value)) return "(secret)";
  return value.is_null() ? "(not set)" : to_json(without_secrets(value));
}

Styled plan_text(const Plan& plan, bool all) {
  std::vector<const Step*> on_nodes, playbooks, resources, outputs;
  for (const Step& step : plan.steps) {
    if (step.action == Action::none) continue;
    if (step.role() == Role::output) outputs.push_back(&step);
    if (step.is_bookkeeping()) continue;
    (step.role() == Role::resource ? resources : step.role() == Role::playbook ? playbooks : on_nodes).push_back(&step);
  }
  return nodes_text(on_nodes, all) + playbooks_text(playbooks, all) + resources_text(resources, all) +
         outputs_text(outputs) + asleep_text(plan) + kept_text(plan) + strays_text(plan, all) + summary_text(plan);
}

Styled failures_text(const Plan& plan) {
  Styled out;
  Strings blocked;
  // One cause, such as missing credentials, is told once.
  std::map<std::string, Strings> by_cause;
  for (const Step& step : plan.steps) {
    if (step.failure) by_cause[step.failure->text()].push_back(step.address);
  }
  for (const Step& step : plan.steps) {
    if (!step.blocked_by.empty()) blocked.push_back(step.address);
    if (const auto alike = step.failure ? by_cause.extract(step.failure->text()) : decltype(by_cause)::node_type()) {
      Diagnostic failure = *step.failure;
      failure.message = cat(fold_names(alike.mapped()), ": ", failure.message);
      out += styled(failure);
    }
    for (const Diagnostic& failure : step.foreseen_failures) out += styled(failure);
  }
  if (!blocked.empty())
    out += Styled(cat("Not planned, for that reason: ", join_some(blocked, 4), '\n'), Color::yellow);
  return out;
}

Map plan_value(const Plan& plan) {
  List changes, runs, outputs, failures;
  for (const Step& step : plan.steps) {
    if (step.failure) failures.push_back(overlay(Map{{"address", step.address}}, to_value(*step.failure).map()));
    for (const Diagnostic& failure : step.foreseen_failures)
      failures.push_back(overlay(Map{{"address", step.address}}, to_value(failure).map()));
    if (step.action == Action::none) continue;
    Map change = {{"address", step.address},
                  {"action", action_name(step.action)},
                  {"reason", step.reason},
                  {"type", step.type->schema().type}};
    List differences;
    for (const auto& [name, before, after, replaces, hidden] : step.differences) {
      differences.push_back(Map{{"name", name},
                                {"before", hidden ? "(not shown)" : shown_value(before)},
                                {"after", shown_value(after)},
                                {"replaces", replaces}});
    }
    if (step.action == Action::create) {
      Map inputs;
      for (const auto& [name, value] : step.inputs.map()) inputs.set(name, shown_value(value));
      change.set("inputs", std::move(inputs));
    }
    if (!differences.empty()) change.set("differences", std::move(differences));
    if (!step.details.empty()) change.set("details", step.details);
    if (!step.data_loss.empty()) change.set("data_loss", step.data_loss);
    if (!step.waiting.empty()) change.set("waiting", step.waiting);
    if (!step.tasks.empty()) change.set("tasks", tasks_value(step.tasks));
    (step.role() == Role::output ? outputs : step.action == Action::run ? runs : changes).push_back(std::move(change));
  }
  List strays, warnings;
  for (const auto& [type, object] : plan.strays) {
    strays.push_back(
        Map{{"address", object.address}, {"type", type}, {"id", object.id}, {"region", object.inputs["region"]}});
  }
  for (const Diagnostic& warning : plan.warnings) warnings.push_back(to_value(warning));
  return {{"changes", std::move(changes)},
          {"every_apply", std::move(runs)},
          {"outputs", std::move(outputs)},
          {"failures", std::move(failures)},
          {"strays", std::move(strays)},
          {"warnings", std::move(warnings)},
          {"kept", plan.kept}};
}

}  // namespace ingot
