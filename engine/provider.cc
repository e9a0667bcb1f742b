#include "engine/provider.h"

namespace ingot {
namespace {

// JSON would turn the version 3.10 into 3.1, so a number that it cannot spell is kept as text.
Value keep_spelling(const Value& value) {
  const bool number = value.kind() == Value::Kind::integer || value.kind() == Value::Kind::real;
  return (number && value.str() != value.spelt("").str() ? Value(value.str()) : value.transformed(keep_spelling))
      .marked(value.own_marks());
}

// An output is a resource that lives in the state alone.
class OutputType : public ResourceType {
 public:
  const Schema& schema() const override {
    static const Schema kSchema{
        .type = std::string(kOutputType),
        .role = Schema::Role::output,
        .inputs = {{.name = "value", .type = Field::Type::any, .secret = true, .normalize = keep_spelling}}};
    return kSchema;
  }
  std::vector<Reading> read(std::span<const Call> calls) override { return std::vector<Reading>(calls.size()); }
  Map create(const Call&) override { return {}; }
  Map update(const Call&) override { return {}; }
  void destroy(const Call&) override {}
};

}  // namespace

Schema machine_schema(const std::string& provider, const std::vector<Field>& inputs) {
  Schema schema{.type = provider + ".node",
                .role = Schema::Role::machine,
                .inputs = {{.name = "name", .internal = true},
                           {.name = "group", .internal = true},
                           {.name = "provider", .internal = true}},
                .outputs = {{"id", "the provider's name for the machine", true},
                            {"public_ip", "the address that Ingot connects to", true},
                            {"private_ip", "the address that other nodes use", true},
                            {"platform", "system and processor, such as linux-x86_64", true},
                            {"gpu_family", "such as ampere or hopper, or none", true},
                            {"hardware", "the GPUs and driver found, as one line", true},
                            {"login", "a command that opens a shell on the node", true}}};
  schema.inputs.append_range(inputs);
  return schema;
}

Catalog::Catalog() { add(std::make_unique<OutputType>()); }

void Catalog::add(std::unique_ptr<ResourceType> type) {
  std::string name = type->schema().type;
  types_[name] = std::move(type);
}

ResourceType* Catalog::find(std::string_view type) const {
  auto found = types_.find(type);
  return found == types_.end() ? nullptr : found->second.get();
}

ResourceType& Catalog::at(std::string_view type) const {
  if (ResourceType* found = find(type)) return *found;
  throw Error(cat("this version of Ingot has no resource type `", type, '`'));
}

Strings Catalog::types(Schema::Role role, Schema::Section section) const {
  Strings names;
  for (const auto& [name, type] : types_) {
    if (type->schema().role == role && type->schema().section == section) names.push_back(name);
  }
  return names;
}

Strings Catalog::providers() const {
  Strings names = types(Schema::Role::machine);
  for (std::string& name : names) name.erase(name.rfind('.'));
  return names;
}

}  // namespace ingot
