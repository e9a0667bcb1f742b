// The retry loop of every cloud. The cloud builds each request and judges each answer.
#pragma once

#include <mutex>
#include <semaphore>

#include "providers/cloud/api.h"
#include "providers/http/exchange.h"

namespace ingot {

struct ApiVerdict {
  enum class Kind {
    success,
    refused,    // for good, and with no effect
    corrected,  // with no effect, and the next request will be built differently
    throttled,  // with no effect; tried again for minutes
    busy,       // with no effect; tried again a few times
    fault       // perhaps with an effect
  };
  Kind kind = Kind::success;
  std::string code, message, hint;
};

struct ApiCall {
  std::string action;                  // for messages
  std::function<HttpRequest()> build;  // before each attempt, since signatures and credentials age
  std::function<ApiVerdict(const HttpResponse&)> judge;
  Repeat repeat = Repeat::safe;
};

// The way to one service. Any number of threads may call; a few at a time are let through.
class ApiCaller {
 public:
  struct Settings {
    Downloads downloads;
    Delivery delivery{.connect_limit = std::chrono::seconds(5)};
    int most_attempts = 0;  // a limit below the loop's own, unless 0
    std::string unreachable_hint;
  };
  explicit ApiCaller(Settings settings) : settings_(std::move(settings)) {}

  // Throws only ApiError. What `build` throws comes with no status and no code, so it cannot pass for the API's answer.
  HttpResponse call(const ApiCall& call);

 private:
  using Clock = std::chrono::steady_clock;
  class Attempts;

  void note_answer();
  // Throws if the service has been out of reach for too long.
  void note_unreachable(const std::string& url, const NetworkError& error, bool last_attempt);
  void throw_if_given_up();

  const Settings settings_;
  std::counting_semaphore<> places_{24};
  std::mutex mutex_;
  bool has_answered_ = false;
  std::optional<Clock::time_point> unreachable_since_;
  Clock::time_point given_up_until_;
  std::string given_up_because_;
};

}  // namespace ingot
