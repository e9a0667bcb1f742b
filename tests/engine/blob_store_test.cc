#include "engine/state/blob_store.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <future>
#include <latch>
#include <random>
#include <utility>

#include "base/hash.h"

namespace ingot {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

enum class Fault { none, conflict, failure, lost_reply, lost_reply_then_refusal };

struct Bucket {
  std::recursive_mutex mutex;
  std::map<std::string, std::string> objects;
  std::optional<std::chrono::seconds> age = 0s;
  bool honours_absence = true, honours_tags = true;
  size_t reads = 0, writes = 0, bytes_written = 0;
  std::function<Fault(const std::string&)> fault = [](const std::string&) { return Fault::none; };
  std::function<void(const std::string&)> before_read = [](const std::string&) {};
};

class MemoryBlobs : public Blobs {
 public:
  explicit MemoryBlobs(Bucket& bucket) : bucket_(bucket) {}

  std::optional<Blob> get(const std::string& name) override {
    const std::lock_guard lock(bucket_.mutex);
    bucket_.before_read(name);
    ++bucket_.reads;
    const auto found = bucket_.objects.find(name);
    if (found == bucket_.objects.end()) return std::nullopt;
    return Blob{found->second, sha256(found->second), bucket_.age};
  }

  std::optional<std::string> put(const std::string& name, const std::string& bytes,
                                 const std::string& expected) override {
    const std::lock_guard lock(bucket_.mutex);
    const Fault fault = bucket_.fault(name);
    if (fault == Fault::failure) throw Error("no answer");
    const std::string tag = bucket_.objects.contains(name) ? sha256(bucket_.objects[name]) : "";
    const bool honoured = expected.empty() ? bucket_.honours_absence : bucket_.honours_tags;
    if (fault == Fault::conflict || (honoured && tag != expected)) return std::nullopt;
    bucket_.objects[name] = bytes;
    ++bucket_.writes;
    bucket_.bytes_written += bytes.size();
    if (fault == Fault::lost_reply) throw Error("no answer");
    return fault == Fault::none ? std::optional(sha256(bytes)) : std::nullopt;
  }

  Strings list(const std::string& prefix) override {
    const std::lock_guard lock(bucket_.mutex);
    Strings names;
    for (const auto& [name, bytes] : bucket_.objects) {
      if (name.starts_with(prefix)) names.push_back(name);
    }
    return names;
  }

  void remove(const Strings& names) override {
    const std::lock_guard lock(bucket_.mutex);
    for (const std::string& name : names) bucket_.objects.erase(name);
  }

  void create_container() override {}

 private:
  Bucket& bucket_;
};

using Contents = std::map<std::string, std::string>;

Contents contents_of(const Snapshot& snapshot) {
  Contents contents;
  for (const auto& [key, text] : snapshot.entries) contents[key] = *text;
  return contents;
}

class TeamState : public testing::Test {
 protected:
  std::unique_ptr<BlobStore> open(BlobStore::Settings settings = {.lease = 3600s}) {
    return std::make_unique<BlobStore>(std::make_unique<MemoryBlobs>(bucket_), std::move(settings));
  }
  std::unique_ptr<BlobStore> locked(const std::string& holder = "ana") {
    auto store = open();
    store->lock(holder);
    return store;
  }
  static void put(Store& store, const std::vector<StoreEntry>& batch) { store.append(batch, store.load().sequence); }
  Contents contents() { return contents_of(open()->load()); }
  void fail_once(Fault fault) {
    bucket_.fault = [fault](const std::string& name) mutable {
      return name == "state.json" ? std::exchange(fault, Fault::none) : Fault::none;
    };
  }
  void edit_head(const std::function<void(StateHead&)>& edit) {
    StateHead head = StateHead::parse(bucket_.objects["state.json"], "");
    edit(head);
    bucket_.objects["state.json"] = head.serialize();
  }

