#include "providers/aws/api/profile.h"

#include "base/shell_words.h"
#include "engine/config/source.h"

namespace ingot::aws {
namespace {

using Sections = std::map<std::string, Section>;

// No message quotes a line, which may hold a secret.
Strings lines_of(const fs::path& file) {
  const std::string bytes = read_file_if_present(file).value_or("");
  try {
    return lines(decode_source(file, bytes).text);
  } catch (const Error& error) {
    throw Error(cat(file, ':', describe(error).line, ": ", describe(error).message), describe(error).hint);
  }
}

// As the CLI reads it: only whole lines are comments, and a line that is indented further continues the one before.
Sections read_sections(const fs::path& file) {
  Sections sections;
  Section* section = nullptr;
  std::string outer;
  size_t number = 0, outer_indent = 0;
  auto bad = [&](std::string_view what) { return Error(cat(file, ':', number, ": ", what)); };
  for (const std::string& line : lines_of(file)) {
    ++number;
    const std::string_view content = trim(line);
    if (content.empty() || content[0] == '#' || content[0] == ';') continue;
    const size_t indent = content.data() - line.data(), equals = content.find_first_of("=:");
    const bool continues = !outer.empty() && indent > outer_indent;
    if (continues && !(*section)(outer).empty()) {
      (*section)[outer] += cat('\n', content);
    } else if (!continues && content[0] == '[' && content.contains(']')) {
      const auto [entry, fresh] = sections.try_emplace(std::string(trim(content.substr(1, content.find(']') - 1))));
      if (!fresh) throw bad(cat("the section [", printable(entry->first), "] is there twice"));
      section = &entry->second;
      outer.clear();
    } else {
      if (equals == 0 || equals == std::string_view::npos) throw bad("expected `name = value` or `[section]`");
      if (!section) throw bad("this setting is in no section");
      const std::string key = lower(trim(content.substr(0, equals)));
      if (!section->try_emplace(continues ? cat(outer, '.', key) : key, trim(content.substr(equals + 1))).second)
        throw bad(cat('`', printable(key), "` is set twice"));
      if (continues) continue;
      outer = key;
      outer_indent = indent;
    }
  }
  if (const auto shared = sections.extract("DEFAULT")) {
    for (auto& [name, each] : sections) each.insert(shared.mapped().begin(), shared.mapped().end());
  }
  return sections;
}

// By `KIND NAME`, however the name was quoted. [profile default] goes before [default].
Sections by_kind_and_name(const Sections& written) {
  Sections sections;
  for (const auto& [title, section] : written) {
    try {
      const Strings parts = title == "default" ? Strings{"profile", title} : shell_words(title);
      if (parts.size() == 2) sections[join(parts, " ")] = section;
    } catch (const Error&) {
      continue;  // the CLI passes over a title with an open quote
    }
  }
  return sections;
}

fs::path chosen_file(const std::string& variable, const std::string& otherwise) {
  return user_path(env(variable).empty() ? otherwise : env(variable));
}

Section find(const Sections& sections, const std::string& title) {
  return sections.contains(title) ? sections.at(title) : Section();
}

}  // namespace

struct Profile::Files {
  fs::path config_path = chosen_file("AWS_CONFIG_FILE", "~/.aws/config");
  fs::path credentials_path = chosen_file("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials");
  Sections config = by_kind_and_name(read_sections(config_path)), credentials = read_sections(credentials_path);
};

fs::path user_path(const std::string& path) { return resolve_path(path, fs::current_path()); }

Profile::Profile(const std::string& name) : files_(std::make_shared<Files>()), name_(name), is_named_(!name.empty()) {
  for (const char* variable : {"AWS_PROFILE", "AWS_DEFAULT_PROFILE"}) {
    if (name_.empty()) name_ = env(variable);
  }
  if (name_.empty())
    name_ = "default";
  else
    require_exists();
}

Profile Profile::other(const std::string& name) const {
  Profile other = *this;
  other.name_ = name;
  other.is_named_ = true;
  other.require_exists();
  return other;
}

void Profile::require_exists() const {
  if (files_->config.contains("profile " + name_) || files_->credentials.contains(name_)) return;
  Strings known;
  for (const auto& [title, section] : files_->credentials) known.push_back(title);
  for (const auto& [title, section] : files_->config) {
    if (title.starts_with("profile ")) known.push_back(title.substr(title.find(' ') + 1));
  }
  const std::string guess = did_you_mean(name_, known), shown = printable(name_);
  throw Error(cat("there is no AWS profile `", shown, "`: no [profile ", shown, "] in ", files_->config_path,
                  ", and no [", shown, "] in ", files_->credentials_path),
              guess.empty() ? cat("make it with `aws configure --profile ", shell_quote(shown), '`') : guess);
}

Profile::Part Profile::in_config() const { return {files_->config_path, find(files_->config, "profile " + name_)}; }

Profile::Part Profile::in_credentials() const { return {files_->credentials_path, find(files_->credentials, name_)}; }

std::string Profile::operator[](const std::string& key) const {
  const Section first = in_credentials().section;
  return first.contains(key) ? first(key) : in_config().section(key);
}

std::string Profile::setting(const std::string& variable, const std::string& key) const {
  return env(variable).empty() ? (*this)[key] : env(variable);
}

std::string Profile::region() const {
  return env("AWS_REGION").empty() ? setting("AWS_DEFAULT_REGION", "region") : env("AWS_REGION");
}

std::string Profile::ca_bundle() const {
  const std::string file = setting("AWS_CA_BUNDLE", "ca_bundle");
  return file.empty() ? "" : cat('\n', read_file(user_path(file)));
}

Section Profile::linked(const std::string& key, const std::string& kind) const {
  if ((*this)[key].empty()) return {};
  const std::string title = cat(kind, ' ', (*this)[key]);
  if (!files_->config.contains(title))
    throw Error(cat("the AWS profile `", name_, "` names [", title, "], which ", files_->config_path, " lacks"));
  return files_->config.at(title);
}

}  // namespace ingot::aws
