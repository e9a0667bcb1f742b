// Reads each section of a project's files into resources.
#include "engine/config/load.h"

#include <algorithm>

#include "engine/config/node_groups.h"
#include "engine/config/stacks.h"
#include "engine/config/team.h"

namespace ingot {
namespace {

class SectionReader {
 public:
  SectionReader(Project& project, const Catalog& catalog)
      : project_(project),
        problems_(project.problems),
        catalog_(catalog),
        assembly_(project),
        providers_(catalog, problems_),
        pieces_(catalog, project, assembly_),
        storage_(catalog, project, providers_, pieces_),
        groups_(catalog, project, assembly_, {providers_, pieces_, storage_, team_}) {}

  void read() {
    for (const Document& document : project_.documents.all()) {
      for (const auto& [key, settings] : entries_of(document.providers, "`providers`", problems_)) {
        project_.providers[lower(key->text)] = providers_.add(*key, *settings, *document.variables);
      }
      extend_knowledge(document.compatibility, *document.variables, project_);
    }
    read_secrets_and_downloads();
    each(&Document::stacks, "a stack", [&](auto&... entry) { add_stack(entry...); });
    each(&Document::team, "a person", [&](auto&... entry) { add_person(entry...); });
    each(&Document::storage, "storage", [&](auto&... entry) { storage_.add(entry...); });
    each(&Document::nodes, "a node group", [&](auto&... entry) { groups_.add_group(entry...); });
    storage_.lay_out();
    pieces_.finish();
    each(&Document::resources, "a resource", [&](auto&... entry) { add_resource(entry...); });
    each(&Document::outputs, "an output", [&](auto&... entry) { add_output(entry...); });
    assembly_.finish();
    auto has_resources = [](const Document& document) { return document.resources; };
    if (project_.rehearsal && std::ranges::any_of(project_.documents.all(), has_resources))
      project_.skipped.emplace_back("resources: their real places; they are made in the rehearsal's state folder");
  }

  void read_secrets_and_downloads() {
    each(&Document::secrets, "a secret", [&](auto&... entry) { add_secret(entry...); });
    for (const Document& document : project_.documents.all())
      project_.downloads.read(document, project_.documents, problems_);
  }

 private:
  // Calls add(name, place, body, vars) for each entry of a section in every file. A name may be a template, so that
  // one file can be included several times.
  void each(const YamlNode* Document::* section, std::string_view what, const auto& add) {
    for (const Document& document : project_.documents.all()) {
      for (const YamlNode::Entry& entry : entries_of(document.*section, "this section", problems_)) {
        const Value value = Compiler(*document.variables, problems_).constant(*entry.key, "a name");
        const std::string name = value.str();
        if (value.known() && problems_.attempt(entry.key->at, [&] { check_name(name, what); })) {
          add(name, entry.key->at, *entry.value, *document.variables);
        }
      }
    }
  }

  void add_stack(const std::string& name, Location at, const YamlNode& body, const Variables& variables) {
    if (auto [first, fresh] = project_.stacks.emplace(name, read_stack(name, at, body, variables, catalog_, project_));
        !fresh) {
      problems_.add(at, cat("the stack `", name, "` is declared twice"),
                    cat("it is first declared at ", first->second.at.brief()));
    }
  }

  void add_person(const std::string& name, Location at, const YamlNode& body, const Scope& variables) {
    if (std::ranges::contains(team_, name, &TeamKey::person))
      return problems_.add(at, cat('`', name, "` is in the team twice"));
    team_.append_range(read_person(name, at, body, variables, project_));
  }

  void add_secret(const std::string& name, Location at, const YamlNode& body, const Scope& variables) {
    if (project_.secrets.has(name)) return problems_.add(at, cat("the secret `", name, "` is declared twice"));
    std::vector<Secrets::Declaration> sources;
    if (body.is(YamlNode::Kind::map)) {
      Keys keys(&body, "a secret", problems_);
      using From = Secrets::From;
      for (auto [key, from] : {std::pair{"env", From::env}, {"file", From::file}, {"command", From::command}}) {
        if (const YamlNode* node = keys.take(key)) {
          sources.push_back({from, Compiler(variables, problems_).constant(node, {.name = key}).str(), node->at});
        }
      }
      keys.finish();
    }
    if (sources.size() != 1) {
      Diagnostic problem =
          at.diagnostic(cat("the secret `", name, "` needs exactly one of `env`, `file` and `command`"),
                        "write where it comes from, as in { env: HF_TOKEN }, never the value itself");
      // The line may hold the secret itself.
      if (!body.is(YamlNode::Kind::map)) problem.source_line = cat(std::string(problem.column - 1, ' '), name, ": …");
      problems_.add(Error(problem));
      sources.resize(1);
    }
    project_.secrets.declare(name, sources[0]);
  }

  ResourceType* read_type(const YamlNode* node, Compiler& compiler, Location owner) {
    static const Field kType{.name = "type"};
    const Value name = compiler.constant(node, kType);
    if (name.is_unknown()) return nullptr;

    if (std::ranges::contains(declarable_, lower(name.text()))) return catalog_.find(lower(name.text()));
    problems_.add(node ? node->at : owner,
                  node ? cat("there is no resource type `", name.text(), '`') : "`type` is missing",
                  suggest(name.text(), declarable_));
    return nullptr;
  }

  void add_resource(const std::string& name, Location at, const YamlNode& body, const Scope& variables) {
    Keys keys(&body, "a resource", problems_);
    Compiler compiler(variables, problems_);
    Resource resource{.address = "resources." + name, .at = at, .variables = &variables};
    resource.type = read_type(keys.take("type"), compiler, at);
    const YamlNode* depends_on = keys.take("depends_on");
    if (resource.type) {
      resource.inputs = Expression::map(compiler.compile_fields(keys, resource.type->schema().inputs, at));
      keys.finish();
    }
    assembly_.link({assembly_.add(std::move(resource))}, {compiler.take_references(), depends_on});
  }

  void add_output(const std::string& name, Location at, const YamlNode& body, const Scope& variables) {
    Compiler compiler(variables, problems_);
    ResourceType& type = catalog_.at(kOutputType);
    size_t output =
        assembly_.add({.address = "outputs." + name,
                       .type = &type,
                       .at = at,
                       .inputs = Expression::map({{"value", compiler.compile(body, type.schema().inputs[0])}}),
                       .variables = &variables});
    assembly_.link({output}, {compiler.take_references()});
  }

  Project& project_;
  Problems& problems_;
  const Catalog& catalog_;
  const Strings declarable_ = catalog_.types(Schema::Role::resource);
  Assembly assembly_;
  ProviderSettings providers_;
  Pieces pieces_;
  StorageSection storage_;
  std::vector<TeamKey> team_;
  NodeGroups groups_;
};

}  // namespace

void load_secrets_and_downloads(Project& project) {
  const Catalog none;
  SectionReader(project, none).read_secrets_and_downloads();
}

std::unique_ptr<Project> load_project(const LoadOptions& options, const Catalog& catalog) {
  return load_project_with({}, options, catalog);
}

std::unique_ptr<Project> load_project_with(std::string_view text, const LoadOptions& options, const Catalog& catalog) {
  auto project = std::make_unique<Project>(options);
  project->problems.gather([&] {
    if (!text.empty()) {
      const TemporaryFolder addition;
      write_file(addition.path() / "ingot.yaml", text, 0600, Durability::cached);
      project->documents.load({addition.path()}, project->problems);
    }
    project->documents.load(options, project->problems);
    if (project->documents.complete()) SectionReader(*project, catalog).read();
  });
  return project;
}

}  // namespace ingot
