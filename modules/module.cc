#include "modules/module.h"

#include <map>

#include "base/error.h"
#include "modules/storage/storage.h"

namespace ingot {
namespace {

Value report(const Diff& diff) { return Map{{"changes", diff.changes}, {"found", diff.found}}; }

Value converge(const Module& module, const Request& request) {
  const Diff before = module.inspect(request);
  if (before.changes.empty()) return report(before);
  module.apply(request, before);
  const Diff after = module.inspect(request);
  if (!after.changes.empty()) throw Error(cat("the change did not hold: ", join_some(after.changes, 3)));
  return report({before.changes, after.found});
}

}  // namespace

Value dispatch(std::string_view operation, const Request& request) {
  static const std::map<std::string_view, const Module*> kModules = {
      {"python_env", &kPythonEnvModule}, {"switch", &kSwitchModule},        {"wheel", &kWheelModule},
      {"image", &kImageModule},          {"image_part", &kImagePartModule}, {"tool", &kToolModule},
      {"mount", &kMountModule},          {"format", &kFormatModule},        {"rclone", &kRcloneModule},
      {"export", &kExportModule},
  };
  static const std::map<std::string_view, Probe> kProbes = {
      {"facts", probe_facts},
      {"free_port", probe_free_port},
      {"reach", probe_reach},
      {"certificates", serve_certificates},
      {"activity", probe_activity},
      {"stack", probe_stack},
      {"wheel", probe_wheel},
      {"toolkit", probe_toolkit},
      {"prune_builds", prune_builds},
      {"gpu", probe_gpu},
      {"system", probe_system},
      {"gpu_holders", probe_gpu_holders},
      {"image_engine", probe_image_engine},
      {"image_build", probe_image_build},
      {"mount_users", probe_mount_users},
      {"export_users", probe_export_users},
  };
  if (auto probe = kProbes.find(operation); probe != kProbes.end()) return probe->second(request);
  if (auto module = kModules.find(operation.substr(operation.find(':') + 1)); module != kModules.end()) {
    if (operation.starts_with("inspect:")) return report(module->second->inspect(request));
    if (operation.starts_with("apply:")) return converge(*module->second, request);
  }
  throw Error(cat("the agent has no operation `", operation, '`'));
}

}  // namespace ingot
