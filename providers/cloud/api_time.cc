#include "providers/cloud/api_time.h"

#include <cstring>
#include <ctime>
#include <string_view>

namespace ingot {

int64_t epoch_seconds() { return time(nullptr); }

std::optional<int64_t> parse_timestamp(const std::string& text) {
  for (const char* format : {"%Y-%m-%dT%T", "%Y-%m-%d %T", "%a, %d %b %Y %T"}) {
    tm parts{}, zone{};
    const char* rest = strptime(text.c_str(), format, &parts);
    if (!rest) continue;
    rest += strspn(rest, ".0123456789 ");
    const std::string_view name = rest;
    if (!name.empty() && name != "UTC" && name != "GMT" && !strptime(rest, "%z", &zone)) break;
    return timegm(&parts) - zone.tm_gmtoff;
  }
  return std::nullopt;
}

std::string format_timestamp(int64_t seconds, const char* format) {
  const time_t moment = seconds;
  tm parts{};
  gmtime_r(&moment, &parts);
  char text[64];
  return {text, strftime(text, sizeof text, format, &parts)};
}

}  // namespace ingot
