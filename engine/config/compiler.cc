#include "engine/config/compiler.h"

namespace ingot {

bool is_graph_root(std::string_view name) { return name == "resources" || name == "nodes" || name == "secrets"; }

Expression Compiler::scalar(const YamlNode& node) {
  if (!Template::is_template(node.text)) return node.value();
  try {
    Template parsed(node.text);
    const size_t before = references_.size();
    bool undefined = false;
    for (Reference& reference : parsed.references(variables_)) {
      const auto& [name, offset] = reference.path[0];
      if (is_graph_root(name) || (name == "storage" && !variables_.find(name))) {
        references_.push_back({std::move(reference), &node});
      } else if (!reference.guarded && !variables_.find(name)) {
        Strings known = variables_.names();
        known.insert(known.end(), {"resources", "nodes", "secrets"});
        std::string hint = parsed.hyphen_hint(offset);
        // The first half of a name with a dash is the same mistake.
        if (!hint.empty() && references_.size() > before) references_.pop_back();
        if (hint.empty()) hint = did_you_mean(name, known);
        problems_.add(locate_in_template(node, offset), cat('`', name, "` is not defined"),
                      hint.empty() ? "declare it under `vars`" : hint);
        undefined = true;
      }
    }
    if (undefined) return Value::unknown();
    return references_.size() > before ? Expression::from_template(std::move(parsed), node)
                                       : parsed.evaluate(variables_);
  } catch (const TemplateError& error) {
    problems_.add(locate_in_template(node, error.offset()).place(error));
  } catch (const Error& error) {
    problems_.add(node.at.place(error));
  }
  return Value::unknown();
}

Expression Compiler::untyped(const YamlNode& node) {
  if (node.is(YamlNode::Kind::null)) return {};
  if (node.is(YamlNode::Kind::scalar)) return scalar(node);
  if (node.is(YamlNode::Kind::list)) {
    std::vector<Expression> items;
    for (const YamlNode* item : items_of(&node)) items.push_back(untyped(*item));
    return Expression::list(std::move(items));
  }
  Expression::Entries entries;
  for (const auto& [key, item] : node.entries) entries.emplace_back(key->text, untyped(*item));
  return Expression::map(std::move(entries));
}

void Compiler::refuse_references(size_t first, std::string_view what) {
  for (const auto& [reference, scalar] : std::span(references_).subspan(first)) {
    problems_.add(locate_in_template(*scalar, reference.path[0].offset),
                  cat(what, " cannot use `", reference.path[0].key, '`'),
                  "it is settled before the plan, from vars alone");
  }
  references_.resize(first);
}

Value Compiler::constant(const YamlNode& node, std::string_view what) {
  const size_t before = references_.size();
  const Expression expression = untyped(node);
  refuse_references(before, what);
  return expression.constant() ? *expression.constant() : Value::unknown();
}

Map Compiler::constant_fields(Keys& keys, const std::vector<Field>& fields, Location owner, std::string_view what) {
  const size_t before = references_.size();
  Map values;
  for (const auto& [key, value] : compile_fields(keys, fields, owner))
    values.set(key, value.constant() ? *value.constant() : Value::unknown());
  refuse_references(before, what);
  return values;
}

Value Compiler::constant(const YamlNode* node, const Field& field) {
  if (!node) return field.fallback;
  Value value = constant(*node, cat('`', field.name, '`'));
  return problems_.attempt(node->at, [&] { value = conform(value, field); }) ? value : Value::unknown();
}

Expression Compiler::compile(const YamlNode& node, const Field& field) {
  if (field.type == Field::Type::object) return compile_object(&node, field);
  Expression result = Value::unknown();
  size_t before = references_.size();
  if (field.list && node.is(YamlNode::Kind::list)) {
    // Item by item, so that each bad one is reported at its own place.
    std::vector<Expression> items;
    for (const YamlNode* item : items_of(&node)) {
      Expression& added = items.emplace_back(untyped(*item));
      auto check = [&] { conform_item(*added.constant(), field); };
      if (added.constant() && !problems_.attempt(item->at, check)) added = Value::unknown();
    }
    result = Expression::list(std::move(items));
  } else {
    result = untyped(node);
  }
  bool fits = problems_.attempt(node.at, [&] {
    for (size_t i = before; i < references_.size(); ++i) {
      if (references_[i].reference.path[0].key == "secrets") conform_item(Value::unknown().marked(kSecret), field);
    }
    result = result.typed(field, node.at);
  });
  return fits ? result : Value::unknown();
}

Expression::Entries Compiler::compile_fields(Keys& keys, const std::vector<Field>& fields, Location owner) {
  Expression::Entries entries;
  entries.reserve(fields.size());
  for (const Field& field : fields) {
    if (field.internal) continue;
    const YamlNode* node = keys.take(field.name);
    if (!node && field.required) problems_.add(owner, cat('`', field.name, "` is missing"), cat("add it: ", field.doc));
    entries.emplace_back(field.name, node ? compile(*node, field) : field.fallback);
  }
  return entries;
}

Expression Compiler::compile_object(const YamlNode* node, const Field& field, const YamlNode* defaults) {
  const std::string what = cat('`', field.name, '`');
  Keys own(node, what, problems_), shared(defaults, what, problems_);
  Expression::Entries entries;
  for (const Field& member : field.fields) {
    const YamlNode *chosen = own.take(member.name), *fallback = shared.take(member.name);
    if (!chosen) chosen = fallback;
    entries.emplace_back(member.name, chosen ? compile(*chosen, member) : member.fallback);
  }
  own.finish();
  shared.finish();
  return Expression::map(std::move(entries));
}

}  // namespace ingot
