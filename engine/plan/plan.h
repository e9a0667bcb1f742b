// A plan: what would change, and why.
#pragma once

#include "engine/cloud.h"
#include "engine/config/project.h"
#include "engine/event.h"
#include "engine/state/state.h"

namespace ingot {

// All that planning and applying work on.
struct World {
  const Catalog& catalog;
  const Project& project;
  const State& state;
  const Deployment& deployment;
  Listener listener = [](const Event&) {};
};

enum class Action { none, create, update, replace, destroy, verify, run, switch_over };
std::string_view action_name(Action action);

struct Difference {
  std::string name;
  Value before, after;  // either may be secret or sealed
  bool replaces = false;
  bool hidden = false;  // `before` was put there by someone else, and may hold anything
};

// The plan for one address.
struct Step {
  std::string address;
  std::string node;
  ResourceType* type = nullptr;    // as the file wants it; for a destroy, as recorded
  const Record* record = nullptr;  // what the state holds
  Reading reading;                 // what became of that

  Action action = Action::none;
  std::string reason;
  std::vector<Difference> differences;
  Strings details;
  std::string data_loss;  // what the action would lose
  std::string waiting;    // why the action must be left for later

  std::vector<PlannedTask> tasks;             // of a playbook
  std::vector<Diagnostic> warnings;           // likewise
  std::vector<Diagnostic> foreseen_failures;  // likewise; it runs all the same, for the sake of its other nodes

  std::optional<Diagnostic> failure;  // it could not be looked at
  std::string blocked_by;             // the address of a failure among what it needs

  bool selected = false;
  bool forced = false;              // it has a reason to change besides its inputs
  bool overwrites = false;          // its create loses data that is not Ingot's
  bool disturbs = false;            // its create or update changes something that may be in use
  bool ask_before_removal = false;  // whether the recorded object is in use
  bool forget_only = false;         // a destroy with nothing real to remove
  Value inputs, outputs;            // as they will be, so far as is known
  List old_hosts;                   // for destroying the recorded object
  std::string claim, old_claim;

  bool exists() const { return record && reading.exists; }
  bool removes() const { return action == Action::destroy || action == Action::replace; }
  // Outputs, and checks that go away, are not work to tell of.
  bool is_bookkeeping() const {
    return role() == Schema::Role::output || (leaves_nothing() && action == Action::destroy);
  }
  bool leaves_nothing() const { return role() == Schema::Role::check || role() == Schema::Role::playbook; }
  // Whether the resource goes ahead although this one, which it needs, does not.
  bool is_spared_by(const Resource& resource) const {
    return resource.tolerant && role() != Schema::Role::resource && role() != Schema::Role::playbook &&
           (role() != Schema::Role::switcher || !failure);
  }
  Schema::Role role() const { return type->schema().role; }
  // The recorded inputs and outputs, corrected by the reading.
  Value found_inputs() const { return overlay(record->inputs, reading.inputs); }
  Value found_outputs() const { return overlay(record->outputs, reading.outputs); }
};

// An object with the deployment's tags that the state lacks.
struct Stray {
  std::string type;
  TaggedObject object;
};

struct Plan {
  // One for each of the project's resources, in its order, then one for each record to be destroyed.
  std::vector<Step> steps;
  std::vector<Value> attributes;    // of the project's resources
  std::vector<StoreEntry> refresh;  // brings the state up to date where nothing real changes

  std::vector<Stray> strays;
  std::vector<Diagnostic> warnings;
  Strings kept;  // the storage that a destroy leaves

  bool has_changes() const;
  // Beyond the commands that every apply runs.
  bool has_drift() const;
  bool has_failures() const;
};

struct PlanOptions {
  enum class Goal {
    converge,
    destroy,
    verify,   // run every check again, and change nothing else
    look,     // read just the targets, and plan nothing
    validate  // evaluate the files, and look at nothing else
  };
  Goal goal = Goal::converge;
  Strings targets;
  bool cloud_only = false;  // leave out whatever lives on a node
  bool interrupt = false;   // running work is no reason to wait
  bool repair = false;      // the targets are machines to bring back; see engine/plan/repair.h
  Strings may_lose;         // as --allow-data-loss names them

  bool allows_loss_of(const std::string& address) const;
};

// Reads the world and changes nothing in it. Throws Error if the files are at fault; a node that fails is only marked.
Plan make_plan(const World& world, const PlanOptions& options);

// The record of a project's resource once it has these inputs and outputs.
Record make_record(const World& world, size_t resource, std::string key, const Value& inputs, const Value& outputs);

// The attributes of a resource's hosts.
List hosts_of(const Resource& resource, std::span<const Value> attributes);

// Why a change to the object must wait, or empty if it is idle. One that cannot be asked counts as in use.
std::string running_work(ResourceType& type, const Call& call);

constexpr const char* kCannotSeeWork = "--cloud-only cannot see whether it is in use; --interrupt goes ahead anyway";

// Reads one object, with retries. Throws Error.
Reading read_one(ResourceType& type, const Call& call);

}  // namespace ingot
