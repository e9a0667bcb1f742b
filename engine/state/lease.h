// The right to write a team's state, which ends unless its holder renews it.
#pragma once

#include <chrono>

#include "base/value.h"

namespace ingot {

struct Lease {
  std::string id;  // random
  std::string holder;
  std::string since;  // by the holder's clock, and only ever shown
  std::chrono::seconds length{0};
  // Where `pid` and `started` name one process; empty if that cannot be told.
  std::string machine;
  int64_t pid = 0;
  std::string started;

  static Lease for_this_process(std::string holder, std::chrono::seconds length);
  static Lease from_value(const Value& value);
  Value to_value() const;

  // False unless it ran here and is proven gone.
  bool holder_has_died() const;
};

// 2031-05-17 09:30:00 UTC
std::string time_now();

}  // namespace ingot
