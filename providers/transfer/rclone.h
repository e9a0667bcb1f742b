// Runs the pinned rclone, untouched by the user's own settings for it, and reads its log.
#pragma once

#include "base/value.h"
#include "providers/transfer/remote.h"

namespace ingot::transfer {

class Rclone {
 public:
  // Installs it in the user's cache if it is not there, and says so first.
  Rclone(Downloads downloads, const std::function<void(const std::string&)>& note);

  struct Job {
    std::string command;
    std::vector<const End*> ends;  // the source first
    Strings flags;
    std::string input;
    std::function<void(const Value&)> on_log = [](const Value&) {};
    bool may_be_missing = false;  // a first end that is not there gives no output, and no error
  };
  // Returns what it printed. Throws Error.
  std::string run(const Job& job) const;

 private:
  Downloads downloads_;
  fs::path program_;
};

}  // namespace ingot::transfer
