// What lets a stand-in take the place of a real machine or storage in the file's templates.
#pragma once

#include "engine/schema.h"

namespace ingot {

// A placeholder for each attribute that only the real type has.
inline Map missing_attributes(const Schema& real, const Schema& stand_in) {
  Map missing;
  for (const std::string& name : real.attributes()) {
    if (!stand_in.has_attribute(name)) missing.set(name, "rehearsal");
  }
  return missing;
}

}  // namespace ingot
