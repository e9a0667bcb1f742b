// A team's store as a command uses it: it tells the user what happens, and Ctrl-C releases its lease.
#pragma once

#include "engine/state/blob_store.h"
#include "providers/state/team_blobs.h"

namespace ingot {

class TeamStore : public BlobStore {
 public:
  TeamStore(const StateLocation& location, const std::string& env, const BlobAccess& access,
            std::function<void()> on_lease_lost);
  ~TeamStore() override;

  void lock(const std::string& holder) override;
  void append(std::span<const StoreEntry> batch, int64_t expected_sequence) override;

  std::function<void()> after_first_append;
};

// With the environment's folder.
std::string state_url(const StateLocation& location, const std::string& env);

}  // namespace ingot
