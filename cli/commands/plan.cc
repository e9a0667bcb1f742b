// `ingot plan`
#include "cli/terminal/plan_view.h"
#include "cli/workspace.h"
#include "engine/plan/saved_plan.h"
#include "terminal/console.h"

namespace ingot {
namespace {

struct PlanFlags {
  std::string out;
  bool detailed_exitcode = false;
};

void refuse_to_overwrite(const std::string& path) {
  constexpr size_t kEnough = 64;
  if (fs::exists(path) && !fs::is_regular_file(fs::symlink_status(path)))
    throw Error(cat(path, " is not a file"), "for a pipe, use --json");
  const std::string start = read_file_if_present(path, kEnough).value_or("");
  if (!start.empty() && !start.substr(0, kEnough).contains("\"ingot_plan\"")) {
    throw Error(cat(path, " exists and is not a saved plan"), "give --out another name");
  }
}

int run(const Options& options, const PlanFlags& flags) {
  constexpr auto kGoal = PlanOptions::Goal::converge;
  if (!flags.out.empty()) refuse_to_overwrite(flags.out);
  Workspace workspace(options, Workspace::Use::read);
  if (!flags.out.empty() && options.no_exec && workspace.world().project.secrets.any_from_command()) {
    throw Error("a plan that leaves secrets unknown could never be applied", "leave out --no-exec or --out");
  }
  const Plan& plan = workspace.plan(kGoal);
  if (!flags.out.empty() && !plan.has_failures()) {
    const auto saved = SavedPlan::of(workspace.world(), workspace.stacks().digest(), plan, workspace.load_options(),
                                     workspace.plan_options(kGoal));
    write_file(flags.out, saved.serialize(plan_value(plan)), 0600);
  }
  if (options.json) {
    console().print_json(plan_value(plan));
  } else {
    console().print(plan_text(plan, options.all));
  }
  if (plan.has_failures()) {
    console().note(failures_text(plan) + (flags.out.empty() ? "" : "The plan was not saved.\n"));
    return kExitError;
  }
  if (!flags.out.empty())
    console().note(cat("Saved. `ingot apply ", shell_quote(flags.out), "` carries out exactly this.\n"));
  return flags.detailed_exitcode && (plan.has_drift() || !plan.strays.empty()) ? kExitPending : kExitDone;
}

}  // namespace

void add_plan_command(Parser& root, Options& options) {
  auto flags = std::make_shared<PlanFlags>();
  Parser& parser = root.command("plan", "Show what apply would change");
  parser.option("--out", flags->out, "FILE", "Save the plan for `ingot apply FILE`");
  parser.flag("--detailed-exitcode", flags->detailed_exitcode, "Exit with 2 if there are changes");
  parser.flag("--no-exec", options.no_exec, "Run no command that the files name");
  add_plan_flags(parser, options);
  parser.on_run([&options, flags] { return run(options, *flags); });
}

}  // namespace ingot
