// Strays, and rebuilding a state from tags.
#include <random>

#include "engine/sky.h"

namespace ingot::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using testing::ThrowsMessage;

const std::string kEmpty = "name: team\nenvs: {prod: {}}\nproviders: {sky: {region: north}}\n";
const std::string kCluster = kEmpty +
                             "nodes: {g: {provider: sky, count: 2, image: a, secret_sauce: x}}\n"
                             "storage: {data: {provider: sky, kind: disk, size: 5, nodes: [g-0]}}\n"
                             "outputs: {head: \"{{ nodes['g-0'].id }}\"}\n";

class Recover : public testing::Test {
 protected:
  Recover() {
    first_.apply();
    sky_.changes.clear();
  }

  // Makes a second object with the first one's tags, but for the key.
  std::string twin_of(const std::string& address, const Map& inputs = {}) {
    Sky::Object twin = sky_.objects.at(sky_.id_of(address));
    twin.key += "2";
    twin.inputs.update(inputs);
    const std::string id = cat(split(twin.type, '.')[1], "-0");
    sky_.objects[id] = twin;
    return id;
  }

  static Strings strays(const Checkout& checkout) {
    Strings addresses;
    for (const Stray& stray : checkout.last.strays) addresses.push_back(stray.object.address);
    return addresses;
  }

  Sky sky_;
  Checkout first_{sky_, kCluster}, copy_{sky_, kCluster};
};

TEST_F(Recover, ACopyWithoutStateStopsAndDestroysNothing) {
  EXPECT_THAT([&] { copy_.plan(); }, ThrowsMessage<Error>(HasSubstr("4 objects of a project `team`")));
  EXPECT_THAT([&] { copy_.destroy(); }, ThrowsMessage<Error>(HasSubstr("state recover")));
  copy_.write(replace_all(kCluster, "name: team", "name: other"));
  copy_.apply();
  copy_.write(kCluster);
  copy_.destroy();
  EXPECT_THAT(copy_.last.warnings.at(0).message, HasSubstr("destroy leaves them"));
  EXPECT_THAT(first_.plan(), IsEmpty());
}

TEST_F(Recover, AnotherEnvironmentSeesNothingOfTheFirst) {
  Checkout prod(sky_, kCluster, "prod");
  EXPECT_THAT(prod.recover().objects, IsEmpty());
  prod.apply();
  prod.destroy();
  EXPECT_THAT(first_.plan(), IsEmpty());
  EXPECT_THAT(strays(first_), IsEmpty());
}

TEST_F(Recover, AStrayIsShownAndGetsNoTwin) {
  first_.forget("nodes.g-1");
  EXPECT_THAT(first_.plan(), ElementsAre("failed nodes.g-1"));
  EXPECT_THAT(strays(first_), ElementsAre("nodes.g-1"));
  first_.apply();
  EXPECT_THAT(sky_.changes, IsEmpty());
  EXPECT_FALSE(first_.recover().takes_over);
  EXPECT_THAT(first_.plan(), IsEmpty());
}

TEST_F(Recover, AFailedListingIsNotAnEmptyOne) {
  sky_.before = [](const std::string&) { throw Error("denied"); };
  copy_.apply();
  EXPECT_THAT(sky_.changes, IsEmpty());
  EXPECT_THAT([&] { copy_.recover(); }, ThrowsMessage<Error>(HasSubstr("could not look in north")));
  EXPECT_THAT(first_.plan(), IsEmpty());
  EXPECT_THAT(first_.last.warnings, SizeIs(1));
}

TEST_F(Recover, AListingThatLagsBehindADeletionShowsNoStray) {
  sky_.ghosts = sky_.objects;
  first_.apply({.goal = PlanOptions::Goal::destroy, .may_lose = {"data"}});
  EXPECT_THAT(first_.plan(), Contains("create nodes.g-0"));
  EXPECT_THAT(copy_.plan(), Contains("create nodes.g-0"));
}

TEST_F(Recover, WhatAnApplyInFlightMakesIsNoStray) {
  // The other run's appends land after this plan has loaded a state that was still new.
  std::once_flag once;
  sky_.before = [&](const std::string&) {
    std::call_once(once, [&] { copy_.store.append(first_.store.load().entries, 0); });
  };
  copy_.plan();
  EXPECT_THAT(strays(copy_), IsEmpty());
  EXPECT_THAT(copy_.last.warnings.at(0).message, HasSubstr("the state changed"));
}

TEST_F(Recover, WithNoCloudInUseNothingIsListed) {
  sky_.listings = 0;
  first_.plan({PlanOptions::Goal::validate});
  Checkout(sky_, "name: team\noutputs: {a: 1}").plan();
  EXPECT_EQ(sky_.listings, 0);
}

