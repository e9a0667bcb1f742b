// `providers`: each one's settings are the defaults of the key with its name in its node groups and storage.
#pragma once

#include "engine/config/compiler.h"
#include "engine/layout.h"

namespace ingot {

// What a group of these machines may set.
const std::vector<Field>& keys_of(const ResourceType& machine);

class ProviderSettings {
 public:
  ProviderSettings(const Catalog& catalog, Problems& problems) : catalog_(catalog), problems_(problems) {}

  // Returns the settings that use vars alone, or null.
  Value add(const YamlNode& name, const YamlNode& settings, const Scope& variables);
  // Null, and reported, if there is none.
  ResourceType* machine_type(const std::string& provider, Location at) const;
  // Null if the files have none.
  const YamlNode* find(const std::string& provider) const;

  // An entry for each field that the file may set.
  Expression::Entries compile(Keys& keys, Compiler& compiler, const std::vector<Field>& fields) const;
  // The same for a layout, which may use vars alone. A value with an error is unknown.
  // Under `providers` is the provider's object without the entry's own settings.
  Map constants(Keys& keys, const Scope& variables, const std::vector<Field>& fields, Location owner) const;

 private:
  const Field* provider_field(const std::vector<Field>& fields) const;

  const Catalog& catalog_;
  Problems& problems_;
  std::map<std::string, const YamlNode*> settings_;
};

}  // namespace ingot
