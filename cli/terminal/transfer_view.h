// How listings and transfers look.
#pragma once

#include <chrono>
#include <set>

#include "providers/transfer/transfer.h"
#include "terminal/style.h"

namespace ingot {

// "512 B", "1.5 GiB"
std::string format_bytes(int64_t bytes);
Styled listing_table(const std::vector<transfer::Entry>& entries);
// A heading and the first few names; nothing if there are none.
Styled name_list(const Strings& names, const std::string& heading, Color color, size_t most);

// One line that stays up to date on a terminal; elsewhere, a line every ten seconds.
class TransferProgress {
 public:
  TransferProgress() = default;
  TransferProgress(const TransferProgress&) = delete;
  TransferProgress& operator=(const TransferProgress&) = delete;
  ~TransferProgress() { clear(); }

  void show(const transfer::Tally& tally);
  void warn(const std::string& text);
  static void clear();

 private:
  std::chrono::steady_clock::time_point next_line_ = std::chrono::steady_clock::now() + std::chrono::seconds(2);
  std::set<std::string> warned_;
};

}  // namespace ingot
