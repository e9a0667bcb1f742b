#include "engine/sky.h"

#include <algorithm>

#include "engine/layout.h"
#include "engine/plan/planner.h"

namespace ingot::test {
namespace {

const Field kSettings{
    .name = "sky",
    .type = Field::Type::object,
    .fields = {{.name = "region", .fallback = "north"}, {.name = "net"}, {.name = "tags", .type = Field::Type::any}}};

Map without(const Map& map, std::string_view dropped) {
  Map rest;
  for (const auto& [key, value] : map) {
    if (key != dropped) rest.set(key, value);
  }
  return rest;
}

class SkyType : public ResourceType, public Tagged {
 public:
  SkyType(Sky& sky, Schema schema) : sky_(sky), schema_(std::move(schema)) {
    schema_.inputs.insert(schema_.inputs.end(), {{.name = "region", .replaces = true}, {.name = "tags"}});
    schema_.outputs = {{"id", "", true}};
  }
  const Schema& schema() const override { return schema_; }

  std::vector<TaggedObject> tagged(const Deployment& deployment, const Place& place) override {
    sky_.before("list " + schema_.type);
    std::lock_guard lock(sky_.mutex);
    ++sky_.listings;
    std::vector<TaggedObject> found;
    for (const auto* objects : {&sky_.objects, &sky_.ghosts}) {
      for (const auto& [id, one] : *objects) {
        if (one.type == schema_.type && one.project == deployment.name && one.env == deployment.env &&
            one.inputs["region"] == Value(place.region))
          found.push_back({one.address, one.key, one.owner, id, {{"region", place.region}}, {{"id", id}}});
      }
    }
    return found;
  }

  std::vector<Reading> read(std::span<const Call> calls) override {
    std::lock_guard lock(sky_.mutex);
    std::vector<Reading> readings;
    for (const Call& call : calls) {
      const auto found = find(call);
      if (found == sky_.objects.end()) {
        readings.push_back({.exists = false});
        continue;
      }
      const Map seen = without(without(found->second.inputs, "secret_sauce"), "tags");
      readings.push_back({.inputs = without(seen, "name"), .outputs = {{"id", found->first}}});
    }
    return readings;
  }

  Map create(const Call& call) override {
    std::lock_guard lock(sky_.mutex);
    const auto found = find(call);
    const std::string id = found == sky_.objects.end() ? sky_.add(schema_.type, {}) : found->first;
    const Deployment& owner = call.deployment;
    sky_.objects[id] = {schema_.type, call.inputs.map(), owner.name, owner.env, owner.owner, call.address, call.key};
    sky_.changes.push_back("put " + id);
    return {{"id", id}};
  }
  Map update(const Call& call) override { return create(call); }

  void destroy(const Call& call) override {
    std::lock_guard lock(sky_.mutex);
    const auto found = find(call);
    if (found == sky_.objects.end()) return;
    EXPECT_EQ(found->second.owner, call.deployment.owner);
    for (const auto& [id, other] : sky_.objects) {
      if (other.inputs["net"] == Value(found->first)) throw Error(cat(found->first, " is in use by ", id));
    }
    sky_.changes.push_back("destroy " + found->first);
    sky_.objects.erase(found);
  }

 protected:
  std::map<std::string, Sky::Object>::iterator find(const Call& call) {
    if (call.outputs["id"].is_text()) return sky_.objects.find(call.outputs["id"].text());
    return std::ranges::find(sky_.objects, call.key, [](const auto& object) { return object.second.key; });
  }

  Sky& sky_;
  Schema schema_;
};

class Machines : public SkyType, public GroupLayouts {
 public:
  explicit Machines(Sky& sky)
      : SkyType(sky, machine_schema("sky", {{.name = "size"},
                                            {.name = "image", .replaces = true},
                                            {.name = "secret_sauce", .replaces = true},
                                            {.name = "net", .replaces = true}})) {
    schema_.holds_data = "its disk";
  }
  const std::vector<Field>& keys() const override {
    static const std::vector<Field> kKeys = {{.name = "size"}, {.name = "image"}, {.name = "secret_sauce"}, kSettings};
    return kKeys;
  }
  GroupLayout lay_out(const GroupOutline& group) const override {
    const Value& own = group.settings["sky"];
    GroupLayout layout{without(group.settings, "sky")};
    layout.inputs.update(own.map());
    if (own["net"].is_text()) return layout;
    const std::string net = cat("sky.", own["region"].text(), ".net");
    layout.inputs.set("net", link_to(net, "id"));
    layout.pieces = {{net, "sky.net", {{"region", own["region"]}}}};
    return layout;
  }
};

class Disks : public SkyType, public StorageLayouts {
 public:
  explicit Disks(Sky& sky)
      : SkyType(sky, {.type = "sky.disk",
                      .inputs = {{.name = "size"}, {.name = "machine"}},
                      .holds_data = "its files",
                      .section = Schema::Section::storage}) {}
  const std::vector<Field>& keys() const override {
    static const std::vector<Field> kKeys = {{.name = "size"}, {.name = "nodes", .list = true}};
    return kKeys;
  }
  StorageLayout lay_out(const StorageOutline& storage, std::span<const NodeOutline>,
                        std::span<const NodeOutline>) const override {
    Map inputs = {{"size", storage.settings["size"]}, {"region", storage.settings["sky"]["region"]}};
    if (storage.settings["nodes"].is_null()) return {{{storage.address(), "sky.disk", inputs}}};
    StorageLayout layout;
    for (const std::string& node : storage.settings["nodes"].texts()) {
      inputs.set("machine", link_to("nodes." + node, "id"));
      layout.pieces.push_back({cat(storage.address(), '/', node), "sky.disk", inputs});
    }
    return layout;
  }
};

// Node groups take their keys of verification from it. It is always off.
class Check : public ResourceType {
  const Schema& schema() const override {
    static const Schema kSchema{cat(kNodeCheckType), Schema::Role::check, {{.name = "verify", .fallback = "off"}}};
    return kSchema;
  }
  std::vector<Reading> read(std::span<const Call>) override { throw Error("no check is planned"); }
  Map create(const Call&) override { throw Error("no check is planned"); }
  Map update(const Call& call) override { return create(call); }
  void destroy(const Call& call) override { create(call); }
};

class SkyImporter : public Importer {
 public:
  explicit SkyImporter(Sky& sky) : sky_(sky) {}
  std::string provider() const override { return "sky"; }
  std::optional<CloudObject> identify(const std::string& id) const override {
    return CloudObject{"sky." + split(id, '-')[0], id};
  }
  std::optional<CloudObject> identify(const TerraformObject&) const override { return std::nullopt; }
  std::string default_region(const std::string&) const override { return "north"; }

