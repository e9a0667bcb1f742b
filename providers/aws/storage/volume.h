// One EBS volume: each step returns once AWS shows it done, and can be repeated.
#pragma once

#include "providers/aws/survey.h"

namespace ingot::aws {

// As it is now, or null. Threads share requests.
Value look_at_volume(Client& client, const std::string& id);
// Null for one that is being deleted.
Value living_volume(const Value& volume);
// The one that holds it, or is about to; null if there is none.
Value attachment_of(const Value& volume);

// Of the inputs size, iops and throughput, those that are set and that the volume lacks, by ModifyVolume's names.
Map modifications(const Value& volume, const Value& inputs);

class Volume {
 public:
  Volume(Client& client, Value description) : client_(client), now_(std::move(description)) {}

  std::string id() const { return now_["volumeId"].text(); }

  void await_creation();
  void modify(const Value& inputs);
  // The instance that holds it, or null. It first waits for one that is terminating to let go.
  Value holder();
  // Throws Error if another instance holds it.
  void attach(const std::string& instance);
  // Never by force.
  void detach();
  void remove();

 private:
  void await(std::string_view what, const std::function<bool()>& done);
  void request_attachment(const std::string& instance);

  Client& client_;
  Value now_;
};

}  // namespace ingot::aws
