// `ingot apply` and `ingot destroy`: show the plan, ask, act.
#include <algorithm>

#include "cli/terminal/outcome_view.h"
#include "cli/terminal/plan_view.h"
#include "cli/terminal/prompter.h"
#include "cli/workspace.h"
#include "engine/plan/repair.h"
#include "engine/plan/saved_plan.h"
#include "engine/plan/strays.h"
#include "terminal/console.h"

namespace ingot {
namespace {

using Goal = PlanOptions::Goal;
using Status = Result::Status;

struct ApplyFlags {
  bool repair = false;
  std::string parallel, saved_plan;
};

SavedPlan read_saved_plan(const std::string& path, Options& options) {
  if (!options.vars.empty() || !options.var_files.empty() || !options.targets.empty() || options.cloud_only) {
    throw Error("a saved plan has its own --var, --var-file, --target and --cloud-only",
                "give them to `ingot plan --out`");
  }
  const std::string text = read_file(path);
  SavedPlan saved;
  try {
    saved = SavedPlan::parse(text);
  } catch (const Error& error) {
    throw Error(cat(path, " is not a saved plan: ", error.what()),
                "`ingot plan --out FILE` writes one; a project's folder goes after -C");
  }
  if (!options.env.empty() && options.env != saved.load.env)
    throw Error(cat(path, " was not made for --env ", options.env));
  if (options.rehearse && !saved.load.rehearsal) throw Error(cat(path, " was not made for --rehearse"));
  options.rehearse = saved.load.rehearsal;
  options.env = saved.load.env;
  options.vars = saved.load.vars;
  for (const std::string& file : saved.load.var_files) options.var_files.push_back(fs::path(options.folder) / file);
  options.targets = saved.options.targets;
  options.cloud_only = saved.options.cloud_only;
  options.locked = true;
  return saved;
}

// Without a person to read the plan, each loss must be named. Destroying a project's nodes is what `destroy` is for.
void require_named_losses(const Plan& plan, const PlanOptions& options) {
  std::vector<Diagnostic> refusals;
  for (const Step& step : plan.steps) {
    if (step.data_loss.empty() || (options.goal == Goal::destroy && step.role() == Schema::Role::machine)) continue;
    if (options.allows_loss_of(step.address)) continue;
    const bool is_volume =
        step.action == Action::destroy && step.address.starts_with("storage.") && step.address.contains('/');
    refusals.push_back({cat(step.address, " would lose ", step.data_loss, "; nothing was changed"),
                        cat("if that is meant, add --allow-data-loss ", step.address,
                            is_volume ? ". `ingot destroy --target NODE` removes a node and keeps its volumes" : "")});
  }
  if (!refusals.empty()) throw Error(std::move(refusals));
}

void ask_for_approval(const Plan& plan, Goal goal) {
  const size_t losses = std::ranges::count_if(plan.steps, [](const Step& step) { return !step.data_loss.empty(); });
  require_yes(cat('\n', goal == Goal::destroy ? "Destroy all this" : "Apply this plan",
                  losses ? cat(", losing data in ", counted(losses, "place")) : "", '?'),
              losses ? Gravity::grave : Gravity::light, {kNoTerminal, "add --yes to approve the plan"});
}

int exit_code(const std::vector<Result>& results) {
  auto any = [&](Status status) { return std::ranges::contains(results, status, &Result::status); };
  if (any(Status::failed) || any(Status::cancelled)) return kExitError;
  return any(Status::rejected) ? kExitUnverified : any(Status::waiting) ? kExitPending : kExitDone;
}

Strings unfinished_machines(const Plan& plan, const std::vector<Result>& results) {
  Strings machines;
  for (size_t i = 0; i < results.size(); ++i) {
    const Status status = results[i].status;
    if (status != Status::done && status != Status::unchanged && status != Status::rejected)
      machines.push_back("nodes." + plan.steps[i].node);
  }
  return machines;
}

int report(const Options& options, const Plan& plan, const std::vector<Result>& results, double seconds) {
  // What could not be planned has been told, and is told again only at the end of other work.
  auto is_work = [](const Step& step) { return step.action != Action::none && !step.is_bookkeeping(); };
  const bool has_news = plan.has_failures() ? std::ranges::any_of(plan.steps, is_work) : plan.has_changes();
  const Report verdicts = verdicts_of(plan, results);
  Map outputs;
  for (size_t i = 0; i < results.size(); ++i) {
    const Step& step = plan.steps[i];
    if (step.role() != Schema::Role::output || !step.selected || step.action == Action::destroy) continue;
    if (results[i].status != Status::done && results[i].status != Status::unchanged) continue;
    outputs.set(step.address.substr(step.address.find('.') + 1),
                (results[i].inputs.is_null() ? step.inputs : results[i].inputs)["value"]);
  }
  if (has_news) console().note("\n" + problems_text(plan, results));
  if (options.json) {
    Map document = plan_value(plan);
    document.update({{"results", results_value(plan, results)},
                     {"nodes", verdicts.nodes()},
                     {"outputs", without_secrets(outputs)}});
    console().print_json(document);
  } else if (has_news) {
    console().print(verdicts.text() + outputs_text(outputs) + (outputs.empty() ? "" : "\n") +
                    outcome_summary(plan, results, seconds));
  }
  return exit_code(results);
}

int run(Options options, const ApplyFlags& flags, Goal goal) {
  const size_t parallel = flag_number("--parallel", flags.parallel, 0, 1, 1024);
  std::optional<SavedPlan> saved;
  if (flags.repair && !flags.saved_plan.empty()) throw Error("--repair makes its own plan", "leave out the file");
  if (!flags.saved_plan.empty()) saved = read_saved_plan(flags.saved_plan, options);
  Workspace workspace(options, goal == Goal::converge && !flags.repair ? Workspace::Use::begin : Workspace::Use::write);
  if (saved) saved->check_sources(workspace.world(), workspace.stacks().digest());
  PlanOptions wanted = workspace.plan_options(goal);
  if (flags.repair) {
    wanted.targets = machines_to_repair(workspace.world(), workspace.plan(Goal::look));
    wanted.repair = true;
    if (wanted.targets.empty()) {
      if (!options.json) console().print("No node needs repair.\n");
      return report(options, {}, {}, 0);
    }
  }
  const Plan& plan = workspace.plan(wanted);
  if (saved) saved->check_changes(plan);

  const Styled text = plan_text(plan, options.all);
  options.json ? console().note(text) : console().print(text);
  console().note(failures_text(plan));
  if (plan.has_changes()) {
    options.yes || saved || flags.repair ? require_named_losses(plan, wanted) : ask_for_approval(plan, goal);
    console().note("\n");
  }
  const auto start = std::chrono::steady_clock::now();
  const std::vector<Result> results = workspace.apply(plan, parallel);
  const int code =
      report(options, plan, results, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  if (flags.repair) finish_repair(workspace.store(), wanted.targets, unfinished_machines(plan, results));
  if (goal != Goal::destroy || !options.targets.empty() || plan.strays.empty()) return code;
  warn({cat("still there, and still billed: ", name_some(plan.strays)),
        "run `ingot state recover`, then destroy again"});
  return code == kExitDone ? kExitPending : code;
}

void add_command(Parser& parser, Options& options, Goal goal) {
  auto flags = std::make_shared<ApplyFlags>();
  if (goal == Goal::converge) parser.option("plan", flags->saved_plan, "FILE", "A plan saved by `ingot plan --out`");
  if (goal == Goal::converge)
    parser.flag("--repair", flags->repair, "Only bring back and verify the nodes that vanished, without asking");
  parser.flag("-y,--yes,--auto-approve", options.yes, "Do not ask");
  parser.option("--allow-data-loss", options.allow_data_loss, "ADDRESS", "Approve the loss of this one's data");
  parser.option("--parallel", flags->parallel, "N", "The most changes to make at once");
  add_plan_flags(parser, options);
  parser.on_run([&options, flags, goal] { return run(options, *flags, goal); });
}

}  // namespace

void add_apply_commands(Parser& root, Options& options) {
  add_command(root.command("apply", "Make the changes, then verify the nodes that changed"), options, Goal::converge);
  add_command(root.command("destroy", "Remove all that the project created"), options, Goal::destroy);
}

}  // namespace ingot
