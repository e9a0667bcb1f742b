#include "containers/fixture.h"

#include <unistd.h>

#include <fstream>
#include <sstream>

#include "base/error.h"
#include "base/hash.h"
#include "base/wait.h"
#include "providers/containers/folders.h"
#include "providers/containers/network.h"
#include "providers/containers/store.h"

namespace ingot {
namespace {

// Empty once the process has gone.
std::string read_process_file(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

void add_entries(const fs::path& parent, const std::string& prefix, Strings& found) {
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(parent, absent)) {
    if (entry.path().filename().native().starts_with(prefix)) found.push_back(entry.path());
  }
}

}  // namespace

void ContainersTest::SetUp() {
  if (geteuid() != 0) GTEST_SKIP() << "containers need root";
  parent = "/var/tmp/ingot-containers-" + random_hex(8);
  containers::make_folder(parent);
  // Each of these characters is syntax to a mount option, to systemd-nspawn or to a shell.
  folder = parent / "sand boxes,a:b$c";
  setenv("INGOT_SANDBOX_DIR", folder.c_str(), 1);
  containers = Containers();
}

void ContainersTest::TearDown() {
  if (parent.empty()) return;
  note_bridge();
  for (const Container& container : containers.list()) EXPECT_NO_THROW(containers.destroy(container.id));
  EXPECT_THAT(remains(), testing::IsEmpty());
  containers::remove_tree(parent);
}

std::optional<Container> ContainersTest::find(const std::string& id) const {
  for (const Container& container : containers.list()) {
    if (container.id == id) return container;
  }
  return std::nullopt;
}

std::string ContainersTest::bridge() const {
  const auto network = containers::Network::load(containers::Store(folder).network());
  return network ? network->bridge : "";
}

void ContainersTest::note_bridge() {
  if (std::string name = bridge(); !name.empty()) bridges_.push_back(std::move(name));
}

Strings ContainersTest::remains() {
  Strings found;
  add_entries(folder, "", found);
  std::erase(found, (folder / "lock").native());
  for (const std::string& line : lines(read_file("/proc/self/mountinfo"))) {
    if (line.contains(parent.native())) found.push_back(line);
  }
  for (pid_t pid : processes_mentioning(parent)) found.push_back(cat("process ", pid));
  for (const std::string& name : bridges_) {
    for (pid_t pid : processes_mentioning(name)) found.push_back(cat("process ", pid));
    for (const char* place : {"/sys/class/net", "/sys/fs/cgroup", "/sys/fs/cgroup/unified", "/sys/fs/cgroup/systemd",
                              "/run/systemd/nspawn/propagate"}) {
      add_entries(place, name, found);
    }
  }
  return found;
}

Outcome try_ssh(const Container& container, const std::string& script) {
  // From the key's folder, because ssh reads syntax into the paths in its options.
  return run(
      {.argv = {"ssh", "-F", "none", "-i", container.key.filename(), "-oIdentitiesOnly=yes", "-oBatchMode=yes",
                "-oStrictHostKeyChecking=yes", "-oConnectTimeout=10",
                cat("-oUserKnownHostsFile=", container.known_hosts.lexically_relative(container.key.parent_path())),
                cat(container.user, '@', container.address), script},
       .folder = container.key.parent_path(),
       .timeout = std::chrono::minutes(3)});
}

std::string ssh(const Container& container, const std::string& script) {
  const Outcome outcome = try_ssh(container, script);
  if (outcome.status != 0) throw Error(cat(script, ": status ", outcome.status, '\n', outcome.out, outcome.err));
  return std::string(trim(outcome.out));
}

bool eventually(const std::function<bool()>& condition) { return wait_until(std::chrono::minutes(1), condition); }

std::vector<pid_t> processes_mentioning(const std::string& text) {
  if (text.empty()) throw Error("an empty name would match every process");
  std::vector<pid_t> found;
  for (const auto& entry : fs::directory_iterator("/proc")) {
    const auto pid = parse_integer(entry.path().filename().native());
    const std::string command = pid ? read_process_file(entry.path() / "cmdline") : "";
    // One that has ended, and only waits to be reaped, has no command line.
    if (command.empty()) continue;
    if ((command + read_process_file(entry.path() / "cgroup")).contains(text)) found.push_back(*pid);
  }
  return found;
}

}  // namespace ingot
