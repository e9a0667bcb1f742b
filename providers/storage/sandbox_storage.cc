// `sandbox.shared` and `rehearsal.storage`: a folder on this machine that every sandbox sees. Containers can serve no
// NFS from their overlays, and this needs none.
#include "providers/containers/containers.h"
#include "providers/containers/folders.h"
#include "providers/containers/store.h"
#include "providers/storage/storage_layer.h"
#include "providers/storage/users.h"

namespace ingot {
namespace {

// Where supervise.sh shows Store::storage().
constexpr const char* kInside = "/var/lib/ingot-sandboxes/";
constexpr mode_t kForAll = 01777;

class SandboxStorage : public ResourceType, public StorageLayouts {
 public:
  SandboxStorage(std::string_view type, std::string holds_data)
      : schema_{
            .type = std::string(type),
            .inputs = {{.name = "parts", .doc = "the nodes that each have a folder", .list = true, .internal = true}},
            .outputs = {{"id", "the folder's name", true},
                        {"folder", "on this machine", true},
                        {"source", "where the sandboxes find it", true}},
            .holds_data = std::move(holds_data),
            .section = Schema::Section::storage} {}

  const Schema& schema() const override { return schema_; }
  const std::vector<Field>& keys() const override { return no_keys_; }

  StorageLayout lay_out(const StorageOutline& storage, std::span<const NodeOutline> users,
                        std::span<const NodeOutline>) const override {
    if (schema_.type != kRehearsalStorageType) require_own_nodes(storage, users);
    StorageLayout layout;
    Strings parts;
    for (const NodeOutline& user : users) {
      Map& mount = layout.mounts.emplace_back(
          Map{{"kind", "folder"}, {"path", storage.mount}, {"source", link_to(storage.address(), "source")}});
      if (storage.kind != "disk") continue;
      parts.push_back(user.name);
      mount.set("part", user.name);
    }
    layout.pieces.push_back({storage.address(), schema_.type, {{"parts", parts}}});
    return layout;
  }

  std::vector<Reading> read(std::span<const Call> calls) override {
    std::vector<Reading> readings;
    for (const Call& call : calls) {
      Reading& reading = readings.emplace_back(Reading{.exists = fs::exists(folder_of(call))});
      if (const Value& made = call.outputs["folder"]; made.is_text() && made.text() != folder_of(call).native()) {
        reading.failure = {cat("it was made in another sandbox folder than ", containers_.folder()),
                           cat("set INGOT_SANDBOX_DIR=", fs::path(made.text()).parent_path().parent_path())};
      }
    }
    return readings;
  }

  Preview preview(const Call&) override {
    containers_.check_host();
    return {};
  }

  Map create(const Call& call) override {
    const containers::Store store(containers_.folder());
    store.make();
    containers::make_folder(store.storage());
    containers::make_folder(folder_of(call), kForAll);
    for (const std::string& part : call.inputs["parts"].texts())
      containers::make_folder(folder_of(call) / part, kForAll);
    return {{"id", call.key}, {"folder", folder_of(call).string()}, {"source", kInside + call.key}};
  }

  Map update(const Call& call) override { return create(call); }
  void destroy(const Call& call) override { containers::remove_tree(folder_of(call)); }

 private:
  fs::path folder_of(const Call& call) const { return containers::Store(containers_.folder()).storage() / call.key; }

  Schema schema_;
  std::vector<Field> no_keys_;
  Containers containers_;
};

}  // namespace

void add_sandbox_storage(Catalog& catalog) {
  catalog.add(std::make_unique<SandboxStorage>("sandbox.shared", "the files in it"));
  catalog.add(std::make_unique<SandboxStorage>(kRehearsalStorageType, ""));
}

}  // namespace ingot
