// Keeps credentials between calls, and renews them in time.
#include <algorithm>

#include "providers/aws/api/credentials.h"
#include "providers/cloud/api_time.h"

namespace ingot::aws {
namespace {

// In seconds.
constexpr int64_t kRenewedBefore = 300, kRest = 30;

class KeptCredentials {
 public:
  explicit KeptCredentials(Surroundings surroundings) : surroundings_(std::move(surroundings)) {}

  Credentials get(const Credentials* refused) {
    const std::lock_guard lock(mutex_);
    const int64_t now = epoch_seconds();
    // A refusal may have another cause, so it is believed only now and then.
    const bool stale = refused && kept_.expires != 0 && refused->key_id == kept_.key_id &&
                       refused->token == kept_.token && now >= believe_refusal_at_;
    if (stale) believe_refusal_at_ = now + kRest;
    if (stale || now >= renew_at_) renew();
    const bool usable = !kept_.key_id.empty() && (kept_.expires == 0 || now < kept_.expires);
    if (failure_ && !usable && !refused) throw Error(*failure_);
    return kept_;
  }

 private:
  // A failure is kept too, so that the threads that wait do not each try in turn.
  void renew() {
    try {
      kept_ = find_credentials(surroundings_);
      failure_.reset();
      const int64_t now = epoch_seconds(), life = kept_.expires - now;
      renew_at_ = now + (life > 0 ? std::max(life - kRenewedBefore, (life + 1) / 2) : kRest);
      if (kept_.expires == 0) renew_at_ = INT64_MAX;
    } catch (const Error& error) {
      failure_ = describe(error);
      renew_at_ = epoch_seconds() + kRest;
    }
  }

  const Surroundings surroundings_;
  std::mutex mutex_;
  Credentials kept_;
  std::optional<Diagnostic> failure_;
  int64_t renew_at_ = 0, believe_refusal_at_ = 0;
};

}  // namespace

Signer shared_signer(const Surroundings& surroundings) {
  static std::mutex mutex;
  static std::map<std::string, std::shared_ptr<KeptCredentials>> all;
  const Profile& profile = surroundings.profile;
  const std::lock_guard lock(mutex);
  auto& kept = all[cat(partition_of(surroundings.region).name, ' ', profile.is_named() ? profile.name() : "")];
  if (!kept) kept = std::make_shared<KeptCredentials>(surroundings);
  return [kept](const Credentials* refused) { return kept->get(refused); };
}

}  // namespace ingot::aws
