// One end of a transfer, as rclone reaches it.
#pragma once

#include <memory>

#include "base/process.h"
#include "engine/config/downloads.h"

namespace ingot::transfer {

struct Remote {
  std::string identity;  // the same for ends that see the same files
  std::string root;      // ends in a slash
  // rclone's settings, by their names in its config file. None is secret.
  std::map<std::string, std::string> settings;
  std::string aws_config;        // sections for the AWS config file that rclone reads
  std::string ca_bundle;         // in PEM, trusted beside the project's
  std::shared_ptr<void> upkeep;  // what must go on while it is in use
};

Remote local_remote();

// A folder of a node, through its `login` command; this machine's if that is empty. With `must_be_mounted`, it
// throws Error unless something is mounted there, since the files would land on the node's own disk.
Remote node_remote(const std::string& login, const std::string& folder, bool must_be_mounted);

// Throws Error unless it can be listed.
Remote bucket_remote(const std::string& bucket, const std::string& region, const std::string& profile);

struct End {
  Remote remote;
  std::string path;   // below the root, with no slash at either end
  std::string shown;  // as the user wrote it
};

}  // namespace ingot::transfer
