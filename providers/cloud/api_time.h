// Times as clouds write them, to and from seconds since 1970.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace ingot {

int64_t epoch_seconds();
// ISO 8601 with Z, UTC, an offset or no zone; or a date as HTTP writes it.
std::optional<int64_t> parse_timestamp(const std::string& text);
// In UTC, by strftime's format.
std::string format_timestamp(int64_t seconds, const char* format = "%FT%TZ");

}  // namespace ingot
