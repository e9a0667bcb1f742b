// Living with listings that lag: an object that was just made may not show, and that proves nothing yet.
#pragma once

#include "engine/provider.h"
#include "providers/cloud/api_time.h"

namespace ingot {

// The seconds after which a listing is believed: 30, or INGOT_CLOUD_LAG.
int64_t listing_lag();

// Gives the object, or null if it does not show.
using Look = std::function<Value()>;

// Looks until the object shows, or until anything made at the time `since` would have. With null, looks once.
Value look_past_lag(const Value& since, const Look& look);

// For a create that takes no token. Gives the object that an earlier attempt made, or else notes and commits the time
// as the output `note`, and calls `make`, which uses Repeat::never. Gives what `look` finds afterwards.
// To settle the same attempt in destroy: look_past_lag(call.outputs[note], look).
Value create_once(const Call& call, const std::string& note, const Look& look, const std::function<void()>& make);

// Makes the call again for as long as it fails with one of these codes, which say that the cloud has not caught up.
void retry_while(const Strings& codes, int64_t seconds, const std::function<void()>& call);
// Whether the call succeeded; false if it failed with one of these codes.
bool unless_code(const Strings& codes, const std::function<void()>& call);

}  // namespace ingot
