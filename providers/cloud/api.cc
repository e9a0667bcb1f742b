#include "providers/cloud/api.h"

#include <algorithm>
#include <thread>

namespace ingot {

void wait_for(std::string_view what, std::chrono::seconds limit, const std::function<bool()>& done) {
  using Clock = std::chrono::steady_clock;
  constexpr Clock::duration kFirstPause = std::chrono::milliseconds(50), kLongestPause = std::chrono::seconds(5);
  const Clock::time_point deadline = Clock::now() + limit;
  for (Clock::duration pause = kFirstPause; !done(); pause = std::min(pause * 3 / 2, kLongestPause)) {
    const Clock::duration left = deadline - Clock::now();
    if (left <= Clock::duration::zero()) throw Error(cat("gave up waiting for ", what, " after ", limit.count(), " s"));
    std::this_thread::sleep_for(std::min(pause, left));
  }
}

}  // namespace ingot
