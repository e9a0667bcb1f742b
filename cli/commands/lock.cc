// `ingot lock`
#include <algorithm>

#include "cli/workspace.h"
#include "engine/config/cloud_groups.h"
#include "engine/stack/fix.h"
#include "terminal/console.h"

namespace ingot {
namespace {

struct LockFlags {
  bool upgrade = false, fix = false;
  Strings names;
};

// A plan finds each node's platform and GPUs, and locks what they need. Returns its failures.
std::vector<Diagnostic> lock_as_found(Workspace& workspace, Strings groups) {
  PlanOptions options = workspace.plan_options(PlanOptions::Goal::converge);
  if (groups.size() < workspace.world().project.groups.size()) options.targets = std::move(groups);
  const Plan& plan = workspace.plan(options);
  std::vector<Diagnostic> failures;
  for (const Step& step : plan.steps) {
    if (!step.failure || step.node.empty()) continue;
    const Diagnostic failure{cat(step.address, ": ", step.failure->message), step.failure->hint};
    if (step.role() == Schema::Role::machine &&
        workspace.stacks().lock_as_declared(step.inputs["group"].text(), workspace.world().deployment)) {
      warn({failure.message, "its stacks are locked for the GPUs that the file declares"});
    } else {
      failures.push_back(failure);
    }
  }
  return failures;
}

void lock_nodes(Workspace& workspace) {
  workspace.check_stacks();
  const World& world = workspace.world();
  Strings to_ask;
  for (const NodeGroup& group : world.project.groups) {
    if (is_in_a_cloud(world.project, group)) {
      workspace.stacks().lock_as_declared(group.name, world.deployment);
    } else {
      to_ask.push_back("nodes." + group.name);
    }
  }
  std::vector<Diagnostic> failures;
  if (!to_ask.empty()) failures = lock_as_found(workspace, std::move(to_ask));
  workspace.stacks().forget_removed(world.deployment.env);
  workspace.save_lock();
  if (!failures.empty()) throw Error(std::move(failures));
}

void show(const Lock& lock, const Strings& edits, bool as_json) {
  List entries;
  std::vector<std::vector<Styled>> rows;
  for (const auto& [key, entry] : lock.stacks) {
    Map versions;
    for (const auto& [part, version] : entry.versions) versions.set(part, version);
    entries.push_back(Map{{"stack", key.stack},
                          {"platform", key.platform},
                          {"gpu_family", key.gpu_family},
                          {"summary", entry.summary()},
                          {"versions", versions}});
    const std::string driver = entry.version("driver"), cuda = key.gpu_family == "none" ? "" : entry.version("cuda");
    rows.push_back({key.stack, key.platform, "GPU family " + key.gpu_family,
                    cat(driver.empty() ? "" : cat("driver ", driver, ", "),
                        cuda.empty() ? "" : cat("CUDA ", cuda, ", "), entry.summary())});
  }
  if (as_json) return console().print_json(Map{{"entries", entries}, {"edits", edits}});
  console().print(rows.empty() ? "No node has a stack, so there is nothing to lock.\n" : table(rows));
}

// The project's other environments in which no stack clashes. The default one has no name.
Strings sound_environments(Options options, Strings names) {
  names.emplace_back();
  const std::string own = options.env;
  std::erase_if(names, [&](const std::string& name) {
    if (name == own) return true;
    options.env = name;
    try {
      Workspace(options, Workspace::Use::files).stacks().validate();
      return false;
    } catch (const Error&) {
      return true;
    }
  });
  return names;
}

// Makes the edits, unless they lead back to files that were tried, or break another environment.
Strings fix(const Options& options, Workspace& workspace, Fixer& fixer, std::set<std::string>& tried) {
  const Documents& documents = workspace.world().project.documents;
  const Strings sound = sound_environments(options, documents.environments());
  const bool is_new = tried.insert(documents.digest()).second;
  Strings edits = fixer.write(workspace.stacks().fixes());
  const Strings still_sound = sound_environments(options, documents.environments());
  if (is_new &&
      std::ranges::all_of(sound, [&](const std::string& name) { return std::ranges::contains(still_sound, name); }))
    return edits;
  fixer.undo();
  throw Error(cat("nothing was changed: ", join(edits, ", "), " would break ",
                  is_new ? "another environment" : "another stack"),
              "they share that pin; give each its own, through a var");
}

void note_other_environments(const Lock& lock, const std::string& env) {
  std::set<std::string> others;
  for (const auto& [key, entry] : lock.stacks) {
    if (const Strings name = split(key.stack, '@'); name.size() > 1 && name[1] != env)
      others.insert("--env " + name[1]);
  }
  if (!others.empty())
    console().note(cat("Entries of other environments stay until you upgrade with ",
                       join({others.begin(), others.end()}, " and "), ".\n"));
}

int run(const Options& options, const LockFlags& flags) {
  if (!flags.names.empty() && !flags.upgrade)
    throw Error(cat("unexpected `", flags.names[0], '`'), "to renew it, write --upgrade " + flags.names[0]);
  // Each round mends one stack.
  std::set<std::string> tried;
  Fixer fixer;
  for (Strings edits;;) {
    Workspace workspace(options, Workspace::Use::lock);
    if (flags.upgrade) workspace.stacks().upgrade(flags.names);
    try {
      lock_nodes(workspace);
      if (flags.upgrade) note_other_environments(workspace.stacks().lock(), options.env);
      show(workspace.stacks().lock(), edits, options.json);
      return kExitDone;
    } catch (const Error&) {
      if (!flags.fix || workspace.stacks().fixes().empty()) throw;
      for (const std::string& edit : fix(options, workspace, fixer, tried))
        console().note(edits.emplace_back(edit) + '\n');
    }
  }
}

}  // namespace

void add_lock_command(Parser& root, Options& options) {
  auto flags = std::make_shared<LockFlags>();
  Parser& parser = root.command("lock", "Solve the stacks, and pin them in ingot.lock");
  parser.flag("--upgrade", flags->upgrade, "Move to the newest versions that fit");
  parser.option("names", flags->names, "NAME", "With --upgrade: only this stack, part, package or image");
  parser.flag("--fix", flags->fix, "Where pins clash, make the smallest change that works in the files");
  add_node_flags(parser, options);
  parser.on_run([&options, flags] { return run(options, *flags); });
}

}  // namespace ingot
