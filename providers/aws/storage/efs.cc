#include "providers/aws/storage/efs.h"

#include "providers/cloud/lag.h"

namespace ingot::aws {
namespace {

List list_pages(Client& client, std::string_view part, Map query, std::string_view list) {
  List items;
  unless_code({"FileSystemNotFound"}, [&] {
    for (;;) {
      const Value page = client.efs({.path = efs_path(part), .query = query});
      items.append_range(page[list].list());
      if (page["NextMarker"].text().empty()) return;
      query.set("Marker", page["NextMarker"]);
    }
  });
  return items;
}

}  // namespace

std::string efs_path(std::string_view part, std::string_view id) { return cat("/2015-02-01/", part, id); }

List list_file_systems(Client& client, const Map& query) {
  List found = list_pages(client, "file-systems", query, "FileSystems");
  std::erase_if(found, is_leaving);
  return found;
}

List list_mount_targets(Client& client, const std::string& file_system) {
  List found = list_pages(client, "mount-targets", {{"FileSystemId", file_system}}, "MountTargets");
  std::erase_if(found, [](const Value& target) { return target["LifeCycleState"].text() == "deleted"; });
  return found;
}

bool is_leaving(const Value& object) { return object["LifeCycleState"].text().starts_with("delet"); }

}  // namespace ingot::aws
