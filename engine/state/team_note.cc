#include "engine/state/team_note.h"

#include "base/json.h"
#include "engine/state/sqlite_store.h"

namespace ingot {

std::optional<TeamNote> TeamNote::read(const fs::path& state_folder) {
  const std::optional<std::string> text = read_file_if_present(file(state_folder));
  if (!text) return std::nullopt;
  try {
    const Value note = parse_json(*text);
    if (!note["url"].text().contains("://")) throw Error("it names no state");
    return TeamNote{{note["url"].text(), note["settings"].map()}, note["owner"].text()};
  } catch (const Error& error) {
    throw Error(cat(file(state_folder), " is damaged: ", error.what()),
                "check that `state` names the team's state, and remove this file");
  }
}

void TeamNote::write(const fs::path& state_folder) const {
  const std::string text =
      to_json(Map{{"url", location.url}, {"settings", location.settings}, {"owner", owner}}, 2) + '\n';
  if (read_file_if_present(file(state_folder)) == text) return;
  keep_out_of_git(state_folder);
  write_file(file(state_folder), text);
}

}  // namespace ingot
