// A profile of the AWS CLI, from its `config` and `credentials` files.
#pragma once

#include <map>
#include <memory>

#include "base/files.h"
#include "base/text.h"

namespace ingot::aws {

// Keys are in lower case, and a nested one is OUTER.INNER.
struct Section : std::map<std::string, std::string> {
  // Empty if it is not set.
  std::string operator()(const std::string& key) const { return contains(key) ? at(key) : ""; }
};

class Profile {
 public:
  // An empty name is the environment's choice, or `default`. Throws Error on a bad file, or a name that neither has.
  explicit Profile(const std::string& name);
  // Another from the same files, as if asked for by name.
  Profile other(const std::string& name) const;

  const std::string& name() const { return name_; }
  // One that is asked for by name goes before credentials in the environment.
  bool is_named() const { return is_named_; }
  std::string operator[](const std::string& key) const;
  // The environment's variable, or else the profile's key.
  std::string setting(const std::string& variable, const std::string& key) const;
  bool flag(const std::string& variable, const std::string& key) const {
    return lower(setting(variable, key)) == "true";
  }
  std::string region() const;
  // The certificates that it names, in PEM; empty if it names none.
  std::string ca_bundle() const;

  struct Part {
    fs::path file;
    Section section;
  };
  Part in_config() const;
  Part in_credentials() const;
  // The `[KIND NAME]` that the profile's `key` names; empty if it names none. Throws Error if there is no such section.
  Section linked(const std::string& key, const std::string& kind) const;

 private:
  struct Files;
  void require_exists() const;

  std::shared_ptr<const Files> files_;
  std::string name_;
  bool is_named_;
};

// With ~ expanded.
fs::path user_path(const std::string& path);

}  // namespace ingot::aws
