#include "providers/cloud/first_boot.h"

#include "base/json.h"
#include "providers/ssh_client/encoding.h"

namespace ingot {
namespace {

constexpr const char* kKeysBegin = "-----BEGIN SSH HOST KEY KEYS-----";
constexpr const char* kKeysEnd = "-----END SSH HOST KEY KEYS-----";

// They would hold apt's lock while the stack is installed, and later move the kernel away from the driver.
constexpr const char* kNoUnattendedUpgrades =
    "APT::Periodic::Update-Package-Lists \"0\";\n"
    "APT::Periodic::Unattended-Upgrade \"0\";\n";

Value file(const char* path, const char* mode, const std::string& content) {
  return Map{{"path", path}, {"permissions", mode}, {"content", content}};
}

}  // namespace

std::string cloud_config(const std::string& user, const Strings& keys) {
  // cloud-init shows them at the first boot only, and a console forgets.
  const std::string show_host_keys = cat("#!/bin/sh\n{ echo ", kKeysBegin, "; cat /etc/ssh/ssh_host_*_key.pub; echo ",
                                         kKeysEnd, "; } >/dev/console\n");
  Map config = {{"package_upgrade", false},
                {"write_files", List{file("/etc/apt/apt.conf.d/99ingot-no-upgrades", "0644", kNoUnattendedUpgrades),
                                     file("/var/lib/cloud/scripts/per-boot/ingot-host-keys", "0755", show_host_keys)}}};
  if (!keys.empty()) config.set("ssh_authorized_keys", keys);
  if (user == "root") config.set("disable_root", false);
  if (user != "root") config.set("user", Map{{"name", user}});
  // JSON is YAML, and leaves no doubt about quoting.
  return cat("#cloud-config\n", to_json(config), '\n');
}

std::string host_key_on_console(std::string_view console) {
  std::string best, of_block;
  bool is_inside = false;
  for (const std::string& line : lines(console)) {
    if (line.contains(kKeysBegin)) {
      is_inside = true;
      of_block.clear();
    } else if (line.contains(kKeysEnd)) {
      is_inside = false;
      if (!of_block.empty()) best = of_block;
    }
    if (!is_inside || of_block.starts_with("ssh-ed25519")) continue;
    // The kernel and the logger put their own words in front.
    const Strings parts = words(line);
    for (size_t i = 0; i + 1 < parts.size(); ++i) {
      if (parts[i] != "ssh-ed25519" && parts[i] != "ssh-rsa" && parts[i] != "ecdsa-sha2-nistp256") continue;
      if (const auto key = ssh::PublicKey::parse(cat(parts[i], ' ', parts[i + 1]))) of_block = key->line();
    }
  }
  return best;
}

}  // namespace ingot
