// `state`: where a project keeps its state.
#pragma once

#include <chrono>

#include "engine/config/documents.h"

namespace ingot {

struct StateLocation {
  std::string url;  // s3://BUCKET[/PREFIX] or ssh://HOST/PATH, with no slash at the end; empty for the project's folder
  Map settings;     // the other keys of `state`

  bool is_local() const { return url.empty(); }
  bool is_same_place(const StateLocation& other) const {
    return url == other.url && settings["endpoint"] == other.settings["endpoint"];
  }
  std::string scheme() const { return url.substr(0, url.find(':')); }
  // The bucket or host, and what follows the slash after it.
  std::string container() const;
  std::string path() const;
  std::chrono::seconds lease() const;
};

// Local if no file has `state`. `check_host` throws Error unless its text is one for SSH. Throws Error.
StateLocation read_state_location(const Documents& documents, const std::function<void(std::string_view)>& check_host);

}  // namespace ingot
