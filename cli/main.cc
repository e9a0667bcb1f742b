// ingot: the list of its commands.
#include "cli/command.h"

int main(int count, char** arguments) {
  using namespace ingot;
  Options options;
  auto add_common_flags = [&](Parser& parser) {
    parser.option("-C", options.folder, "DIR", "The project's folder");
    parser.flag("--json", options.json, "Print one JSON document");
  };
  auto add_commands = [&](Parser& root) {
    for (auto add :
         {add_init_command, add_validate_command, add_lock_command, add_plan_command, add_apply_commands,
          add_verify_command, add_rollback_command, add_status_command, add_output_command, add_graph_command,
          add_power_commands, add_state_command, add_storage_command, add_import_command, add_play_command}) {
      add(root, options);
    }
  };
  return run_program({"ingot", "Infrastructure as code for GPU teams", add_common_flags, add_commands}, count,
                     arguments);
}
