// What a command of `ingot` is. A new one is a file in commands/ and a line in main.cc.
#pragma once

#include "terminal/parser.h"

namespace ingot {

// Flags that several commands take.
struct Options {
  std::string folder = ".";
  bool json = false;
  std::string env, level, duration;
  Strings vars, var_files, targets, allow_data_loss;
  bool locked = false, no_exec = false, cloud_only = false, interrupt = false, accept_new_host_keys = false,
       all = false, rehearse = false, yes = false;
};

// Also --rehearse.
void add_env_flag(Parser& parser, Options& options);
// Also --var and --var-file.
void add_file_flags(Parser& parser, Options& options);
// Also those for reaching nodes.
void add_node_flags(Parser& parser, Options& options);
// Also those that shape a plan.
void add_plan_flags(Parser& parser, Options& options);

void add_apply_commands(Parser& root, Options& options);
void add_graph_command(Parser& root, Options& options);
void add_import_command(Parser& root, Options& options);
void add_init_command(Parser& root, Options& options);
void add_lock_command(Parser& root, Options& options);
void add_output_command(Parser& root, Options& options);
void add_plan_command(Parser& root, Options& options);
void add_play_command(Parser& root, Options& options);
void add_power_commands(Parser& root, Options& options);
void add_rollback_command(Parser& root, Options& options);
void add_state_command(Parser& root, Options& options);
void add_status_command(Parser& root, Options& options);
void add_storage_command(Parser& root, Options& options);
void add_validate_command(Parser& root, Options& options);
void add_verify_command(Parser& root, Options& options);

}  // namespace ingot
