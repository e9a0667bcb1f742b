#include "cli/commands/recover.h"

#include "cli/terminal/newcomers_view.h"
#include "cli/workspace.h"
#include "engine/recover/recover.h"
#include "terminal/console.h"

namespace ingot {
namespace {

struct RecoverFlags {
  std::string owner, profile;
  Strings regions;
};

RecoverOptions recover_options(const World& world, const RecoverFlags& flags) {
  if (!flags.profile.empty() && flags.regions.empty()) throw Error("--profile needs --region");
  RecoverOptions options{lower(trim(flags.owner))};
  for (const std::string& provider : world.catalog.providers()) {
    auto shared = world.project.providers.find(provider);
    const Value profile = shared == world.project.providers.end() ? Value() : shared->second["profile"];
    for (const std::string& region : flags.regions)
      options.places.emplace(provider, Place{lower(region), flags.profile.empty() ? profile.text() : flags.profile});
  }
  return options;
}

int run(const Options& options, const RecoverFlags& flags) {
  if (options.rehearse) throw Error("a rehearsal has nothing in a cloud to recover");
  Workspace workspace(options, Workspace::Use::rebuild);
  const World& world = workspace.world();
  Recovery recovery = plan_recovery(world, recover_options(world, flags));
  for (const Diagnostic& warning : recovery.warnings) warn(warning);

  std::string outcome = cat("Found nothing tagged for `", world.deployment.name,
                            "` that the state lacks. --region looks where neither the file nor the state points.\n");
  if (!recovery.objects.empty()) {
    const std::string count = counted(recovery.objects.size(), "object");
    Styled text =
        Styled(cat("Found ", count, " that the state lacks:\n"), Color::bold) + newcomers_text(recovery.objects) + "\n";
    if (recovery.takes_over) {
      text += Styled(cat("The state takes over their owner id, ", recovery.owner,
                         ".\nIf this folder is a copy and the original is still in use, stop and give it another "
                         "`name`:\ntwo states with one owner id destroy each other's machines.\n\n"),
                     Color::yellow);
    }
    seek_approval(options, text, "Record them?");
    recovery.entries.append_range(workspace.project_marks());
    workspace.store().append(recovery.entries, world.state.sequence());
    outcome = cat("Recorded ", count, ". Nothing but the state was changed. Next: ingot plan\n");
  }
  if (options.json) {
    console().print_json(Map{{"recovered", newcomers_value(recovery.objects)},
                             {"owner", recovery.objects.empty() ? Value() : Value(recovery.owner)},
                             {"took_over", recovery.takes_over}});
  } else {
    console().print(outcome);
  }
  return kExitDone;
}

}  // namespace

void add_recover_command(Parser& state, Options& options) {
  auto flags = std::make_shared<RecoverFlags>();
  Parser& parser = state.command("recover", "Rebuild what the state lacks from the tags in the cloud");
  parser.flag("-y,--yes,--auto-approve", options.yes, "Do not ask");
  parser.option("--owner", flags->owner, "ID", "Whose objects to take, if several owners have this project's name");
  parser.option("--region", flags->regions, "REGION", "Look here too");
  parser.option("--profile", flags->profile, "NAME", "The credentials for --region");
  add_file_flags(parser, options);
  parser.on_run([&options, flags] { return run(options, *flags); });
}

}  // namespace ingot
