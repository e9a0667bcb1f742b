// ingot-agent: serves the controller's requests on standard input and output.
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <thread>

#include "base/error.h"
#include "base/frames.h"
#include "modules/module.h"
#include "modules/relay/entrance.h"
#include "modules/storage/storage.h"
#include "modules/tasks/serve.h"

namespace ingot {
namespace {

constexpr size_t kLargestRequest = 512 << 20;

// sudo drops what the login set from this file, and with it the node's proxy settings.
void load_system_environment() {
  for (const std::string& line : lines(read_file_if_present("/etc/environment").value_or(""))) {
    std::string_view setting = trim(line);
    if (setting.starts_with("export ")) setting = trim(setting.substr(7));
    const size_t equals = setting.find('=');
    if (setting.starts_with('#') || equals == std::string_view::npos) continue;
    std::string_view value = setting.substr(equals + 1);
    if (value.size() >= 2 && (value[0] == '"' || value[0] == '\'')) value = value.substr(1, value.size() - 2);
    setenv(std::string(setting.substr(0, equals)).c_str(), std::string(value).c_str(), 0);
  }
}

NodeFolders choose_folders(bool system, const fs::path& self) {
  if (system) return {true, self.parent_path(), "/opt/ingot/stacks", "/var/cache/ingot"};
  const fs::path data = env("XDG_DATA_HOME");
  return {false, self.parent_path(), (data.is_absolute() ? data : resolve_path("~/.local/share", {})) / "ingot/stacks",
          user_cache()};
}

// Work that nobody waits for must not go on: the kernel ends this process's children with it.
void end_with_controller() {
  std::thread([] {
    pollfd input{STDIN_FILENO, POLLRDHUP};
    while (poll(&input, 1, -1) < 0) continue;
    _exit(0);
  }).detach();
}

void announce() { write_all(STDOUT_FILENO, cat('\n', kAgentReady, '\n')); }

void serve(const NodeFolders& folders) {
  auto send = [](const Map& message) { write_all(STDOUT_FILENO, encode_frame(message)); };
  auto read = [](char* buffer, size_t size) { return read_some(STDIN_FILENO, buffer, size); };
  announce();
  while (auto frame = read_frame(read, kLargestRequest)) {
    try {
      const Request request{folders, frame->message["args"], std::move(frame->payload),
                            [&](const std::string& text) { send({{"progress", text}}); }};
      send({{"result", dispatch(frame->message["op"].text(), request)}});
    } catch (const std::exception& error) {
      const Diagnostic problem = describe(error);
      send({{"error", problem.message}, {"hint", problem.hint}});
    }
  }
}

int run_agent(const Strings& arguments) {
  // A playbook's tasks see the login as it is, and one that has begun is finished even if the controller goes.
  if (arguments.size() == 2 && arguments[1] == "tasks") {
    announce();
    tasks::serve_tasks();
    return 0;
  }
  if (arguments.size() == 2 && arguments[1] == "relay") {
    announce();
    serve_relay();
    return 0;
  }
  if (arguments.size() == 4 && arguments[1] == "mount") {
    run_mount_step(arguments[2], arguments[3]);
    return 0;
  }
  if (arguments.size() != 2 || (arguments[1] != "system" && arguments[1] != "user")) {
    throw Error("usage: ingot-agent system|user|tasks|relay|mount", "`ingot` starts this program on each node");
  }
  const bool system = arguments[1] == "system";
  if (system) {
    umask(022);
    setenv("HOME", "/root", 1);
    load_system_environment();
  }
  const NodeFolders folders = choose_folders(system, fs::absolute(arguments[0]));
  fs::current_path("/");
  end_with_controller();
  serve(folders);
  return 0;
}

}  // namespace
}  // namespace ingot

int main(int count, char** arguments) {
  std::signal(SIGPIPE, SIG_IGN);
  try {
    return ingot::run_agent({arguments, arguments + count});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
