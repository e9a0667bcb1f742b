// Finding and opening a project's state, local or a team's, without ever starting from nothing unasked.
#pragma once

#include "cli/command.h"
#include "cli/team_store.h"
#include "engine/config/project.h"
#include "engine/state/state.h"
#include "engine/state/team_note.h"

namespace ingot {

// Holds the local state, and what stays on this machine even with a team's. Throws Error if there is no project.
fs::path state_folder_of(const Options& options);

// Where the files say that the state is. Throws Error.
StateLocation state_location(const Documents& documents);

struct OpenState {
  std::unique_ptr<Store> store;
  std::unique_ptr<State> state;
};

// Takes no lock and creates nothing.
OpenState read_local_state(const Options& options);

class StateAccess {
 public:
  enum class Intent {
    look,     // a bucket or folder that does not exist is an error
    plan,     // it is only a warning
    write,    // takes the lock, and moves a local state to the team's place
    begin,    // also offers to create the bucket or folder
    rebuild,  // also accepts that the state which this folder knew is gone
  };

  // What `downloads` refers to must outlive the stores.
  StateAccess(
      const Options& options, StateLocation location, std::function<Downloads()> downloads,
      std::function<void()> on_lease_lost = [] {});
  // Reads no more of the project's files than it must, so that it works while the rest has errors.
  static StateAccess despite_errors(const Options& options);

  bool is_shared() const { return !location_.is_local(); }
  // Where the state is, for the user.
  std::string place() const { return place_of(location_); }

  // `local` is read_local_state(), if that is at hand and the intent is to read.
  OpenState open(Intent intent, OpenState local = {}) const;
  // With no check of what it holds. Throws Error if the state is local.
  std::unique_ptr<TeamStore> team_store() const;
  // Brings the state from where this folder last had it, and returns that place; empty if it is here already.
  std::string migrate() const;

 private:
  std::string place_of(const StateLocation& location) const;
  std::unique_ptr<TeamStore> connect(const StateLocation& location) const;
  OpenState open_local(bool writing, OpenState local) const;
  OpenState open_team(Intent intent, OpenState local) const;
  void refuse_if_known() const;
  void offer_to_create(TeamStore& store, const MissingContainer& missing) const;
  bool is_pending(const OpenState& local, const State& team) const;
  void copy(const StateLocation& from, Store& source, Store& destination) const;
  void move_local_to(Store& team) const;
  void remember(const State& state) const;

  Options options_;
  StateLocation location_;
  fs::path state_folder_;
  BlobAccess access_;
  std::function<void()> on_lease_lost_;
};

// Who this process is, for those whom its lock keeps out.
std::string lock_holder();

}  // namespace ingot
