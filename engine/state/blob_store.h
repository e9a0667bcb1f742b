// A team's state, in any store with conditional writes. The lease and the newest entries are in one object, and every
// write to it names the one before, so a writer that has lost its lease cannot write.
#pragma once

#include <memory>
#include <mutex>
#include <thread>

#include "engine/state/blobs.h"
#include "engine/state/head.h"
#include "engine/state/store.h"

namespace ingot {

class BlobStore : public Store {
 public:
  static constexpr size_t kVersionsKept = 50;

  struct Settings {
    std::string url;     // for messages
    std::string folder;  // in front of every name: empty, or ending in a slash
    std::chrono::seconds lease{60};
    // Any thread may call these.
    std::function<void(const std::string&)> tell = [](const std::string&) {};
    std::function<void()> on_lease_lost = [] {};
  };

  BlobStore(std::unique_ptr<Blobs> blobs, Settings settings);
  ~BlobStore() override;

  // Waits out a lease whose renewal is overdue.
  void lock(const std::string& holder) override;
  Snapshot load() override;
  // If this fails for another cause than a lost lease, the batch may still be written later, whole.
  void append(std::span<const StoreEntry> batch, int64_t expected_sequence) override;

  // Keeps a version if anything changed, and gives up the lease. Any thread may call. Failures are told, not thrown.
  void release() noexcept;
  // Ends whoever's lease there is, and returns it.
  std::optional<Lease> break_lease();

  std::vector<StateVersion> versions();
  Snapshot load_version(const StateVersion& version);

  void create_container() { blobs_->create_container(); }

 private:
  std::string name_of(std::string_view object) const { return cat(settings_.folder, object); }
  std::string shown(std::string_view object) const { return cat(settings_.url, '/', object); }

  // Returns the head's age.
  std::optional<std::chrono::seconds> read_head();
  // False if the head has moved on since it was read.
  bool read_parts();
  void wait_until_free();
  void require_conditions();
  void renew_until(const std::stop_token& stop);

  // Nothing if someone else's write came first.
  std::optional<std::string> put(const std::string& object, const std::string& bytes, std::string expected);
  bool try_write_head();
  void write_head();
  std::string write_data(const StateChanges& changes);
  void spill();
  void keep_version();
  void compact();
  Strings unused_data();
  StateChanges all_entries() const;

  const std::unique_ptr<Blobs> blobs_;
  const Settings settings_;
  std::mutex mutex_;  // for all below, and the blobs
  StateHead head_;
  std::string tag_;  // empty if there is no head
  std::vector<StateChanges> parts_;
  std::string lease_id_;
  bool held_ = false;
  bool wrote_data_ = false;
  std::string successor_;  // who has the lease that this store lost
  std::jthread renewer_;
};

}  // namespace ingot
