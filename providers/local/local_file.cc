// `local.file`: a file on this machine.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/parallel.h"
#include "providers/providers.h"

namespace ingot {
namespace {

// A file that has grown past this is changed, whatever is in it.
constexpr size_t kLargestContent = 64 << 20;

constexpr mode_t kOthers = 077;

std::string octal(mode_t mode) { return cat('0', (mode >> 6) & 7, (mode >> 3) & 7, mode & 7); }

Value normalize_mode(const Value& value) {
  std::string digits = lower(value.text());
  if (digits.starts_with("0o")) digits.erase(1, 1);
  if (digits.size() == 4 && digits[0] == '0') digits.erase(0, 1);
  if (digits.size() != 3 || digits.find_first_not_of("01234567") != std::string::npos || digits[0] < '4') {
    throw Error(
        cat("`mode` must be three octal digits that let the owner read, such as 0644, not `", value.text(), '`'));
  }
  return '0' + digits;
}

Value normalize_path(const Value& value) {
  const fs::path path = fs::path(value.text()).lexically_normal();
  if (value.text().contains('\0') || !path.has_filename() || path.filename() == "." || path.filename() == "..") {
    throw Error(cat("`path` must name a file, not `", value.text(), '`'));
  }
  return path.string();
}

fs::path real_path_of(const Call& call) {
  const std::string& path = call.inputs["path"].text();
  // Already normal, and this runs several times for each of many thousand files.
  if (path[0] != '/' && path[0] != '~' && path[0] != '.') return cat(call.deployment.folder, '/', path);
  return resolve_path(path, call.deployment.folder);
}

fs::path path_of(const Call& call) {
  if (!call.deployment.rehearsal) return real_path_of(call);
  return call.deployment.state_folder / "files" / real_path_of(call).lexically_normal().relative_path();
}

struct Found {
  std::string content;
  mode_t mode;
};

std::optional<Found> look(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file && (errno == ENOENT || errno == ENOTDIR)) return std::nullopt;
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) throw system_error(cat("cannot read ", path));
  if (!S_ISREG(status.st_mode)) throw Error(cat(path, " exists and is not a file"));
  return Found{read_all(file.get(), kLargestContent), status.st_mode};
}

mode_t mode_of(const Call& call) {
  if (const std::string& mode = call.inputs["mode"].text(); !mode.empty()) return std::stoi(mode, nullptr, 8);
  struct stat status{};
  const mode_t usual = stat(path_of(call).c_str(), &status) == 0 ? status.st_mode & 0777 : 0644;
  return call.inputs["content"].secret() ? usual & ~kOthers : usual;
}

Map outputs_of(const Value& content) { return {{"sha256", Value(sha256(content.text())).marked(content.marks())}}; }

class LocalFile : public ResourceType {
 public:
  const Schema& schema() const override {
    static const Schema kSchema{
        .type = "local.file",
        .inputs = {{.name = "path",
                    .doc = "where the file goes, from the project's folder",
                    .required = true,
                    .replaces = true,
                    .normalize = normalize_path},
                   {.name = "content", .doc = "the text to write", .secret = true, .fallback = ""},
                   {.name = "mode",
                    .doc = "permissions; 0644, or 0600 if it holds a secret",
                    .normalize = normalize_mode}},
        .outputs = {{"sha256", "the digest of the content"}}};
    return kSchema;
  }

  std::vector<Reading> read(std::span<const Call> calls) override {
    std::vector<Reading> readings(calls.size());
    parallel_for(calls.size(), core_count(), [&](size_t i) {
      try {
        readings[i] = read_file(calls[i]);
      } catch (const Error& error) {
        readings[i].failure = describe(error);
      }
    });
    return readings;
  }

  Preview preview(const Call& call) override {
    const Value& content = call.inputs["content"];
    Preview preview{content.known() ? outputs_of(content) : Map{{"sha256", content}}};
    const bool is_new = call.outputs.map().empty(), guard_secret = content.secret() && call.inputs["mode"].is_null();
    const auto found = call.inputs["path"].known() && (is_new || guard_secret) ? look(path_of(call)) : std::nullopt;
    if (!found) return preview;
    if (!is_new) {
      if (found->mode & kOthers) preview.differences = {"it holds a secret, and others can read it"};
    } else if (Value(found->content) == content) {
      preview.differences = {"takes over the file that is there, which has the same content"};
    } else {
      preview.overwrites = cat("what is now in ", call.inputs["path"].text());
    }
    return preview;
  }

  Map create(const Call& call) override {
    const Value& content = call.inputs["content"];
    // Not synced: a file lost to a power cut shows as drift, and is written again.
    write_file(path_of(call), content.text(), mode_of(call), Durability::cached, call.key);
    return outputs_of(content);
  }

  Map update(const Call& call) override { return create(call); }

  void destroy(const Call& call) override {
    const fs::path path = path_of(call);
    unlink(draft_path(path, call.key).c_str());
    if (unlink(path.c_str()) != 0 && errno != ENOENT && errno != ENOTDIR)
      throw system_error(cat("cannot remove ", path));
  }

  std::string claim(const Call& call) const override {
    return call.inputs["path"].known() ? path_of(call).native() : "";
  }

 private:
  static Reading read_file(const Call& call) {
    auto found = look(path_of(call));
    const Value& recorded = call.inputs["content"];
    // A create that did not finish may have left its draft. A file with other content is someone else's.
    const bool unfinished = call.outputs.map().empty();
    if (!found && unfinished && access(draft_path(path_of(call), call.key).c_str(), F_OK) == 0) return {};
    const bool foreign = found && unfinished && recorded.is_text() && recorded.text() != found->content;
    if (!found || foreign) return {.exists = false};
    Reading reading;
    if (!recorded.is_text() || recorded.text() != found->content)
      reading.inputs.set("content", std::move(found->content));
    if (!call.inputs["mode"].is_null()) reading.inputs.set("mode", octal(found->mode));
    return reading;
  }
};

}  // namespace

void add_local_file_type(Catalog& catalog) { catalog.add(std::make_unique<LocalFile>()); }

}  // namespace ingot
