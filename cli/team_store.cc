#include "cli/team_store.h"

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <set>

#include "terminal/console.h"

namespace ingot {
namespace {

std::mutex locked_mutex;
std::set<BlobStore*> locked_stores;
sem_t signalled;
std::atomic<int> caught_signal;

void release_and_die() {
  while (sem_wait(&signalled) != 0) continue;
  const std::lock_guard lock(locked_mutex);
  for (BlobStore* store : locked_stores) store->release();
  kill(getpid(), caught_signal);
}

// For the time of planning and asking; an apply sets handlers of its own. A second signal ends the process at once.
void release_on_signals() {
  sem_init(&signalled, 0, 0);
  std::thread(release_and_die).detach();
  struct sigaction action{};
  action.sa_flags = SA_RESTART | SA_RESETHAND;
  action.sa_handler = [](int signal) {
    caught_signal = signal;
    sem_post(&signalled);
  };
  for (int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction earlier{};
    sigaction(signal, nullptr, &earlier);
    if (earlier.sa_handler == SIG_DFL) sigaction(signal, &action, nullptr);
  }
}

std::string folder_of(const std::string& env) { return env.empty() ? "" : cat("envs/", env, '/'); }

}  // namespace

std::string state_url(const StateLocation& location, const std::string& env) {
  return env.empty() ? location.url : cat(location.url, "/envs/", env);
}

TeamStore::TeamStore(const StateLocation& location, const std::string& env, const BlobAccess& access,
                     std::function<void()> on_lease_lost)
    : BlobStore(location.scheme() == "s3" ? s3_blobs(location, access) : ssh_blobs(location, access),
                {state_url(location, env), folder_of(env), location.lease(),
                 [](const std::string& text) { console().note({text + "\n\n", Color::yellow}); },
                 std::move(on_lease_lost)}) {}

TeamStore::~TeamStore() {
  const std::lock_guard lock(locked_mutex);
  release();
  locked_stores.erase(this);
}

void TeamStore::lock(const std::string& holder) {
  BlobStore::lock(holder);
  const std::lock_guard lock(locked_mutex);
  locked_stores.insert(this);
  static std::once_flag once;
  std::call_once(once, release_on_signals);
}

void TeamStore::append(std::span<const StoreEntry> batch, int64_t expected_sequence) {
  BlobStore::append(batch, expected_sequence);
  if (after_first_append) std::exchange(after_first_append, nullptr)();
}

}  // namespace ingot
