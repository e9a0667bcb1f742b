// A supporting piece that is one tagged object of EC2, made by a call that takes no token.
#pragma once

#include "providers/aws/aws_type.h"

namespace ingot::aws {

// The note of when its create was last tried.
constexpr const char* kAttempted = "attempted";

// The TagSpecification of a piece's object.
List tags_for(std::string_view resource_type, const Call& call);

class Ec2Piece : public AwsType {
 public:
  // `tag_id` is the field by which CreateTags knows the object. Its address ends in one of `endings`.
  Ec2Piece(Schema schema, Kind kind, const char* tag_id, Strings endings);

  std::vector<TaggedObject> tagged(const Deployment& deployment, const Place& place) override;
  Map create(const Call& call) override;
  Map update(const Call& call) override { return create(call); }
  void destroy(const Call& call) override;

 protected:
  // With Repeat::never, and tags.
  virtual void make(Client& client, const Call& call) = 0;
  // Adds the object's real inputs and outputs to the reading. Returns how else it differs from what Ingot left.
  virtual Strings inspect(Client&, const Call&, const Value& /*object*/, Reading&) { return {}; }
  // Brings the rest of it to the inputs. Returns the outputs that are its own.
  virtual Map complete(Client&, const Call&, const Value& /*object*/) { return {}; }
  // Succeeds if it is gone.
  virtual void remove(Client& client, const Call& call, const Value& object) = 0;

  Preview look_ahead(const Call& call) override { return {.differences = call.outputs["drift"].texts()}; }
  // The call's object, afresh, or null.
  Value look(Client& client, const Call& call) const;

 private:
  std::vector<Reading> read_at(Client& client, std::span<const Call> calls) override;

  Kind kind_;
  const char* tag_id_;
  Strings endings_;
};

}  // namespace ingot::aws
