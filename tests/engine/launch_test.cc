// Laid-out machines and storage over a make-believe cloud: launches, notes, kept storage and repair.
#include <algorithm>

#include "engine/fixture.h"
#include "engine/layout.h"
#include "engine/plan/repair.h"

namespace ingot::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

// Objects that exist from create to destroy, by key.
class Simple : public ResourceType {
 public:
  explicit Simple(Schema schema) : schema_(std::move(schema)) {}
  const Schema& schema() const override { return schema_; }
  std::vector<Reading> read(std::span<const Call> calls) override {
    std::vector<Reading> readings;
    for (const Call& call : calls) readings.push_back({.exists = objects.contains(call.key)});
    return readings;
  }
  Map create(const Call& call) override {
    std::lock_guard lock(mutex);
    objects[call.key] = call.address;
    Map outputs;
    for (const Output& output : schema_.outputs) outputs.set(output.name, call.key);
    return outputs;
  }
  Map update(const Call& call) override { return create(call); }
  void destroy(const Call& call) override {
    std::lock_guard lock(mutex);
    objects.erase(call.key);
  }

  std::mutex mutex;
  std::map<std::string, std::string> objects;

 protected:
  Schema schema_;
};

class Machines : public Simple, public GroupLayouts, public Launcher {
 public:
  Machines()
      : Simple(machine_schema("test", {{.name = "size"}, {.name = "image", .replaces = true}, {.name = "net"}})) {
    schema_.holds_data = "its disk";
  }
  const std::vector<Field>& keys() const override {
    static const std::vector<Field> kKeys = {{.name = "size"}, {.name = "image"}, {.name = "rule"}};
    return kKeys;
  }
  GroupLayout lay_out(const GroupOutline& group) const override {
    return {{{"size", group.settings["size"]}, {"image", group.settings["image"]}, {"net", link_to("test.net", "id")}},
            {},
            {{"test.net", "test.thing", {{"data", group.settings["rule"]}}}}};
  }
  void launch(std::span<const Call> calls) override {
    Strings& names = launches.emplace_back();
    for (const Call& call : calls) {
      names.push_back(call.inputs["name"].text() + call.outputs["attempt"].text());
      call.note({{"attempt", "+"}});
      EXPECT_EQ(call.outputs["attempt"], "+");
    }
    calls[0].commit();
    if (std::exchange(out_of_capacity, false)) throw Error("no capacity");
  }
  Map create(const Call& call) override {
    EXPECT_TRUE(objects.contains(call.key) || call.outputs["attempt"] == "+");
    return Simple::create(call);
  }
  std::string busy(const Call& call) override { return call.address == in_use ? "a job" : ""; }

  std::vector<Strings> launches;
  bool out_of_capacity = false;
  std::string in_use;
};

class Buckets : public Simple, public StorageLayouts {
 public:
  Buckets()
      : Simple({.type = "test.bucket",
                .outputs = {{"id"}},
                .holds_data = "its files",
                .section = Schema::Section::storage}) {}
  const std::vector<Field>& keys() const override { return schema_.inputs; }
  StorageLayout lay_out(const StorageOutline& storage, std::span<const NodeOutline> users,
                        std::span<const NodeOutline>) const override {
    return {{{storage.address(), "test.bucket"}},
            std::vector(users.size(), Map{{"from", link_to(storage.address(), "id")}})};
  }
};

class Launch : public testing::Test {
 protected:
  Launch() {
    catalog_.add(std::make_unique<Cloud>(store_));
    catalog_.add(std::make_unique<Machines>());
    catalog_.add(std::make_unique<Buckets>());
    catalog_.add(std::make_unique<Simple>(Schema{cat(kMountType), Schema::Role::layer, {{.name = "from"}}}));
    catalog_.add(std::make_unique<Simple>(
        Schema{cat(kNodeCheckType), Schema::Role::check, {{.name = "verify", .fallback = "off"}}}));
  }

  Machines& machines() { return dynamic_cast<Machines&>(catalog_.at("test.node")); }

