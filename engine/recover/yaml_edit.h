// Writing YAML for a project, and adding to a file that a person wrote.
#pragma once

#include <optional>

#include "base/value.h"

namespace ingot {

// Text in it reads back as the same text, even if it looks like a number or a template.
std::string project_yaml(const Map& document);

// The file with `name` under `include`, and every other byte as it was; nothing if it is not laid out for that.
std::optional<std::string> with_include(const std::string& bytes, const std::string& name);

}  // namespace ingot
