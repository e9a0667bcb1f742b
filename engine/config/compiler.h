// Turns YAML values into expressions, typed by a schema, noting what each refers to.
#pragma once

#include "engine/config/expression.h"
#include "engine/config/keys.h"

namespace ingot {

// Whether the name is `resources`, `nodes` or `secrets`, whose values come only with a plan. So do those of
// `storage`, but a var may take that name.
bool is_graph_root(std::string_view name);

struct PlacedReference {
  Reference reference;
  const YamlNode* scalar;
};

// Errors go to `problems`, and the value in question becomes unknown.
class Compiler {
 public:
  Compiler(const Scope& variables, Problems& problems) : variables_(variables), problems_(problems) {}

  // A value that shapes the project, and so may use vars but nothing from the graph. `what` names it in errors.
  Value constant(const YamlNode& node, std::string_view what);
  // `node` may be null.
  Value constant(const YamlNode* node, const Field& field);

  Expression compile(const YamlNode& node, const Field& field);
  // An entry for each field that the file may set. `owner` is where a missing one is reported.
  Expression::Entries compile_fields(Keys& keys, const std::vector<Field>& fields, Location owner);
  // The same for fields that may use vars alone.
  Map constant_fields(Keys& keys, const std::vector<Field>& fields, Location owner, std::string_view what);
  // An object from the map `node`, with `defaults` for the keys that it lacks. Either may be null.
  Expression compile_object(const YamlNode* node, const Field& field, const YamlNode* defaults = nullptr);

  // The uses of the graph in all that was compiled since the last call.
  std::vector<PlacedReference> take_references() { return std::exchange(references_, {}); }

  // Reports, and forgets, the uses of the graph from this one on.
  void refuse_references(size_t first, std::string_view what);

 private:
  Expression untyped(const YamlNode& node);
  Expression scalar(const YamlNode& node);

  const Scope& variables_;
  Problems& problems_;
  std::vector<PlacedReference> references_;
};

}  // namespace ingot
