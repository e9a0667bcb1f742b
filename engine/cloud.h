// Optional abilities of the types whose objects are in a cloud.
#pragma once

#include "engine/provider.h"

namespace ingot {

// A machine type that starts a group's new machines as one.
class Launcher {
 public:
  virtual ~Launcher() = default;
  // Called once their intents are durable, with those that are new and those that an earlier run left unfinished.
  // Then create() or update() finishes each, and finds in its outputs what was noted here. Can be cut off and repeated.
  virtual void launch(std::span<const Call> calls) = 0;
};

// Where to look. Every cloud type has inputs of these names, and they link to nothing.
struct Place {
  std::string region, profile;

  static Place of(const Value& inputs) { return {inputs["region"].text(), inputs["profile"].text()}; }
  auto operator<=>(const Place&) const = default;
};

struct TaggedObject {
  std::string address, key, owner;
  std::string id;  // the cloud's
  Map inputs;      // with `outputs`, enough for read() and destroy()
  Map outputs;
};

// A type whose objects carry their project, environment, address, key and owner from the call that creates them.
class Tagged {
 public:
  virtual ~Tagged() = default;
  // Those that live and have the deployment's name and environment, whoever their owner. Changes nothing.
  virtual std::vector<TaggedObject> tagged(const Deployment& deployment, const Place& place) = 0;
};

}  // namespace ingot
