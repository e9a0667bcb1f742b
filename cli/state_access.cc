#include "cli/state_access.h"

#include <unistd.h>

#include "base/host_name.h"
#include "cli/terminal/prompter.h"
#include "engine/config/load.h"
#include "engine/state/belonging.h"
#include "engine/state/migration.h"
#include "engine/state/sqlite_store.h"
#include "providers/ssh_client/ssh_client.h"
#include "terminal/console.h"

namespace ingot {
namespace {

using Intent = StateAccess::Intent;

void tell(const std::string& text) { console().note({text + "\n\n", Color::yellow}); }

OpenState loaded(std::unique_ptr<Store> store) {
  auto state = std::make_unique<State>(store->load());
  return {std::move(store), std::move(state)};
}

OpenState locked_local(const fs::path& state_folder) {
  std::unique_ptr<Store> store = sqlite_store(state_folder);
  store->lock(lock_holder());
  return loaded(std::move(store));
}

std::optional<Error> failure_of(const auto& step) {
  try {
    step();
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  }
}

}  // namespace

std::string lock_holder() {
  return cat("process ", getpid(), " of ", env("USER").empty() ? cat("user ", getuid()) : env("USER"), " on ",
             host_name());
}

fs::path state_folder_of(const Options& options) {
  project_file(options.folder);
  if (!options.env.empty()) check_name(options.env, "an environment");
  const fs::path folder = state_folder(fs::canonical(options.folder), options.env);
  return options.rehearse ? folder / "rehearsal" : folder;
}

StateLocation state_location(const Documents& documents) {
  return read_state_location(documents, [](std::string_view host) { parse_destination(host); });
}

OpenState read_local_state(const Options& options) { return loaded(sqlite_store(state_folder_of(options))); }

StateAccess::StateAccess(const Options& options, StateLocation location, std::function<Downloads()> downloads,
                         std::function<void()> on_lease_lost)
    : options_(options),
      location_(options.rehearse ? StateLocation() : std::move(location)),
      state_folder_(state_folder_of(options)),
      access_{fs::canonical(options.folder), std::move(downloads), terminal_prompter(options)},
      on_lease_lost_(std::move(on_lease_lost)) {}

StateAccess StateAccess::despite_errors(const Options& options) {
  const fs::path state_folder = state_folder_of(options);
  if (options.rehearse) return {options, {}, nullptr};
  const LoadOptions load{options.folder, options.env, options.var_files, options.vars};
  const auto project = std::make_shared<Project>(load);
  Problems& problems = project->problems;
  const std::optional<Error> errors =
      failure_of([&] { problems.gather([&] { project->documents.load(load, problems); }); });
  std::ignore = failure_of([&] { problems.gather([&] { load_secrets_and_downloads(*project); }); });

  StateLocation location;
  const bool parsed = project->documents.complete() && !project->documents.all().empty();
  const std::optional<Error> doubt =
      parsed ? failure_of([&] { location = state_location(project->documents); }) : errors;
  auto downloads = [project] { return project->downloads.at_hand(); };
  if (!doubt && !(errors && location.is_local())) return {options, location, downloads};

  // The errors may hide or misspell `state`.
  if (const std::optional<TeamNote> note = TeamNote::read(state_folder)) {
    tell(cat("The project's files have errors. Using the state that this folder last used, at ",
             state_url(note->location, options.env), '.'));
    return {options, note->location, downloads};
  }
  if (read_local_state(options).state->sequence() == 0) {
    if (doubt) throw Error(*doubt);
    tell("The project's files have errors, and name no team state. This folder has no state of its own.");
  }
  return {options, {}, downloads};
}

std::string StateAccess::place_of(const StateLocation& location) const {
  return location.is_local() ? state_folder_.native() : state_url(location, options_.env);
}

std::unique_ptr<TeamStore> StateAccess::connect(const StateLocation& location) const {
  return std::make_unique<TeamStore>(location, options_.env, access_, on_lease_lost_);
}

std::unique_ptr<TeamStore> StateAccess::team_store() const {
  if (!is_shared()) throw Error("only a team's state has earlier versions", "`state` in ingot.yaml gives it a place");
  return connect(location_);
}

// For when there is nothing where the files point.
void StateAccess::refuse_if_known() const {
  const std::optional<TeamNote> note = TeamNote::read(state_folder_);
  if (!note) return;
  const std::string afresh =
      cat("To start from nothing, as a new project does, remove ", TeamNote::file(state_folder_));
  if (note->location.is_same_place(location_)) {
    throw Error(cat("the state that this folder used at ", place(), " is gone"),
                "check the credentials and the endpoint; `ingot state recover` rebuilds it from the cloud. " + afresh);
  }
  throw Error(cat("this folder's state is at ", place_of(note->location), ", but the files ",
                  is_shared() ? cat("name ", place(), ", which has none") : "have no `state`"),
              "put `state` back, or move the state with `ingot state migrate`. " + afresh);
}

void StateAccess::remember(const State& state) const { TeamNote{location_, state.owner()}.write(state_folder_); }

void StateAccess::offer_to_create(TeamStore& store, const MissingContainer& missing) const {
  if (!options_.yes) {
    require_yes(cat("The state is to be kept in ", missing.container, ", which does not exist. Create it?"),
                Gravity::grave, {missing.what(), "check `state`, or add --yes to create it"});
  }
  store.create_container();
  tell(cat("Created ", missing.container, " for the state."));
}

OpenState StateAccess::open(Intent intent, OpenState local) const {
  return is_shared() ? open_team(intent, std::move(local)) : open_local(intent >= Intent::write, std::move(local));
}

OpenState StateAccess::open_local(bool writing, OpenState local) const {
  if (writing) local = locked_local(state_folder_);
  if (!local.state) local = read_local_state(options_);
  if (local.state->records().empty()) refuse_if_known();
  return local;
}

// Whether the local state is the one that counts, and has yet to be moved.
bool StateAccess::is_pending(const OpenState& local, const State& team) const {
  if (local.state->records().empty() || is_copy_of(team, local.store->load())) return false;
  if (has_room_for(team, *local.state)) return true;
  throw Error(cat("there are two states: one in ", state_folder_, ", and another at ", place()),
              cat("to use the team's, move ", state_folder_ / "state.db",
                  " away. To destroy what the local one records first, comment out `state`"));
}

OpenState StateAccess::open_team(Intent intent, OpenState local) const {
  const bool writing = intent >= Intent::write;
  if (!local.state) local = read_local_state(options_);
  std::unique_ptr<TeamStore> store = connect(location_);
  std::optional<MissingContainer> missing;
  std::unique_ptr<State> state;
  bool pending = false;
  auto look = [&] {
    missing.reset();
    try {
      state = std::make_unique<State>(store->load());
    } catch (const MissingContainer& error) {
      missing = error;
      state = std::make_unique<State>(Snapshot());
    }
    pending = is_pending(local, *state);
    if (pending) return;
    if (!moved_to(*state).empty()) {
      throw Error(cat("the state at ", place(), " has moved to ", moved_to(*state)),
                  "bring `state` in ingot.yaml up to date; `ingot state restore` undoes the move");
    }
    if (state->sequence() == 0 && intent != Intent::rebuild) refuse_if_known();
  };
  look();
  if (missing && (intent == Intent::write || (intent == Intent::look && !pending)))
    throw Error(missing->what(), "check `state`; `ingot apply` offers to create it");
  if (pending && !writing) {
    tell(cat("The state is still in this folder. The next command that writes moves it to ", place(), '.'));
    return local;
  }
  if (missing && intent == Intent::plan)
    tell(cat("There is no state yet: ", missing->what(), ". `ingot apply` offers to create it."));
  // To a fresh clone, this is all that a mistyped address looks like.
  if (!missing && !pending && state->sequence() == 0) tell(cat("There is no state at ", place(), " yet."));

  if (writing) {
    if (missing) offer_to_create(*store, *missing);
    store->lock(lock_holder());
    look();
    if (!local.state->records().empty()) {
      local = {};
      move_local_to(*store);
      state = std::make_unique<State>(store->load());
    }
    store->after_first_append = [access = *this, &team = *store] { access.remember(State(team.load())); };
  }
  if (state->sequence() > 0) {
    const std::optional<TeamNote> note = TeamNote::read(state_folder_);
    const bool is_another = note && note->owner != state->owner() && !note->location.is_same_place(location_);
    if (is_another)
      tell(cat("The state at ", place(), " is not the one that this folder used, at ", place_of(note->location), '.'));
    // Looking must work in a folder that cannot be written.
    if (writing || !is_another) {
      if (const auto failure = failure_of([&] { remember(*state); }); failure && writing) throw Error(*failure);
    }
  }
  return {std::move(store), std::move(state)};
}

// Both are locked.
void StateAccess::copy(const StateLocation& from, Store& source, Store& destination) const {
  const Snapshot snapshot = source.load();
  const State state(snapshot), there(destination.load());
  if (is_copy_of(there, snapshot)) return;
  if (snapshot.sequence == 0) throw Error(cat("there is no state at ", place_of(from)));
  if (!moved_to(state).empty()) throw Error(cat("the state at ", place_of(from), " has moved to ", moved_to(state)));
  if (!has_room_for(there, state))
    throw Error(cat(place(), " holds another state than ", place_of(from)), "give `state` a place of its own");
  const StateInUse used{state, access_.folder, state_folder_, !from.is_local()};
  if (const std::optional<fs::path> original = original_folder(used)) throw copied_folder(used, *original);
  copy_state(snapshot, destination);
}

void StateAccess::move_local_to(Store& team) const {
  copy({}, *locked_local(state_folder_).store, team);
  remember(State(team.load()));
  retire_sqlite_store(state_folder_);
  tell(cat("Moved the state from this folder to ", place(), '.'));
}

std::string StateAccess::migrate() const {
  const std::optional<TeamNote> note = TeamNote::read(state_folder_);
  if (!note || note->location.is_same_place(location_)) {
    const bool is_due = is_shared() && !read_local_state(options_).state->records().empty();
    if (is_due) open(Intent::begin);
    return is_due ? place_of({}) : "";
  }
  const std::unique_ptr<TeamStore> source = connect(note->location);
  source->lock(lock_holder());
  std::unique_ptr<Store> destination;
  if (is_shared()) {
    std::unique_ptr<TeamStore> team = connect(location_);
    try {
      team->load();
    } catch (const MissingContainer& missing) {
      offer_to_create(*team, missing);
    }
    destination = std::move(team);
  } else {
    destination = sqlite_store(state_folder_);
  }
  destination->lock(lock_holder());
  copy(note->location, *source, *destination);
  mark_moved(*source, is_shared() ? place() : cat(place(), " on ", host_name()));
  if (is_shared()) {
    remember(State(destination->load()));
  } else {
    fs::remove(TeamNote::file(state_folder_));
  }
  return place_of(note->location);
}

}  // namespace ingot
