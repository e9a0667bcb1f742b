// The probes that ask ingot-gpu, since a static program cannot load NVIDIA's libraries. `tool` is its path.
#include <algorithm>

#include "base/error.h"
#include "base/process_table.h"
#include "gpu-runtime/verdicts/probe_result.h"
#include "modules/image/held_image.h"
#include "modules/module.h"
#include "modules/storage/storage.h"

namespace ingot {

Value run_gpu_tool(const Request& request, const Strings& arguments, std::chrono::seconds timeout) {
  Command command{.argv = {request.args["tool"].text(), "--json"}, .timeout = timeout};
  command.argv.append_range(arguments);
  // It works as the user behind sudo, which is right only when Ingot itself used sudo.
  if (!request.folders.system) command.env["SUDO_UID"] = "";
  command.env["INGOT_GPU_TOKEN"] = request.args["token"].text();
  for (const char* name : {"VIRTUAL_ENV", "CONDA_PREFIX"}) command.env[name] = "";
  command.on_error_line = [&](std::string_view line) {
    if (line.starts_with(kProgressPrefix)) request.progress(std::string(line.substr(kProgressPrefix.size())));
  };
  return probe_result(run(command), timeout);
}

// Arguments: arguments, timeout, token.
Value probe_gpu(const Request& request) {
  return run_gpu_tool(request, request.args["arguments"].texts(),
                      std::chrono::seconds(request.args["timeout"].integer()));
}

// The one answer to "is this node busy, and with whose work?": what holds a GPU, what runs from a stack,
// containers, and uploads. With `folder`, only what runs from there.
Value probe_activity(const Request& request) {
  if (const std::string& folder = request.args["folder"].text(); !folder.empty()) {
    Strings work = processes_running_from(folder);
    work.append_range(containers_of_stack(folder));
    return work;
  }
  const Value gpus = run_gpu_tool(request, {"busy"}, kGpuQueryTimeout);
  if (!gpus["error"].is_null()) throw Error("asking the GPUs: " + gpus["error"].text());
  Strings work = gpus["work"].texts();
  for (const std::string& process : processes_running_from(request.folders.stacks)) {
    if (!join(work, "\n").contains(process)) work.push_back(process);
  }
  work.append_range(containers_at_work(request.folders.stacks));
  work.append_range(unfinished_uploads());
  return work;
}

}  // namespace ingot
