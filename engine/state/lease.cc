#include "engine/state/lease.h"

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <ctime>
#include <fstream>

#include "base/files.h"
#include "base/hash.h"
#include "base/host_name.h"
#include "base/text.h"

namespace ingot {
namespace {

std::string first_line(const fs::path& path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  return line;
}

// Containers share a boot id, and each has its own process numbers and may count start times from its own zero.
std::string this_machine() {
  std::error_code absent;
  const std::string boot = first_line("/proc/sys/kernel/random/boot_id");
  const fs::path processes = fs::read_symlink("/proc/self/ns/pid", absent);
  if (boot.empty() || processes.empty()) return {};
  return sha256(cat(host_name(), ' ', boot, ' ', processes, ' ', fs::read_symlink("/proc/self/ns/time", absent)));
}

struct ProcessStatus {
  bool zombie = false;
  std::string started;  // empty if the process cannot be seen
};

ProcessStatus status_of(int64_t pid) {
  constexpr size_t kState = 0, kStartTime = 19;  // among the fields after the command's name
  const std::string line = first_line(cat("/proc/", pid, "/stat"));
  const Strings fields = words(line.substr(line.rfind(')') + 1));
  if (fields.size() <= kStartTime) return {};
  return {fields[kState] == "Z", fields[kStartTime]};
}

}  // namespace

Lease Lease::for_this_process(std::string holder, std::chrono::seconds length) {
  return {random_hex(16), std::move(holder), time_now(), length, this_machine(), getpid(), status_of(getpid()).started};
}

Lease Lease::from_value(const Value& value) {
  return {value["id"].text(),      value["holder"].text(),
          value["since"].text(),   std::chrono::seconds(value["seconds"].integer()),
          value["machine"].text(), value["pid"].integer(),
          value["started"].text()};
}

Value Lease::to_value() const {
  return Map{{"id", id},           {"holder", holder}, {"since", since},    {"seconds", length.count()},
             {"machine", machine}, {"pid", pid},       {"started", started}};
}

bool Lease::holder_has_died() const {
  if (machine.empty() || pid <= 0 || machine != this_machine()) return false;
  // /proc may hide other users' processes, but kill() does not.
  if (kill(static_cast<pid_t>(pid), 0) != 0 && errno == ESRCH) return true;
  const ProcessStatus status = status_of(pid);
  return status.zombie || (!status.started.empty() && status.started != started);
}

std::string time_now() {
  const time_t now = time(nullptr);
  tm parts{};
  char text[32];
  return {text, strftime(text, sizeof text, "%F %T UTC", gmtime_r(&now, &parts))};
}

}  // namespace ingot
