#include "engine/state/given_vars.h"

#include <algorithm>

namespace ingot {
namespace {

constexpr std::string_view kSetting = "vars";

const Variables& variables_of(const World& world) { return *world.project.documents.all().front().variables; }

// The var file's name, empty for --var, or nothing if the project's files give the var its value.
std::optional<std::string> giver_of(const World& world, const LoadOptions& load, const std::string& name) {
  if (std::ranges::any_of(load.vars, [&](const std::string& given) { return given.starts_with(name + '='); }))
    return "";
  const YamlNode* node = variables_of(world).definition(name);
  for (const fs::path file : load.var_files) {
    if (node && node->at.source->name == file.lexically_normal().native()) return file.filename().native();
  }
  return std::nullopt;
}

Value digest_of(const World& world, const Value& value) { return world.state.seal(Value(value.str()).marked(kSecret)); }

bool holds_openly(const Value& whole, const std::string& text) {
  if (whole.own_marks() & (kSecret | kUnknown)) return false;
  auto holds = [&](const Value& item) { return holds_openly(item, text); };
  if (whole.is_list()) return std::ranges::any_of(whole.list(), holds);
  if (whole.is_map()) return std::ranges::any_of(whole.map(), holds, &Map::Entry::second);
  return whole.str() == text;
}

// Someone may pass a token as a var, so a value is kept only if it cannot be one, or the state will hold it anyway.
bool may_keep(const Value& value, const Plan& plan) {
  constexpr size_t kLongestNumber = 4, kLongestText = 64;
  const std::string text = value.str();
  if (value.kind() == Value::Kind::boolean) return true;
  if (value.is_list() || value.is_map() || text.size() > kLongestText) return false;
  if (!value.is_text() && text.size() <= kLongestNumber) return true;
  return std::ranges::any_of(plan.steps, [&](const Step& step) { return holds_openly(step.inputs, text); });
}

}  // namespace

std::vector<Diagnostic> undone_vars(const World& world, const LoadOptions& load) {
  std::vector<Diagnostic> warnings;
  if (world.state.records().empty()) return warnings;
  for (const auto& [name, last] : world.state.setting(kSetting).map()) {
    const Value* now = variables_of(world).find(name);
    if (!now || giver_of(world, load, name) || digest_of(world, *now) == last["digest"]) continue;
    const std::string setting = last["value"].is_null() ? name : cat(name, '=', last["value"].text());
    const std::string given =
        last["file"].is_null() ? "--var " + setting : cat(setting, " by --var-file ", last["file"].text());
    warnings.push_back({cat("the last apply was given ", given, ", and this run goes back to the value in the files"),
                        "to keep it, give it again, or put it under `vars`"});
  }
  return warnings;
}

std::vector<StoreEntry> given_vars_entries(const World& world, const LoadOptions& load, const Plan& plan,
                                           const PlanOptions& options) {
  if (options.goal != PlanOptions::Goal::converge || options.repair) return {};
  const Map& last = world.state.setting(kSetting).map();
  // What a partial apply leaves out is still as the earlier vars made it.
  Map vars = options.targets.empty() && !options.cloud_only ? Map() : last;
  for (const std::string& name : variables_of(world).names()) {
    const std::optional<std::string> giver = giver_of(world, load, name);
    if (!giver) continue;
    const Value& value = *variables_of(world).find(name);
    Map entry = {{"digest", digest_of(world, value)}};
    if (may_keep(value, plan)) entry.set("value", value.str());
    if (!giver->empty()) entry.set("file", *giver);
    vars.set(name, std::move(entry));
  }
  if (vars == last) return {};
  return {State::setting_entry(kSetting, vars.empty() ? Value() : Value(vars))};
}

}  // namespace ingot
