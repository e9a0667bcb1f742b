// The places where a team's state can be.
#pragma once

#include <memory>

#include "engine/config/downloads.h"
#include "engine/state/blobs.h"
#include "engine/state/location.h"
#include "providers/transport/transport.h"

namespace ingot {

// What reaching them takes.
struct BlobAccess {
  fs::path folder;  // the project's
  std::function<Downloads()> downloads;
  Prompter prompter;
};

// Neither connects before its first call.
std::unique_ptr<Blobs> s3_blobs(const StateLocation& location, const BlobAccess& access);
std::unique_ptr<Blobs> ssh_blobs(const StateLocation& location, const BlobAccess& access);

}  // namespace ingot
