#include "engine/recover/import.h"

#include <algorithm>

#include "base/hash.h"
#include "base/parallel.h"
#include "engine/config/load.h"
#include "engine/plan/strays.h"
#include "engine/recover/yaml_edit.h"
#include "engine/retry.h"
#include "engine/state/journal.h"

namespace ingot {
namespace {

constexpr size_t kCallsAtOnce = 8;

class ImportPlanner {
 public:
  ImportPlanner(const World& world, std::vector<ImportRequest> requests)
      : world_(world), requests_(std::move(requests)), declarations_(world) {}

  Import plan(const LoadOptions& options) {
    for (ImportRequest& request : requests_) settle_place(request);
    refuse_namesakes();
    std::vector<Description> descriptions(requests_.size());
    parallel_for(requests_.size(), kCallsAtOnce, [&](size_t i) {
      const ImportRequest& request = requests_[i];
      descriptions[i] =
          with_retries([&] { return request.importer->describe(request.object, shared_settings(request)); });
    });
    refuse_others_objects(descriptions);

    for (const Record& record : world_.state.records()) {
      if (record.outputs["id"].is_text()) address_of_[{record.type, record.outputs["id"].text()}] = record.address;
    }
    // A disk's address has its machine's name.
    for (const bool machines : {true, false}) {
      for (size_t i = 0; i < requests_.size(); ++i) {
        if (is_machine(requests_[i]) == machines) add(requests_[i], descriptions[i]);
      }
    }
    if (!import_.objects.empty()) make_records(options);
    return std::move(import_);
  }

 private:
  bool is_machine(const ImportRequest& request) const {
    return world_.catalog.at(request.object.type).schema().role == Schema::Role::machine;
  }

  Value shared_settings(const ImportRequest& request) const {
    auto shared = world_.project.providers.find(request.importer->provider());
    return shared == world_.project.providers.end() ? Value() : shared->second;
  }

  // Null unless the user named an address that the file has.
  const Resource* named_resource(const ImportRequest& request) const {
    for (const char* section : {"", is_machine(request) ? "nodes." : "storage."}) {
      auto found = world_.project.index.find(section + request.name.exact);
      if (found != world_.project.index.end()) return &world_.project.resources[found->second];
    }
    return nullptr;
  }

  void settle_place(ImportRequest& request) const {
    const Resource* named = named_resource(request);
    const Place declared = Place::of(named ? Value(settled_inputs(*named)) : shared_settings(request));
    Place& place = request.object.place;
    if (place.profile.empty()) place.profile = declared.profile;
    if (place.region.empty()) place.region = declared.region;
    if (place.region.empty()) place.region = request.importer->default_region(place.profile);
    if (place.region.empty()) throw Error(cat("in which region is ", request.object.id, '?'), "add --region");
  }

  // Else this would make a second owner, and the first one's objects could no longer be recovered.
  void refuse_namesakes() const {
    std::multimap<std::string, Place> places;
    for (const ImportRequest& request : requests_) places.emplace(request.importer->provider(), request.object.place);
    const TagSurvey survey = survey_tags(world_, places);
    if (std::ranges::any_of(survey.failures, &TagSurvey::Failure::in_use)) throw Error(survey.warnings());
    std::vector<Stray> foreign = unrecorded(world_.state, survey.objects);
    std::erase_if(foreign, [&](const Stray& stray) {
      return stray.object.owner.empty() || stray.object.owner == world_.deployment.owner;
    });
    if (!foreign.empty()) throw Error(namesakes_problem(world_, foreign));
  }

  void refuse_others_objects(const std::vector<Description>& descriptions) const {
    std::vector<Diagnostic> refusals;
    for (const Description& description : descriptions) {
      const TaggedObject& object = description.object;
      if (object.owner.empty() || object.owner == world_.deployment.owner) continue;
      refusals.push_back(
          {cat(object.id, " is ", object.address, " of another deployment, of the project `", description.project, '`'),
           "to hand it over, use `ingot state rm` there, and then remove its `ingot-` tags"});
    }
    if (!refusals.empty()) throw Error(std::move(refusals));
  }

  void pass_over(const ImportRequest& request, const std::string& reason, const std::string& hint = {}) {
    if (request.origin.empty()) throw Error(cat("cannot import ", request.object.id, ": ", reason), hint);
    import_.passed.push_back({request.origin, request.object.id, reason});
  }

  // An object follows the user's word to a declared address, once the file no longer has its old one.
  bool moves(const ImportRequest& request, const std::string& from) const {
    return !is_machine(request) && named_resource(request) && !world_.project.index.contains(from);
  }

