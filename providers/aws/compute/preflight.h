// The plan's checks of a machine that is to be launched or changed, so that what cannot work costs nothing.
#pragma once

#include "providers/aws/compute/quotas.h"

namespace ingot::aws {

// Any thread may call. Calls throw InvalidInput, and return warnings.
class Preflight {
 public:
  explicit Preflight(bool cloud_only) : cloud_only_(cloud_only) {}

  // `before` is the instance that it replaces, or null.
  std::vector<Diagnostic> check_launch(Client& client, const Call& call, const Value& before);
  std::vector<Diagnostic> check_resize(Client& client, const Call& call, const Value& instance);

 private:
  void check_login(const Call& call, std::vector<Diagnostic>& warnings);
  void check_fabric(Client& client, const Call& call, std::vector<Diagnostic>& warnings);

  bool cloud_only_;
  Quotas quotas_;
  std::mutex mutex_;
  std::map<std::string, std::set<std::string>> new_nodes_;  // by group
  std::set<std::string> warned_;
};

}  // namespace ingot::aws
