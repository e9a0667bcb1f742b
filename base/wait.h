// Waiting for something that sends no notice.
#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

namespace ingot {

// Whether `done()` became true within the limit.
bool wait_until(std::chrono::milliseconds limit, const auto& done) {
  using std::chrono::milliseconds;
  const auto deadline = std::chrono::steady_clock::now() + limit;
  for (milliseconds pause(1); !done(); pause = std::min(pause * 2, milliseconds(25))) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

}  // namespace ingot
