#include "engine/config/provider_settings.h"

namespace ingot {

const std::vector<Field>& keys_of(const ResourceType& machine) {
  const auto* layouts = dynamic_cast<const GroupLayouts*>(&machine);
  return layouts ? layouts->keys() : machine.schema().inputs;
}

ResourceType* ProviderSettings::machine_type(const std::string& provider, Location at) const {
  ResourceType* type = catalog_.find(provider + ".node");
  if (!type) problems_.add(at, cat("there is no provider `", provider, '`'), suggest(provider, catalog_.providers()));
  return type;
}

Value ProviderSettings::add(const YamlNode& name, const YamlNode& settings, const Scope& variables) {
  const std::string provider = lower(name.text);
  const ResourceType* type = machine_type(provider, name.at);
  if (!type) return {};
  const Field none{.name = provider};
  const Field* field = find_field(keys_of(*type), provider);
  const Expression compiled = Compiler(variables, problems_).compile_object(&settings, field ? *field : none);
  if (!settings_.emplace(provider, &settings).second)
    problems_.add(name.at, cat("the provider `", provider, "` is set up twice"));
  return compiled.constant() ? *compiled.constant() : Value();
}

const YamlNode* ProviderSettings::find(const std::string& provider) const {
  auto found = settings_.find(provider);
  return found == settings_.end() ? nullptr : found->second;
}

// The first that is named after a provider. A cloud's group has `ssh` too, which is not that of `providers.ssh`.
const Field* ProviderSettings::provider_field(const std::vector<Field>& fields) const {
  for (const Field& field : fields) {
    if (field.type == Field::Type::object && catalog_.find(field.name + ".node")) return &field;
  }
  return nullptr;
}

Expression::Entries ProviderSettings::compile(Keys& keys, Compiler& compiler, const std::vector<Field>& fields) const {
  Expression::Entries entries;
  const Field* own = provider_field(fields);
  for (const Field& field : fields) {
    if (field.internal) continue;
    const YamlNode* node = keys.take(field.name);
    entries.emplace_back(field.name,
                         field.type == Field::Type::object
                             ? compiler.compile_object(node, field, &field == own ? find(field.name) : nullptr)
                         : node ? compiler.compile(*node, field)
                                : field.fallback);
  }
  return entries;
}

Map ProviderSettings::constants(Keys& keys, const Scope& variables, const std::vector<Field>& fields,
                                Location owner) const {
  Compiler compiler(variables, problems_);
  Map values;
  for (const auto& [key, value] : compile(keys, compiler, fields))
    values.set(key, value.constant() ? *value.constant() : Value::unknown());
  if (const Field* own = provider_field(fields)) {
    const Expression shared = compiler.compile_object(find(own->name), *own);
    values.set("providers", shared.constant() ? *shared.constant() : Value::unknown());
  }
  compiler.refuse_references(0, "this setting");
  for (const Field& field : fields) {
    if (!field.required || !values[field.name].is_null()) continue;
    problems_.add(owner, cat('`', field.name, "` is missing"), cat("add it: ", field.doc));
    values.set(field.name, Value::unknown());
  }
  return values;
}

}  // namespace ingot
