// Sizes of disks as people write them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace ingot {

// "200GB", "1.5 TiB", "200". As on clouds' own pages, a GB is a GiB and a TB is 1024 of them; so is a bare number.
// Rounds up. Gives nothing unless the size is above zero.
std::optional<int64_t> parse_gibibytes(std::string_view text);

}  // namespace ingot
