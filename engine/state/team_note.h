// What a project's folder remembers of the team state that it last used, so that it never starts from nothing unasked.
#pragma once

#include "engine/state/location.h"

namespace ingot {

struct TeamNote {
  StateLocation location;
  std::string owner;

  static fs::path file(const fs::path& state_folder) { return state_folder / "team-state.json"; }
  // Throws Error if it is damaged.
  static std::optional<TeamNote> read(const fs::path& state_folder);
  void write(const fs::path& state_folder) const;
};

}  // namespace ingot
