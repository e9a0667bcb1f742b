// Folders, here and on nodes. rclone speaks SFTP through OpenSSH, which knows the node's keys and jump hosts.
#include <unistd.h>

#include "base/error.h"
#include "base/shell_words.h"
#include "providers/transfer/remote.h"

namespace ingot::transfer {
namespace {

// One login that every stream and every checksum shares. If Ingot is killed, it ends by itself.
class SharedLogin {
 public:
  explicit SharedLogin(const std::string& login) : words_(shell_words(login)) {
    words_.insert(words_.begin() + 1,
                  {"-oControlMaster=auto", "-oControlPersist=60", cat("-oControlPath=", folder_.path() / "ssh"),
                   "-oServerAliveInterval=20", "-oClearAllForwardings=yes", "-oRemoteCommand=none", "-T"});
  }
  SharedLogin(const SharedLogin&) = delete;
  SharedLogin& operator=(const SharedLogin&) = delete;
  ~SharedLogin() {
    try {
      run({with_option("-Oexit")});
    } catch (const Error&) {
      return;  // there is no ssh, so there was no login
    }
  }

  Strings with_option(const std::string& option) const {
    Strings words = words_;
    words.insert(words.begin() + 1, option);
    return words;
  }

 private:
  TemporaryFolder folder_{"/tmp"};  // a socket's path must be short
  Strings words_;
};

// rclone reads a command as CSV with spaces for commas.
std::string command_setting(Strings words) {
  for (std::string& word : words) word = cat('"', replace_all(word, "\"", "\"\""), '"');
  return join(words, " ");
}

}  // namespace

Remote local_remote() { return {.identity = "this machine", .root = "/", .settings = {{"type", "local"}}}; }

Remote node_remote(const std::string& login, const std::string& folder, bool must_be_mounted) {
  Remote remote = local_remote();
  remote.root = folder + '/';
  Command look{.argv = {"sh", "-c"}};
  if (!login.empty()) {
    const auto shared = std::make_shared<SharedLogin>(login);
    // Only this first login may ask for a passphrase.
    look.interactive = isatty(STDIN_FILENO) == 1;
    look.argv = shared->with_option(look.interactive ? "-n" : "-oBatchMode=yes");
    remote.identity = login;
    remote.upkeep = shared;
    remote.settings = {{"type", "sftp"},
                       {"ssh", command_setting(shared->with_option("-oBatchMode=yes"))},
                       {"shell_type", "unix"},
                       {"hashes", "md5"},
                       {"md5sum_command", "md5sum"}};
  }
  // The first look also wakes an automount.
  look.argv.push_back(cat("test -d ", shell_quote(remote.root + '.'),
                          must_be_mounted ? " && mountpoint -q " + shell_quote(folder) : ""));
  const Outcome outcome = run(look);
  constexpr int kSshFailed = 255;
  if (outcome.status == kSshFailed)
    throw Error(cat("ssh cannot log in: ", printable(trim(last_lines(outcome.err, 5)))));
  if (outcome.status != 0) throw Error(cat("nothing is mounted at ", folder), "`ingot apply` mounts it");
  return remote;
}

}  // namespace ingot::transfer
