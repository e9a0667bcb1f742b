// Listing, copying and mirroring files between two ends.
#pragma once

#include <optional>

#include "providers/transfer/rclone.h"

namespace ingot::transfer {

struct Entry {
  std::string path;
  bool is_folder = false;
  int64_t bytes = 0;
  std::string modified;  // ISO 8601 in UTC; empty for a folder
};

enum class Presence { none, file, folder };
// In a bucket, a folder is there only if something is in it.
Presence presence_of(const Rclone& rclone, const End& end);
std::vector<Entry> list(const Rclone& rclone, const End& end, bool recursive);

struct Tally {
  int64_t files = 0, total_files = 0, bytes = 0, total_bytes = 0, checked = 0;
  double bytes_per_second = 0;
  std::optional<int64_t> seconds_left;
};

// What it takes to make one folder the same as another.
struct Differences {
  Strings copies;   // missing or older at the destination
  Strings retimed;  // the same but for their times
  Strings newer;    // changed later at the destination
  Strings extra;    // only at the destination
};

class Transfer {
 public:
  struct Settings {
    int64_t parallel = 0;
    bool by_checksum = false;  // and not by size and time
    std::function<void(const Tally&)> on_progress;
    std::function<void(const std::string&)> on_warning;
  };
  // Throws Error if one end is inside the other.
  Transfer(const Rclone& rclone, End source, End destination, Settings settings);

  // Replaces what differs, and deletes nothing.
  Tally copy(Presence source) const;
  // Changes nothing.
  Differences compare() const;
  // Unless told to, it leaves a file that has become newer at the destination since the comparison.
  Tally copy(const Strings& names, bool over_newer) const;
  void remove(const Strings& names) const;

 private:
  Tally run(const std::string& command, Strings flags, const Strings* names,
            const std::function<void(const Value&)>& on_skipped = {}) const;

  const Rclone& rclone_;
  const End source_, destination_;
  const Settings settings_;
};

}  // namespace ingot::transfer