  void write(const std::string& group) {
    write_file(folder_.path() / "ingot.yaml",
               cat("storage: {data: {provider: test, kind: bucket, mount: /data}}\n",
                   "nodes: {g: {provider: test, storage: data, ", group, "}}"),
               0644, Durability::cached);
  }

  // "STATUS ADDRESS" for each step that had something to do, or failed.
  Strings apply(PlanOptions options = {}, size_t parallel = 0) {
    const auto project = load_project({folder_.path()}, catalog_);
    const State state(store_.load());
    const World world{catalog_, *project, state, deployment_};
    if (options.repair) options.targets = machines_to_repair(world, make_plan(world, {PlanOptions::Goal::look}));
    const Plan plan = make_plan(world, options);
    const std::vector<Result> results = apply_plan(world, plan, store_, {parallel});
    Strings done;
    for (size_t i = 0; i < results.size(); ++i) {
      if (results[i].status == Result::Status::unchanged) continue;
      done.push_back(cat(status_name(results[i].status), ' ', plan.steps[i].address));
      if (results[i].status == Result::Status::failed) causes_ += results[i].cause.message;
    }
    return done;
  }

  void vanish(const std::string& address) {
    std::erase_if(machines().objects, [&](const auto& object) { return object.second == address; });
  }

  Strings recorded() {
    Strings addresses;
    const State state(store_.load());
    for (const Record& record : state.records()) addresses.push_back(record.address);
    return addresses;
  }

  MemoryStore store_;
  Catalog catalog_;
  TemporaryFolder folder_;
  Deployment deployment_;
  std::string causes_;
};

TEST_F(Launch, AGroupsNewMachinesStartAsOneEvenOneCallAtATime) {
  write("count: 2");
  apply({}, 1);
  write("count: 4, size: big");
  apply();
  EXPECT_THAT(machines().launches, ElementsAre(Strings{"g-0", "g-1"}, Strings{"g-2", "g-3"}));
  EXPECT_THAT(apply(), IsEmpty());
}

TEST_F(Launch, NotesOutliveAFailureAndNotTheResult) {
  write("count: 2");
  machines().out_of_capacity = true;
  EXPECT_THAT(apply(), testing::IsSupersetOf({"failed nodes.g-0", "failed nodes.g-1"}));
  apply();
  EXPECT_EQ(machines().launches.back(), (Strings{"g-0+", "g-1+"}));
  EXPECT_TRUE(State(store_.load()).find("nodes.g-0")->outputs["attempt"].is_null());
}

TEST_F(Launch, ABusyMachineKeepsNoOtherFromComingBack) {
  write("count: 2, image: a");
  apply();
  write("count: 2, image: b");
  machines().in_use = "nodes.g-0";
  EXPECT_THAT(apply(), testing::IsSupersetOf({"waiting nodes.g-0", "done nodes.g-1"}));
  EXPECT_EQ(machines().launches.back(), Strings{"g-1"});
  EXPECT_EQ(machines().objects.size(), 2);
}

TEST_F(Launch, DestroyKeepsStorageUnlessItIsNamed) {
  write("count: 1");
  apply();
  apply({PlanOptions::Goal::destroy});
  EXPECT_THAT(recorded(), ElementsAre("storage.data"));
  apply({.goal = PlanOptions::Goal::destroy, .may_lose = {"data"}});
  EXPECT_THAT(recorded(), IsEmpty());
}

TEST_F(Launch, RepairBringsBackWhatVanishedAndLeavesEditsAlone) {
  write("names: [a, b, c]");
  apply();
  vanish("nodes.b");
  write("names: [a, b, d], rule: new");
  EXPECT_THAT(apply({.repair = true}), UnorderedElementsAre("done nodes.b", "done nodes.b.storage.data"));
}

TEST_F(Launch, RepairRefusesToMakeAnotherMachineThanTheOneThatVanished) {
  write("count: 1");
  apply();
  vanish("nodes.g-0");
  write("count: 1, size: big");
  EXPECT_THAT(apply({.repair = true}), testing::Contains("failed nodes.g-0"));
  EXPECT_THAT(causes_, HasSubstr("`size` is not as the last apply had it"));
  EXPECT_THAT(machines().objects, IsEmpty());
}

}  // namespace
}  // namespace ingot::test
