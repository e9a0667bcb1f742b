// `team`: the people, and their public keys.
#pragma once

#include "engine/config/project.h"
#include "engine/layout.h"

namespace ingot {

// Problems go to the project's.
std::vector<TeamKey> read_person(const std::string& name, Location at, const YamlNode& body, const Scope& variables,
                                 Project& project);

}  // namespace ingot
