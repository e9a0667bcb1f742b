#include "providers/aws/survey.h"

#include <algorithm>
#include <ranges>

#include "base/as_list.h"
#include "providers/cloud/lag.h"
#include "providers/cloud/memo.h"

namespace ingot::aws {

List list_objects(Client& client, const Kind& kind, const Map& filters) {
  List wire;
  for (const auto& [name, values] : filters) wire.push_back(Map{{"Name", name}, {"Value", as_list(values)}});
  List objects = client.ec2_all(kind.action, {{"Filter", wire}}, kind.list);
  if (std::string_view(kind.action) != kInstances.action) return objects;
  List instances;
  for (const Value& reservation : objects) instances.append_range(reservation["instancesSet"].list());
  return instances;
}

List list_by_id(Client& client, const Kind& kind, const Strings& ids) {
  constexpr size_t kMostFilterValues = 200;
  List objects;
  for (const auto& some : ids | std::views::chunk(kMostFilterValues))
    objects.append_range(list_objects(client, kind, {{kind.id_filter, Strings(some.begin(), some.end())}}));
  return objects;
}

List list_own(Client& client, const Kind& kind, const Call& call) {
  List objects = list_objects(client, kind, {{cat("tag:", kKeyTag), call.key}});
  std::erase_if(objects, [&](const Value& object) { return !is_object(tags_of(object), call); });
  return objects;
}

Value first_of(const List& objects) { return objects.empty() ? Value() : objects[0]; }

List survey(Client& client, const Kind& kind, const Deployment& deployment) {
  static Memo surveys;
  const Place& place = client.place();
  auto ask = [&]() -> Value {
    List objects = list_objects(client, kind, {{cat("tag:", kProjectTag), deployment.name}});
    std::erase_if(objects, [&](const Value& object) { return !is_namesake(tags_of(object), deployment); });
    return objects;
  };
  return surveys.get(join({place.region, place.profile, kind.action, deployment.name, deployment.env}, "\n"), ask)
      .list();
}

List find_objects(Client& client, const Kind& kind, std::span<const Call> calls) {
  std::map<std::string, Value> by_id, by_key;
  for (const Value& object : survey(client, kind, calls[0].deployment)) {
    by_id[object[kind.id].text()] = object;
    const Map tags = tags_of(object);
    if (tags[kOwnerTag].text() == calls[0].deployment.owner) by_key[tags[kKeyTag].text()] = object;
  }
  Strings missing;
  int64_t newest = 0;
  for (const Call& call : calls) {
    const std::string& id = call.outputs["id"].text();
    if (id.empty() || by_id.contains(id)) continue;
    missing.push_back(id);
    newest = std::max(newest, call.outputs["created"].integer());
  }
  look_past_lag(newest, [&] {
    for (const Value& object : list_by_id(client, kind, missing)) by_id[object[kind.id].text()] = object;
    std::erase_if(missing, [&](const std::string& id) { return by_id.contains(id); });
    return missing.empty() ? Value(true) : Value();
  });
  List objects;
  for (const Call& call : calls)
    objects.push_back(call.outputs["id"].is_text() ? by_id[call.outputs["id"].text()] : by_key[call.key]);
  return objects;
}

}  // namespace ingot::aws
