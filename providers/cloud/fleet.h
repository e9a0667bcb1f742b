// The life of machines in one region of any cloud: launched as a group, zone by zone, with no twin and no orphan.
//
// Each attempt is noted on its machines, as the output `attempt`, before it is made, and settled before the next.
#pragma once

#include <map>

#include "engine/provider.h"
#include "providers/cloud/api.h"
#include "providers/cloud/batcher.h"

namespace ingot {

using Calls = std::vector<const Call*>;

struct Machine {
  enum class State { starting, running, stopping, stopped, ending, gone };

  std::string id, zone;
  std::string key;  // of the call that it was launched for
  State state = State::gone;
  size_t launch_size = 1;  // how many were launched with it, itself included
  std::string reason;      // for its state, if the cloud gives one
  Value description;       // the cloud's own

  bool lives() const { return state != State::ending && state != State::gone; }
};

// What a cloud does for a Fleet. Failed calls throw ApiError.
class MachineApi {
 public:
  enum class Refusal { no_capacity, token_used, other };

  virtual ~MachineApi() = default;
  // Where these machines may go, best first. Throws Error if there is nowhere.
  virtual Strings zones_for(const Calls& calls) = 0;
  // How many of the first of them one call can launch; at least one.
  virtual size_t launch_limit(const Calls& calls) const = 0;
  // Whether run() can be repeated with the same token and zone, and launches nothing the second time.
  virtual bool honours_tokens() const = 0;
  // Launches all or none, each marked with the token and its key. Returns their ids, in order.
  virtual Strings run(const Calls& calls, const std::string& token, const std::string& zone) = 0;
  virtual Refusal classify(const ApiError& error) const = 0;

  // These list afresh, and may lag. A description has what machine() needs.
  virtual List launched_with(const std::string& token) = 0;
  virtual List describe(const Strings& ids) = 0;
  virtual Machine machine(const Value& description) const = 0;
  virtual void terminate(const Strings& ids) = 0;
};

// Whether the call's machine may be there though no listing shows it: it was launched, or may have been, just now.
bool may_be_unlisted(const Call& call);

// Any thread may call.
class Fleet {
 public:
  explicit Fleet(MachineApi& api);

  // Notes the outputs `id` and `created` on each.
  void launch(std::span<const Call> calls);
  // Their machines, in order, once none is starting.
  std::vector<Machine> await_start(std::span<const Call> calls);
  // The machine that the call's `id` or `attempt` stands for; nothing if it is proven that there is none.
  std::optional<Machine> find(const Call& call);
  // Waits until it is in one of these states. Throws Error if it has ended instead.
  Machine await(const std::string& id, std::initializer_list<Machine::State> states);
  // Waits until it is neither starting nor stopping.
  Machine at_rest(const std::string& id) { return await(id, {Machine::State::running, Machine::State::stopped}); }
  // Returns once the cloud says that it is gone.
  void terminate(const Machine& machine);

 private:
  Value whole_launch(const std::string& token, const Calls& calls);
  void adopt(const Value& descriptions, const Calls& calls) const;
  bool replay(const Value& attempt, const Calls& calls);
  void settle(const Calls& calls);
  std::string place(const Calls& calls, const Strings& zones);

  MachineApi& api_;
  Batcher descriptions_, terminations_;
};

}  // namespace ingot
