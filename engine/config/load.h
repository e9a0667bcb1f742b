// Loading less or more than a project's own files.
#pragma once

#include "engine/config/project.h"

namespace ingot {

// What it takes to reach a server, from documents that are loaded. Errors go to the project's problems.
void load_secrets_and_downloads(Project& project);

// As load_project(), as if the project also included a file with this text.
std::unique_ptr<Project> load_project_with(std::string_view text, const LoadOptions& options, const Catalog& catalog);

}  // namespace ingot
