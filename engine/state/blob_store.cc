#include "engine/state/blob_store.h"

#include <algorithm>
#include <condition_variable>
#include <utility>

#include "base/hash.h"

namespace ingot {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr const char* kHead = "state.json";
constexpr const char* kProbe = "probe";
constexpr const char* kData = "data/";

// Every append rewrites the head, so it is kept small during a run. Between runs it holds all, so that one read does.
constexpr size_t kMostWhileWriting = 32 << 10, kMostAtRest = 1 << 20;
constexpr int kAttempts = 10;
constexpr int kRenewalsInALease = 6;

size_t size_of(const StateChanges& changes) {
  size_t size = 0;
  for (const auto& [key, text] : changes) size += key.size() + (text ? text->size() : 0);
  return size;
}

void add_changes(StateChanges& base, const StateChanges& later) {
  for (const auto& [key, text] : later) base.insert_or_assign(key, text);
}

Snapshot snapshot_of(int64_t sequence, StateChanges entries) {
  Snapshot snapshot{sequence};
  for (auto& [key, text] : entries) snapshot.entries.push_back({key, std::move(text)});
  return snapshot;
}

Error in_use(const Lease& lease) {
  return Error(cat("the state is in use by ", lease.holder, ", since ", lease.since),
               cat("wait for it; if that process is gone, its lease ends within ", lease.length.count(),
                   " s, or now with `ingot state unlock`"));
}

}  // namespace

BlobStore::BlobStore(std::unique_ptr<Blobs> blobs, Settings settings)
    : blobs_(std::move(blobs)), settings_(std::move(settings)) {}

BlobStore::~BlobStore() { release(); }

std::optional<std::chrono::seconds> BlobStore::read_head() {
  const std::optional<Blob> blob = blobs_->get(name_of(kHead));
  head_ = blob ? StateHead::parse(blob->bytes, shown(kHead)) : StateHead{.id = random_hex(12)};
  tag_ = blob ? blob->tag : "";
  return blob ? blob->age : std::nullopt;
}

bool BlobStore::read_parts() {
  parts_.clear();
  for (const std::string& part : head_.parts) {
    if (const std::optional<Blob> blob = blobs_->get(name_of(part))) {
      parts_.push_back(parse_state_data(blob->bytes, shown(part)));
      continue;
    }
    // A writer removes a part only after the head has ceased to name it.
    const std::optional<Blob> now = blobs_->get(name_of(kHead));
    if (now && now->tag == tag_) throw damaged_state(shown(part), "it is missing");
    return false;
  }
  return true;
}

StateChanges BlobStore::all_entries() const {
  StateChanges all;
  for (const StateChanges& part : parts_) add_changes(all, part);
  add_changes(all, head_.entries);
  std::erase_if(all, [](const auto& entry) { return !entry.second; });
  return all;
}

Snapshot BlobStore::load() {
  const std::lock_guard lock(mutex_);
  while (!held_) {
    read_head();
    if (read_parts()) break;
  }
  return snapshot_of(head_.sequence, all_entries());
}

// No two machines' clocks are compared: the store tells the head's age, and this machine times the rest of the wait.
void BlobStore::wait_until_free() {
  std::string watched;
  Clock::time_point end;
  for (;;) {
    const auto age = read_head();
    if (!head_.lease || head_.lease->holder_has_died()) return;
    const Lease& lease = *head_.lease;
    if (watched.empty()) {
      const bool age_known = age && *age >= 0s;
      if (age_known && *age <= 2 * lease.length / kRenewalsInALease + 1s) throw in_use(lease);
      // An age in whole seconds may be one too many.
      const auto left = age_known ? lease.length + 1s - *age : lease.length;
      watched = tag_;
      end = Clock::now() + left;
      if (left > 0s)
        settings_.tell(cat("Waiting up to ", left.count(), " s for the lease of ", lease.holder, " to end."));
    }
    if (watched != tag_) throw in_use(lease);
    if (Clock::now() >= end) return;
    std::this_thread::sleep_until(std::min(end, Clock::now() + 2s));
  }
}

