#include "providers/containers/daemon.h"

#include <fcntl.h>
#include <sys/file.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/process.h"
#include "base/wait.h"

namespace ingot::embedded {
extern const std::string_view container_detach_script;
}

namespace ingot::containers {

void Daemon::launch(const Strings& argv) const {
  kill();
  const std::string ticket = random_hex(16);
  if (!fs::exists(folder_ / "alive")) write_file(folder_ / "alive", "", 0600, Durability::cached);
  write_file(folder_ / "wanted", ticket, 0600, Durability::cached);

  Strings command = {"env", "-i", "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"};
  // With a socket as standard input, bash would take itself for a remote shell and read ~/.bashrc.
  command.insert(command.end(), {"bash", "--norc", "-c", std::string(embedded::container_detach_script), "detach"});
  command.push_back(ticket);
  for (const std::string& folder : cgroup_.folders("daemon")) command.push_back(folder);
  command.emplace_back("--");
  command.append_range(argv);
  run_checked({.argv = command, .folder = folder_});
}

bool Daemon::running() const {
  const Descriptor alive(open((folder_ / "alive").c_str(), O_RDONLY | O_CLOEXEC));
  if (!alive) return false;
  if (flock(alive.get(), LOCK_SH | LOCK_NB) != 0) return true;
  // Closing is not enough while another thread's child is between fork and exec.
  flock(alive.get(), LOCK_UN);
  return false;
}

bool Daemon::wanted() const { return fs::exists(folder_ / "wanted"); }

void Daemon::dismiss() const { fs::remove(folder_ / "wanted"); }

void Daemon::kill() const {
  dismiss();
  const bool ended = wait_until(std::chrono::minutes(5), [&] {
    // Asked first: a launch that holds the lock may yet make the cgroup.
    const bool was_running = running();
    return cgroup_.try_remove() && !was_running;
  });
  if (!ended) {
    throw Error(cat("the processes started in ", folder_, " do not end, even when killed"),
                "they may be waiting for a disk; see `ps -eo pid,stat,wchan,args`");
  }
}

std::string Daemon::end_of_log() const {
  return printable(last_lines(read_file_if_present(folder_ / "log").value_or(""), 15));
}

}  // namespace ingot::containers
