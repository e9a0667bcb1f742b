// `ingot state versions|restore|unlock|migrate|rename`: the commands for a state as a whole.
#pragma once

#include "cli/command.h"

namespace ingot {

void add_team_state_commands(Parser& state, Options& options);

}  // namespace ingot
