#include "modules/python/installers.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/url.h"
#include "modules/downloads/certificates.h"
#include "modules/python/index_settings.h"
#include "modules/python/pytorch_packages.h"

namespace ingot {
namespace {

std::string micromamba_complaint(const Outcome& outcome) {
  Strings messages;
  if (trim(outcome.out).starts_with('{')) {
    const Value report = parse_json(outcome.out);
    for (const Value& entry : report["log_history"].list()) {
      if (entry["level"] == Value("error") || (messages.empty() && entry["level"] == Value("critical"))) {
        messages.push_back(entry["message"].text());
      }
    }
  }
  return last_lines(messages.empty() ? outcome.err + outcome.out : join(messages, "\n"), 12);
}

// micromamba files a channel's index under its name alone, so with one cache it would go on using the last mirror.
std::string conda_cache_name(const std::string& condarc) {
  std::string servers;
  for (const std::string& address : addresses_in(condarc)) servers += Url(address).shown() + '\n';
  return servers.empty() ? "pkgs" : "pkgs-" + sha256(servers).substr(0, 12);
}

}  // namespace

Installers::Installers(fs::path micromamba, fs::path cache, const Value& settings)
    : micromamba_(std::move(micromamba)),
      cache_(std::move(cache)),
      pytorch_mirror_(settings["mirrors"]["pytorch"].text()),
      own_condarc_only_(settings["mirrors"]["conda"].is_text() || !settings["proxy_environment"].map().empty()) {
  const Value in_force = settings_in_force(settings);
  write_file(settings_.path() / "uv.toml", in_force["uv_toml"].text(), 0600, Durability::cached);
  // With one setting at least, since micromamba warns of an empty file.
  const std::string& condarc = in_force["condarc"].text();
  write_file(settings_.path() / ".condarc", trim(condarc).empty() ? "always_yes: true\n" : condarc, 0600,
             Durability::cached);
  conda_packages_ = cache_ / "conda" / conda_cache_name(condarc);

  Map variables = in_force["env"].map();
  variables.update(settings["proxy_environment"].map());
  if (const std::string& pem = settings["ca_bundle"].text(); !pem.empty())
    variables.update(trust_certificates(pem, settings_.path()));
  for (const auto& [name, value] : variables) environment_[name] = value.text();
}

Value Installers::micromamba(const Strings& arguments) const {
  // A home of its own, since micromamba lists every environment that it makes in the user's.
  Command command{
      .argv = {micromamba_, "create", "--yes", "--json", "--override-channels", "--channel", "conda-forge", "--no-pin"},
      .env = {{"HOME", settings_.path()},
              {"XDG_CACHE_HOME", cache_ / "conda/cache"},
              {"MAMBA_ROOT_PREFIX", cache_ / "conda"},
              {"CONDA_PKGS_DIRS", conda_packages_},

              {"MAMBA_ADD_PIP_AS_PYTHON_DEPENDENCY", "false"},
              // The oldest C library that current PyTorch runs on, so that one lock serves every node.
              {"CONDA_OVERRIDE_GLIBC", "2.28"}}};
  command.argv.append_range(arguments);
  command.env.insert(environment_.begin(), environment_.end());
  if (own_condarc_only_) command.argv.insert(command.argv.end(), {"--rc-file", settings_.path() / ".condarc"});
  const FileLock alone = FileLock::acquire(cache_ / "conda/ingot.lock");
  const Outcome outcome = run(command);
  if (outcome.status != 0) throw Error(cat("cannot get packages from conda-forge: ", micromamba_complaint(outcome)));
  return parse_json(outcome.out);
}

Value Installers::solve_runtime(const Strings& specs) const {
  Strings arguments = {"--dry-run", "--prefix", settings_.path() / "unused"};
  arguments.append_range(specs);
  return micromamba(arguments);
}

Value Installers::install_runtime(const Value& runtime, const fs::path& prefix) const {
  // Copied, so that an edit of one environment's Python reaches neither the cache nor another environment.
  Strings arguments = {"--prefix", prefix, "--no-deps", "--no-pyc", "--always-copy"};
  for (const auto& [name, package] : runtime.map()) {
    // With its channel, since micromamba adds pip, which the lock does not hold, to a bare `python`.
    arguments.push_back(cat("conda-forge::", name, "==", package["version"].text(), '=', package["build"].text(),
                            "[sha256=", package["sha256"].texts().at(0), ']'));
  }
  return micromamba(arguments);
}

Command Installers::uv(const fs::path& prefix, const Strings& arguments) const {
  Command command{.argv = {prefix / "bin/uv"},
                  .env = {{"UV_CACHE_DIR", cache_ / "uv"},
                          {"UV_CONFIG_FILE", settings_.path() / "uv.toml"},
                          {"UV_PYTHON_DOWNLOADS", "never"},
                          {"UV_SYSTEM_CERTS", "1"},
                          {"UV_NO_PROGRESS", "1"},
                          {"NO_COLOR", "1"}},
                  .folder = settings_.path()};
  command.env.insert(environment_.begin(), environment_.end());
  command.argv.append_range(arguments);
  return command;
}

// uv's --torch-backend cannot be pointed at a mirror, and only a project can tie single packages to an index.
fs::path Installers::pytorch_project(const fs::path& prefix, const Strings& names, const std::string& backend) const {
  const fs::path path = settings_.path() / "pytorch/pyproject.toml";
  auto write = [&](const Strings& requirements, std::string_view format) {
    write_file(path, pytorch_project_text(requirements, pytorch_index(pytorch_mirror_, backend), format), 0600,
               Durability::cached);
  };
  bool flat = false;
  if (!pytorch_mirror_.empty()) {
    // Some mirrors are one folder of wheels. Asking for a version that cannot be shows whether torch has a page.
    write({"torch==0"}, "simple");
    flat = run(uv(prefix, {"pip", "compile", "--python", prefix / "bin/python", path})).err.contains("was not found");
  }
  write(names, flat ? "flat" : "simple");
  return path;
}

std::string Installers::compile(const fs::path& prefix, const Resolution& resolution) const {
  const fs::path input = settings_.path() / "stack.in", output = settings_.path() / "stack.txt";
  const std::string asked = join(resolution.requirements, "\n");
  write_file(input, asked, 0600, Durability::cached);
  // A PyTorch package that only another one needs is known after a round, and takes one more.
  for (Strings names = pytorch_packages_in(asked);;) {
    Command command = uv(prefix, {"pip", "compile", "--no-header", "--python", prefix / "bin/python", input});
    if (!resolution.torch_backend.empty() && !names.empty())
      command.argv.push_back(pytorch_project(prefix, names, resolution.torch_backend));
    command.argv.append_range(resolution.arguments);
    if (!resolution.tables.empty()) {
      write_file(settings_.path() / "resolving.toml",
                 cat(read_file(command.env.at("UV_CONFIG_FILE")), '\n', resolution.tables), 0600, Durability::cached);
      command.env["UV_CONFIG_FILE"] = settings_.path() / "resolving.toml";
    }
    if (!resolution.preferred.empty()) {
      write_file(output, join(resolution.preferred, "\n"), 0600, Durability::cached);
      command.argv.insert(command.argv.end(), {"--output-file", output});
    }
    const Outcome outcome = run(command);
    if (outcome.status != 0) throw Error(last_lines(outcome.err, 20));
    const Strings found = pytorch_packages_in(cat(join(names, "\n"), '\n', outcome.out));
    if (resolution.torch_backend.empty() || found == names) return outcome.out;
    names = found;
  }
}

Command Installers::install(const fs::path& prefix, const Strings& arguments, const fs::path& requirements,
                            const std::string& torch_backend) const {
  Command command = uv(prefix, {"pip"});
  command.argv.append_range(arguments);
  command.argv.emplace_back("--require-hashes");
  auto add_file = [&](const fs::path& file) {
    if (arguments.at(0) == "install") command.argv.emplace_back("-r");
    command.argv.push_back(file);
  };
  add_file(requirements);
  if (const Strings names = pytorch_packages_in(read_file(requirements)); !torch_backend.empty() && !names.empty())
    add_file(pytorch_project(prefix, names, torch_backend));
  return command;
}

}  // namespace ingot
