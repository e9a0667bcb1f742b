// A file that is on no disk and ends with this process, which the user's other programs can read by its path.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace ingot::transfer {

class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes) : file_(memfd_create("ingot", MFD_CLOEXEC)) {
    if (!file_) throw system_error("cannot make a file in memory");
    write_all(file_.get(), bytes);
  }

  std::string path() const { return cat("/proc/", getpid(), "/fd/", file_.get()); }
  // In one step, for whoever opens it next.
  void replace(std::string_view bytes) const {
    if (dup3(MemoryFile(bytes).file_.get(), file_.get(), O_CLOEXEC) < 0)
      throw system_error("cannot replace a file in memory");
  }

 private:
  Descriptor file_;
};

}  // namespace ingot::transfer
