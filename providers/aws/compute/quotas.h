// Whether what a plan adds, in all its groups, fits the account's quotas beside what already runs.
#pragma once

#include <map>
#include <mutex>
#include <set>

#include "providers/aws/api/client.h"
#include "providers/cloud/memo.h"

namespace ingot::aws {

// Any thread may call. Calls throw InvalidInput once the sum is too much, and warn, once, of a quota they cannot read.
class Quotas {
 public:
  // `before` is the instance that the machine takes the place of, or null.
  std::vector<Diagnostic> add_machine(Client& client, const Call& call, const Value& before);
  std::vector<Diagnostic> set_elastic_ips(Client& client, const std::string& group, int64_t count);

 private:
  struct Quota {
    std::string code, name, unit;
    std::function<int64_t()> in_use;
  };
  std::vector<Diagnostic> charge(Client& client, const Quota& quota, const std::string& payer, int64_t amount,
                                 const std::string& detail);
  int64_t add_to_sum(const std::string& account, const std::string& payer, int64_t amount);

  Memo answers_;
  std::mutex mutex_;
  std::map<std::string, std::map<std::string, int64_t>> charges_;
  std::set<std::string> warned_;
};

}  // namespace ingot::aws
