// `ssh.shared`: a folder of one of the team's machines, which the others mount over NFS.
#include <algorithm>

#include "providers/storage/storage_layer.h"
#include "providers/storage/users.h"

namespace ingot {
namespace {

constexpr const char* kType = "ssh.shared";

Value check_path(const Value& value) {
  std::string path = fs::path(value.text()).lexically_normal();
  if (path.ends_with('/')) path.pop_back();
  if (!path.starts_with('/') || std::ranges::any_of(path, [](unsigned char c) { return std::iscntrl(c); }))
    throw Error(cat("`path` must be an absolute path below /, not `", printable(value.text()), '`'));
  return path;
}

const NodeOutline& choose_host(const StorageOutline& storage, std::span<const NodeOutline> users,
                               std::span<const NodeOutline> nodes) {
  const Value& name = storage.settings["host"];
  if (name.is_null()) return users.front();
  const NodeOutline& host = node_named(storage, "host", name.text(), nodes);
  if (host.provider != "ssh")
    throw storage.fault("host", cat(host.name, " is not an `ssh` node"), "name one of those as the `host`");
  return host;
}

class ExportType : public StorageLayer, public StorageLayouts {
 public:
  explicit ExportType(const Services& services) : StorageLayer(services, "export") {}

  const Schema& schema() const override {
    static const Schema kSchema{
        .type = kType,
        .role = Schema::Role::layer,
        .inputs = {{.name = "path", .replaces = true, .internal = true},
                   {.name = "clients", .list = true, .internal = true},
                   {.name = "root_squash", .type = Field::Type::boolean, .internal = true}},
        .outputs = {{"id", "the node and the path", true}, {"server", "the address that other nodes mount it from"}},
        .section = Schema::Section::storage};
    return kSchema;
  }

  const std::vector<Field>& keys() const override {
    static const std::vector<Field> kKeys = {
        {.name = "host", .doc = "the node that holds the files; the first that uses them by default"},
        {.name = "path", .doc = "their folder there; /srv/ingot/NAME by default", .normalize = check_path},
        {.name = "root_squash",
         .type = Field::Type::boolean,
         .doc = "whether root on the other nodes counts as nobody",
         .fallback = true}};
    return kKeys;
  }

  StorageLayout lay_out(const StorageOutline& storage, std::span<const NodeOutline> users,
                        std::span<const NodeOutline> nodes) const override {
    require_own_nodes(storage, users);
    if (users.empty() && storage.settings["host"].is_null())
      throw storage.fault("", "no node holds this storage", "give it a `host`, or list it under a group's `storage`");
    const NodeOutline& host = choose_host(storage, users, nodes);
    const std::string path =
        storage.settings["path"].is_text() ? storage.settings["path"].text() : "/srv/ingot/" + storage.name;
    const bool is_nested = path.starts_with(storage.mount + '/') || storage.mount.starts_with(path + '/');

    StorageLayout layout;
    List clients;
    const Value source = link_to(storage.address(), "path");
    for (const NodeOutline& user : users) {
      Map& mount = layout.mounts.emplace_back(Map{{"kind", "folder"}, {"path", storage.mount}, {"source", source}});
      if (user.name == host.name && is_nested)
        throw storage.fault("path", cat(path, " and ", storage.mount, " overlap"), "make them the same, or apart");
      if (user.name == host.name) continue;
      mount.update(
          {{"kind", "nfs"}, {"servers", Map{{"any", link_to(storage.address(), "server")}}}, {"options", "vers=4"}});
      clients.push_back(link_to(user.address(), "private_ip"));
    }
    layout.pieces.push_back(
        {.address = storage.address(),
         .type = kType,
         .inputs = {{"path", path}, {"clients", clients}, {"root_squash", storage.settings["root_squash"]}},
         .node = host.name});
    return layout;
  }

  Preview preview(const Call& call) override {
    // The files do not move by themselves, and the nodes would find an empty folder in their place.
    const std::string& held = call.outputs["id"].text();
    if (!held.empty() && !held.starts_with(call.hosts.at(0)["name"].text() + ':')) {
      throw InvalidInput(cat("its files are at ", held, ", but its host would now be ", call.hosts[0]["name"].text()),
                         cat("set `host: ", held.substr(0, held.find(':')),
                             "`; or copy them over, and run `ingot state rm ", call.address, '`'));
    }
    const Value looked = inspect(call);
    return {.outputs = outputs_of(call),
            .differences = looked["changes"].texts(),
            .beside = looked["found"]["dropped"].list().empty()};
  }

  Map update(const Call& call) override {
    prepare(call);
    apply(call);
    return outputs_of(call);
  }

  // A removal comes after that of the mounts, which have their own say. So only a node that is left out counts here.
  std::string busy(const Call& call) override {
    const Value dropped = inspect(call)["found"]["dropped"];
    return join_some(session(call).request("export_users", {{"clients", dropped}}).texts(), 2);
  }

 private:
  static Map outputs_of(const Call& call) {
    return {{"id", cat(call.hosts.at(0)["name"].text(), ':', call.inputs["path"].text())},
            {"server", call.hosts[0]["private_ip"]}};
  }

  Map arguments(const Call& call) const override { return call.inputs.map(); }
};

}  // namespace

void add_export_type(Catalog& catalog, const Services& services) {
  catalog.add(std::make_unique<ExportType>(services));
}

}  // namespace ingot
