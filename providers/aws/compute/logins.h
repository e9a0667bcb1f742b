// The way to each instance: where it is now, and the host key that its console shows.
#pragma once

#include "providers/aws/api/client.h"
#include "providers/cloud/memo.h"
#include "providers/cloud/node_login.h"

namespace ingot::aws {

// The largest machines test their memory for ten minutes.
constexpr std::chrono::seconds kLongestBoot{1200};

// Any thread may call. `node` has a machine's inputs and outputs.
class Logins {
 public:
  explicit Logins(const Services& services) : services_(services) {}

  // An address changes at each start, and a plan must reach a node whose next one is unknown.
  void remember(const Value& instance);
  // As last remembered, or null.
  Value instance(const std::string& id) const;

  // With the recorded host key, or else, unless only the cloud is looked at, the console's.
  NodeLogin login(const Value& node);
  NodeAccess access(const Deployment& deployment, const Value& node);
  // Waits until a new instance has shown its host key, answers, and has finished its first boot. Returns the key.
  std::string await_first_boot(const Call& call, const std::string& id);

 private:
  const Services& services_;
  Memo console_keys_;
  mutable std::mutex mutex_;
  std::map<std::string, Value> instances_;
};

}  // namespace ingot::aws