// Tried on an object that does not matter, since a store that ignores the conditions carries out the write.
void BlobStore::require_conditions() {
  auto accepts = [&](const std::string& expected) {
    return blobs_->put(name_of(kProbe), "Ingot tests conditional writes on this object.\n", expected).has_value();
  };
  // The first may be what creates it.
  const bool may_overwrite = accepts("");
  if ((may_overwrite && accepts("")) || accepts(cat('"', random_hex(32), '"'))) {
    throw Error(
        cat(settings_.url, " ignores the conditions on writes, so two people could overwrite each other's state"),
        "use a store that honours If-Match and If-None-Match, or an ssh:// folder");
  }
}

void BlobStore::lock(const std::string& holder) {
  const std::lock_guard lock(mutex_);
  for (bool probed = false; !held_;) {
    wait_until_free();
    if (!read_parts()) continue;
    if (!std::exchange(probed, true)) require_conditions();
    head_.lease = Lease::for_this_process(holder, settings_.lease);
    lease_id_ = head_.lease->id;
    // If the write's fate is unknown, there may be a lease to release.
    held_ = true;
    held_ = try_write_head();
  }
  renewer_ = std::jthread([this](const std::stop_token& stop) { renew_until(stop); });
  // That of a run that was cut off.
  keep_version();
}

void BlobStore::renew_until(const std::stop_token& stop) {
  const auto pause = std::chrono::milliseconds(settings_.lease) / kRenewalsInALease;
  std::condition_variable_any never;
  std::unique_lock lock(mutex_);
  for (bool failing = false;;) {
    never.wait_for(lock, stop, pause, [] { return false; });
    if (!held_ || stop.stop_requested()) return;
    try {
      spill();
      write_head();
      failing = false;
    } catch (const std::exception& error) {
      // Until someone takes the lease it can still be renewed, and no work starts without a write that succeeds.
      if (held_ && !std::exchange(failing, true))
        settings_.tell("Cannot renew the lease on the state: " + describe(error).message);
    }
  }
}

std::optional<std::string> BlobStore::put(const std::string& object, const std::string& bytes, std::string expected) {
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    if (auto tag = blobs_->put(name_of(object), bytes, expected)) return tag;
    const std::optional<Blob> found = blobs_->get(name_of(object));
    if (found && found->bytes == bytes) return found->tag;  // the reply was lost
    if ((found ? found->tag : "") == expected) {
      std::this_thread::sleep_for(attempt * attempt * 10ms);  // a race that no one has won
      continue;
    }
    if (object != kHead) return std::nullopt;
    const std::optional<Lease> lease = found ? StateHead::parse(found->bytes, shown(kHead)).lease : std::nullopt;
    if (!lease || lease->id != lease_id_) {
      successor_ = lease ? lease->holder : "";
      return std::nullopt;
    }
    expected = found->tag;  // of an earlier write of this store's, which seemed to fail
  }
  throw Error(cat("cannot write ", shown(object), ": the store keeps refusing, though no one else has written it"));
}

bool BlobStore::try_write_head() {
  const std::optional<std::string> tag = put(kHead, head_.serialize(), tag_);
  if (tag) tag_ = *tag;
  return tag.has_value();
}

void BlobStore::write_head() {
  if (held_ && try_write_head()) return;
  const std::string loss = cat("lost its lease on the state", successor_.empty() ? "" : " to ", successor_);
  if (std::exchange(held_, false)) {
    settings_.on_lease_lost();
    settings_.tell(cat("This run has ", loss, ", and starts nothing more."));
  }
  throw Error("this run has " + loss, "run the command again; it finishes what this one began");
}

std::string BlobStore::write_data(const StateChanges& changes) {
  std::string object = cat(kData, head_.id, '-', random_hex(16), ".json");
  wrote_data_ = true;
  if (!put(object, serialize_state_data(changes), "")) throw Error(cat(shown(object), " exists already"));
  return object;
}

