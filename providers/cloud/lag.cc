#include "providers/cloud/lag.h"

#include <algorithm>

#include "providers/cloud/api.h"

namespace ingot {
namespace {

constexpr std::chrono::seconds kMargin{300};

}  // namespace

int64_t listing_lag() {
  constexpr int64_t kUsual = 30;
  const std::string text = env("INGOT_CLOUD_LAG");
  const std::optional<int64_t> seconds = text.empty() ? kUsual : parse_seconds(text);
  if (!seconds) throw Error(cat("INGOT_CLOUD_LAG must be a length of time such as 30s, not `", printable(text), '`'));
  return *seconds;
}

Value look_past_lag(const Value& since, const Look& look) {
  // The time may be from a teammate's clock, which may be ahead.
  const int64_t settled = std::min(since.integer(), epoch_seconds()) + listing_lag();
  Value found;
  wait_for("the cloud's listing", std::chrono::seconds(listing_lag()) + kMargin, [&] {
    const bool is_believed = listing_lag() == 0 || epoch_seconds() > settled;
    found = look();
    return is_believed || !found.is_null();
  });
  return found;
}

Value create_once(const Call& call, const std::string& note, const Look& look, const std::function<void()>& make) {
  constexpr int kAttempts = 4;
  if (Value found = look_past_lag(call.outputs[note], look); !found.is_null()) return found;
  for (int attempt = 1;; ++attempt) {
    call.note({{note, epoch_seconds()}});
    call.commit();
    try {
      make();
      break;
    } catch (const ApiError& error) {
      if (!error.in_doubt) call.note({{note, {}}});
      if (!error.in_doubt || attempt == kAttempts) throw;
      if (Value found = look_past_lag(epoch_seconds(), look); !found.is_null()) return found;
    }
  }
  Value found;
  wait_for(cat(call.address, " to be listed"), kMargin, [&] { return !(found = look()).is_null(); });
  return found;
}

void retry_while(const Strings& codes, int64_t seconds, const std::function<void()>& call) {
  const int64_t deadline = epoch_seconds() + seconds;
  wait_for("the cloud to catch up", std::chrono::seconds(seconds) + kMargin,
           [&] { return unless_code(epoch_seconds() > deadline ? Strings() : codes, call); });
}

bool unless_code(const Strings& codes, const std::function<void()>& call) {
  try {
    call();
    return true;
  } catch (const ApiError& error) {
    if (!std::ranges::contains(codes, error.code)) throw;
    return false;
  }
}

}  // namespace ingot