  Bucket bucket_;
  const std::string large_ = std::string(100'000, 'x');
};

TEST_F(TeamState, ReadingTakesOneRequestAndWritesNothing) {
  EXPECT_EQ(open()->load().sequence, 0);
  EXPECT_TRUE(bucket_.objects.empty());
  put(*locked(), {{"a.1", large_}, {"a.2", "2"}, {"a.3", "3"}, {"a.2", std::nullopt}});
  bucket_.reads = bucket_.writes = 0;
  EXPECT_EQ(contents(), (Contents{{"a.1", large_}, {"a.3", "3"}}));
  EXPECT_EQ(bucket_.reads, 1);
  EXPECT_EQ(bucket_.writes, 0);
}

TEST_F(TeamState, OfEightThatRaceOneWinsAndTheRestNameIt) {
  std::vector<std::unique_ptr<BlobStore>> stores;
  std::vector<std::future<std::string>> outcomes;
  std::latch start(8);
  for (int i = 0; i < 8; ++i) {
    outcomes.push_back(std::async(std::launch::async, [&start, i, &store = *stores.emplace_back(open())] {
      start.arrive_and_wait();
      try {
        store.lock(cat("racer ", i));
        return std::string();
      } catch (const Error& error) {
        return std::string(error.what());
      }
    }));
  }
  Strings said;
  for (auto& outcome : outcomes) said.push_back(outcome.get());
  ASSERT_EQ(std::ranges::count(said, ""), 1);
  const auto winner = std::ranges::find(said, "") - said.begin();
  std::erase(said, "");
  EXPECT_THAT(said, testing::Each(HasSubstr(cat("in use by racer ", winner))));
}

TEST_F(TeamState, AWriterThatLostItsLeaseWritesNothingMore) {
  bool stopped = false;
  auto first = open({.lease = 3600s, .on_lease_lost = [&] { stopped = true; }});
  first->lock("ana");
  put(*first, {{"a.1", "ana's"}});
  bucket_.age = 3601s;
  auto second = locked("bo");
  bucket_.age = 0s;
  const std::vector<StoreEntry> late = {{"a.1", large_}};
  EXPECT_THAT([&] { first->append(late, 1); }, ThrowsMessage<Error>(HasSubstr("lost its lease on the state to bo")));
  EXPECT_TRUE(stopped);
  first->release();
  EXPECT_THAT([&] { locked("cy"); }, ThrowsMessage<Error>(HasSubstr("in use by bo")));
  second.reset();
  EXPECT_THROW(first->append(late, 1), Error);
  EXPECT_EQ(contents(), (Contents{{"a.1", "ana's"}}));
  EXPECT_EQ(open()->versions().at(0).by, "ana");
}

TEST_F(TeamState, UnlockingFencesTheHolder) {
  auto store = locked();
  EXPECT_EQ(open()->break_lease()->holder, "ana");
  EXPECT_FALSE(open()->break_lease());
  EXPECT_THROW(put(*store, {{"a.1", "1"}}), Error);
  EXPECT_TRUE(contents().empty());
}

TEST_F(TeamState, ALeaseThatIsRenewedIsNotTakenEvenIfTheStoreTellsNoAge) {
  bucket_.age.reset();
  auto holder = open({.lease = 2s});
  holder->lock("ana");
  EXPECT_THAT([&] { locked("bo"); }, ThrowsMessage<Error>(HasSubstr("in use by ana")));
}

TEST_F(TeamState, ALeaseThatIsNotRenewedEndsThoughTheStoresClockWentBack) {
  put(*locked(), {{"a.1", "1"}});
  edit_head([](StateHead& head) { head.lease = Lease{.id = "x", .holder = "far away", .length = 1s}; });
  bucket_.age = -1000s;
  EXPECT_NO_THROW(locked("bo"));
}

TEST_F(TeamState, AHolderIsDeadOnlyIfItRanHere) {
  Lease lease = Lease::for_this_process("ana", 60s);
  EXPECT_FALSE(lease.holder_has_died());
  lease.started += '0';  // another process has its number now
  EXPECT_TRUE(lease.holder_has_died());
  lease.machine = "another";
  EXPECT_FALSE(lease.holder_has_died());
}

TEST_F(TeamState, ALostReplyOrAConflictIsNoFailure) {
  for (Fault fault : {Fault::lost_reply_then_refusal, Fault::conflict}) {
    fail_once(fault);
    auto store = locked();
    fail_once(fault);
    put(*store, {{"a.1", "1"}});
    fail_once(fault);
  }
  EXPECT_EQ(open()->load().sequence, 2);
  EXPECT_FALSE(open()->break_lease());
}

TEST_F(TeamState, ALeaseWhoseTakingSeemedToFailIsReleased) {
  fail_once(Fault::lost_reply);
  EXPECT_THROW(locked(), Error);
  EXPECT_FALSE(open()->break_lease());
}

TEST_F(TeamState, AStoreThatIgnoresEitherConditionIsRefusedBeforeTheStateIsTouched) {
  for (bool* honours : {&bucket_.honours_absence, &bucket_.honours_tags}) {
    *honours = false;
    EXPECT_THAT([&] { locked(); }, ThrowsMessage<Error>(HasSubstr("ignores the conditions")));
    EXPECT_FALSE(bucket_.objects.contains("state.json"));
    *honours = true;
  }
}

TEST_F(TeamState, UnderFaultsAReaderSeesEveryAcknowledgedBatchAndNoHalfOfAny) {
  std::mt19937 dice(1);
  bucket_.fault = [&](const std::string& name) {
    return name != "probe" && dice() % 8 == 0 ? static_cast<Fault>(1 + dice() % 4) : Fault::none;
  };
  std::map<int64_t, Contents> by_sequence = {{0, {}}};
  for (int run = 0; run < 80; ++run) {
    bucket_.age = 4000s;
    try {
      auto store = locked();
      Snapshot snapshot = store->load();
      Contents model = contents_of(snapshot);
      ASSERT_EQ(model, by_sequence.at(snapshot.sequence));
      for (int appends = 0; appends < 4; ++appends) {
        const std::string kept = cat("a.", dice() % 8), erased = cat("a.", dice() % 8);
        const std::string text = cat(run, std::string(dice() % 20'000, 'x'));
        model[kept] = text;
        model.erase(erased);
        by_sequence[snapshot.sequence + 1] = model;
        store->append(std::vector<StoreEntry>{{kept, text}, {erased, std::nullopt}}, snapshot.sequence++);
        ASSERT_EQ(contents(), model);
      }
    } catch (const Error& error) {
      ASSERT_THAT(error.what(), HasSubstr("no answer"));
    }
  }
  EXPECT_GT(by_sequence.size(), 100);
}

TEST_F(TeamState, AppendingOneRecordAtATimeIsNotQuadratic) {
  constexpr size_t kRecords = 2000, kSize = 1000;
  auto store = locked();
  for (size_t i = 0; i < kRecords; ++i)
    store->append(std::vector<StoreEntry>{{cat("nodes.", i), std::string(kSize, 'x')}}, i);
  // Writing the whole state each time would take 1,000 times its size.
  EXPECT_LT(bucket_.bytes_written, 30 * kRecords * kSize);
  store.reset();
  bucket_.reads = 0;
  EXPECT_EQ(contents().size(), kRecords);
  EXPECT_EQ(bucket_.reads, 2);
  EXPECT_EQ(bucket_.objects.size(), 3);  // the head, the probe and one version
}

TEST_F(TeamState, EachRunThatChangesSomethingLeavesAVersionUpToTheLimit) {
  bucket_.objects["data/of-a-state-whose-head-was-lost.json"] = "";
  for (size_t run = 1; run <= BlobStore::kVersionsKept + 2; ++run) {
    put(*locked(), {{"a.1", cat(run)}});
    locked();
  }
  const std::vector<StateVersion> versions = open()->versions();
  ASSERT_EQ(versions.size(), BlobStore::kVersionsKept);
  EXPECT_EQ(versions[0].number, 3);
  EXPECT_EQ(contents_of(open()->load_version(versions[0])), (Contents{{"a.1", "3"}}));
  EXPECT_EQ(bucket_.objects.size(), BlobStore::kVersionsKept + 3);
}

TEST_F(TeamState, AReaderFollowsAWriterThatRemovesWhatItWasAboutToRead) {
  auto writer = locked();
  put(*writer, {{"a.1", large_}});
  bucket_.before_read = [&](const std::string& name) {
    if (name.starts_with("data/")) writer->release();
  };
  EXPECT_EQ(contents(), (Contents{{"a.1", large_}}));
}

TEST_F(TeamState, DamageIsNeverTakenForAnEmptyState) {
  put(*locked(), {{"a.1", "1"}});
  edit_head([](StateHead& head) { head.parts = {"data/lost.json"}; });
  const std::string head = bucket_.objects["state.json"];
  for (const std::string& text : Strings{head, "", "{}", "[]", R"({"ingot_state":1})", head.substr(0, 80)}) {
    bucket_.objects["state.json"] = text;
    EXPECT_THAT([&] { open()->load(); }, ThrowsMessage<Error>(HasSubstr("damaged"))) << text;
    EXPECT_THROW(locked(), Error);
    EXPECT_EQ(bucket_.objects["state.json"], text);
  }
  bucket_.objects["state.json"] = R"({"ingot_state":2})";
  EXPECT_THAT([&] { open()->load(); }, ThrowsMessage<Error>(HasSubstr("upgrade Ingot")));
}

}  // namespace
}  // namespace ingot
