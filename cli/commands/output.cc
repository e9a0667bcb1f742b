// `ingot output`
#include "base/json.h"
#include "cli/terminal/outcome_view.h"
#include "cli/workspace.h"
#include "engine/config/keys.h"
#include "engine/plan/playbook_hosts.h"
#include "providers/playbook/node_inventory.h"
#include "terminal/console.h"

namespace ingot {
namespace {

int print_inventory(const Options& options, const std::string& name) {
  if (!name.empty()) throw Error("--inventory takes no name");
  const Value inventory = inventory_document(recorded_nodes(read_state(options)));
  options.json ? console().print_json(inventory) : console().print_raw(ansible_yaml(inventory));
  return kExitDone;
}

int run(const Options& options, const std::string& name) {
  const Map outputs = outputs_of(read_state(options));
  if (name.empty()) {
    options.json ? console().print_json(without_secrets(outputs)) : console().print(outputs_text(outputs));
    return kExitDone;
  }
  const Value* value = outputs.find(name);
  if (!value)
    throw Error(cat("there is no output `", name, '`'),
                outputs.empty() ? "outputs are set by `ingot apply`" : suggest(name, outputs.keys()));
  if (holds_sealed(*value)) throw Error(cat("the output `", name, "` holds a secret, and the state keeps none"));
  console().print_raw((value->is_text() && !options.json ? value->text() : to_json(*value)) + '\n');
  return kExitDone;
}

}  // namespace

void add_output_command(Parser& root, Options& options) {
  auto name = std::make_shared<std::string>();
  Parser& parser = root.command("output", "Print the outputs of the last apply");
  parser.option("name", *name, "NAME", "Print only this one's value, without quotes");
  auto inventory = std::make_shared<bool>();
  parser.flag("--inventory", *inventory, "Print the nodes as an Ansible inventory");
  add_node_flags(parser, options);
  parser.on_run(
      [&options, name, inventory] { return *inventory ? print_inventory(options, *name) : run(options, *name); });
}

}  // namespace ingot
