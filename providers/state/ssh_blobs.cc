// A team's state in a folder on a machine that all can log in to. serve_blobs.sh is the other end.
#include <algorithm>
#include <thread>

#include "base/hash.h"
#include "providers/ssh_client/ssh_client.h"
#include "providers/state/team_blobs.h"

namespace ingot {
namespace embedded {
extern const std::string_view serve_blobs_script;
}

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

class SshBlobs : public Blobs {
 public:
  SshBlobs(const StateLocation& location, const BlobAccess& access)
      : location_(location), prompter_(access.prompter), target_{location.container()} {
    for (const auto& [key, path] : {std::pair{"key", &target_.key}, {"known_hosts", &target_.known_hosts}}) {
      if (location.settings[key].is_text()) *path = resolve_path(location.settings[key].text(), access.folder);
    }
  }

  std::optional<Blob> get(const std::string& name) override {
    Answer answer = ask("get " + name);
    if (answer.word == "absent") return std::nullopt;
    if (answer.word == "nowhere") {
      const std::string path = location_.path();
      throw MissingContainer(cat("the folder ", path.starts_with("~/") ? "" : "/", path, " on ", target_.destination));
    }
    std::string tag = sha256(answer.bytes);
    return Blob{std::move(answer.bytes), std::move(tag), answer.age};
  }

  std::optional<std::string> put(const std::string& name, const std::string& bytes,
                                 const std::string& expected) override {
    const std::string tag = sha256(bytes);
    const Answer answer =
        ask(cat("put ", name, ' ', expected.empty() ? "none" : expected, ' ', tag, ' ', bytes.size()), bytes);
    return answer.word == "done" ? std::optional(tag) : std::nullopt;
  }

  Strings list(const std::string& prefix) override { return lines(ask("list " + prefix).bytes); }

  void remove(const Strings& names) override {
    for (const std::string& name : names) ask("remove " + name);
  }

  void create_container() override { ask("create"); }

 private:
  struct Answer {
    std::string word, bytes;
    std::optional<std::chrono::seconds> age;
  };

  // The script comes as input, since login shells differ in what they do to a command of many lines.
  void connect() {
    const std::string_view script = embedded::serve_blobs_script;
    transport_ = connect_ssh(target_, prompter_);
    channel_ = transport_->start(cat("exec sh -c 'eval \"$(head -c ", script.size(), ")\"'"));
    channel_->write(script);
    // Login scripts may print first, and an account that has no shell says so.
    for (std::string line; line != "ingot:ready";) {
      try {
        line = read_line();
      } catch (const ConnectionLost&) {
        const std::string said = last_lines(cat(line, '\n', channel_->errors()), 2);
        if (trim(said).empty()) throw;
        throw Error(cat("cannot run commands there: ", trim(said)));
      }
    }
    channel_->write(location_.path() + '\n');
  }

  void receive() {
    char buffer[65536];
    const size_t count = channel_->read(buffer, sizeof buffer);
    if (count == 0) throw ConnectionLost("the connection was closed");
    unread_.append(buffer, count);
  }

  std::string read_bytes(size_t size) {
    while (unread_.size() < size) receive();
    std::string bytes = unread_.substr(0, size);
    unread_.erase(0, size);
    return bytes;
  }

  std::string read_line() {
    while (!unread_.contains('\n')) receive();
    return std::string(trim(read_bytes(unread_.find('\n') + 1)));
  }

  Answer exchange(const std::string& request, std::string_view bytes) {
    if (!channel_) connect();
    try {
      channel_->write(cat(request, '\n', bytes));
    } catch (const ConnectionLost&) {
      receive();  // throws too, unless the script ended with a message
    }
    const std::string line = read_line();
    Strings fields = words(line);
    fields.resize(3);
    Answer answer{fields[0]};
    if (answer.word != "done" && answer.word != "refused" && answer.word != "absent" && answer.word != "nowhere")
      throw Error(line);
    answer.bytes = read_bytes(parse_integer(fields[1]).value_or(0));
    if (const auto age = parse_integer(fields[2])) answer.age = std::chrono::seconds(*age);
    return answer;
  }

  void disconnect() {
    channel_.reset();
    transport_.reset();
    unread_.clear();
  }

  // A machine that has answered before is given time to come back, since an apply cannot go on without it.
  Answer ask(const std::string& request, std::string_view bytes = {}) {
    const auto give_up = Clock::now() + (has_answered_ ? 60s : 1s);
    for (auto pause = 50ms;; pause = std::min(2 * pause, 2000ms)) {
      try {
        Answer answer = exchange(request, bytes);
        has_answered_ = true;
        return answer;
      } catch (const Error& error) {
        disconnect();
        if (dynamic_cast<const ConnectionLost*>(&error) && Clock::now() < give_up) {
          std::this_thread::sleep_for(pause);
          continue;
        }
        has_answered_ = false;
        const Diagnostic cause = describe(error);
        throw Error(cat("cannot use the state at ", location_.url, ": ", cause.message), cause.hint);
      }
    }
  }

  const StateLocation location_;
  const Prompter prompter_;
  SshTarget target_;
  std::unique_ptr<Transport> transport_;
  std::unique_ptr<Channel> channel_;
  std::string unread_;
  bool has_answered_ = false;
};

}  // namespace

std::unique_ptr<Blobs> ssh_blobs(const StateLocation& location, const BlobAccess& access) {
  return std::make_unique<SshBlobs>(location, access);
}

}  // namespace ingot
