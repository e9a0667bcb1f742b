// What a type of resource takes and gives. Schemas type the file, and drive validation and the diff.
#pragma once

#include <functional>

#include "base/text.h"
#include "base/value.h"

namespace ingot {

struct Field {
  enum class Type { text, integer, boolean, seconds, version, object, any };

  std::string name;
  Type type = Type::text;
  std::string doc;
  bool list = false;  // a list of `type`; one value alone is a list of one
  bool required = false;
  bool replaces = false;     // a change needs a new object
  bool secret = false;       // may hold a secret
  bool secret_only = false;  // and nothing else
  bool internal = false;     // set by Ingot, never by the file
  Value fallback;
  Strings choices;
  std::vector<Field> fields;  // of an object
  // Returns the value in its one spelling, or throws Error.
  std::function<Value(const Value&)> normalize;
};

struct Output {
  std::string name;
  std::string doc;
  bool stable = false;  // an update leaves it as it is
};

struct Schema {
  enum class Role {
    resource,  // declared under `resources:`
    machine,   // a node; its type is `PROVIDER.node`
    layer,     // installed on a node
    playbook,  // runs on nodes, and leaves nothing that Ingot could take back
    check,     // gives a verdict in its outputs `passed` and `nodes`, and leaves nothing behind
    switcher,  // puts a group's layers to use; it is derived from the nodes and never recorded. See engine/switch.h
    output
  };
  // Where a resource comes from.
  enum class Section {
    resources,
    storage,  // `destroy` keeps it unless it is named
    none      // a provider lays it out for the sake of others
  };

  std::string type;
  Role role = Role::resource;
  std::vector<Field> inputs;
  std::vector<Output> outputs;
  std::string holds_data;  // what destroying it loses, if anything
  Section section = Section::resources;

  // The names of inputs and outputs, which references can use.
  Strings attributes() const;
  bool has_attribute(std::string_view name) const;
};

const Field* find_field(const std::vector<Field>& fields, std::string_view name);

// The value as the field's type, or throws Error. Scalars are typed from their text, so 3.10 can stay a version.
Value conform(const Value& value, const Field& field);
// The same for one item of a list field.
Value conform_item(const Value& value, const Field& field);

}  // namespace ingot
