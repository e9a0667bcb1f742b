// The probes behind a node's `system`: what is installed beneath its stacks, and who holds its GPUs. They read files,
// and start a program only where no file tells.
#include <sys/utsname.h>

#include <algorithm>

#include "base/process_table.h"
#include "base/regex.h"
#include "modules/module.h"
#include "modules/tasks/packages/dpkg.h"
#include "modules/tasks/packages/rpm.h"
#include "modules/tasks/system/node.h"

namespace ingot {
namespace {

using tasks::system::is_among;
using tasks::system::is_there;
using tasks::system::link_name;
using tasks::system::names_in;
using tasks::system::paths_matching;
using tasks::system::peek;

// Empty if the node lacks the program.
std::string ask(const Strings& argv) {
  if (!find_program(argv[0])) return {};
  return run({.argv = argv, .env = {{"LC_ALL", "C"}}, .timeout = std::chrono::seconds(30)}).out;
}

std::string first_group(const Regex& pattern, const std::string& text) {
  const auto match = pattern.search(text);
  return match ? std::string(*match->at(1)) : "";
}

// By name: {version, held}. The version has no epoch.
Map installed_packages(const std::string& manager) {
  static const Regex kRelevant(R"(nvidia|^libnv|cuda|cudnn|nccl|nvlsm|-\d\d-\d$|versionlock|)"
                               R"(^(dkms|gcc|g\+\+|linux-(image|headers)|infiniband-diags))");
  Map packages;
  auto add = [&](const std::string& name, const std::string& version, bool held) {
    if (kRelevant.search(name))
      packages.set(name, Map{{"version", version.substr(version.find(':') + 1)}, {"held", held}});
  };
  if (manager == "apt") {
    const auto status = tasks::DpkgStatus::current();
    for (const tasks::DebianPackage& package : status->packages()) {
      if (package.installed()) add(package.name, package.version(), package.selection() == "hold");
    }
  } else if (manager == "dnf") {
    const std::string format = cat("--queryformat=", tasks::RpmPackage::kFormat, "\\n");
    for (const tasks::RpmPackage& package :
         tasks::read_rpm_packages(run_checked({{"rpm", "--query", "--all", "--nodigest", "--nosignature", format}})))
      add(package.name, cat(package.version, '-', package.release), false);
  }
  return packages;
}

// The one that GRUB's settings name, or else the newest, which it lists first.
std::string next_kernel(const std::string& running) {
  Strings kernels = names_in("/lib/modules");
  std::erase_if(kernels, [](const std::string& kernel) { return !is_there("/boot/vmlinuz-" + kernel); });
  std::ranges::sort(kernels, [](auto& left, auto& right) { return tasks::compare_debian_versions(left, right) > 0; });
  static const Regex kOnce("^next_entry=(.*)", {.multiline = true}), kSaved("^saved_entry=(.*)", {.multiline = true}),
      kDefault("^GRUB_DEFAULT=(.*)", {.multiline = true});
  const std::string saved = cat(peek("/boot/grub/grubenv"), '\n', peek("/boot/grub2/grubenv"));
  std::string chosen = first_group(kDefault, peek("/etc/default/grub"));
  if (chosen.contains("saved")) chosen = first_group(kSaved, saved);
  for (const std::string& entry : {first_group(kOnce, saved), chosen}) {
    const auto named = std::ranges::find_if(kernels, [&](const std::string& kernel) { return entry.contains(kernel); });
    if (named != kernels.end()) return *named;
  }
  return kernels.empty() ? running : kernels[0];
}

// A module's own version is behind seconds of decompression, so this takes DKMS's word for it.
Map describe_kernel(const std::string& name, const std::string& machine) {
  static const Regex kModule(R"(/nvidia(-current|-current-open)?\.ko(\.\w+)?:)");
  static const Regex kCompiler(R"(\nCONFIG_CC_VERSION_TEXT="\S*(gcc-\d+) )");
  std::string version;
  for (const std::string& link : paths_matching(cat("/var/lib/dkms/nvidia*/kernel-", name, '-', machine))) {
    std::error_code no_link;
    const std::string target = tasks::system::cut(fs::read_symlink(link, no_link).native(), '/').first;
    if (target.find('.') == 3) version = target;  // not nvidia-fs 2.x
  }
  return {{"name", name},
          {"has_headers", is_there(cat("/lib/modules/", name, "/build/Makefile"))},
          {"compiler", first_group(kCompiler, peek("/boot/config-" + name))},
          {"has_module", kModule.search(peek(cat("/lib/modules/", name, "/modules.dep"))).has_value()},
          {"dkms_version", version}};
}

// Whether the kernel takes only signed modules, and DKMS has no key that it trusts.
bool rejects_built_modules() {
  auto is_on = [](const char* variable) { return peek(cat("/sys/firmware/efi/efivars/", variable)).ends_with('\1'); };
  const bool secure_boot = is_on("SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c") &&
                           !is_on("MokSBStateRT-605dab50-e046-4300-abb6-3dd810dd8b23") &&
                           !peek("/sys/kernel/security/lockdown").contains("[none]");
  if (!secure_boot && peek("/sys/module/module/parameters/sig_enforce") != "Y") return false;
  return std::ranges::none_of(Strings{"/var/lib/shim-signed/mok/MOK.der", "/var/lib/dkms/mok.pub"}, [](auto& key) {
    return is_there(key) && ask({"mokutil", "--test-key", key}).contains("already enrolled");
  });
}

Map describe_driver() {
  const std::string banner = peek("/proc/driver/nvidia/version");
  Strings sources;
  for (const std::string& link : paths_matching("/var/lib/dkms/nvidia*/*/source")) {
    if (!fs::is_symlink(fs::path(link).parent_path())) sources.push_back(fs::path(link).parent_path().filename());
  }
  return {{"flavor", banner.empty()                          ? ""
                     : banner.contains("Open Kernel Module") ? "open"
                                                             : "proprietary"},
          {"dkms_sources", sources},
          {"from_runfile", is_there("/usr/bin/nvidia-uninstall")},
          {"nouveau", is_there("/sys/module/nouveau")},
          {"unsigned_is_rejected", rejects_built_modules()}};
}

// From Blackwell on, the switches are not on the PCI bus. The ConnectX bridge to them says so in its product data.
bool has_switch_bridge() {
  return std::ranges::any_of(paths_matching("/sys/bus/pci/devices/*"), [](const std::string& device) {
    return peek(device + "/vendor") == "0x15b3" && peek(device + "/vpd").contains("SW_MNG");
  });
}

// Null on a board without switches.
Value describe_fabric(int64_t switches, int64_t gpus) {
  // Product data is slow to read, and only whole boards have the bridge.
  const bool bridged = switches == 0 && gpus >= 8 && has_switch_bridge();
  if (switches == 0 && !bridged) return {};
  static const Regex kVersion(R"((\d{3}\.[\d.]*\d))");
  const std::string unit = ask({"systemctl", "show", "--property=ActiveState,UnitFileState", "nvidia-fabricmanager"});
  return Map{{"bridged", bridged},
             {"active", unit.contains("ActiveState=activ")},
             {"enabled", unit.contains("UnitFileState=enabled")},
             {"version", first_group(kVersion, ask({"nv-fabricmanager", "--version"}))}};
}

// By MAJOR.MINOR.
Map describe_toolkits() {
  static const Regex kVersion(R"re("cuda"\s*:\s*\{[^}]*"version"\s*:\s*"([\d.]+)")re");
  constexpr std::string_view kStart = "/usr/local/cuda-";
  Map toolkits;
  for (const std::string& folder : paths_matching(cat(kStart, "[0-9]*.[0-9]*"))) {
    toolkits.set(folder.substr(kStart.size()),
                 Map{{"nvcc", is_there(folder + "/bin/nvcc")},
                     {"nsight", is_there(folder + "/bin/nsys") && is_there(folder + "/bin/ncu")},
                     {"version", first_group(kVersion, peek(folder + "/version.json"))}});
  }
  return toolkits;
}

Map describe_containers() {
  // podman-docker's `docker` is a script, with no daemon.
  const bool docker = find_program("docker") && (find_program("dockerd") || !find_program("podman"));
  static const Regex kLibrary(R"(libcuda\.so\.(\d+\.[\d.]*\d))");
  const std::string fresh = peek("/run/cdi/nvidia.yaml");
  const bool restart_is_due = is_there("/run/ingot-restart-docker");
  const bool has_toolkit = find_program(docker ? "nvidia-container-runtime-hook" : "nvidia-ctk").has_value();
  const bool would_restart = docker && (restart_is_due || !has_toolkit);
  return {{"engine", docker                   ? "docker"
                     : find_program("podman") ? "podman"
                                              : ""},
          {"has_toolkit", has_toolkit},
          {"cdi_driver", first_group(kLibrary, fresh.empty() ? peek("/etc/cdi/nvidia.yaml") : fresh)},
          {"docker_is_down", docker && find_program("dockerd") && !is_there("/run/docker.sock")},
          {"restart_is_due", restart_is_due},
          {"running", would_restart ? words(ask({"docker", "ps", "--format={{.Names}}"})) : Strings()}};
}

// Whether one of apt's sources that is not Ingot's lists the repository.
bool lists_repository(const std::string& url) {
  Strings files = paths_matching("/etc/apt/sources.list.d/*.list");
  files.append_range(paths_matching("/etc/apt/sources.list.d/*.sources"));
  files.emplace_back("/etc/apt/sources.list");
  return !url.empty() && std::ranges::any_of(files, [&](const std::string& file) {
    return !file.ends_with("/ingot-nvidia.list") && std::ranges::any_of(lines(peek(file)), [&](auto& line) {
      return !trim(line).starts_with('#') && line.contains(url);
    });
  });
}

// For each file that is there, the blocks that Ingot wrote in it, by their markers. The rest stays on the node.
Map read_blocks(const Strings& paths) {
  static const Regex kBlock(R"(^# BEGIN (ingot[^\n]*)\n(.*?)^# END \1$)", {.multiline = true, .dot_all = true});
  Map files;
  for (const std::string& path : paths) {
    const fs::path file = resolve_path(path, "/");
    if (!is_there(file)) continue;
    const std::string text = peek(file);
    Map blocks;
    for (const Regex::Match& match : kBlock.find_all(text)) blocks.set(std::string(*match[1]), *match[2]);
    files.set(path, std::move(blocks));
  }
  return files;
}

}  // namespace

// Arguments: manager, repository (its address from the host on), files, switches, gpus, containers.
Value probe_system(const Request& request) {
  const Value& args = request.args;
  utsname system{};
  uname(&system);
  static const Regex kEfa(R"(EFA installer version: ([\d.]+))");
  Strings programs = {"curl", "nvidia-smi", "tar"};
  std::erase_if(programs, [](const std::string& name) { return !find_program(name); });
  return Map{{"packages", installed_packages(args["manager"].text())},
             {"programs", programs},
             {"running_kernel", describe_kernel(system.release, system.machine)},
             {"next_kernel", describe_kernel(next_kernel(system.release), system.machine)},
             {"driver", describe_driver()},
             {"fabric", describe_fabric(args["switches"].integer(), args["gpus"].integer())},
             {"toolkits", describe_toolkits()},
             {"containers", args["containers"].boolean() ? describe_containers() : Map()},
             {"efa", first_group(kEfa, peek("/opt/amazon/efa_installed_packages"))},
             {"lists_repository", lists_repository(args["repository"].text())},
             {"blocks", read_blocks(args["files"].texts())}};
}

// Who has a GPU open, for when NVML cannot say because the loaded module is not its own. Only root sees them all.
Value probe_gpu_holders(const Request&) {
  constexpr std::string_view kDaemons =
      "nvidia-persiste nv-fabricmanage nv-hostengine nvidia-imex dcgm-exporter nvidia-smi ingot-gpu";
  Strings holders;
  for (const std::string& process : paths_matching("/proc/[0-9]*")) {
    const bool has_gpu = std::ranges::any_of(names_in(process + "/fd"), [&](const std::string& fd) {
      const std::string target = link_name(cat(process, "/fd/", fd));
      return target == "nvidiactl" || target == "nvidia-uvm" || target == "nvidia-modeset";
    });
    if (has_gpu && !is_among(peek(process + "/comm"), kDaemons))
      holders.push_back(describe_process(parse_integer(fs::path(process).filename().native()).value_or(0)));
  }
  return holders;
}

}  // namespace ingot
