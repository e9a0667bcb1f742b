// State in a folder on this machine. docs/state.md gives the format.
#pragma once

#include <memory>

#include "base/files.h"
#include "engine/state/store.h"

namespace ingot {

// The folder for a project's state in one environment.
fs::path state_folder(const fs::path& project_folder, const std::string& env);

void keep_out_of_git(const fs::path& folder);

std::unique_ptr<Store> sqlite_store(const fs::path& folder);
// Keeps the folder's state as a backup that nothing reads. No store may have it open.
void retire_sqlite_store(const fs::path& folder);

}  // namespace ingot
