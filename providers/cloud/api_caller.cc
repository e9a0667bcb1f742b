#include "providers/cloud/api_caller.h"

#include <algorithm>
#include <random>
#include <thread>
#include <utility>

#include "providers/cloud/api_time.h"
#include "providers/http/web_address.h"

namespace ingot {
namespace {

using namespace std::chrono_literals;
using Kind = ApiVerdict::Kind;
using std::chrono::milliseconds;

constexpr int kMostFailures = 8, kMostCorrections = 3;
constexpr milliseconds kFirstPause = 50ms, kFirstThrottledPause = 100ms, kLongestPause = 15s, kLongestCall = 5min;
// A service that never answered is most likely named wrongly. One that did is worth waiting for.
constexpr milliseconds kFirstContact = 2s, kOutage = 60s, kGivenUpFor = 5s;

// Between half and all of the first pause, doubled for each earlier one.
milliseconds jittered(milliseconds first, int earlier) {
  thread_local std::minstd_rand random(std::random_device{}());
  const int64_t longest = std::min(first * (1 << earlier), kLongestPause).count();
  return milliseconds(std::uniform_int_distribution<int64_t>(longest / 2, longest)(random));
}

milliseconds retry_after(const HttpResponse& response) {
  const auto header = response.headers.find("retry-after");
  if (header == response.headers.end()) return {};
  const int64_t now = epoch_seconds();
  const int64_t seconds = parse_integer(header->second).value_or(parse_timestamp(header->second).value_or(now) - now);
  return std::chrono::seconds(std::clamp<int64_t>(seconds, 0, 86400));
}

}  // namespace

// One call's history, and whether it goes on.
class ApiCaller::Attempts {
 public:
  Attempts(ApiCaller& caller, const ApiCall& call) : caller_(caller), call_(call) { caller_.places_.acquire(); }
  Attempts(const Attempts&) = delete;
  Attempts& operator=(const Attempts&) = delete;
  // The place is kept through pauses, so a service that throttles slows the callers that wait behind.
  ~Attempts() { caller_.places_.release(); }

  HttpResponse run() {
    try {
      while (!succeeded() && paused()) continue;
    } catch (const std::exception& error) {
      Diagnostic said = describe(error);
      throw ApiError(std::move(said.message), std::move(said.hint), 0, "", in_doubt_);
    }
    if (verdict_.kind == Kind::success) return std::move(response_);
    throw ApiError(
        cat(call_.action, " failed", made_ > 1 ? cat(" after ", made_, " attempts") : "", ": ",
            printable(verdict_.message), verdict_.code.empty() ? "" : cat(" (", printable(verdict_.code), ')')),
        verdict_.hint, response_.status, verdict_.code, in_doubt_);
  }

 private:
  bool is_last() const { return made_ == caller_.settings_.most_attempts + corrections_ && made_ > corrections_; }

  bool succeeded() {
    caller_.throw_if_given_up();
    const HttpRequest request = call_.build();
    Delivery delivery = caller_.settings_.delivery;
    delivery.verbatim = true;
    delivery.new_connection = call_.repeat == Repeat::never;
    ++made_;
    response_ = {};
    unreachable_ = false;
    try {
      response_ = exchange(request, caller_.settings_.downloads, delivery);
    } catch (const NetworkError& error) {
      in_doubt_ |= error.sent;
      unreachable_ = !error.sent;
      if (unreachable_) caller_.note_unreachable(request.url, error, is_last());
      verdict_ = {.kind = error.sent ? Kind::fault : Kind::busy,
                  .message = cat("no answer came from ", WebAddress(request.url).origin(), ": ", error.reason)};
      return false;
    }
    caller_.note_answer();
    const bool doubted = std::exchange(in_doubt_, true);  // stands if the judge throws
    verdict_ = call_.judge(response_);
    in_doubt_ = doubted || verdict_.kind == Kind::fault;
    return verdict_.kind == Kind::success;
  }

  // Returns false, at once, if there is to be no other attempt.
  bool paused() {
    const Kind kind = verdict_.kind;
    if (kind == Kind::corrected) return ++corrections_ <= kMostCorrections;
    if (kind == Kind::refused || (kind == Kind::fault && call_.repeat == Repeat::never) || is_last()) return false;
    if (kind != Kind::throttled && !unreachable_ && ++failures_ == kMostFailures) return false;
    // An attempt that reaches nothing burdens no one, so those stay close together.
    const int earlier = std::min(made_ - corrections_ - 1, unreachable_ ? 4 : 16);
    const milliseconds pause =
        jittered(kind == Kind::throttled ? kFirstThrottledPause : kFirstPause, earlier) + retry_after(response_);
    if (Clock::now() + pause > deadline_) return false;
    std::this_thread::sleep_for(pause);
    return true;
  }

  ApiCaller& caller_;
  const ApiCall& call_;
  const Clock::time_point deadline_ = Clock::now() + kLongestCall;
  int made_ = 0, failures_ = 0, corrections_ = 0;
  bool in_doubt_ = false, unreachable_ = false;
  HttpResponse response_;
  ApiVerdict verdict_;
};

HttpResponse ApiCaller::call(const ApiCall& call) { return Attempts(*this, call).run(); }

void ApiCaller::note_answer() {
  const std::lock_guard lock(mutex_);
  has_answered_ = true;
  unreachable_since_.reset();
  given_up_until_ = {};
}

void ApiCaller::note_unreachable(const std::string& url, const NetworkError& error, bool last_attempt) {
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  if (!unreachable_since_) unreachable_since_ = now;
  if (!last_attempt && now - *unreachable_since_ < (has_answered_ ? kOutage : kFirstContact)) return;
  // Every caller gets the same words, so that they are shown once.
  if (now >= given_up_until_) given_up_because_ = cat("cannot reach ", WebAddress(url).origin(), ": ", error.reason);
  given_up_until_ = now + kGivenUpFor;
  throw Error(given_up_because_, settings_.unreachable_hint);
}

void ApiCaller::throw_if_given_up() {
  const std::lock_guard lock(mutex_);
  if (Clock::now() < given_up_until_) throw Error(given_up_because_, settings_.unreachable_hint);
}

}  // namespace ingot
