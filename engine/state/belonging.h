// Which project and folder a state belongs to, so that a copy of either leaves the original's objects alone.
#pragma once

#include "engine/config/project.h"
#include "engine/state/state.h"

namespace ingot {

// A state, and where it was opened.
struct StateInUse {
  const State& state;
  fs::path folder, state_folder;
  bool shared;  // it is a team's
};

// The folder that this one was copied from together with its local state, while that still has the same state.
std::optional<fs::path> original_folder(const StateInUse& used);
Error copied_folder(const StateInUse& used, const fs::path& original);

struct Belonging {
  std::string name;                 // the deployment's: the first one, for as long as objects carry it
  std::optional<Error> objection;   // the state is another project's or another folder's
  std::vector<StoreEntry> entries;  // to record the name and folder, where the state lacks them
};

Belonging judge_belonging(const StateInUse& used, const Project& project, const Catalog& catalog);

// The name that the state has for its project, and the one that its objects carry; empty if it has none.
std::string recorded_name(const State& state);
std::string name_on_objects(const State& state);
StoreEntry rename_entry(const State& state, const std::string& name);

}  // namespace ingot
