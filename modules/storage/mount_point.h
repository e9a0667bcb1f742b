// A folder at which Ingot keeps something mounted, with the unit that does so at each boot and the notes beside it.
#pragma once

#include <optional>

#include "base/files.h"
#include "base/value.h"
#include "modules/tasks/system/mount_table.h"

namespace ingot::storage {

// Nothing here looks inside what is mounted, so a server that hangs does no harm.
class MountPoint {
 public:
  explicit MountPoint(const std::string& path);
  // By its name().
  static MountPoint named(const std::string& name);
  // The cache() of each that has one.
  static Strings caches();

  // With the links on the way resolved.
  const std::string& path() const { return path_; }
  const std::string& name() const { return name_; }
  std::string unit() const { return cat("ingot-mount-", name_, ".service"); }
  fs::path cache() const { return kept(".cache"); }
  fs::path size_file() const { return kept(".size"); }
  fs::path failure_file() const { return live(".failure"); }

  // {project, mount}, or null.
  Value saved() const;
  bool is_installed(const Map& settings) const;
  void install(const Map& settings) const;
  // Leaves the folder if anything is in it.
  void uninstall() const;

  std::optional<tasks::system::Mount> mounted() const;
  // The description of what is mounted there, if the unit mounted it; otherwise null.
  Value mounted_as() const;
  void note_mounted(const Value& mount) const;

  // Of the bare folder. Throws Error if a mount would hide something.
  void require_empty() const;
  // Makes the bare folder, and closes it, so that a program fails rather than fills the root disk.
  void seal() const;

 private:
  static constexpr const char* kKept = "/var/lib/ingot-mounts/";

  fs::path kept(std::string_view suffix) const { return cat(kKept, name_, suffix); }
  fs::path live(std::string_view suffix) const { return cat("/run/ingot-mounts/", name_, suffix); }
  fs::path unit_file() const { return "/etc/systemd/system/" + unit(); }
  fs::path boot_link() const { return "/etc/systemd/system/multi-user.target.wants/" + unit(); }
  std::string unit_text(const Value& mount) const;

  std::string path_, name_;
};

}  // namespace ingot::storage
