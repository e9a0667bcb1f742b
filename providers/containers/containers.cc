#include "providers/containers/containers.h"

#include <algorithm>

#include "base/error.h"
#include "providers/containers/disk.h"
#include "providers/containers/folders.h"
#include "providers/containers/guest.h"
#include "providers/containers/image.h"
#include "providers/containers/proxy.h"
#include "providers/containers/store.h"

namespace ingot {
namespace {

using namespace containers;

fs::path folder_from(const std::string& variable, const char* fallback) {
  const std::string chosen = env(variable);
  return chosen.empty() ? fallback : fs::absolute(chosen).lexically_normal();
}

void check_id(const std::string& id) {
  constexpr std::string_view kAllowed = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-";
  if (id.empty() || id.size() > 200 || id.find_first_not_of(kAllowed) != std::string::npos) {
    throw Error(cat('`', printable(id), "` cannot be a sandbox's id"),
                "use 1 to 200 letters, digits, `.`, `_` and `-`");
  }
}

// Absent until the folder's first container has a network, and so nothing can be running.
std::optional<Guest> find_guest(const Store& store, const Record& record) {
  const auto network = Network::load(store.network());
  if (!network) return std::nullopt;
  return Guest(store.container(record.id), *network, record.slot);
}

Container describe(const Store& store, const Record& record) {
  const auto network = Network::load(store.network());
  const fs::path folder = store.container(record.id);
  return {.id = record.id,
          .hostname = record.hostname,
          .tags = record.tags,
          .address = network ? network->address(record.slot) : "",
          .user = kUser,
          .key = Disk(folder).key(),
          .known_hosts = Disk(folder).known_hosts(),
          .running = network && Guest(folder, *network, record.slot).running(),
          .complete = record.stage == Stage::complete};
}

// An existing container, which no other caller can touch while this lasts.
struct Claim {
  Descriptor lock;
  Record record;
};

Claim claim(const Store& store, const std::string& id) {
  check_id(id);
  Descriptor lock = store.exists() ? store.lock_container(id) : Descriptor();
  auto record = lock ? store.find(id) : std::nullopt;
  if (!record) throw Error(cat("there is no sandbox `", id, '`'));
  return {std::move(lock), std::move(*record)};
}

Claim claim_complete(const Store& store, const std::string& id) {
  Claim claimed = claim(store, id);
  if (claimed.record.stage != Stage::complete) {
    throw Error(cat("the sandbox `", id, "` is half made or half destroyed"), "create it again, or destroy it");
  }
  return claimed;
}

Network bring_up_shared(const Store& store) {
  const Descriptor lock = store.lock_shared();
  make_folder(store.shared());
  Network network = Network::bring_up(store.network());
  start_proxy(store.proxy(), network);
  return network;
}

void remove_shared(const Store& store) {
  if (const auto network = Network::load(store.network())) {
    stop_proxy(store.proxy(), *network);
    remove_link(network->bridge);
  }
  // Moved first, so that a half-removed image is never taken for a whole one.
  const fs::path trash = store.shared() / "trash";
  remove_tree(trash);
  if (fs::exists(store.images())) fs::rename(store.images(), trash);
  remove_tree(store.shared());
  std::error_code not_empty;
  fs::remove(store.storage(), not_empty);
}

void boot(const Store& store, const Record& record, const Network& network, const fs::path& cache) {
  make_trusted_folder(cache);
  make_folder(cache / "downloads", 0755);
  Guest(store.container(record.id), network, record.slot).start(cache / "downloads");
}

void remove_container(const Store& store, const std::string& id) {
  if (auto record = store.find(id)) {
    record->stage = Stage::destroying;
    store.save(*record);
    if (const auto guest = find_guest(store, *record)) guest->kill();
    remove_tree(store.container(id));
  }
  const Descriptor lock = store.lock_shared();
  const bool last = std::ranges::all_of(store.records(), [&](const Record& other) { return other.id == id; });
  // The record goes after these, so that an interrupted removal still shows.
  if (last) remove_shared(store);
  store.forget(id);
  if (last) remove_tree(store.containers());
}

}  // namespace

Containers::Containers()
    : folder_(folder_from("INGOT_SANDBOX_DIR", "/var/lib/ingot/sandboxes")),
      cache_(folder_from("INGOT_SANDBOX_CACHE", "/var/cache/ingot/sandbox")) {}

std::vector<Container> Containers::list() const {
  const Store store(folder_);
  std::vector<Container> found;
  for (const Record& record : store.records()) found.push_back(describe(store, record));
  return found;
}

Container Containers::create(const std::string& id, const std::string& hostname,
                             const std::map<std::string, std::string>& tags, const ContainerProgress& progress) {
  check_id(id);
  check_host();
  const ContainerProgress report = progress ? progress : [](const std::string&) {};
  const Store store(folder_);
  store.make();
  const Descriptor lock = store.lock_container(id);

  std::optional<Record> record = store.find(id);
  if (record && record->stage == Stage::complete) return describe(store, *record);
  if (record && record->stage == Stage::destroying) {
    remove_container(store, id);
    record.reset();
  }
  if (!record) {
    const Descriptor shared = store.lock_shared();
    record = Record{.id = id, .hostname = hostname, .tags = tags, .slot = store.free_slot()};
    store.save(*record);
  }

  const Network network = bring_up_shared(store);
  if (const Disk disk(store.container(id)); !disk.exists()) {
    Descriptor images = store.lock_images();
    const fs::path image = provide_image(cache_, store.images(), report);
    images = {};
    make_folder(store.container(id));
    disk.make(image, record->hostname, network, record->slot);
  }
  report("booting");
  boot(store, *record, network, cache_);
  record->stage = Stage::complete;
  store.save(*record);
  return describe(store, *record);
}

void Containers::start(const std::string& id) {
  check_host();
  const Store store(folder_);
  const Claim claimed = claim_complete(store, id);
  boot(store, claimed.record, bring_up_shared(store), cache_);
}

void Containers::stop(const std::string& id) {
  const Store store(folder_);
  const Claim claimed = claim(store, id);
  if (const auto guest = find_guest(store, claimed.record)) guest->shut_down();
}

void Containers::reboot(const std::string& id) {
  check_host();
  const Store store(folder_);
  const Claim claimed = claim_complete(store, id);
  if (const auto guest = find_guest(store, claimed.record)) guest->shut_down();
  boot(store, claimed.record, bring_up_shared(store), cache_);
}

void Containers::destroy(const std::string& id) {
  check_id(id);
  const Store store(folder_);
  if (!store.exists()) return;
  const Descriptor lock = store.lock_container(id);
  remove_container(store, id);
}

}  // namespace ingot
