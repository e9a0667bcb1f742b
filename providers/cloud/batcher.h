// Joins what many threads ask at about the same time into one request.
#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>

#include "base/text.h"
#include "base/value.h"

namespace ingot {

class Batcher {
 public:
  // Gives an answer for each name, or leaves it out.
  using Request = std::function<Map(const Strings& names)>;

  explicit Batcher(Request request) : request_(std::move(request)) {}

  // The answer from a request that starts after this call, or null. Throws what that request throws.
  // The longer requests keep coming, the longer the gaps between them.
  Value ask(const std::string& name);

 private:
  using Clock = std::chrono::steady_clock;
  struct Batch {
    Strings names;
    Map answers;
    std::exception_ptr failure;
    bool done = false;
  };

  Request request_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::shared_ptr<Batch> next_;
  bool is_asking_ = false;
  Clock::time_point busy_since_, last_end_;
};

}  // namespace ingot