  void add(const ImportRequest& request, const Description& description) {
    const auto& [type, id, place] = request.object;
    if (!description.obstacle.empty()) return pass_over(request, description.obstacle);
    if (auto held = address_of_.find({type, id}); held != address_of_.end()) {
      if (!moves(request, held->second))
        return import_.passed.push_back({request.origin, id, "it is " + held->second + " already", true});
      import_.left.push_back(held->second);
    }
    std::string node;
    if (!description.machine.empty()) {
      auto machine = address_of_.find({provider_of(type) + ".node", description.machine});
      if (machine == address_of_.end()) {
        return pass_over(request, cat("it is attached to ", description.machine, ", which is not in this project"),
                         "import that first");
      }
      node = machine->second.substr(machine->second.find('.') + 1);
    }

    Newcomer newcomer{type, description.object};
    TaggedObject& object = newcomer.object;
    WantedName name = request.name;
    // An import that was cut off has tagged it, and may have written its entry.
    if (!object.owner.empty() && name.exact.empty()) name.exact = object.address;
    if (object.owner.empty() || object.key.empty() ||
        std::ranges::contains(world_.state.records(), object.key, &Record::key))
      object.key = random_hex(16);
    object.address = is_machine(request) ? declarations_.add_machine(name, description)
                                         : declarations_.add_storage(name, description, type, node);
    refuse_clash(newcomer);
    address_of_[{type, id}] = object.address;
    for (const std::string& note : description.notes) import_.notes.push_back(cat(object.address, ": ", note));
    import_.importers[request.importer->provider()] = request.importer;
    import_.objects.push_back(std::move(newcomer));
  }

  void refuse_clash(const Newcomer& newcomer) const {
    const std::string& address = newcomer.object.address;
    if (auto declared = world_.project.index.find(address); declared != world_.project.index.end()) {
      const Resource& resource = world_.project.resources[declared->second];
      const std::string& type = resource.type->schema().type;
      if (type != newcomer.type)
        throw resource.at.error(
            cat(address, " has the type ", type, ", but ", newcomer.object.id, " has ", newcomer.type));
    }
    const Record* record = world_.state.find(address);
    if (record && read_one(world_.catalog.at(record->type),
                           {world_.deployment, address, record->key, record->inputs, record->outputs})
                      .exists) {
      throw Error(
          cat(address, " exists already", record->outputs["id"].is_text() ? ", as " : "", record->outputs["id"].text()),
          "choose another name");
    }
  }

  void add_files(const fs::path& folder, const std::string& entries) {
    const std::string text = "# Written by `ingot import`, and yours to edit.\n\n" + entries;
    fs::path path = folder / "imported.yaml";
    auto is_free = [&] {
      const std::string held = read_file_if_present(path).value_or("");
      return held == text || trim(held).empty();
    };
    for (int number = 2; !is_free(); ++number) path = folder / cat("imported-", number, ".yaml");
    import_.files.push_back({path, text});

    const fs::path root = project_file(folder);
    const std::string before = read_file(root), name = path.filename();
    const std::optional<std::string> after = with_include(before, name);
    if (!after) {
      throw Error(cat("cannot add to `include` in ", root.filename(), " and keep the rest as it is written"),
                  cat("create an empty ", name, ", list it under `include`, and import again"));
    }
    if (*after != before) import_.files.push_back({root, *after});
  }

  void make_records(const LoadOptions& options) {
    std::unique_ptr<Project> extended;
    if (const Map document = declarations_.document(); !document.empty()) {
      add_files(options.folder, project_yaml(document));
      try {
        extended = load_project_with(import_.files[0].bytes, options, world_.catalog);
      } catch (const Error& error) {
        std::vector<Diagnostic> causes = {{"the entries for it do not fit this project; nothing was changed"}};
        for (const Diagnostic& cause : error.diagnostics()) causes.push_back({cause.message, cause.hint});
        throw Error(std::move(causes));
      }
    }
    const World after{world_.catalog, extended ? *extended : world_.project, world_.state, world_.deployment};
    const size_t count = import_.objects.size();
    read_newcomers(after, import_.objects);
    complete_records(after, import_.objects);
    if (import_.objects.size() != count) throw Error("an object went away while it was being read", "import again");
  }

  const World& world_;
  std::vector<ImportRequest> requests_;
  Declarations declarations_;
  std::map<std::pair<std::string, std::string>, std::string> address_of_;  // by type and id
  Import import_;
};

// Through a link, and with the mode that it has.
void rewrite(const fs::path& path, const std::string& bytes) {
  if (!fs::exists(path)) return write_file(path, bytes);
  write_file(fs::canonical(path), bytes, static_cast<mode_t>(fs::status(path).permissions()));
}

}  // namespace

Import plan_import(const World& world, const LoadOptions& options, std::vector<ImportRequest> requests) {
  return ImportPlanner(world, std::move(requests)).plan(options);
}

void carry_out(const World& world, const Import& import, Store& store, std::vector<StoreEntry> first) {
  Journal journal(store, world.state);
  // The owner id must outlive a crash, since the tags will have it.
  first.push_back(world.state.identity());
  journal.write(std::move(first));
  journal.sync();
  parallel_for(import.objects.size(), kCallsAtOnce, [&](size_t i) {
    const Record& record = import.objects[i].record;
    with_retries([&] {
      import.importers.at(provider_of(record.type))
          ->adopt(record.type, {world.deployment, record.address, record.key, record.inputs, record.outputs},
                  import.objects[i].object.owner.empty());
    });
  });
  for (const auto& [path, bytes] : import.files) rewrite(path, bytes);
  std::vector<StoreEntry> entries;
  for (const std::string& address : import.left) entries.push_back(Record::erasure(address));
  for (const Newcomer& newcomer : import.objects) entries.push_back(newcomer.record.entry());
  journal.write(std::move(entries));
  journal.sync();
}

}  // namespace ingot
