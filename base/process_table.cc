#include "base/process_table.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/error.h"
#include "base/process.h"

namespace ingot {
namespace {

std::vector<fs::path> all_processes() {
  std::vector<fs::path> processes;
  for (const fs::path& entry : fs::directory_iterator("/proc")) {
    if (parse_integer(entry.filename().native())) processes.push_back(entry);
  }
  return processes;
}

// Empty for a process that has ended, or that this user may not look at.
std::string read_detail(const fs::path& file) {
  try {
    return read_file(file);
  } catch (const Error&) {
    return {};
  }
}

bool runs_from(const fs::path& process, const fs::path& folder) {
  std::error_code hidden;
  const fs::path program = fs::read_symlink(process / "exe", hidden);
  // Another user's program is hidden, but its command line is not.
  return (hidden ? read_detail(process / "cmdline") : program.native()).starts_with(cat(folder, '/'));
}

bool uses(const fs::path& process, const fs::path& folder) {
  std::error_code ended;
  std::vector<fs::path> links = {process / "cwd", process / "root"};
  for (fs::directory_iterator file(process / "fd", ended); file != fs::directory_iterator(); file.increment(ended))
    links.push_back(*file);
  const std::string prefix = cat(folder, '/');
  auto leads_there = [&](const fs::path& link) { return cat(fs::read_symlink(link, ended), '/').starts_with(prefix); };
  return std::ranges::any_of(links, leads_there) || read_detail(process / "maps").contains(' ' + prefix);
}

// A static program cannot load the system's account modules, so it asks getent.
std::string owner_of(const fs::path& process) {
  struct stat status{};
  if (stat(process.c_str(), &status) != 0) return "?";
  const std::string account = run({.argv = {"getent", "passwd", cat(status.st_uid)}}).out;
  return account.empty() ? cat("uid ", status.st_uid) : split(account, ':')[0];
}

// The program and its script. Further arguments may hold secrets.
std::string command_of(const fs::path& process) {
  const Strings arguments = split(read_detail(process / "cmdline"), '\0');
  const auto script = std::ranges::find_if(arguments, [](const std::string& one) { return one.ends_with(".py"); });
  return cat(fs::path(arguments[0]).filename(),
             script == arguments.end() ? "" : cat(' ', fs::path(*script).filename()));
}

}  // namespace

std::string describe_process(int64_t pid) {
  const fs::path process = cat("/proc/", pid);
  const std::string command = command_of(process);
  return command.empty() ? cat("a process out of sight (pid ", pid, ')')
                         : cat(command, " (pid ", pid, ", ", owner_of(process), ')');
}

Strings processes_running_from(const fs::path& folder) {
  const fs::path real = fs::weakly_canonical(folder);
  Strings found;
  for (const fs::path& process : all_processes()) {
    if (runs_from(process, real)) found.push_back(describe_process(*parse_integer(process.filename().native())));
  }
  return found;
}

std::vector<int64_t> processes_using(const fs::path& folder) {
  std::vector<int64_t> found;
  for (const fs::path& process : all_processes()) {
    if (uses(process, folder)) found.push_back(*parse_integer(process.filename().native()));
  }
  return found;
}

bool is_referenced_by_a_process(const fs::path& folder) {
  const fs::path real = fs::weakly_canonical(folder);
  return std::ranges::any_of(all_processes(), [&](const fs::path& process) {
    return runs_from(process, real) || read_detail(process / "environ").contains(folder.native());
  });
}

}  // namespace ingot