TEST_F(Recover, ALostStateComesBackAsItWas) {
  EXPECT_TRUE(copy_.recover().takes_over);
  EXPECT_THAT(copy_.plan(), IsEmpty());
  for (const Record& record : first_.world().state.records()) {
    if (record.type == kOutputType) continue;
    EXPECT_EQ(*copy_.world().state.find(record.address), record) << record.address;
  }
  EXPECT_THAT(copy_.recover().objects, IsEmpty());
}

TEST_F(Recover, AnEditSinceTheLossIsPlannedAsAnEdit) {
  copy_.write(replace_all(kCluster, "size: 5", "size: 9"));
  copy_.recover();
  EXPECT_THAT(copy_.plan(), ElementsAre("update storage.data/g-0"));
}

TEST_F(Recover, WhatTheFileNoLongerHasIsRemovedInOrder) {
  copy_.write(kEmpty);
  copy_.recover();
  EXPECT_THAT(copy_.world().state.find("nodes.g-0")->needs, ElementsAre("sky.north.net"));
  EXPECT_THAT(copy_.world().state.find("storage.data/g-0")->needs, ElementsAre("nodes.g-0"));
  copy_.apply();
  EXPECT_THAT(sky_.objects, IsEmpty());
}

TEST_F(Recover, ARegionThatNothingNamesIsFoundWhenAskedFor) {
  copy_.write("name: team");
  EXPECT_THAT(copy_.recover().objects, IsEmpty());
  EXPECT_THAT(copy_.recover({.places = {{"sky", {"north"}}}}).objects, SizeIs(4));
}

TEST_F(Recover, OfTwinsTheOneThatFitsKeepsTheAddress) {
  const std::string node = twin_of("nodes.g-1", {{"image", "b"}}), net = twin_of("sky.north.net");
  copy_.recover();
  EXPECT_THAT(copy_.plan(), ElementsAre("destroy nodes.g-1~2", "destroy sky.north.net~2"));
  copy_.apply();
  EXPECT_THAT(sky_.changes, ElementsAre("destroy " + node, "destroy " + net));
}

TEST_F(Recover, ACopyOfAnObjectWithAllItsTagsIsAStray) {
  sky_.objects["disk-0"] = sky_.objects.at(sky_.id_of("storage.data/g-0"));
  first_.plan();
  EXPECT_EQ(first_.last.strays.at(0).object.id, "disk-0");
  EXPECT_EQ(first_.recover().objects.at(0).record.address, "storage.data/g-0~2");
}

TEST_F(Recover, AnOlderStateLearnsOfReplacements) {
  const Snapshot older = first_.store.load();
  const std::string newer = replace_all(kCluster, "image: a", "image: b");
  first_.write(newer);
  first_.apply();
  copy_.write(newer);
  copy_.store.append(older.entries, 0);
  EXPECT_THAT(copy_.plan(), ElementsAre("failed nodes.g-0", "failed nodes.g-1"));
  copy_.recover();
  EXPECT_THAT(copy_.plan(), ElementsAre("update outputs.head"));
}

TEST_F(Recover, AmongSeveralOwnersTheUserChooses) {
  sky_.objects[twin_of("nodes.g-0")].owner = "zz9";
  EXPECT_THAT([&] { copy_.recover(); }, ThrowsMessage<Error>(HasSubstr("zz9  1 object")));
  EXPECT_THAT([&] { copy_.recover({"yy"}); }, ThrowsMessage<Error>(HasSubstr("has the owner `yy`")));
  EXPECT_THAT([&] { first_.recover(); }, ThrowsMessage<Error>(HasSubstr("objects of its own")));
  const Recovery recovery = copy_.recover({"zz"});
  EXPECT_THAT(recovery.objects, SizeIs(1));
  EXPECT_THAT(recovery.warnings, SizeIs(1));
  EXPECT_EQ(copy_.world().state.owner(), "zz9");
}

TEST_F(Recover, AnAddressTagThatWasEditedCannotHarmTheState) {
  const std::string node = sky_.id_of("nodes.g-1"), disk = sky_.id_of("storage.data/g-0");
  sky_.objects[node].address = "identity";
  sky_.objects[disk].address = "setting/a.b";
  copy_.recover();
  EXPECT_THAT(copy_.plan(), testing::IsSupersetOf({"destroy nodes." + node, "destroy resources." + disk}));
}

TEST_F(Recover, AnyPartOfTheStateComesBack) {
  std::mt19937 random(6);
  for (int round = 0; round < 30; ++round) {
    for (const std::string& address : sky_.addresses()) {
      if (random() % 2) first_.forget(address);
    }
    first_.apply();
    first_.recover();
    ASSERT_THAT(first_.plan(), IsEmpty()) << round;
    ASSERT_THAT(sky_.changes, IsEmpty()) << round;
  }
}

}  // namespace
}  // namespace ingot::test