// Moves the head's entries to a part. Each part is more than twice the size of the next, so there are few, and an entry
// is written again only a few times.
void BlobStore::spill() {
  size_t size = size_of(head_.entries), kept = parts_.size();
  if (size <= kMostWhileWriting) return;
  while (kept > 0 && size_of(parts_[kept - 1]) <= 2 * size) size += size_of(parts_[--kept]);
  StateChanges merged;
  for (const StateChanges& part : std::span(parts_).subspan(kept)) add_changes(merged, part);
  add_changes(merged, head_.entries);
  std::string object = write_data(merged);
  parts_.resize(kept);
  parts_.push_back(std::move(merged));
  head_.parts.resize(kept);
  head_.parts.push_back(std::move(object));
  head_.entries.clear();
}

void BlobStore::append(std::span<const StoreEntry> batch, int64_t expected_sequence) {
  const std::lock_guard lock(mutex_);
  if (held_) {
    if (head_.sequence != expected_sequence) throw Error("the state has changed", "run the command again");
    for (const auto& [key, text] : batch) head_.entries.insert_or_assign(key, text);
    ++head_.sequence;
    head_.written_at = time_now();
    head_.written_by = head_.lease->holder;
    spill();
  }
  write_head();
}

void BlobStore::keep_version() {
  std::vector<StateVersion>& versions = head_.versions;
  const StateVersion last = versions.empty() ? StateVersion() : versions.back();
  if (last.sequence == head_.sequence) return;
  const StateChanges all = all_entries();
  // Addresses, and no other keys, have a dot.
  const int64_t records = std::ranges::count_if(all, [](const auto& entry) { return entry.first.contains('.'); });
  std::string object = write_data(all);
  versions.push_back({last.number + 1, head_.sequence, records, head_.written_at, head_.written_by, std::move(object)});
  if (versions.size() > kVersionsKept) versions.erase(versions.begin(), versions.end() - kVersionsKept);
}

// The last version must be the present state.
void BlobStore::compact() {
  StateChanges all = all_entries();
  if (size_of(all) <= kMostAtRest) {
    head_.parts.clear();
    parts_.clear();
    head_.entries = std::move(all);
  } else {
    head_.parts = {head_.versions.back().object};
    parts_ = {std::move(all)};
    head_.entries.clear();
  }
}

// Listed while the lease is held, so that nothing of the next writer's is among them.
Strings BlobStore::unused_data() {
  Strings used = head_.parts;
  for (const StateVersion& version : head_.versions) used.push_back(version.object);
  Strings unused = blobs_->list(name_of(cat(kData, head_.id, '-')));
  std::erase_if(unused, [&](const std::string& name) {
    return std::ranges::any_of(used, [&](const std::string& object) { return name_of(object) == name; });
  });
  return unused;
}

// NOLINTNEXTLINE(bugprone-exception-escape): only if telling of a failure fails too
void BlobStore::release() noexcept {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(held_, false)) return;
  auto attempt = [&](std::string_view what, const auto& step) {
    try {
      step();
    } catch (const std::exception& error) {
      settings_.tell(cat("Cannot ", what, ": ", describe(error).message));
    }
  };
  Strings unused;
  attempt("keep this version of the state", [&] {
    keep_version();
    compact();
    if (wrote_data_) unused = unused_data();
  });
  head_.lease.reset();
  bool released = false;
  attempt("release the lease on the state, which ends by itself", [&] { released = try_write_head(); });
  if (released && !unused.empty()) attempt("remove the state's old data", [&] { blobs_->remove(unused); });
}

std::optional<Lease> BlobStore::break_lease() {
  const std::lock_guard lock(mutex_);
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    read_head();
    std::optional<Lease> lease = std::exchange(head_.lease, std::nullopt);
    if (!lease || try_write_head()) return lease;
  }
  throw Error(cat("the state is being written by ", successor_), "it is not stuck; wait for it");
}

std::vector<StateVersion> BlobStore::versions() {
  const std::lock_guard lock(mutex_);
  if (!held_) read_head();
  return head_.versions;
}

Snapshot BlobStore::load_version(const StateVersion& version) {
  const std::lock_guard lock(mutex_);
  const std::optional<Blob> blob = blobs_->get(name_of(version.object));
  if (!blob) throw damaged_state(shown(version.object), "it is missing");
  return snapshot_of(version.sequence, parse_state_data(blob->bytes, shown(version.object)));
}

}  // namespace ingot
