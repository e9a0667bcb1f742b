// What a cloud implements so that objects made without Ingot can be adopted.
#pragma once

#include "engine/cloud.h"
#include "engine/recover/terraform_state.h"

namespace ingot {

struct CloudObject {
  std::string type;  // PROVIDER.node, or PROVIDER.KIND for storage
  std::string id;
  Place place;
};

struct Description {
  std::string obstacle;  // why it cannot be adopted, such as that it is gone

  std::string project;  // as its tags have it, if they do
  // With the address, key and owner of its tags, and the inputs and outputs by which read() finds it without them.
  TaggedObject object;

  Map settings;         // the entry that declares it as it is, without names, counts and the user's tags
  Map tags;             // the user's, as far as the provider's key `tags` can hold them
  std::string machine;  // the id of the one that a disk is attached to
  Strings notes;        // what the user should know
};

// Any thread may call.
class Importer {
 public:
  virtual ~Importer() = default;
  virtual std::string provider() const = 0;

  // What the id stands for, with as much of the place as it tells; nothing if it is none of this cloud's.
  virtual std::optional<CloudObject> identify(const std::string& id) const = 0;
  // Likewise. Without a type, the object is a part or a setting of the one with that id.
  virtual std::optional<CloudObject> identify(const TerraformObject& object) const = 0;
  // Empty if the user's machine has none.
  virtual std::string default_region(const std::string& profile) const = 0;

  // `shared` is the provider's entry under `providers`, which the settings must override where it does not fit.
  // Changes nothing.
  virtual Description describe(const CloudObject& object, const Value& shared) = 0;
  // Gives it the tags of the call's object, and changes nothing else that its notes did not tell. Can be cut off and
  // repeated. One that had no owner is also marked as made by someone else, so that Ingot's habits are not forced on
  // it.
  virtual void adopt(const std::string& type, const Call& call, bool had_no_owner) = 0;
};

}  // namespace ingot
