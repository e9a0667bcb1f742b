// Loading a part of a project.
#pragma once

#include "engine/config/project.h"

namespace ingot {

// What it takes to reach a server, from documents that are loaded. Errors go to the project's problems.
void load_secrets_and_downloads(Project& project);

}  // namespace ingot
