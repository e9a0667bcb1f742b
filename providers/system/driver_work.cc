#include "providers/system/driver_work.h"

#include <algorithm>

#include "base/regex.h"
#include "providers/stack/machine.h"

namespace ingot {
namespace {

constexpr const char* kDriverOwner = "/etc/ingot/driver";
constexpr const char* kAptPin = "/etc/apt/preferences.d/00-ingot-nvidia-driver";
constexpr const char* kBlacklist = "/etc/modprobe.d/ingot-nouveau.conf";
constexpr const char* kFabricModules = "/etc/modules-load.d/ingot-nvlsm.conf";
constexpr const char* kMachineMarker = "ingot";

std::string or_none(const std::string& version) { return version.empty() ? "none" : version; }

class DriverComparison : Worksheet {
 public:
  explicit DriverComparison(const Worksheet& sheet) : Worksheet(sheet) {}

  std::string compare() {
    std::string library = node_.library();
    const bool is_ours = node_.block(kDriverOwner, kMachineMarker) == owner_.id + '\n';
    if (!can_change_driver(node_.facts)) {
      fixed_driver();
      return library;
    }
    const bool follows_lock = is_ours || !fits(library) || !has_any_module(library);
    driver_ = follows_lock ? needs_.driver : library;
    set("driver_version", driver_);
    follows_lock ? own_driver() : found_driver();
    if (!survey_["fabric"].is_null()) fabric_manager(follows_lock);
    return driver_;
  }

 private:
  bool flavor_fits() const {
    const std::string& loaded = survey_["driver"]["flavor"].text();
    return loaded.empty() || needs_.module == "either" || needs_.module.empty() || needs_.module == loaded;
  }
  bool fits(const std::string& version) const { return !version.empty() && needs_.accepts(version) && flavor_fits(); }

  static bool has_module(const Value& kernel, const std::string& version) {
    const std::string& built = kernel["dkms_version"].text();
    return kernel["has_module"].boolean() && (built.empty() || built == version);
  }
  bool dkms_has(const std::string& version) const {
    return std::ranges::contains(survey_["driver"]["dkms_sources"].texts(), version);
  }
  // Otherwise the library is a stray one, which some other package depends on.
  bool has_any_module(const std::string& version) const {
    return node_.module() == version || has_module(survey_["running_kernel"], version) || dkms_has(version);
  }

  void fixed_driver() {
    const std::string library = node_.library(), module = node_.module();
    const bool is_container = node_.facts["container"].boolean();
    const std::string why = is_container        ? "a container cannot change its host's driver"
                            : !node_.has_root() ? "Ingot has no root there"
                                                : "Ingot installs drivers only under systemd";
    // It can still serve as a machine without GPUs.
    if (library.empty()) return warn("it has an NVIDIA card but no driver", cat(why, "; install ", needs_.driver));
    if (!fits(library))
      throw Error(cat("its driver ", library, " does not fit its stacks or GPUs, and ", why),
                  cat("install the driver ", needs_.driver, ", or change the stack"));
    if (module.empty() || module == library) return;
    differs(mismatch());
    work_.waiting = is_container ? "the container must be started again" : "it needs a reboot";
  }

  std::string mismatch() const {
    return cat("the loaded module is ", node_.module(), ", but the driver's library is ", node_.library());
  }

  void found_driver() {
    const Value &running = survey_["running_kernel"], &next = survey_["next_kernel"];
    if (next["name"] != running["name"] && !has_module(next, driver_))
      warn(cat("the kernel that boots next, ", next["name"].text(), ", has no module of the driver ", driver_),
           "Ingot did not install this driver; install that kernel's headers or modules before a reboot");
    if (node_.module() == driver_) return;
    build_for({running}, false);
    load(false);
  }

  // The flavor stays unless the GPUs need the other. From 560 on, NVIDIA's default is the open one.
  bool wants_open() const {
    if (needs_.module == "open" || needs_.module == "proprietary") return needs_.module == "open";
    for (const bool open : {true, false}) {
      if (node_.has(system_.driver(driver_, open, false)[0])) return open;
    }
    return major_of(driver_) >= 560;
  }

  void own_driver() {
    const std::string library = node_.library(), what = "the driver " + driver_;
    if (survey_["driver"]["from_runfile"].boolean())
      throw Error(cat("it needs ", what, ", and a driver from NVIDIA's .run installer is in the way"),
                  "remove that with `sudo nvidia-uninstall`, and apply again");
    const bool has_desktop = !node_.packages_named(R"(nvidia-driver(-\d+)?(-server)?(-open)?)").empty();
    SystemPackages packages = system_.driver(driver_, wants_open(), has_desktop);
    const bool is_installed = std::ranges::all_of(packages, [&](auto& one) { return node_.has(one); });
    if (is_installed && system_.is("ubuntu") && !node_.has_program("nvidia-smi"))
      packages.push_back(system_.driver_utilities(driver_));
    const bool installs = install_from_nvidia("driver_packages", what, packages);
    if (installs) {
      differs(library.empty()      ? what + " is missing"
              : library == driver_ ? cat("packages of ", what, " are missing")
                                   : cat("the driver is ", library, ", and the lock has ", driver_));
      prepare_for_driver();
    } else if (library != driver_) {
      throw Error(
          cat("the packages of ", what, " are installed, but the library that programs load is ", or_none(library)),
          "remove the stray libnvidia-ml, or reinstall those packages");
    }
    build_for({survey_["running_kernel"], survey_["next_kernel"]}, installs && !is_installed);
    if (node_.module() != driver_ || !flavor_fits()) load(installs);

    hold(packages);
    for (const std::string& name : node_.packages().keys()) {
      if (!installs && node_.version_of(name) == driver_) hold({{name, driver_ + "-*"}});
    }
    keep({kDriverOwner, kMachineMarker, owner_.id + '\n', "the note that the driver is Ingot's", true});
    keep({kBlacklist, kMachineMarker, "blacklist nouveau\nblacklist nova_core\n", "the ban on nouveau", true});
    // It also makes apt choose this version for what the driver's packages depend on.
    if (system_.manager() == "apt")
      keep({kAptPin, kMachineMarker,
            cat("Package: /nvidia/ /cuda/ /^libnv/ /^libxnvctrl/\nPin: version ", driver_, "-*\nPin-Priority: 1001\n"),
            "apt's pin of the driver", true});
  }

