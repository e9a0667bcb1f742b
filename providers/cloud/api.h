// Calling a cloud's API: which failures are worth another try, how long to wait, and what a failure may have done.
#pragma once

#include <chrono>

#include "base/error.h"
#include "providers/http/http.h"

namespace ingot {

// The API's last word, after whatever retries were worth it. It is no TransientError, so the engine adds none.
class ApiError : public Error {
 public:
  ApiError(std::string message, std::string hint, int status, std::string code, bool in_doubt)
      : Error(std::move(message), std::move(hint)), status(status), code(std::move(code)), in_doubt(in_doubt) {}
  int status;        // 0 if no answer came
  std::string code;  // the cloud's own, such as InvalidGroup.NotFound
  bool in_doubt;     // one of the attempts may have taken effect, whatever the last was told
};

// What to do when an attempt may have taken effect: its answer was lost, or was a server's error.
enum class Repeat {
  safe,  // the call only reads, carries a token, or does no harm twice
  never  // the caller must look first. An attempt that was throttled, or never sent, is still made again
};

// Calls `done` until it returns true, at once and then with growing pauses. Throws Error, naming `what`, past the
// limit.
void wait_for(std::string_view what, std::chrono::seconds limit, const std::function<bool()>& done);

}  // namespace ingot
