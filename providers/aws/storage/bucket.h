// One S3 bucket and its settings.
#pragma once

#include <optional>

#include "providers/aws/api/client.h"

namespace ingot::aws {

class Bucket {
 public:
  Bucket(Client& client, std::string name) : client_(client), name_(std::move(name)) {}

  const std::string& name() const { return name_; }
  // bucket, arn, and the `endpoint` if that is not AWS's own.
  Map outputs() const;

  // Whether anyone has a bucket of this name.
  bool is_taken() const;
  // Nothing if there is no such bucket.
  std::optional<Map> tags() const;
  bool is_private() const;

  // In us-east-1 this also succeeds on a bucket that the account has already.
  void create(const Map& tags) const;
  void set_tags(const Map& tags) const;
  void make_private() const;
  // Encryption, and an end to the cost of uploads that were abandoned.
  void set_defaults() const;
  // With every version of every object.
  void remove(const std::function<void(const std::string&)>& progress) const;

 private:
  void put(std::string_view setting, std::string_view element, std::string_view content) const;
  size_t remove_some_objects() const;

  Client& client_;
  std::string name_;
};

}  // namespace ingot::aws
