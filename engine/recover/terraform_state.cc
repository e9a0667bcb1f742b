#include "engine/recover/terraform_state.h"

#include "base/json.h"
#include "engine/config/source.h"

namespace ingot {
namespace {

constexpr int kFormat = 4;
constexpr const char* kPull = "`terraform state pull > pulled.tfstate` writes the state, wherever it is kept";

Value parse(const std::string& name, std::string_view bytes) {
  if (trim(bytes).empty()) throw Error(cat(name, " is empty"), kPull);
  try {
    return parse_json(decode_source(name, bytes).text);
  } catch (const Error&) {
    throw Error(cat(name, " is not a Terraform state: it is not JSON, or is cut short"), kPull);
  }
}

void check_format(const std::string& name, const Value& state) {
  const Map keys = state.is_map() ? state.map() : Map();
  if (keys.find("encrypted_data")) throw Error(cat(name, " is encrypted"), "`tofu state pull` writes it in the clear");
  if (keys.find("backend")) throw Error(cat(name, " only says where the state is kept"), kPull);
  if (keys.find("format_version")) throw Error(cat(name, " is what `terraform show -json` prints, not a state"), kPull);
  const Value& version = keys["version"];
  if (version.kind() != Value::Kind::integer) throw Error(cat(name, " is not a Terraform state"), kPull);
  if (version.integer() == kFormat) return;
  throw Error(cat(name, " has format ", version.integer(), ", and Ingot reads format ", kFormat),
              version.integer() < kFormat ? "`terraform refresh` with Terraform 0.12 or later brings it up to date"
                                          : "import its objects one by one, by their ids");
}

// module.a["x"].module.b gives a-x-b-.
std::string module_words(const std::string& path) {
  if (path.empty()) return "";
  std::string words = replace_all('.' + path, ".module.", "-").substr(1);
  std::erase_if(words, [](char c) { return c == '"' || c == ']'; });
  return replace_all(words, "[", "-") + '-';
}

void add_objects(const Value& resource, std::vector<TerraformObject>& objects) {
  const std::string &module = resource["module"].text(), &type = resource["type"].text(),
                    &name = resource["name"].text();
  if (type.empty() || name.empty()) throw Error("a resource has no type or no name");
  const std::string address = cat(module, module.empty() ? "" : ".", type, '.', name);
  for (const Value& instance : resource["instances"].list()) {
    const Value& key = instance["index_key"];
    objects.push_back({.address = key.is_null() ? address : cat(address, '[', to_json(key), ']'),
                       .resource = address,
                       .type = type,
                       .family = module_words(module) + name,
                       .index = key.is_null() ? "" : key.str(),
                       .deposed = !instance["deposed"].is_null(),
                       .attributes = instance["attributes"].map()});
  }
}

}  // namespace

std::vector<TerraformObject> read_terraform_state(const std::string& name, std::string_view bytes) {
  const Value state = parse(name, bytes);
  check_format(name, state);
  std::vector<TerraformObject> objects;
  try {
    for (const Value& resource : state["resources"].list()) {
      if (resource["mode"] != Value("data")) add_objects(resource, objects);
    }
  } catch (const Error&) {
    throw Error(cat(name, " is damaged: its `resources` are not as Terraform writes them"), kPull);
  }
  return objects;
}

}  // namespace ingot
