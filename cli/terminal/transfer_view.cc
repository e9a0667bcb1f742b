#include "cli/terminal/transfer_view.h"

#include "terminal/console.h"

namespace ingot {
namespace {

std::string progress_line(const transfer::Tally& tally) {
  if (tally.total_files == 0) return cat("compared ", counted(tally.checked, "file"));
  return cat(tally.files, " of ", counted(tally.total_files, "file"), ", ", format_bytes(tally.bytes), " of ",
             format_bytes(tally.total_bytes), ", ", format_bytes(static_cast<int64_t>(tally.bytes_per_second)), "/s",
             tally.seconds_left ? cat(", ", format_seconds(static_cast<double>(*tally.seconds_left)), " left") : "");
}

}  // namespace

std::string format_bytes(int64_t bytes) {
  std::string text = cat(bytes, " B");
  auto size = static_cast<double>(bytes);
  for (const char* unit : {" KiB", " MiB", " GiB", " TiB"}) {
    size /= 1024;
    if (size >= 1) text = fixed(size, 1) + unit;
  }
  return text;
}

Styled listing_table(const std::vector<transfer::Entry>& entries) {
  std::vector<std::vector<Styled>> rows;
  for (const transfer::Entry& entry : entries) {
    rows.push_back({entry.is_folder ? "" : format_bytes(entry.bytes), Styled(entry.modified, Color::dim),
                    entry.is_folder ? Styled(entry.path + '/', Color::cyan) : Styled(entry.path)});
  }
  return table(rows);
}

Styled name_list(const Strings& names, const std::string& heading, Color color, size_t most) {
  if (names.empty()) return {};
  Styled text(cat(heading, " (", counted(names.size(), "file"), "):\n"), color);
  for (size_t at = 0; at < std::min(names.size(), most); ++at) text += cat("  ", names[at], '\n');
  if (names.size() > most) text += cat("  and ", names.size() - most, " more; --dry-run lists all\n");
  return text;
}

void TransferProgress::show(const transfer::Tally& tally) {
  if (console().is_live()) return console().show_live({progress_line(tally)});
  const auto now = std::chrono::steady_clock::now();
  if (now < next_line_) return;
  next_line_ = now + std::chrono::seconds(10);
  console().note(progress_line(tally) + '\n');
}

void TransferProgress::warn(const std::string& text) {
  if (warned_.insert(text).second) console().note({cat("warning: ", text, '\n'), Color::yellow});
}

void TransferProgress::clear() {
  if (console().is_live()) console().show_live({});
}

}  // namespace ingot
