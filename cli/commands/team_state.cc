#include "cli/commands/team_state.h"

#include <algorithm>

#include "cli/state_access.h"
#include "engine/state/belonging.h"
#include "engine/state/edit.h"
#include "terminal/console.h"

namespace ingot {
namespace {

int report(const Options& options, const Map& document, const Styled& text) {
  options.json ? console().print_json(document) : console().print(text);
  return kExitDone;
}

int versions(const Options& options) {
  const StateAccess access = StateAccess::despite_errors(options);
  List items;
  std::vector<std::vector<Styled>> rows = {{"VERSION", "TIME", "RECORDS", "BY"}};
  for (const StateVersion& version : access.team_store()->versions()) {
    items.emplace_back(
        Map{{"version", version.number}, {"time", version.time}, {"records", version.records}, {"by", version.by}});
    rows.push_back({cat(version.number), version.time, cat(version.records), version.by});
  }
  return report(options, {{"versions", items}},
                items.empty() ? Styled(cat("The state at ", access.place(), " has no versions yet.\n")) : table(rows));
}

int restore(const Options& options, const std::string& wanted) {
  const std::unique_ptr<TeamStore> store = StateAccess::despite_errors(options).team_store();
  auto find = [&] {
    const std::vector<StateVersion> kept = store->versions();
    const auto found = std::ranges::find(kept, parse_integer(wanted).value_or(0), &StateVersion::number);
    if (found == kept.end())
      throw Error(cat("the state has no version `", wanted, '`'), "`ingot state versions` lists those that are kept");
    return *found;
  };
  const Snapshot earlier = store->load_version(find());
  const State checked(earlier);
  store->lock(lock_holder());
  const Snapshot present = store->load();
  const std::vector<StoreEntry> entries = replace_entries(present, earlier);
  Strings restored, forgotten;
  for (const auto& [key, text] : entries) {
    if (key.contains('.')) (text ? restored : forgotten).push_back(key);
  }
  if (!entries.empty()) store->append(entries, present.sequence);

  constexpr size_t kShown = 20;
  std::string text = entries.empty() ? cat("The state is as in version ", wanted, " already.\n")
                                     : cat("Restored version ", wanted, ". Nothing but the state was changed.\n");
  if (!restored.empty()) text += cat("  as they were: ", join_some(restored, kShown), '\n');
  if (!forgotten.empty()) text += cat("  forgotten, though they may still exist: ", join_some(forgotten, kShown), '\n');
  return report(options, {{"restored", restored}, {"forgotten", forgotten}}, text);
}

int unlock(const Options& options) {
  const StateAccess access = StateAccess::despite_errors(options);
  std::optional<Lease> lease;
  if (access.is_shared()) {
    lease = access.team_store()->break_lease();
  } else {
    // A local lock ends with its process, so this can only name one that lives.
    access.open(StateAccess::Intent::write);
  }
  return report(options, {{"holder", lease ? Value(lease->holder) : Value()}},
                lease ? cat("Ended the lease of ", lease->holder, ". If it still runs, it can write no more.\n")
                      : "The state is not locked.\n");
}

// Errors could hide `state` or `name`, and these commands act on what those say.
Documents checked_documents(const Options& options) {
  Documents documents;
  Problems problems;
  problems.gather([&] { documents.load({options.folder, options.env, options.var_files, options.vars}, problems); });
  state_location(documents);
  return documents;
}

int migrate(const Options& options) {
  checked_documents(options);
  const StateAccess access = StateAccess::despite_errors(options);
  const std::string from = access.migrate();
  return report(options, {{"from", from.empty() ? Value() : Value(from)}, {"to", access.place()}},
                from.empty()
                    ? cat("Nothing to move: this folder knows of no state but the one at ", access.place(), ".\n")
                    : cat("The state is now at ", access.place(), ".\n"));
}

int rename_project(const Options& options) {
  const std::string name = checked_documents(options).project_name();
  const OpenState open = StateAccess::despite_errors(options).open(StateAccess::Intent::write);
  const std::string earlier = recorded_name(*open.state), on_objects = name_on_objects(*open.state);
  if (earlier.empty() || earlier == name) return report(options, {{"name", name}}, "The state has no other name.\n");
  const StoreEntry entry = rename_entry(*open.state, name);
  open.store->append({&entry, 1}, open.state->sequence());
  return report(options, {{"name", name}, {"from", earlier}, {"on_objects", on_objects}},
                cat("The project `", earlier, "` is now `", name, "`. Tags and folders on nodes keep the name `",
                    on_objects, "` until all is destroyed.\n"));
}

}  // namespace

void add_team_state_commands(Parser& state, Options& options) {
  auto add = [&](const char* name, const char* summary, std::function<int()> run) -> Parser& {
    Parser& parser = state.command(name, summary);
    add_node_flags(parser, options);
    parser.on_run(std::move(run));
    return parser;
  };
  auto version = std::make_shared<std::string>();
  add("versions", "List the earlier versions of a team's state", [&options] { return versions(options); });
  Parser& restoring = add("restore", "Make an earlier version the state, as a new version",
                          [&options, version] { return restore(options, *version); });
  restoring.option("version", *version, "N", "");
  restoring.require("version");
  add("unlock", "End the lease on a team's state", [&options] { return unlock(options); });
  add("migrate", "Move the state to where `state` now says", [&options] {
    return migrate(options);
  }).flag("-y,--yes,--auto-approve", options.yes, "Create a missing bucket or folder without asking");
  add("rename", "Accept the project's new name", [&options] { return rename_project(options); });
}

}  // namespace ingot
