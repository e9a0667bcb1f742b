#include "modules/storage/tools.h"

#include "modules/tasks/files/place.h"
#include "modules/tasks/system/node.h"

namespace ingot::storage {

void note_missing(const std::vector<Tool>& tools, Diff& diff) {
  const std::string manager = find_program("apt-get") ? "apt" : find_program("dnf") ? "dnf" : "";
  Strings packages;
  for (const Tool& tool : tools) {
    if (find_program(tool.program)) continue;
    if (manager.empty())
      throw Error(cat("the node lacks ", tool.program, ", and has neither apt nor dnf"), "install it there");
    packages.push_back(manager == "apt" ? tool.apt : tool.dnf);
  }
  if (packages.empty()) return;
  diff.changes.push_back(cat("the node lacks ", join(packages, " and ")));
  diff.found.update({{"manager", manager}, {"packages", packages}});
}

void require_system(const Request& request, std::string_view purpose) {
  if (!request.folders.system) throw Error(cat(purpose, " needs root"), "log in as a user who may use sudo");
  if (!tasks::system::runs_systemd()) throw Error(cat(purpose, " needs systemd, which the node does not run"));
}

void refuse_other_project(const Request& request, const std::string& holder, const std::string& path) {
  // What the state records is this project's, under whatever name it had then.
  if (holder.empty() || holder == request.args["project"].text() || request.args["recorded"].boolean()) return;
  throw Error(cat(path, " is the storage of the project ", holder), "choose another folder");
}

void open_to_users(const std::string& path) {
  const tasks::Place folder(path, true);
  if (folder.status().st_uid != 0 || folder.permissions() != 0755) return;
  for (const fs::path& entry : fs::directory_iterator(folder.alias())) {
    if (entry.filename() != "lost+found") return;
  }
  check_call(chmod(folder.alias().c_str(), 01777), "open up", folder);
}

std::string unit_property(const std::string& unit, const std::string& name) {
  return std::string(trim(run_checked({{"systemctl", "show", "--value", "--property", name, unit}})));
}

}  // namespace ingot::storage
