// What every AWS type does alike: it reads place by place, in the account and the region that its objects were made in.
#pragma once

#include <mutex>

#include "providers/aws/survey.h"

namespace ingot::aws {

class AwsType : public ResourceType, public Tagged {
 public:
  // Adds the inputs of common_inputs() and the stable outputs `id`, `account` and `created`, where the schema lacks
  // them. The planner keeps only the outputs that a schema has.
  explicit AwsType(Schema schema);

  const Schema& schema() const final { return schema_; }
  // A failure for each call that records another account; read_at() for the rest. Adds the output `account`.
  std::vector<Reading> read(std::span<const Call> calls) final;
  // Refuses a move that only the user's default region asks for; then look_ahead().
  Preview preview(const Call& call) final;

 protected:
  // The calls have one place, and there is at least one.
  virtual std::vector<Reading> read_at(Client& client, std::span<const Call> calls) = 0;
  virtual Preview look_ahead(const Call&) { return {}; }

  // The client, for create, update and destroy. Throws Error if the call records another account, and notes this one if
  // it records none.
  static Client& enter(const Call& call);
  // The outputs that all have. `created` stays as recorded, or is now.
  static Map common_outputs(const Call& call, const Value& id);
  // The user's tags that the record had when it was read, and the call no longer has.
  Strings dropped_tags(const Call& call) const;
  // The inputs with which this run read the address, or null.
  Value recorded_inputs(const std::string& address) const;

 private:
  Schema schema_;
  mutable std::mutex mutex_;
  std::map<std::string, Value> recorded_;
};

// `region` and `profile`, for a TaggedObject.
Map place_inputs(const Place& place);

}  // namespace ingot::aws
