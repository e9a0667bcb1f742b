// `ingot state recover`, the one command under `state` that reads the project's files.
#pragma once

#include "cli/command.h"

namespace ingot {

void add_recover_command(Parser& state, Options& options);

}  // namespace ingot
