// What is mounted now. Reading it touches no file system, so one that hangs does no harm.
#pragma once

#include "base/text.h"

namespace ingot::tasks::system {

struct Mount {
  std::string device, path, type, options;
  std::string root;  // the part of its file system that it shows

  bool bound() const { return root != "/"; }
};

// The kernel writes a space as \040.
std::string without_octal_escapes(std::string field);

// Of those on one path, only the one on top.
std::vector<Mount> mount_table();

}  // namespace ingot::tasks::system
