#include "engine/state/belonging.h"

#include <algorithm>

#include "engine/cloud.h"
#include "engine/state/sqlite_store.h"
#include "engine/state/team_note.h"

namespace ingot {
namespace {

constexpr std::string_view kProject = "project", kFolder = "folder";

bool is_in_a_cloud(const ResourceType* type) { return dynamic_cast<const Tagged*>(type) != nullptr; }

// Ingot has power over the machines that it made, and no others.
bool is_owned(const ResourceType* type) { return is_in_a_cloud(type) || dynamic_cast<const Power*>(type) != nullptr; }

bool has_record(const State& state, const Catalog& catalog, bool (*test)(const ResourceType*)) {
  return std::ranges::any_of(state.records(), [&](const Record& record) { return test(catalog.find(record.type)); });
}

bool file_gives_name(const Project& project) {
  const fs::path path = project_file(project.documents.folder());
  Problems reported_already;
  const YamlFile file(read_source(path, path), reported_already);
  return Keys(&file.root(), "", reported_already).take("name") != nullptr;
}

Error other_project(const StateInUse& used, const std::string& name) {
  return Error(
      cat("this state belongs to the project `", recorded_name(used.state), "`, and the file names `", name, '`'),
      cat("if the project was renamed, run `ingot state rename`. If this is a new project, remove ",
          used.folder / ".ingot", used.shared ? " and give it a `state` of its own" : ""));
}

}  // namespace

std::string recorded_name(const State& state) { return state.setting(kProject)["name"].text(); }

std::string name_on_objects(const State& state) { return state.setting(kProject)["on_objects"].text(); }

StoreEntry rename_entry(const State& state, const std::string& name) {
  return State::setting_entry(kProject, overlay(state.setting(kProject), {{"name", name}}));
}

std::optional<fs::path> original_folder(const StateInUse& used) {
  fs::path recorded = used.state.setting(kFolder).text();
  if (used.shared || recorded.empty() || recorded == used.folder) return std::nullopt;
  const fs::path there = recorded / used.state_folder.lexically_relative(used.folder);
  try {
    // A link or a mount may lead to this same folder.
    if (!fs::exists(there) || fs::equivalent(there, used.state_folder)) return std::nullopt;
    const std::optional<TeamNote> note = TeamNote::read(there);
    const std::string owner = note ? note->owner : State(sqlite_store(there)->load()).owner();
    return owner == used.state.owner() ? std::optional(recorded) : std::nullopt;
  } catch (const std::exception&) {
    return recorded;  // what cannot be read is not proven gone
  }
}

Error copied_folder(const StateInUse& used, const fs::path& original) {
  return Error(cat("this folder's state is a copy of the one in ", original, ", and what it records belongs there"),
               cat("to start afresh here, remove ", used.folder / ".ingot",
                   " and give the project another `name`. To move the project here, remove ", original / ".ingot"));
}

Belonging judge_belonging(const StateInUse& used, const Project& project, const Catalog& catalog) {
  const State& state = used.state;
  std::string name = project.documents.project_name();
  Belonging belonging{name};
  const bool is_binding = used.shared ? !state.records().empty() : has_record(state, catalog, is_in_a_cloud);
  if (is_binding && !recorded_name(state).empty()) {
    // A name that comes from the folder says nothing: clones differ in it, and a folder can be moved.
    if (name != recorded_name(state) && file_gives_name(project)) belonging.objection = other_project(used, name);
    name = recorded_name(state);
    belonging.name = name_on_objects(state);
  }
  auto record = [&](std::string_view setting, const Value& value) {
    if (state.setting(setting) != value) belonging.entries.push_back(State::setting_entry(setting, value));
  };
  record(kProject, Map{{"name", name}, {"on_objects", belonging.name}});

  const std::optional<fs::path> original = original_folder(used);
  if (!original) {
    record(kFolder, used.shared ? Value() : Value(used.folder.native()));
  } else if (has_record(state, catalog, is_owned) ||
             std::ranges::any_of(project.resources, is_owned, &Resource::type)) {
    // What the copy made would have the original's owner id too.
    belonging.objection = copied_folder(used, *original);
  }
  return belonging;
}

}  // namespace ingot
