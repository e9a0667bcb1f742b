// `ingot import`
#include <unistd.h>

#include <algorithm>

#include "cli/terminal/newcomers_view.h"
#include "cli/workspace.h"
#include "engine/recover/terraform_import.h"
#include "engine/recover/yaml_edit.h"
#include "providers/aws/import/importer.h"
#include "terminal/console.h"

namespace ingot {
namespace {

struct ImportFlags {
  std::string what, id;
  Place place;
};

// An empty project in a folder that has none. It stays only if something is imported.
class Scaffold {
 public:
  explicit Scaffold(const fs::path& folder) {
    if (fs::exists(folder / "ingot.yaml") || fs::exists(folder / "ingot.yml")) return;
    if (!fs::is_directory(folder)) throw Error(cat("there is no folder ", folder));
    if (!fs::exists(folder / ".ingot")) made_.push_back(folder / ".ingot");
    write_file(made_.emplace_back(folder / "ingot.yaml"), project_yaml({{"name", project_name_from(folder)}}));
  }
  Scaffold(const Scaffold&) = delete;
  Scaffold& operator=(const Scaffold&) = delete;
  ~Scaffold() {
    std::error_code ignored;
    for (const fs::path& path : made_) fs::remove_all(path, ignored);
  }

  void keep() { made_.clear(); }

 private:
  std::vector<fs::path> made_;
};

std::vector<TerraformObject> read_objects(const std::string& path) {
  if (path == "-") return read_terraform_state("the standard input", read_all(STDIN_FILENO));
  if (fs::is_directory(path) || !fs::exists(path)) {
    throw Error(cat("there is no file ", path),
                "write `ingot import terraform.tfstate`, or `ingot import NAME ID` for one object");
  }
  return read_terraform_state(path, read_file(path));
}

ImportRequest request_by_id(const ImportFlags& flags, std::span<Importer* const> importers) {
  for (Importer* importer : importers) {
    if (auto object = importer->identify(std::string(trim(flags.id))))
      return {importer, *object, {.exact = flags.what}};
  }
  throw Error(cat('`', flags.id, "` is not the id of anything that Ingot can import"),
              "it takes instances (i-…), volumes (vol-…), file systems (fs-…) and buckets (s3://NAME)");
}

Styled proposal_text(const World& world, const Import& import) {
  Styled text = Styled(cat("To be tagged as this project's, and recorded:\n"), Color::bold) +
                newcomers_text(import.objects) + "\n";
  if (!import.files.empty()) {
    text += Styled(cat(import.files[0].path.filename(), ", to be written and listed under `include`:\n"), Color::bold);
    for (const std::string& line : lines(import.files[0].bytes)) text += cat(line.empty() ? "" : "  ", line, '\n');
    text += "\n";
  }
  Strings notes = import.notes;
  if (!import.files.empty() && !world.project.documents.environments().empty())
    notes.emplace_back("every environment reads these entries, and the others would create objects of their own");
  auto is_machine = [&](const Newcomer& one) {
    return world.catalog.at(one.type).schema().role == Schema::Role::machine;
  };
  if (std::ranges::any_of(import.objects, is_machine)) {
    notes.emplace_back("Ingot logs in as `ssh.user`, with your SSH keys; if a machine takes another, set `ssh.key`");
    notes.emplace_back("from now on `ingot destroy` removes these machines, as it does its own");
  }
  for (const std::string& note : notes) text += Styled(cat("note: ", note, '\n'), Color::yellow);
  return text + "\n";
}

Styled handover_text(const Handover& handover) {
  Styled text;
  if (!handover.left.empty()) text += cat("\nLeft to Terraform: ", join_some(handover.left, 12), ".\n");
  if (handover.forget.empty()) return text;
  if (!handover.left.empty()) text += "What was imported may still use some of it, so mind `terraform destroy`.\n";
  Strings words;
  for (const std::string& address : handover.forget) words.push_back(shell_quote(address));
  return text +
         Styled("\nBefore Terraform runs again, make it forget these, and take them out of the .tf files:\n",
                Color::yellow) +
         cat("  terraform state rm ", join(words, " "), '\n');
}

void report(const Options& options, const Import& import, const Handover& handover) {
  Strings files;
  for (const Import::FileEdit& file : import.files) files.push_back(file.path.filename());
  if (!options.json) {
    const std::string done = cat("Imported ", counted(import.objects.size(), "object"),
                                 files.empty() ? "" : ", and wrote " + join(files, " and "), ". Next: ingot plan\n");
    return console().print(Styled(import.objects.empty() ? "Nothing to import.\n" : done) + handover_text(handover));
  }
  List passed;
  for (const Import::Passed& one : import.passed)
    passed.push_back(Map{{"id", one.id}, {"terraform_address", one.origin}, {"reason", one.reason}});
  console().print_json(Map{{"imported", newcomers_value(import.objects)},
                           {"files", files},
                           {"notes", import.notes},
                           {"passed_over", std::move(passed)},
                           {"left_to_terraform", handover.left},
                           {"terraform_must_forget", handover.forget}});
}

int run(const Options& options, const ImportFlags& flags) {
  if (options.rehearse) throw Error("a rehearsal has nothing in a cloud, and imports nothing");
  const std::unique_ptr<Importer> aws = aws::make_importer();
  const std::vector<Importer*> importers = {aws.get()};
  const std::vector<TerraformObject> terraform =
      flags.id.empty() ? read_objects(flags.what) : std::vector<TerraformObject>();
  std::vector<ImportRequest> requests =
      flags.id.empty() ? requests_for(terraform, importers) : std::vector{request_by_id(flags, importers)};
  for (ImportRequest& request : requests) {
    Place& place = request.object.place;
    place = {place.region.empty() ? lower(flags.place.region) : place.region, flags.place.profile};
  }

  Scaffold scaffold(options.folder);
  Workspace workspace(options, Workspace::Use::begin);
  const World& world = workspace.world();
  const Import import = plan_import(world, workspace.load_options(), std::move(requests));
  for (const Import::Passed& passed : import.passed)
    console().note(cat("Passed over ", passed.origin.empty() ? passed.id : passed.origin, ": ", passed.reason, ".\n"));
  if (import.objects.empty() && !import.passed.empty() &&
      std::ranges::none_of(import.passed, &Import::Passed::is_recorded))
    throw Error("none of its objects could be imported", "if they are in another account, name its --profile");
  if (!import.objects.empty()) {
    seek_approval(options, proposal_text(world, import), "Import them?");
    scaffold.keep();
    carry_out(world, import, workspace.store(), workspace.project_marks());
  }
  report(options, import, hand_over(terraform, importers, import));
  return kExitDone;
}

}  // namespace

void add_import_command(Parser& root, Options& options) {
  auto flags = std::make_shared<ImportFlags>();
  Parser& parser = root.command("import", "Adopt what exists in a cloud, and write the YAML for it");
  parser.option("what", flags->what, "NAME|FILE", "A name or an address for the object; or, alone, a Terraform state");
  parser.require("what");
  parser.option("id", flags->id, "ID", "An instance, a volume, a file system or a bucket");
  parser.option("--region", flags->place.region, "REGION", "Where it is, if that is not the project's region");
  parser.option("--profile", flags->place.profile, "NAME", "The credentials, if they are not the project's");
  parser.flag("-y,--yes,--auto-approve", options.yes, "Do not ask");
  add_file_flags(parser, options);
  parser.on_run([&options, flags] { return run(options, *flags); });
}

}  // namespace ingot
