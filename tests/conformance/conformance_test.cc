// The contract of engine/provider.h, checked against every built-in provider. A new one adds a Subject.
// A cloud's types need its stand-in and one another, and so are held to it by tests/e2e/test_aws_crashes.py.
#include <gmock/gmock.h>
#include <unistd.h>

#include <algorithm>

#include "base/hash.h"
#include "engine/cloud.h"
#include "providers/providers.h"
#include "support/sshd.h"

namespace ingot {
namespace {

struct Subject {
  std::string type;
  // Two sets of inputs that one object can move between. `sshd` is running only for the ssh provider.
  std::function<Map(const test::Sshd* sshd, int variant)> inputs;
  bool owned;  // Ingot makes and removes the object, rather than borrowing it
};

Map node_inputs(const char* provider, int variant) {
  return {{"name", "n"}, {"group", cat("group", variant)}, {"provider", provider}};
}

const Subject kSubjects[] = {
    {"local.file",
     [](auto, int variant) { return Map{{"path", "deep/file"}, {"content", cat("text ", variant)}, {"mode", "0640"}}; },
     true},
    {"local.node", [](auto, int variant) { return node_inputs("local", variant); }, false},
    {"sandbox.node", [](auto, int variant) { return node_inputs("sandbox", variant); }, true},
    {"ssh.node",
     [](const test::Sshd* sshd, int variant) {
       Map inputs = node_inputs("ssh", variant);
       inputs.update({{"host", sshd->destination()},
                      {"ssh", Map{{"key", sshd->key().string()},
                                  {"known_hosts", sshd->known_hosts().string()},
                                  {"config", "/dev/null"},
                                  {"sudo", "false"}}}});
       return inputs;
     },
     false},
};

class Conformance : public testing::TestWithParam<size_t> {
 protected:
  void SetUp() override {
    if (subject().type == "sandbox.node" && geteuid() != 0) GTEST_SKIP() << "sandboxes need root";
    if (subject().type == "ssh.node") sshd_.emplace();
    setenv("INGOT_SANDBOX_DIR", (folder_.path() / "sandboxes").c_str(), 1);
    add_builtin_types(catalog_, services_);
  }

  void TearDown() override {
    if (!IsSkipped()) type().destroy(call(0));
  }

  const Subject& subject() const { return kSubjects[GetParam()]; }
  ResourceType& type() const { return catalog_.at(subject().type); }
  Call call(int variant, const Map& outputs = {}) const {
    return {deployment_, address_, key_, subject().inputs(sshd_ ? &*sshd_ : nullptr, variant), outputs};
  }

  Reading read(const Call& one) const {
    const std::vector<Reading> readings = type().read({&one, 1});
    EXPECT_EQ(readings.size(), 1);
    EXPECT_FALSE(readings.at(0).failure);
    return readings.at(0);
  }

  void expect_as_recorded(const Call& recorded) const {
    const Reading reading = read(recorded);
    EXPECT_TRUE(reading.exists);
    for (const auto& [name, value] : reading.inputs) EXPECT_EQ(value.repr(), recorded.inputs[name].repr()) << name;
    for (const auto& [name, value] : reading.outputs) EXPECT_EQ(value.repr(), recorded.outputs[name].repr()) << name;
    EXPECT_THAT(type().preview(recorded).differences, testing::IsEmpty());
  }

  NodeSession& session(const Map& outputs) {
    Map attributes = call(0).inputs.map();
    attributes.update(outputs);
    return nodes_.session(deployment_, attributes);
  }

