// The little that a team's state needs of a bucket or a shared folder: named bytes, and writes on a condition.
#pragma once

#include <chrono>
#include <optional>

#include "base/error.h"
#include "base/text.h"

namespace ingot {

struct Blob {
  std::string bytes;
  std::string tag;  // differs between any two contents
  // Since it was written, by the store's own clock; nothing if the store does not tell.
  std::optional<std::chrono::seconds> age;
};

// The bucket or folder itself does not exist.
class MissingContainer : public Error {
 public:
  explicit MissingContainer(std::string container)
      : Error(container + " does not exist"), container(std::move(container)) {}
  std::string container;  // "the bucket `x`"
};

// Serves one thread at a time. Calls retry what is worth it, and then throw Error.
class Blobs {
 public:
  virtual ~Blobs() = default;
  // Nothing only if it is proven absent. Throws MissingContainer.
  virtual std::optional<Blob> get(const std::string& name) = 0;
  // Atomic and durable, if the blob has the tag `expected`, or is absent and that is empty. Returns the new tag, or
  // nothing if it was refused. The cause of a refusal may be this call's own earlier attempt, or a race that no one
  // won.
  virtual std::optional<std::string> put(const std::string& name, const std::string& bytes,
                                         const std::string& expected) = 0;
  // Whole names. Of very many, some may be left out.
  virtual Strings list(const std::string& prefix) = 0;
  // One that is absent is no error.
  virtual void remove(const Strings& names) = 0;
  // Private to the team.
  virtual void create_container() = 0;
};

}  // namespace ingot