  Description describe(const CloudObject& object, const Value&) override {
    std::lock_guard lock(sky_.mutex);
    if (!sky_.objects.contains(object.id)) return {"it is gone"};
    const Sky::Object& one = sky_.objects.at(object.id);
    Map settings = {{"provider", "sky"}, {"size", one.inputs["size"]}, {"sky", Map{{"net", one.inputs["net"]}}}};
    one.type == "sky.disk" ? settings.set("kind", "disk") : settings.set("image", one.inputs["image"]);
    return {.project = one.project,
            .object = {one.address, one.key, one.owner, object.id, {{"region", "north"}}, {{"id", object.id}}},
            .settings = settings,
            .tags = one.inputs["tags"].map(),
            .machine = one.inputs["machine"].text()};
  }

  void adopt(const std::string& type, const Call& call, bool) override {
    const std::string& id = call.outputs["id"].text();
    std::lock_guard lock(sky_.mutex);
    sky_.before("tag " + id);
    const Deployment& owner = call.deployment;
    sky_.objects[id] = {type, sky_.objects.at(id).inputs, owner.name, owner.env, owner.owner, call.address, call.key};
  }

 private:
  Sky& sky_;
};

}  // namespace

std::string Sky::add(const std::string& type, Map inputs) {
  std::string id = cat(split(type, '.')[1], '-', 100 + ++made);
  inputs.set("region", "north");
  objects[id] = {type, std::move(inputs)};
  return id;
}

Strings Sky::addresses() const {
  Strings found;
  for (const auto& [id, object] : objects) found.push_back(object.address);
  std::ranges::sort(found);
  return found;
}

std::string Sky::id_of(const std::string& address) const {
  for (const auto& [id, object] : objects) {
    if (object.address == address) return id;
  }
  throw Error("nothing is at " + address);
}

Checkout::Checkout(Sky& sky, const std::string& yaml, std::string env)
    : options_{folder_.path(), std::move(env)}, importer_(std::make_unique<SkyImporter>(sky)) {
  catalog_.add(std::make_unique<Machines>(sky));
  catalog_.add(std::make_unique<Disks>(sky));
  catalog_.add(std::make_unique<SkyType>(sky, Schema{.type = "sky.net", .section = Schema::Section::none}));
  catalog_.add(std::make_unique<Check>());
  write(yaml);
}

void Checkout::write(const std::string& yaml, const std::string& name) {
  write_file(folder_.path() / name, yaml, 0644, Durability::cached);
}

std::string Checkout::read(const std::string& name) const {
  return read_file_if_present(folder_.path() / name).value_or("");
}

const World& Checkout::world() {
  project_ = load_project(options_, catalog_);
  state_ = std::make_unique<State>(store.load());
  deployment_ = {.name = project_->documents.project_name(), .env = options_.env, .owner = state_->owner()};
  return world_.emplace(World{catalog_, *project_, *state_, deployment_});
}

Strings Checkout::plan(const PlanOptions& options) {
  last = make_plan(world(), options, &store);
  Strings changes;
  for (const Step& step : last.steps) {
    if (step.failure) changes.push_back("failed " + step.address);
    if (step.action != Action::none) changes.push_back(cat(action_name(step.action), ' ', step.address));
  }
  std::ranges::sort(changes);
  return changes;
}

void Checkout::apply(const PlanOptions& options) {
  plan(options);
  // One at a time, so that a removal that does not wait for another comes too early.
  const std::vector<Result> results = apply_plan(*world_, last, store, {.parallel = 1});
  for (size_t i = 0; i < results.size(); ++i)
    EXPECT_TRUE(last.steps[i].failure || results[i].status != Result::Status::failed) << results[i].cause.message;
}

void Checkout::forget(const std::string& address) {
  store.append(std::vector{Record::erasure(address)}, store.load().sequence);
}

Recovery Checkout::recover(const RecoverOptions& options) {
  Recovery recovery = plan_recovery(world(), options);
  if (!recovery.entries.empty()) store.append(recovery.entries, state_->sequence());
  return recovery;
}

Import Checkout::import(const std::vector<std::pair<std::string, WantedName>>& objects) {
  std::vector<ImportRequest> requests;
  for (const auto& [id, name] : objects)
    requests.push_back({importer_.get(), *importer_->identify(id), name, name.family});
  Import import = plan_import(world(), options_, std::move(requests));
  carry_out(*world_, import, store);
  return import;
}

}  // namespace ingot::test
