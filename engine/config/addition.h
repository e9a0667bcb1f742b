// Trying out entries before they are written into a project.
#pragma once

#include "engine/config/project.h"

namespace ingot {

// As load_project(), as if the project also included a file with this text.
std::unique_ptr<Project> load_project_with(std::string_view text, const LoadOptions& options, const Catalog& catalog);

}  // namespace ingot
