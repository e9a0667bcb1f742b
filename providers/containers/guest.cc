#include "providers/containers/guest.h"

#include <csignal>

#include "base/error.h"
#include "base/wait.h"

namespace ingot::embedded {
extern const std::string_view container_supervise_script;
}

namespace ingot::containers {
namespace {

using namespace std::chrono_literals;

constexpr auto kBootLimit = 180s;
constexpr auto kShutdownLimit = 30s;
constexpr auto kPowerButtonInterval = 500ms;

}  // namespace

Guest::Guest(const fs::path& folder, Network network, uint32_t slot)
    : folder_(folder), network_(std::move(network)), slot_(slot), supervisor_(folder, network_.link(slot)) {}

void Guest::start(const fs::path& downloads) const {
  if (supervisor_.wanted() && wait_for_sshd()) return;
  // A killed caller may have left it half way through a shutdown.
  shut_down();
  launch(downloads);
  if (!wait_for_sshd()) throw Error(cat("the sandbox in ", folder_, " did not boot:\n", supervisor_.end_of_log()));
}

void Guest::shut_down() const {
  supervisor_.dismiss();
  for (auto waited = 0ms; waited < kShutdownLimit && running(); waited += kPowerButtonInterval) {
    // systemd's signal to power off. It is repeated because a guest that is still booting misses it.
    supervisor_.cgroup().signal("guest/payload/init.scope", SIGRTMIN + 4);
    wait_until(kPowerButtonInterval, [&] { return !running(); });
  }
  kill();
}

void Guest::kill() const {
  supervisor_.kill();
  remove_link(network_.link(slot_));
}

void Guest::launch(const fs::path& downloads) const {
  const fs::path script = folder_ / "supervise.sh";
  write_file(script, embedded::container_supervise_script, 0600, Durability::cached);
  // As a slave, the namespace does not keep busy what the host unmounts.
  Strings argv = {"unshare", "--mount", "--propagation=slave", "bash", script, downloads, network_.bridge};
  argv.push_back(network_.link(slot_));
  argv.push_back(cat(network_.address(slot_), '/', network_.subnet.prefix));
  argv.push_back(network_.mac(slot_));
  for (const std::string& folder : supervisor_.cgroup().folders("guest")) argv.push_back(folder);
  supervisor_.launch(argv);
}

bool Guest::wait_for_sshd() const {
  if (!wait_until(kBootLimit, [&] { return !running() || network_.answers(slot_, 22, "SSH-"); })) {
    throw Error(cat("sshd did not answer at ", network_.address(slot_), " in ", kBootLimit.count(), " s:\n",
                    supervisor_.end_of_log()),
                cat("the sandbox's console is in ", folder_ / "log"));
  }
  return running();
}

}  // namespace ingot::containers
