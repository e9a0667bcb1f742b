// Answers that are asked for once in a run, however many threads want them.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>

#include "base/value.h"

namespace ingot {

class Memo {
 public:
  // A failure is not kept: the next caller asks again.
  Value get(const std::string& question, const std::function<Value()>& ask) {
    Entry& entry = [&]() -> Entry& {
      const std::lock_guard lock(mutex_);
      return entries_[question];
    }();
    const std::lock_guard lock(entry.mutex);
    if (!entry.answer) entry.answer = ask();
    return *entry.answer;
  }

 private:
  struct Entry {
    std::mutex mutex;
    std::optional<Value> answer;
  };
  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
};

}  // namespace ingot
