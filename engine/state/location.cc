#include "engine/state/location.h"

#include <algorithm>

#include "base/regex.h"
#include "base/url.h"
#include "engine/config/compiler.h"

namespace ingot {
namespace {

constexpr int64_t kUsualLease = 60, kShortestLease = 2, kLongestLease = 3600;
constexpr const char* kForms = "write s3://BUCKET/PREFIX or ssh://[USER@]HOST[:PORT]/PATH, or leave `state` out";

Value normalize_url(const Value& value) {
  static const Regex kUrl(R"(([A-Za-z0-9]+)://([^/]*)(.*))"), kBucket(R"([a-z0-9][a-z0-9.-]{1,61}[a-z0-9])");
  const std::string text(trim(value.text()));
  if (printable(text) != text || text.contains('\n')) throw Error("the state's address has a control character");
  const auto parts = kUrl.full_match(text);
  const std::string scheme = parts ? lower(*(*parts)[1]) : "";
  if (scheme != "s3" && scheme != "ssh") throw Error(cat("Ingot cannot keep a state at `", text, '`'), kForms);
  const std::string container(*(*parts)[2]);
  Strings path = split(*(*parts)[3], '/');
  std::erase_if(path, [](const std::string& part) { return part.empty() || part == "."; });
  if (std::ranges::contains(path, std::string(".."))) throw Error("the state's address cannot have `..` in it");
  if (scheme == "s3" && !kBucket.full_match(container)) {
    throw Error(cat('`', container, "` cannot be the name of a bucket"),
                "use 3 to 63 lower-case letters, digits, `-` and `.`, with a letter or digit at each end");
  }
  if (scheme == "ssh" && (path.empty() || path == Strings{"~"}))
    throw Error("the state's address names no folder", "write ssh://HOST/PATH, or ssh://HOST/~/PATH for one at home");
  return cat(scheme, "://", container, path.empty() ? "" : "/", join(path, "/"));
}

Value normalize_region(const Value& value) {
  static const Regex kRegion("[a-z0-9-]+");
  const std::string region = lower(trim(value.text()));
  if (!kRegion.full_match(region)) throw Error(cat('`', value.text(), "` is not a region"));
  return region;
}

Value normalize_endpoint(const Value& value) {
  std::string text(trim(value.text()));
  while (text.ends_with('/')) text.pop_back();
  const Url url(text);
  if (!url.is_web_address() || !url.login().empty())
    throw Error("`endpoint` must be an http or https address with no login", "credentials come from `profile`");
  return text;
}

Value check_lease(const Value& value) {
  if (value.integer() < kShortestLease || value.integer() > kLongestLease)
    throw Error(cat("`lease` must be from ", kShortestLease, " to ", kLongestLease, " seconds"));
  return value;
}

struct Setting {
  std::string_view scheme;  // that it is for; empty for any
  Field field;
};

const Field kUrl{.name = "url", .normalize = normalize_url};
const Field kRegion{.name = "region", .normalize = normalize_region}, kProfile{.name = "profile"};
const Setting kSettings[] = {{"s3", kRegion},
                             {"s3", kProfile},
                             {"s3", {.name = "endpoint", .normalize = normalize_endpoint}},
                             {"ssh", {.name = "key"}},
                             {"ssh", {.name = "known_hosts"}},
                             {"", {.name = "lease", .type = Field::Type::seconds, .normalize = check_lease}}};

class Reader {
 public:
  Reader(const Documents& documents, Problems& problems) : documents_(documents), problems_(problems) {}

  StateLocation read(const std::function<void(std::string_view)>& check_host) {
    const Document* found = find_document();
    if (!found) return {};
    const YamlNode& state = *found->state;
    const bool is_map = state.is(YamlNode::Kind::map);
    Keys keys(is_map ? &state : nullptr, "`state`", problems_);
    const YamlNode* url = is_map ? keys.take("url") : &state;
    if (!url) problems_.add(state.at, "`url` is missing", kForms);
    location_.url = value_of(url, kUrl, *found).text();
    if (location_.scheme() == "ssh") problems_.attempt(url->at, [&] { check_host(location_.container()); });
    for (const auto& [scheme, field] : kSettings) {
      const YamlNode* node = keys.take(field.name);
      if (node && !scheme.empty() && !location_.url.empty() && scheme != location_.scheme())
        problems_.add(node->at, cat('`', field.name, "` is for a state at ", scheme, "://"), "remove it");
      set(node, field, *found);
    }
    keys.finish();
    // Another store has its own regions and credentials.
    if (location_.scheme() == "s3" && location_.settings["endpoint"].is_null()) add_provider_defaults();
    return location_;
  }

 private:
  const Document* find_document() const {
    const Document* first = nullptr;
    for (const Document& document : documents_.all()) {
      if (!document.state) continue;
      if (!first) first = &document;
      // A file may be included several times.
      if (document.state->at.brief() != first->state->at.brief())
        problems_.add(document.state->at, "`state` is set twice", "it is first set at " + first->state->at.brief());
    }
    return first;
  }

  // Null if there is none, or it has an error.
  Value value_of(const YamlNode* node, const Field& field, const Document& document) const {
    const Value value = Compiler(*document.variables, problems_).constant(node, field);
    if (node && problems_.empty() && (!value.known() || (value.is_null() && &field == &kUrl)))
      problems_.add(node->at, "where the state is depends on a var that has no value", "pass it with --var");
    return value.known() ? value : Value();
  }

  void set(const YamlNode* node, const Field& field, const Document& document) {
    if (!location_.settings[field.name].is_null()) return;
    if (const Value value = value_of(node, field, document); !value.is_null())
      location_.settings.set(field.name, value);
  }

  void add_provider_defaults() {
    Problems not_ours;
    for (const Document& document : documents_.all()) {
      Keys aws(Keys(document.providers, "", not_ours).take("aws"), "", not_ours);
      for (const Field* field : {&kRegion, &kProfile}) set(aws.take(field->name), *field, document);
    }
  }

  const Documents& documents_;
  Problems& problems_;
  StateLocation location_;
};

size_t container_start(const std::string& url) { return url.find("://") + 3; }

}  // namespace

std::string StateLocation::container() const {
  const size_t start = container_start(url);
  return url.substr(start, url.find('/', start) - start);
}

std::string StateLocation::path() const {
  const size_t slash = url.find('/', container_start(url));
  return slash == std::string::npos ? "" : url.substr(slash + 1);
}

std::chrono::seconds StateLocation::lease() const {
  return std::chrono::seconds(settings["lease"].is_null() ? kUsualLease : settings["lease"].integer());
}

StateLocation read_state_location(const Documents& documents, const std::function<void(std::string_view)>& check_host) {
  Problems problems;
  StateLocation location;
  problems.gather([&] { location = Reader(documents, problems).read(check_host); });
  return location;
}

}  // namespace ingot