  void prepare_for_driver() {
    static const Regex kDriverVersion(R"([4-9]\d\d\.\d+(\.\d+)?)");
    work_.disturbs = work_.touches_driver = true;
    set("needs_contrib", system_.driver_needs_contrib(driver_));
    set("needs_epel", system_.manager() == "dnf" && !node_.has({"dkms"}));
    for (const auto& [name, package] : node_.packages()) {
      if (package["held"].boolean() && kDriverVersion.full_match(node_.version_of(name)))
        append("packages_to_release", name);
    }
    // With these, a kernel that an upgrade brings gets its headers, and so its module.
    for (const std::string& image : node_.packages_named(R"(linux-image-(?!unsigned|extra)[a-z][^:]*(?<!-dbg))"))
      install("kernel_headers", "kernel headers", {{replace_all(image, "-image-", "-headers-")}});
  }

  // The driver's packages build the module by themselves, as they install.
  void build_for(List kernels, bool with_packages) {
    if (kernels.size() == 2 && kernels[0] == kernels[1]) kernels.pop_back();
    for (const Value& kernel : kernels) {
      const std::string& name = kernel["name"].text();
      if (!with_packages && has_module(kernel, driver_)) continue;
      if (survey_["driver"]["unsigned_is_rejected"].boolean())
        throw Error(cat("Secure Boot would reject the module that DKMS builds for the driver ", driver_),
                    "turn Secure Boot off, enrol DKMS's key with `mokutil --import`, or install the distribution's "
                    "signed driver, which Ingot leaves alone if it fits");
      if (!kernel["has_headers"].boolean()) install("kernel_headers", "kernel headers", {system_.kernel_headers(name)});
      // Ubuntu's newer kernels need a newer GCC than its default. Only its own DKMS brings that, and not NVIDIA's.
      if (const std::string& gcc = kernel["compiler"].text(); system_.is("ubuntu") && !gcc.empty())
        install("kernel_headers", "the kernel's compiler", {{gcc}});
      if (with_packages) continue;
      require_installing("a kernel module");
      differs(cat(kernel == survey_["running_kernel"] ? "the running kernel, " : "the kernel that boots next, ", name,
                  ", has no module of the driver"));
      append("kernels_to_build_for", name);
    }
  }

  void load(bool is_new) {
    if (!is_new)
      differs(node_.module().empty()      ? "the driver's module is not loaded"
              : node_.module() == driver_ ? cat("the loaded module is not the ", needs_.module, " one")
                                          : mismatch());
    work_.disturbs = work_.touches_driver = work_.loads_driver = true;
    work_.variables.update({{"loads_driver", true},
                            {"nouveau_is_loaded", survey_["driver"]["nouveau"].boolean()},
                            {"may_reboot", !node_.is_here}});
  }

  void fabric_manager(bool is_held) {
    const Value& fabric = survey_["fabric"];
    const std::string found = node_.fabric_manager();
    const SystemPackage package = system_.fabric_manager(driver_);
    const bool replaces = found != driver_ && install_from_nvidia("fabric_packages", "Fabric Manager", {package});
    if (found != driver_) {
      differs(found.empty() ? "Fabric Manager is missing"
                            : cat("Fabric Manager is ", found, ", and must be ", driver_, " like the driver"));
    } else if (!fabric["active"].boolean() || !fabric["enabled"].boolean()) {
      differs(fabric["active"].boolean() ? "Fabric Manager does not start at boot" : "Fabric Manager is not running");
    }
    if (is_held && (replaces || node_.has(package))) hold({package});
    if (replaces && fabric["active"].boolean()) {
      work_.disturbs = true;
      set("stops_fabric", true);
    }
    if (replaces || work_.loads_driver || !fabric["active"].boolean() || !fabric["enabled"].boolean())
      set("starts_fabric", true);
    if (!fabric["bridged"].boolean()) return;
    set("fabric_is_bridged", true);
    if (install_from_nvidia("fabric_packages", "NVLSM", {{"nvlsm"}, {"infiniband-diags"}}))
      differs("NVLSM, which this board's switches need, is missing");
    if (is_held) keep({kFabricModules, kMachineMarker, "ib_umad\n", "the module that NVLSM needs at boot", true});
  }

  std::string driver_;  // that the node will have
};

}  // namespace

std::string compare_driver(const Worksheet& sheet) { return DriverComparison(sheet).compare(); }

Strings files_of_driver() { return {kDriverOwner, kAptPin, kBlacklist, kFabricModules}; }

}  // namespace ingot
