#include "cli/terminal/newcomers_view.h"

#include "cli/terminal/plan_view.h"
#include "cli/terminal/prompter.h"
#include "engine/recover/recover.h"
#include "terminal/console.h"

namespace ingot {
namespace {

Action next_action(const Newcomer& newcomer) {
  if (!newcomer.declared) return Action::destroy;
  return newcomer.would_be_replaced() ? Action::replace : newcomer.differences.empty() ? Action::none : Action::update;
}

Styled fate_text(const Newcomer& newcomer) {
  const Action action = next_action(newcomer);
  if (action == Action::none) return {};
  const char* cause = newcomer.declared                             ? ""
                      : newcomer.record.address.contains(kTwinMark) ? "a twin; "
                                                                    : "not in the file; ";
  return {cat(cause, "the next plan would ", action_name(action), " it"),
          action == Action::update ? Color::yellow : Color::red};
}

}  // namespace

Styled newcomers_text(const std::vector<Newcomer>& newcomers) {
  std::vector<std::vector<Styled>> rows;
  for (const Newcomer& newcomer : newcomers) {
    std::vector<Styled>& row = rows.emplace_back(std::vector<Styled>{newcomer.record.address, newcomer.type,
                                                                     newcomer.record.outputs["id"].str(),
                                                                     Place::of(newcomer.record.inputs).region});
    if (next_action(newcomer) != Action::none) row.push_back(fate_text(newcomer));
    for (const Difference& difference : newcomer.differences) {
      rows.push_back({Styled(cat("    ", difference.name, ": ", value_text(difference.before), " -> ",
                                 value_text(difference.after))) +
                      Styled(difference.replaces ? "  (needs a new one)" : "", Color::red)});
    }
  }
  return table(rows, "  ");
}

List newcomers_value(const std::vector<Newcomer>& newcomers) {
  List list;
  for (const Newcomer& newcomer : newcomers) {
    Strings differing;
    for (const Difference& difference : newcomer.differences) differing.push_back(difference.name);
    list.push_back(Map{{"address", newcomer.record.address},
                       {"type", newcomer.type},
                       {"id", newcomer.record.outputs["id"]},
                       {"region", newcomer.record.inputs["region"]},
                       {"next_action", action_name(next_action(newcomer))},
                       {"differences", differing}});
  }
  return list;
}

void seek_approval(const Options& options, const Styled& text, const std::string& question) {
  options.json ? console().note(text) : console().print(text);
  if (!options.yes) require_yes(question, Gravity::light, {kNoTerminal, "add --yes to approve"});
}

}  // namespace ingot
