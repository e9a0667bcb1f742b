// What mounts and exports both need of the node.
#pragma once

#include "base/process.h"
#include "modules/module.h"

namespace ingot::storage {

// Programs that units run. They stay when the agent is upgraded.
inline const fs::path kProgramFolder = "/usr/local/libexec/ingot";

struct Tool {
  std::string program, apt, dnf;
};

// Notes in the diff the packages of those that the node lacks.
void note_missing(const std::vector<Tool>& tools, Diff& diff);

// Throws Error unless the agent is root under systemd.
void require_system(const Request& request, std::string_view purpose);

// Throws Error if what is on the node was put there by another project.
void refuse_other_project(const Request& request, const std::string& holder, const std::string& path);

// An empty folder that is still as root made it becomes writable for all, as /tmp is.
void open_to_users(const std::string& path);

// One line of `systemctl show`.
std::string unit_property(const std::string& unit, const std::string& name);

}  // namespace ingot::storage
