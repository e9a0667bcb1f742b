// What a machine is told at its first boot, through cloud-init, and what it tells back on its console.
#pragma once

#include "base/text.h"

namespace ingot {

// Lets these lines of authorized_keys log in as `user`, and keeps packages from moving by themselves.
std::string cloud_config(const std::string& user, const Strings& keys);

// The last host key that the console shows, as TYPE BASE64, ed25519 if there is one; empty if none.
std::string host_key_on_console(std::string_view console);

// For the login's shell. Each prints a line when it is done, and the second `grown` if it worked.
constexpr const char* kAwaitFirstBoot =
    "if command -v cloud-init >/dev/null; then timeout 900 cloud-init status --wait >/dev/null 2>&1; fi; echo booted";
constexpr const char* kGrowRoot =
    "if command -v cloud-init >/dev/null; then "
    "{ sudo -n cloud-init single --name growpart --frequency always && "
    "sudo -n cloud-init single --name resizefs --frequency always; } >/dev/null 2>&1 && echo grown; fi";

}  // namespace ingot
