#include "base/size.h"

#include <charconv>
#include <cmath>

#include "base/text.h"

namespace ingot {

std::optional<int64_t> parse_gibibytes(std::string_view text) {
  constexpr double kLargest = 1e12;
  const std::string spelling = lower(trim(text));
  const char* end = spelling.data() + spelling.size();
  double number = 0;
  const auto [rest, error] = std::from_chars(spelling.data(), end, number, std::chars_format::fixed);
  if (error != std::errc() || std::isnan(number) || number <= 0 || number >= kLargest) return std::nullopt;
  const std::string_view unit = trim({rest, end});
  if (unit.empty()) return static_cast<int64_t>(std::ceil(number));
  const size_t prefix = std::string_view("mgt").find(unit[0]);
  const std::string_view suffix = unit.substr(1);
  if (prefix == std::string_view::npos || !(suffix.empty() || suffix == "b" || suffix == "i" || suffix == "ib"))
    return std::nullopt;
  return static_cast<int64_t>(std::ceil(std::ldexp(number, 10 * (static_cast<int>(prefix) - 1))));
}

}  // namespace ingot
