#include "cli/command.h"

namespace ingot {

void add_env_flag(Parser& parser, Options& options) {
  parser.option("--env", options.env, "NAME", "Use an environment from `envs`, which has a state of its own");
  parser.flag("--rehearse", options.rehearse, "Use sandboxes in place of the nodes, with a state of their own");
}

void add_file_flags(Parser& parser, Options& options) {
  add_env_flag(parser, options);
  parser.option("--var", options.vars, "NAME=VALUE", "Set a var");
  parser.option("--var-file", options.var_files, "FILE", "Set vars from a YAML file");
}

void add_node_flags(Parser& parser, Options& options) {
  add_file_flags(parser, options);
  parser.flag("--accept-new-host-keys", options.accept_new_host_keys,
              "Trust the key of a host seen for the first time");
}

void add_plan_flags(Parser& parser, Options& options) {
  add_node_flags(parser, options);
  parser.option("--target", options.targets, "ADDRESS", "Cover only this resource, node or group");
  parser.flag("--locked", options.locked, "Fail rather than change ingot.lock");
  parser.flag("--cloud-only", options.cloud_only, "Connect to no node, and leave out what is on them");
  parser.flag("--interrupt", options.interrupt, "Change nodes even under running work");
  parser.flag("--all", options.all, "List every change, however many");
}

}  // namespace ingot
