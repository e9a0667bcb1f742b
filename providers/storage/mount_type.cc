// `node.mount`: storage at a folder of one node, whoever provides it.
#include "providers/storage/fresh_disks.h"
#include "providers/storage/storage_layer.h"

namespace ingot {
namespace {

constexpr const char* kInstanceStore = "Amazon EC2 NVMe Instance Storage";

Schema mount_schema() {
  using Type = Field::Type;
  Schema schema{
      .type = std::string(kMountType),
      .role = Schema::Role::layer,
      .inputs = {{.name = "kind", .doc = "disk, scratch, nfs, folder or bucket"},
                 {.name = "path", .replaces = true},
                 {.name = "source", .doc = "the folder on the node or on the server, or the bucket"},
                 {.name = "part", .doc = "a folder in the source"},
                 {.name = "servers", .type = Type::any, .doc = "of NFS: an address for each zone"},
                 {.name = "options", .doc = "of NFS"},
                 {.name = "disk", .type = Type::any, .doc = "see FreshDisks"},
                 {.name = "size", .type = Type::integer, .doc = "of the disk, in GiB"},
                 {.name = "region"},
                 {.name = "endpoint"},
                 {.name = "opens", .type = Type::boolean, .doc = "whether, while empty, it is made writable for all"}},
      .outputs = {{"id", "the node and the path", true}}};
  for (Field& input : schema.inputs) input.internal = true;
  return schema;
}

// That of the node's zone costs nothing to reach. Any other works too.
Value nfs_source(const Call& call) {
  const Value &servers = call.inputs["servers"], &zone = call.hosts.at(0)["zone"];
  if (!servers.known() || !call.inputs["source"].known() || servers.map().empty()) return {};
  const Value* near = zone.is_text() ? servers.map().find(zone.text()) : nullptr;
  return cat((near ? *near : servers.map().begin()->second).text(), ':', call.inputs["source"].text());
}

Map outputs_of(const Call& call) {
  return {{"id", cat(call.hosts.at(0)["name"].text(), ':', call.inputs["path"].text())}};
}

class MountType : public StorageLayer {
 public:
  MountType(const Catalog& catalog, const Services& services) : StorageLayer(services, "mount"), catalog_(catalog) {}

  const Schema& schema() const override { return schema_; }

  Preview preview(const Call& call) override {
    if (!call.hosts.at(0)["id"].known()) return {outputs_of(call)};
    const Value looked = inspect(call);
    const Value& found = looked["found"];
    // That look has shown that the folder can take a mount.
    if (!call.inputs.known()) return {outputs_of(call)};
    Preview preview{.outputs = outputs_of(call),
                    .differences = looked["changes"].texts(),
                    .beside = !found["unmounts"].boolean(),
                    .needless = found["needless"].is_text()};
    if (found["warns"].boolean()) {
      preview.warnings.push_back(
          {cat(call.hosts[0]["name"].text(), " has no ", call.inputs["path"].text(), ": ", found["needless"].text()),
           "`scratch: false` says that none is wanted"});
    }
    return preview;
  }

  Map update(const Call& call) override {
    const Value looked = prepare(call);
    if (looked["changes"].list().empty()) return outputs_of(call);
    if (looked["found"]["mounts"].boolean() && call.inputs["disk"].is_map()) format_if_fresh(call);
    apply(call);
    return outputs_of(call);
  }

  // A job may come back to its files at any time, so any work on the node counts.
  std::string busy(const Call& call) override {
    if (is_in_place(call)) return {};
    const Value users = session(call).request("mount_users", {{"path", call.inputs["path"]}});
    if (users.is_null()) return {};
    return users.list().empty() ? session(call).running_work() : join_some(users.texts(), 2);
  }

 private:
  // The node that exports a folder may want it just where it is.
  static bool is_in_place(const Call& call) {
    return call.inputs["kind"] == Value("folder") && call.inputs["source"] == call.inputs["path"];
  }

  Map arguments(const Call& call) const override {
    const std::string& kind = call.inputs["kind"].text();
    Map mount;
    for (const char* name : {"kind", "path", "source", "options", "region", "endpoint", "opens"}) {
      if (call.inputs[name].known() && !call.inputs[name].is_null()) mount.set(name, call.inputs[name]);
    }
    if (mount["source"].is_text() && call.inputs["part"].is_text())
      mount.set("source", cat(mount["source"].text(), '/', call.inputs["part"].text()));
    if (kind == "nfs") mount.set("source", nfs_source(call));
    if (kind == "disk") mount.update({{"serial", call.inputs["disk"]["id"]}, {"opens", true}});
    if (kind == "scratch") mount.update({{"model", kInstanceStore}, {"opens", true}});
    return {{"mount", mount}, {"size", call.inputs["size"]}, {"absent", is_in_place(call)}};
  }

  // The mark goes before the first mount, so no disk that ever held a file has it.
  void format_if_fresh(const Call& call) const {
    const Value& disk = call.inputs["disk"];
    auto* disks = dynamic_cast<FreshDisks*>(&catalog_.at(disk["type"].text()));
    if (!disks || !disks->is_fresh(call.deployment, disk)) return;
    session(call).request("apply:format", {{"serial", disk["id"]}}, call.progress);
    disks->mark_used(disk);
  }

  const Catalog& catalog_;
  const Schema schema_ = mount_schema();
};

}  // namespace

void add_mount_type(Catalog& catalog, const Services& services) {
  catalog.add(std::make_unique<MountType>(catalog, services));
}

}  // namespace ingot
