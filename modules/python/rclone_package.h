// The one build of rclone that Ingot uses, on nodes and beside itself.
#pragma once

#include "modules/python/installers.h"

namespace ingot {

constexpr const char* kRcloneVersion = "1.73.3";

// Gets it from conda-forge, checks its digest, and puts it at `program` in one step. Throws Error.
void install_rclone_at(const fs::path& program, const Installers& installers);

}  // namespace ingot
