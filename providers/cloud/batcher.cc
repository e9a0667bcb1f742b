#include "providers/cloud/batcher.h"

#include <thread>

namespace ingot {

Value Batcher::ask(const std::string& name) {
  constexpr std::chrono::seconds kLongestGap{2}, kIdle{10};
  constexpr int kBusyTimePerGap = 32;
  std::unique_lock lock(mutex_);
  const bool leads = !next_;
  if (leads) next_ = std::make_shared<Batch>();
  const std::shared_ptr<Batch> batch = next_;
  batch->names.push_back(name);
  changed_.wait(lock, [&] { return leads ? !is_asking_ : batch->done; });

  if (leads) {
    if (Clock::now() - last_end_ > kIdle) busy_since_ = Clock::now();
    const auto start = last_end_ + std::min<Clock::duration>((last_end_ - busy_since_) / kBusyTimePerGap, kLongestGap);
    is_asking_ = true;
    lock.unlock();
    std::this_thread::sleep_until(start);
    lock.lock();
    next_.reset();
    lock.unlock();
    try {
      batch->answers = request_(batch->names);
    } catch (...) {
      batch->failure = std::current_exception();
    }
    lock.lock();
    batch->done = true;
    is_asking_ = false;
    last_end_ = Clock::now();
    changed_.notify_all();
  }
  if (batch->failure) std::rethrow_exception(batch->failure);
  return batch->answers[name];
}

}  // namespace ingot
