// `ingot init`
#include "base/json.h"
#include "cli/command.h"
#include "cli/terminal/prompter.h"
#include "engine/config/documents.h"
#include "engine/config/keys.h"
#include "gpu-runtime/verdicts/gpus.h"
#include "providers/node/node_session.h"
#include "providers/ssh_client/ssh_client.h"
#include "providers/stack/working_stack.h"
#include "providers/transport/local_transport.h"
#include "terminal/console.h"

namespace ingot {

namespace embedded {
extern const std::string_view onboarding_example, quickstart_example, sandbox_cluster_example, ssh_machines_example,
    training_cluster_example;
}

namespace {

struct InitFlags {
  std::string example, host, python;
};

std::string example_text(const std::string& name) {
  const Map examples = {{"quickstart", embedded::quickstart_example},
                        {"onboarding", embedded::onboarding_example},
                        {"sandbox-cluster", embedded::sandbox_cluster_example},
                        {"ssh-machines", embedded::ssh_machines_example},
                        {"training-cluster", embedded::training_cluster_example}};
  if (!examples.find(name)) throw Error(cat("there is no example `", name, '`'), suggest(name, examples.keys()));
  return examples[name].text();
}

std::string describe_this_machine() {
  const std::string gpus = declare_gpus(NodeSession({.connect = local_transport}).facts());
  const std::string line = gpus.empty()
                               ? "    # gpus: A100:8               # no NVIDIA GPU was found here\n"
                               : cat("    gpus: ", gpus, "   # as found here; verification fails if they change\n");
  return replace_all(example_text("quickstart"), "    provider: local\n", "    provider: local\n" + line);
}

// Writes the requirements, and returns the project's text.
std::string describe_host(const Options& options, const InitFlags& flags) {
  const Prompter prompter = terminal_prompter(options);
  const bool is_here = flags.host == "localhost";
  const NodeAccess access{.connect = [&] { return is_here ? local_transport() : connect_ssh({flags.host}, prompter); },
                          .is_here = is_here};
  const Value facts = NodeSession(access).facts();
  WorkingStack stack = read_working_stack(*access.connect(), facts, flags.python);
  if (!stack.requirements.empty()) {
    const char* name =
        fs::exists(fs::path(options.folder) / "requirements.txt") ? "stack-requirements.txt" : "requirements.txt";
    if (fs::exists(fs::path(options.folder) / name))
      throw Error(cat(name, " exists already"), "name another folder with -C");
    write_file(fs::path(options.folder) / name, stack.requirements);
    stack.keys.set("requirements", name);
  }
  if (!stack.left_out.empty())
    console().note(cat("Left out, since they did not come from a package index: ", join(stack.left_out, ", "), '\n'));

  std::string text = cat("name: ", project_name_from(options.folder), "\n\nstacks:\n  main:   # from ",
                         replace_all(stack.python, "\n", " "), '\n');
  for (const auto& [key, value] : stack.keys) text += cat("    ", key, ": ", value.text(), '\n');
  const std::string gpus = declare_gpus(facts);
  return cat(text, "\nnodes:\n  machines:\n    provider: ",
             is_here ? "local" : cat("ssh\n    hosts: [", to_json(flags.host), "]   # add the others"),
             gpus.empty() ? "" : "\n    gpus: " + gpus, "\n    stack: main\n");
}

void ignore_state(const fs::path& folder) {
  std::string text = read_file_if_present(folder / ".gitignore").value_or("");
  for (const std::string& line : lines(text)) {
    if (trim(line) == ".ingot/" || trim(line) == ".ingot") return;
  }
  write_file(folder / ".gitignore", cat(text, text.empty() || text.ends_with('\n') ? "" : "\n", ".ingot/\n"));
}

int run(const Options& options, const InitFlags& flags) {
  const std::string& example = flags.example;
  if (!example.empty() && !flags.host.empty()) throw Error("--example and --from-host exclude each other");
  if (!flags.python.empty() && flags.host.empty()) throw Error("--python needs --from-host");
  const fs::path folder = options.folder, file = (folder / "ingot.yaml").lexically_normal();
  if (fs::exists(file) || fs::exists(folder / "ingot.yml"))
    throw Error(cat(project_file(folder).lexically_normal(), " exists already"), "name another folder with -C");
  auto renamed = [&](const std::string& text) {
    return replace_all(text, cat("name: ", example.empty() ? "quickstart" : example),
                       "name: " + project_name_from(folder));
  };
  write_file(file, !flags.host.empty() ? describe_host(options, flags)
                                       : renamed(example.empty() ? describe_this_machine() : example_text(example)));
  ignore_state(folder);
  if (options.json) {
    console().print_json(Map{{"file", file.string()}});
  } else {
    console().print(
        cat("Wrote ", file, ". Next: ingot apply", folder == "." ? "" : " -C " + shell_quote(options.folder), '\n'));
  }
  return kExitDone;
}

}  // namespace

void add_init_command(Parser& root, Options& options) {
  auto flags = std::make_shared<InitFlags>();
  Parser& parser = root.command("init", "Write a commented project that describes this machine");
  parser.option("--example", flags->example, "NAME",
                "Start from quickstart, onboarding, sandbox-cluster, ssh-machines or training-cluster instead");
  parser.option("--from-host", flags->host, "HOST",
                "Take the stack from a machine that works, over SSH or on localhost");
  parser.option("--python", flags->python, "PATH", "The Python there, if it has several");
  parser.flag("--accept-new-host-keys", options.accept_new_host_keys,
              "Trust the key of a host seen for the first time");
  parser.on_run([&options, flags] { return run(options, *flags); });
}

}  // namespace ingot
