// `ingot state …`. These need no more of the project's files than `state`, so they work while the rest is broken.
#include "cli/commands/recover.h"
#include "cli/commands/team_state.h"
#include "cli/terminal/plan_view.h"
#include "cli/workspace.h"
#include "engine/state/edit.h"
#include "terminal/console.h"

namespace ingot {
namespace {

Value record_value(const Record& record) { return overlay(Map{{"address", record.address}}, record.to_value().map()); }

int list(const Options& options) {
  const State state = read_state(options);
  Strings addresses;
  for (const Record& record : state.records()) {
    if (record.type != kOutputType) addresses.push_back(record.address);
  }
  if (options.json) {
    console().print_json(Map{{"addresses", addresses}});
  } else if (!addresses.empty()) {
    console().print(join(addresses, "\n") + '\n');
  }
  return kExitDone;
}

int show(const Options& options, const std::string& address) {
  const State state = read_state(options);
  const Record& record = find_record(state, address);
  if (options.json) {
    console().print_json(without_secrets(record_value(record)));
    return kExitDone;
  }
  std::vector<std::vector<Styled>> rows = {{"type", record.type}, {"status", record.to_value()["status"].text()}};
  const Value attributes = overlay(record.inputs, record.outputs.map());
  for (const auto& [name, value] : attributes.map()) rows.push_back({name, value_text(value)});
  if (!record.needs.empty()) rows.push_back({"needs", join(record.needs, ", ")});
  console().print(Styled(record.address + '\n', Color::bold) + table(rows, "  "));
  return kExitDone;
}

int pull(const Options& options) {
  const State state = read_state(options);
  List records;
  for (const Record& record : state.records()) records.push_back(without_secrets(record_value(record)));
  console().print_json(Map{{"sequence", state.sequence()},
                           {"owner", state.sequence() ? state.owner() : ""},
                           {"records", std::move(records)}});
  return kExitDone;
}

// Reports the addresses that the edit takes out of the state.
int edit(const Options& options, const std::string& done,
         const std::function<std::vector<StoreEntry>(const State&)>& make_entries) {
  const std::unique_ptr<Store> store = open_store(options, true);
  const State state(store->load());
  const std::vector<StoreEntry> entries = make_entries(state);
  store->append(entries, state.sequence());
  Strings addresses;
  for (const StoreEntry& entry : entries) {
    if (!entry.value) addresses.push_back(entry.key);
  }
  if (options.json) {
    console().print_json(Map{{done, addresses}});
  } else {
    console().print(cat(join(addresses, ", "), ": ", done, ". Nothing but the state was changed.\n"));
  }
  return kExitDone;
}

}  // namespace

void add_state_command(Parser& root, Options& options) {
  struct Arguments {
    std::string address, target;
    Strings addresses;
  };
  auto arguments = std::make_shared<Arguments>();
  Parser& state = root.command("state", "Look at or edit the record of what Ingot has made");
  add_node_flags(state, options);
  auto add = [&](const char* name, const char* summary, std::function<int()> run) -> Parser& {
    Parser& parser = state.command(name, summary);
    add_node_flags(parser, options);
    parser.on_run(std::move(run));
    return parser;
  };
  auto positional = [](Parser& parser, const char* name, auto& value) {
    parser.option(name, value, "ADDRESS", "");
    parser.require(name);
  };

  add("list", "List the addresses", [&options] { return list(options); });
  positional(add("show", "Show one record", [&options, arguments] { return show(options, arguments->address); }),
             "address", arguments->address);
  Parser& move = add("mv", "Give a resource or node another name", [&options, arguments] {
    return edit(options, "moved",
                [&](const State& held) { return move_record(held, arguments->address, arguments->target); });
  });
  positional(move, "from", arguments->address);
  positional(move, "to", arguments->target);
  Parser& remove = add("rm", "Forget something without destroying it", [&options, arguments] {
    return edit(options, "forgotten", [&](const State& held) { return forget_records(held, arguments->addresses); });
  });
  positional(remove, "addresses", arguments->addresses);
  add_recover_command(state, options);
  add("pull", "Print the whole state as JSON", [&options] { return pull(options); });
  add_team_state_commands(state, options);
}

}  // namespace ingot
