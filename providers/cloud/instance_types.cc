#include "providers/cloud/instance_types.h"

#include <algorithm>
#include <set>

#include "gpu-runtime/verdicts/gpus.h"

namespace ingot {

std::string instance_type_of(const GroupOutline& group, const std::string& cloud,
                             const std::function<int64_t(const std::string&)>& size) {
  if (!group.instance_type.empty()) return lower(trim(group.instance_type));
  if (group.gpus.empty())
    throw group.fault("gpus", "this group has no `gpus` and no `instance_type`", "add one, as in `gpus: A100:8`");
  const Knowledge& knowledge = *group.knowledge;
  const Strings wanted = split(group.gpus, ':');
  const Value model = knowledge.gpu(wanted[0]);

  // A100 is the type with A100 rather than the one with A100-80GB, but V100 will do for V100-32GB.
  std::set<std::tuple<int, int64_t, std::string>> fitting;
  std::set<std::string> of_model, models;
  for (const Value& row : knowledge.rows("instances")) {
    if (row["cloud"].text() != cloud) continue;
    const Strings has = split(row["gpus"].text(), ':');
    models.insert(has[0]);
    if (model.is_null() || knowledge.gpu(has[0]) != model) continue;
    of_model.insert(row["gpus"].text());
    const bool is_plain = has[0] == key_of(model);
    if (has[1] == wanted[1] && (has[0] == wanted[0] || is_plain || wanted[0] == key_of(model)))
      fitting.emplace(has[0] == wanted[0] ? 0 : 1, size(key_of(row)), key_of(row));
  }
  if (!fitting.empty()) return std::get<std::string>(*fitting.begin());
  const std::set<std::string>& offered = of_model.empty() ? models : of_model;
  throw group.fault("gpus", cat(cloud, " has no instance type with ", group.gpus),
                    cat("it has ", join({offered.begin(), offered.end()}, ", "), "; or name an `instance_type`"));
}

Map gpu_outputs(const std::string& gpus) {
  if (gpus.empty()) return {{"gpu_family", "none"}, {"hardware", describe_gpus({})}};
  const Strings parts = split(gpus, ':');
  return {{"gpu_family", gpu_family(Map{{"gpus", List{knowledge().gpu(parts[0])}}})},
          {"hardware", cat(parts.at(1), " x ", parts[0])}};
}

}  // namespace ingot
