// The processes of this machine: whose they are, and what they depend on.
#pragma once

#include "base/files.h"
#include "base/text.h"

namespace ingot {

// "COMMAND (pid N, USER)", or just the number of one that cannot be seen from here.
std::string describe_process(int64_t pid);

// Those whose program is inside the folder, described.
Strings processes_running_from(const fs::path& folder);

// Those that work in the folder, or have a file of it open or mapped. It touches nothing there, so it cannot hang.
std::vector<int64_t> processes_using(const fs::path& folder);

// Whether some process runs from the folder or names it in its environment, as a shell that activated it does.
bool is_referenced_by_a_process(const fs::path& folder);

}  // namespace ingot
