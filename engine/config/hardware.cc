#include "engine/config/hardware.h"

namespace ingot {
namespace {

Value check_arch(const Value& value) {
  const std::string word = replace_all(lower(trim(value.text())), "-", "_");
  if (word == "x86_64" || word == "amd64" || word == "x64") return "x86_64";
  if (word == "aarch64" || word == "arm64") return "aarch64";
  throw Error(cat("`arch` must be x86_64 or aarch64, not `", value.text(), '`'));
}

}  // namespace

Problem read_hardware(Keys& keys, Compiler& compiler, Value& gpus, Project& project,
                      std::optional<GroupOutline>& outline) {
  const Knowledge& knowledge = project.knowledge;
  auto model_of = [](const Value& declared) { return split(declared.text(), ':')[0]; };
  auto origin = [](const char* key, const Value& value, const YamlNode* node) {
    return Origin{cat('`', key, ": ", value.text(), '`'), node->at};
  };
  const YamlNode *gpus_node = keys.take("gpus"), *type_node = keys.take("instance_type"),
                 *arch_node = keys.take("arch"), *os_node = keys.take("os");
  const Value type = compiler.constant(type_node, {.name = "instance_type"}),
              os = compiler.constant(os_node, {.name = "os"});
  Value arch = compiler.constant(arch_node, {.name = "arch", .normalize = check_arch});
  Origin gpus_origin = gpus.is_text() ? origin("gpus", gpus, gpus_node) : Origin();
  Origin arch_origin = arch.is_text() ? origin("arch", arch, arch_node) : Origin();

  Problem hardware;
  if (const Value row = type.is_text() ? knowledge.row("instances", type.text()) : Value(); !row.is_null()) {
    const Origin of_type = origin("instance_type", type, type_node);
    if (gpus.is_null()) std::tie(gpus, gpus_origin) = std::pair(row["gpus"], of_type);
    if (arch.is_null())
      std::tie(arch, arch_origin) = std::pair(row["arch"].is_null() ? "x86_64" : row["arch"], of_type);
    if (gpus.is_text() && (knowledge.gpu(model_of(gpus)) != knowledge.gpu(model_of(row["gpus"])) ||
                           split(gpus.text(), ':')[1] != split(row["gpus"].text(), ':')[1]))
      project.problems.add(gpus_origin.at, cat(type.text(), " has ", row["gpus"].text(), ", not ", gpus.text()),
                           "leave out `gpus`");
  } else if (type.is_text() && gpus.is_null()) {
    Strings family;
    for (const Value& one : knowledge.rows("instances")) {
      if (split(key_of(one), '.')[0] == split(lower(type.text()), '.')[0]) family.push_back(key_of(one));
    }
    if (!family.empty())
      project.problems.add(type_node->at, cat("there is no instance type `", type.text(), '`'),
                           suggest(type.text(), family));
    hardware.facts.push_back({Fact::Kind::instance, type.text(), {}, origin("instance_type", type, type_node)});
  }

  if (gpus.is_text())
    hardware.facts.push_back({Fact::Kind::gpu, model_of(gpus), knowledge.gpu(model_of(gpus)), gpus_origin});
  if (arch.is_null() && !hardware.facts.empty())
    std::tie(arch, arch_origin) = std::pair(hardware.facts[0].row["arch"], gpus_origin);
  if (arch.is_text()) hardware.facts.push_back({Fact::Kind::arch, arch.text(), {}, arch_origin});
  if (os.is_text())
    hardware.facts.push_back({Fact::Kind::system, os.text(), knowledge.system(os.text()), origin("os", os, os_node)});
  if (Value(List{gpus, type, arch, os}).known())
    outline = GroupOutline{.gpus = gpus.text(), .instance_type = type.text(), .arch = arch.text(), .system = os.text()};
  return hardware;
}

}  // namespace ingot
