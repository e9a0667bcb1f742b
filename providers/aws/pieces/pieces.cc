#include "providers/aws/pieces/pieces.h"

namespace ingot::aws {

std::string unique_name(const Call& call) {
  constexpr size_t kLongest = 64;
  const std::string words = cat("ingot-", call.address.substr(call.address.rfind('.') + 1), '-', call.deployment.name,
                                '-', group_of_piece(call.address));
  return cat(replace_all(words, ".", "-").substr(0, kLongest - 1 - call.key.size()), '-', call.key);
}

std::string group_of_piece(const std::string& address) {
  const size_t start = address.find('.') + 1;
  return address.substr(start, address.rfind('.') - start);
}

}  // namespace ingot::aws
