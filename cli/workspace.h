// Wires the parts together for one run of a command: the project, its providers, its lock and its state.
#pragma once

#include "cli/command.h"
#include "engine/apply/apply.h"
#include "providers/providers.h"

namespace ingot {

// The store of the project and environment that the options name. Works while the project's files have errors.
std::unique_ptr<Store> open_store(const Options& options, bool for_writing);

// Throws Error for an environment that has no state, which is most likely a typo.
State read_state(const Options& options);

void warn(const Diagnostic& warning);

class Workspace {
 public:
  enum class Use {
    files,   // no state, no secrets
    lock,    // as a glance, but with no state if every node is in a cloud
    glance,  // secrets that cannot be read are unknown
    reach,   // as a glance, but refuses the state of another folder or project
    read,
    write,   // holds the state's lock
    begin,   // also offers to create the state's bucket
    rebuild  // also accepts that a team state which this folder knew is gone
  };

  // Throws Error with everything that is wrong in the files.
  Workspace(const Options& options, Use use, std::optional<Stacks::Mode> lock_mode = {});
  // The process is about to end, so the project is not taken apart piece by piece.
  ~Workspace();

  const World& world() const { return *world_; }
  Store& store() { return *store_; }
  // To go with whatever is appended to the store: the project's name and folder, where the state lacks them.
  const std::vector<StoreEntry>& project_marks() const { return project_marks_; }
  const Services& services() const { return services_; }
  Stacks& stacks() { return stacks_; }
  // Against what the files declare. Throws Error.
  void check_stacks();
  void save_lock();
  LoadOptions load_options() const;
  PlanOptions plan_options(PlanOptions::Goal goal) const;

  // Both show their progress. A plan saves what it added to the lock, and lives as long as the process.
  const Plan& plan(const PlanOptions& wanted);
  const Plan& plan(PlanOptions::Goal goal) { return plan(plan_options(goal)); }
  std::vector<Result> apply(const Plan& plan, size_t parallel = 0);

 private:
  void add_what_state_remembers(Plan& plan, const PlanOptions& wanted);
  Error redacted(const Error& error) const;
  void redact(std::initializer_list<std::string*> texts) const;
  void redact(Diagnostic& diagnostic) const;

  const Options options_;
  const Use use_;
  Prompter prompter_;
  NodePool nodes_;
  Stacks stacks_;
  Services services_;
  Catalog catalog_;
  std::unique_ptr<Project> project_;
  std::unique_ptr<Store> store_;
  std::unique_ptr<State> state_;
  std::vector<StoreEntry> project_marks_;
  bool warned_of_vars_ = false;
  Deployment deployment_;
  std::optional<World> world_;
};

}  // namespace ingot
