#include "cli/workspace.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <future>
#include <utility>

#include "cli/state_access.h"
#include "cli/terminal/progress.h"
#include "cli/terminal/prompter.h"
#include "engine/config/cloud_groups.h"
#include "engine/plan/planner.h"
#include "engine/state/belonging.h"
#include "engine/state/given_vars.h"
#include "gpu-runtime/verdicts/levels.h"
#include "providers/aws/api/client.h"
#include "terminal/console.h"

namespace ingot {
namespace {

std::atomic<bool> stop_requested;

void request_stop(int signal) {
  // The journal holds every intent, so a second one may end the process at once.
  if (stop_requested.exchange(true) && signal != SIGHUP) _exit(128 + signal);
  constexpr std::string_view kNotice =
      "\nFinishing what has started. Ctrl-C again quits now, and the next apply recovers.\n\n";
  if (write(STDERR_FILENO, kNotice.data(), kNotice.size()) < 0) return;
}

void stop_on_signals() {
  struct sigaction action{};
  action.sa_handler = request_stop;
  action.sa_flags = SA_RESTART;
  for (int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // One that is ignored, as under nohup, stays so.
    struct sigaction earlier{};
    sigaction(signal, nullptr, &earlier);
    if (signal != SIGHUP || earlier.sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);
  }
}

VerificationOverride verification_override(const Options& options) {
  if (options.level.empty() && options.duration.empty()) return {};
  VerificationOverride wanted{options.level.empty() ? "burn-in" : options.level};
  parse_level(wanted.level);
  if (!options.duration.empty()) wanted.burn_in = flag_seconds("--duration", options.duration, {});
  return wanted;
}

StateAccess::Intent intent_of(Workspace::Use use) {
  using Intent = StateAccess::Intent;
  constexpr Intent kByUse[] = {Intent::plan, Intent::plan,  Intent::plan,  Intent::plan,
                               Intent::plan, Intent::write, Intent::begin, Intent::rebuild};
  return kByUse[static_cast<size_t>(use)];
}

}  // namespace

void warn(const Diagnostic& warning) { console().note({cat("warning: ", warning.text(), "\n\n"), Color::yellow}); }

std::unique_ptr<Store> open_store(const Options& options, bool for_writing) {
  using Intent = StateAccess::Intent;
  return StateAccess::despite_errors(options).open(for_writing ? Intent::write : Intent::look).store;
}

State read_state(const Options& options) {
  const OpenState open = StateAccess::despite_errors(options).open(StateAccess::Intent::look);
  if (open.state->sequence() == 0 && !options.env.empty())
    throw Error(cat("nothing has been applied in an environment `", options.env, '`'));
  return std::move(*open.state);
}

Workspace::Workspace(const Options& options, Use use, std::optional<Stacks::Mode> lock_mode)
    : options_(options),
      use_(use),
      prompter_(terminal_prompter(options)),
      // Resolving can run a package's build script, which --no-exec promises not to do.
      stacks_(fs::path(options.folder) / "ingot.lock",
              options.locked || options.no_exec ? Stacks::Mode::frozen : lock_mode.value_or(Stacks::Mode::extend),
              nodes_),
      services_{nodes_,
                stacks_,
                prompter_,
                !options.no_exec,
                verification_override(options),
                options.interrupt,
                &stop_requested,
                options.cloud_only} {
  add_builtin_types(catalog_, services_);
  // Beside the files, which take as long to read. But taking the lock makes a folder, so that waits for valid files.
  std::future<OpenState> local;
  if (use == Use::glance || use == Use::read) local = std::async(std::launch::async, read_local_state, options_);
  project_ = load_project(load_options(), catalog_);
  stacks_.serve(*project_);
  // The project outlives this object.
  auto downloads = [&settings = project_->downloads] { return settings.get(); };
  aws::set_access({downloads});

  const StateAccess access(options_, state_location(project_->documents), downloads, [] { stop_requested = true; });
  auto is_rented = [&](const NodeGroup& group) { return is_in_a_cloud(*project_, group); };
  const bool is_stateless = use == Use::files || (use == Use::lock && std::ranges::all_of(project_->groups, is_rented));
  OpenState open = is_stateless ? OpenState{nullptr, std::make_unique<State>(Snapshot())}
                                : access.open(intent_of(use), local.valid() ? local.get() : OpenState());
  store_ = std::move(open.store);
  state_ = std::move(open.state);
  const StateInUse used{*state_, fs::canonical(options.folder), state_folder_of(options), access.is_shared()};
  Belonging belonging = judge_belonging(used, *project_, catalog_);
  if (belonging.objection && use > Use::glance) throw Error(*belonging.objection);
  if (belonging.objection) warn(describe(*belonging.objection));
  project_marks_ = std::move(belonging.entries);
  deployment_ = {belonging.name, options.env, used.folder, used.state_folder, state_->owner(), options.rehearse};
  world_.emplace(World{catalog_, *project_, *state_, deployment_});
}

Workspace::~Workspace() {
  std::ignore = project_.release();
  std::ignore = state_.release();
}

LoadOptions Workspace::load_options() const {
  using Access = Secrets::Access;
  return {options_.folder,
          options_.env,
          options_.var_files,
          options_.vars,
          use_ == Use::files   ? Access::none
          : use_ <= Use::reach ? Access::those_at_hand
          : options_.no_exec   ? Access::no_commands
                               : Access::all,
          options_.rehearse};
}

PlanOptions Workspace::plan_options(PlanOptions::Goal goal) const {
  return {goal, options_.targets, options_.cloud_only, options_.interrupt, false, options_.allow_data_loss};
}

void Workspace::redact(std::initializer_list<std::string*> texts) const {
  for (std::string* text : texts) *text = project_->secrets.redact(*text);
}

void Workspace::redact(Diagnostic& diagnostic) const { redact({&diagnostic.message, &diagnostic.hint}); }

Error Workspace::redacted(const Error& error) const {
  std::vector<Diagnostic> diagnostics = error.diagnostics();
  for (Diagnostic& diagnostic : diagnostics) redact(diagnostic);
  return Error(std::move(diagnostics));
}

void Workspace::check_stacks() {
  for (const Diagnostic& warning : stacks_.validate()) warn(warning);
}

void Workspace::save_lock() {
  if (stacks_.save()) console().note("Wrote ingot.lock; commit it.\n\n");
}

const Plan& Workspace::plan(const PlanOptions& wanted) {
  const PlanOptions::Goal goal = wanted.goal;
  stacks_.lock();
  // Stacks that clash must not keep anyone from looking at nodes, or from destroying them.
  if (goal == PlanOptions::Goal::validate || (goal == PlanOptions::Goal::converge && use_ > Use::glance))
    check_stacks();
  Plan* plan = nullptr;
  try {
    Progress progress(0);
    World world = *world_;
    world.listener = [&](const Event& event) { progress.show(event); };
    plan = new Plan(make_plan(world, wanted, store_.get()));
  } catch (const Error& error) {
    throw redacted(error);
  }
  if (goal == PlanOptions::Goal::converge && !project_->skipped.empty())
    console().note(cat("This is a rehearsal. It skips:\n  ", join(project_->skipped, "\n  "), "\n\n"));
  add_what_state_remembers(*plan, wanted);
  for (const Diagnostic& warning : plan->warnings) warn(warning);
  for (Step& step : plan->steps) {
    if (step.failure) redact(*step.failure);
    for (Diagnostic& failure : step.foreseen_failures) redact(failure);
    for (Diagnostic& warning : step.warnings) {
      redact(warning);
      warn(warning);
    }
    for (PlannedTask& task : step.tasks) {
      redact({&task.title, &task.summary});
      for (auto& [path, before, after] : task.diffs) redact({&path, &before, &after});
    }
  }
  save_lock();
  return *plan;
}

void Workspace::add_what_state_remembers(Plan& plan, const PlanOptions& wanted) {
  using Goal = PlanOptions::Goal;
  const bool writes = use_ >= Use::write;
  // A repair looks first, and would pass over the nodes that only an earlier --var declared.
  const bool may_undo = wanted.goal == Goal::look ? writes : wanted.goal == Goal::converge && plan.has_changes();
  if (may_undo && use_ > Use::glance && !std::exchange(warned_of_vars_, true))
    plan.warnings.append_range(undone_vars(*world_, load_options()));
  if (!writes || (state_->records().empty() && !plan.has_changes())) return;
  plan.refresh.append_range(project_marks_);
  plan.refresh.append_range(given_vars_entries(*world_, load_options(), plan, wanted));
}

std::vector<Result> Workspace::apply(const Plan& plan, size_t parallel) {
  size_t work = 0;
  for (const Step& step : plan.steps) {
    if (step.action != Action::none && !step.is_bookkeeping()) work += step.action == Action::replace ? 2 : 1;
  }
  Progress progress(work);
  World world = *world_;
  world.listener = [&](Event event) {
    redact({&event.text});
    progress.show(event);
  };
  stop_on_signals();
  std::vector<Result> results = apply_plan(world, plan, *store_, {parallel, options_.interrupt, &stop_requested});
  for (Result& result : results) {
    if (result.status == Result::Status::failed) redact(result.cause);
  }
  // A new node may turn out to need an installer.
  save_lock();
  return results;
}

}  // namespace ingot
