// The agent's operations on storage. Those that may lack a program find `manager`, and the `packages` to install first.
#pragma once

#include "modules/module.h"

namespace ingot {

// Keeps something mounted, now and after each boot.
// Arguments: mount (see mount_source.h), project, size (in GiB, of a disk), and the flags absent, recorded (the state
// knows of it) and interrupt. Finds: unmounts, lacks_rclone, and why it is `needless`, with `warns` if that is news.
extern const Module kMountModule;
// Makes a file system on the disk with that `serial`, if probing finds nothing on it.
extern const Module kFormatModule;
// Arguments: micromamba, index.
extern const Module kRcloneModule;
// Exports a folder over NFS. Arguments: path, clients, root_squash, project, absent, recorded. Finds: dropped clients.
extern const Module kExportModule;

// To any bucket. They are lost if the machine is terminated.
Strings unfinished_uploads();
// What unmounting `path` would disturb, or null if nothing is mounted there.
Value probe_mount_users(const Request& request);
// Those of the `clients` that hold a file open.
Value probe_export_users(const Request& request);

// What a mount's systemd unit runs: `start`, and then `finish`.
void run_mount_step(const std::string& step, const std::string& name);

}  // namespace ingot