  TemporaryFolder folder_{"/var/tmp"};
  std::optional<test::Sshd> sshd_;
  const Deployment deployment_{"conformance", "", folder_.path(), folder_.path() / ".ingot", "owner"};
  const std::string address_ = "subject", key_ = random_hex(16);
  Prompter prompter_;
  NodePool nodes_;
  Stacks lock_{folder_.path() / "ingot.lock", Stacks::Mode::frozen, nodes_};
  Services services_{nodes_, lock_, prompter_};
  Catalog catalog_;
};

TEST_P(Conformance, CreateGivesEveryOutputAndKeepsThePreviewsWord) {
  const Preview preview = type().preview(call(0));
  EXPECT_EQ(read(call(0)).exists, !subject().owned) << "a preview must create nothing";
  const Map outputs = type().create(call(0));
  EXPECT_EQ(outputs.size(), type().schema().outputs.size());
  for (const Output& output : type().schema().outputs) EXPECT_FALSE(outputs[output.name].is_null()) << output.name;
  for (const auto& [name, value] : preview.outputs) EXPECT_EQ(outputs[name].repr(), value.repr()) << name;
  expect_as_recorded(call(0, outputs));
}

TEST_P(Conformance, ACreateWhoseResultWasLostIsFoundAndNotRepeated) {
  const Map first = type().create(call(0));
  EXPECT_TRUE(read(call(0)).exists);
  EXPECT_TRUE(type().create(call(0)) == first);
  EXPECT_TRUE(type().update(call(0)) == first);
  type().destroy(call(0));
  EXPECT_EQ(read(call(0, first)).exists, !subject().owned);
}

TEST_P(Conformance, UpdateChangesTheObjectAndKeepsItsStableOutputs) {
  const Map before = type().create(call(0));
  const Map after = type().update(call(1, before));
  for (const Output& output : type().schema().outputs) {
    EXPECT_TRUE(!output.stable || before[output.name] == after[output.name]) << output.name;
  }
  expect_as_recorded(call(1, after));
}

TEST_P(Conformance, DestroyCanBeRepeatedAndSparesWhatWasBorrowed) {
  const Map outputs = type().create(call(0));
  type().destroy(call(0, outputs));
  type().destroy(call(0, outputs));
  EXPECT_EQ(read(call(0, outputs)).exists, !subject().owned);
}

TEST_P(Conformance, ABatchIsReadInOrder) {
  const Map outputs = type().create(call(0));
  const std::string other_key = random_hex(16);
  Map elsewhere = call(0).inputs.map();
  if (elsewhere.find("path")) elsewhere.set("path", "elsewhere");
  const Call absent{deployment_, address_, other_key, elsewhere, outputs};
  const std::vector<Reading> readings = type().read(std::vector{absent, call(0, outputs), absent});
  ASSERT_EQ(readings.size(), 3);
  for (size_t i = 0; i < 3; ++i) EXPECT_EQ(readings[i].exists, i == 1 || !subject().owned) << i;
}

class MachineConformance : public Conformance {};

TEST_P(MachineConformance, TheAgentRunsThereAndTakesUploads) {
  const Map outputs = type().create(call(0));
  EXPECT_EQ(session(outputs).facts()["platform"].text(), outputs["platform"].text());
  EXPECT_EQ(session(outputs).facts()["address"].text(), outputs["private_ip"].text());
  const std::string bytes = std::string(3 << 20, '\0') + "end";
  EXPECT_THROW(session(outputs).ensure_tool({"sample", {}, bytes, sha256("other")}), Error);
  EXPECT_THAT(session(outputs).ensure_tool({"sample", {}, bytes, sha256(bytes)}), testing::HasSubstr(sha256(bytes)));
}

TEST_P(MachineConformance, OnlyAnOwnedMachineHasPowerAndItsSessionSurvivesAReboot) {
  auto* power = dynamic_cast<Power*>(&type());
  ASSERT_EQ(power != nullptr, subject().owned);
  if (!power) return;
  const Map outputs = type().create(call(0));
  const Call recorded = call(0, outputs);
  session(outputs).request("free_port", {});
  for (int twice = 0; twice < 2; ++twice) power->stop(recorded);
  EXPECT_TRUE(read(recorded).asleep);
  for (int twice = 0; twice < 2; ++twice) power->start(recorded);
  power->reboot(recorded);
  EXPECT_FALSE(read(recorded).asleep);
  expect_as_recorded(recorded);
  EXPECT_THROW(session(outputs).request("free_port", {}), ConnectionLost);
  EXPECT_GT(session(outputs).request("free_port", {}).integer(), 0);
}

std::string subject_name(const testing::TestParamInfo<size_t>& info) {
  return replace_all(kSubjects[info.param].type, ".", "_");
}

INSTANTIATE_TEST_SUITE_P(Providers, Conformance, testing::Range<size_t>(0, std::size(kSubjects)), subject_name);
INSTANTIATE_TEST_SUITE_P(Providers, MachineConformance, testing::Range<size_t>(1, std::size(kSubjects)), subject_name);

TEST(Subjects, CoverEveryProvider) {
  NodePool nodes;
  Stacks lock("unused", Stacks::Mode::frozen, nodes);
  const Prompter prompter;
  Catalog catalog;
  add_builtin_types(catalog, {nodes, lock, prompter});
  for (Schema::Role role : {Schema::Role::resource, Schema::Role::machine}) {
    for (const std::string& type : catalog.types(role)) {
      const bool is_in_a_cloud = dynamic_cast<Tagged*>(&catalog.at(type));
      EXPECT_EQ(std::ranges::count(kSubjects, type, &Subject::type), is_in_a_cloud ? 0 : 1) << type;
    }
  }
}

}  // namespace
}  // namespace ingot
