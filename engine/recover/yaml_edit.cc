#include "engine/recover/yaml_edit.h"

#include <algorithm>

#include "base/as_list.h"
#include "base/json.h"
#include "engine/config/keys.h"
#include "engine/state/state.h"
#include "engine/template/template.h"

namespace ingot {
namespace {

std::string quoted_if_needed(const std::string& text) {
  auto harmless = [](unsigned char c) { return std::isalnum(c) || std::string_view("_-./").contains(c); };
  const bool plain = !text.empty() && std::isalnum(static_cast<unsigned char>(text[0])) &&
                     std::ranges::all_of(text, harmless) && plain_scalar(text).is_text() && lower(text) != "null";
  return plain ? text : to_json(text);
}

std::string flow(const Value& value) {
  if (value.is_text())
    return quoted_if_needed(Template::is_template(value.text()) ? cat("{{ ", value.repr(), " }}") : value.text());
  if (!value.is_list()) return to_json(value);
  Strings items;
  for (const Value& item : value.list()) items.push_back(flow(item));
  return cat('[', join(items, ", "), ']');
}

std::string block(const Map& map, const std::string& indent) {
  std::string text;
  for (const auto& [key, value] : map) {
    if (value.is_null()) continue;
    text += cat(indent, quoted_if_needed(key), ':');
    text +=
        value.is_map() && !value.map().empty() ? '\n' + block(value.map(), indent + "  ") : cat(' ', flow(value), '\n');
  }
  return text;
}

// Null unless it is valid.
Value parsed(const std::string& bytes) {
  try {
    Problems problems;
    const Value value = YamlFile(decode_source("", bytes), problems).root().value();
    return problems.empty() ? value : Value();
  } catch (const Error&) {
    return {};
  }
}

// The parser's offsets count neither a byte order mark nor the CR of a CRLF.
size_t offset_in(std::string_view bytes, const Location& at) {
  size_t position = bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0;
  for (size_t left = at.offset; left > 0 && position < bytes.size(); --left)
    position += bytes.substr(position).starts_with("\r\n") ? 2 : 1;
  return position;
}

// Each would do for some way of writing the file.
Strings candidates(const std::string& bytes, const YamlNode& root, const YamlNode::Entry* include,
                   const std::string& name) {
  const std::string end = bytes.contains("\r\n") ? "\r\n" : "\n";
  auto inserted = [&](size_t at, const std::string& text) { return std::string(bytes).insert(at, text); };
  auto indent = [](const YamlNode& node) { return std::string(node.at.diagnostic("").column - 1, ' '); };
  if (!include) {
    const YamlNode& first = *root.entries[0].key;
    const size_t start = offset_in(bytes, first.at);
    const std::string entry = cat("include: [", name, ']');
    return {cat(bytes, bytes.ends_with('\n') ? "" : end, end, indent(first), entry, end),
            inserted(start, cat(entry, end, indent(first))), inserted(start, entry + ", ")};
  }
  const YamlNode& value = *include->value;
  const size_t start = offset_in(bytes, value.at);
  if (value.is(YamlNode::Kind::null)) return {inserted(bytes.find(':', start) + 1, cat(" [", name, ']'))};
  if (value.is(YamlNode::Kind::list)) {
    return {inserted(start + 1, cat(name, value.entries.empty() ? "" : ", ")),
            inserted(start, cat("- ", name, end, indent(value)))};
  }
  Strings wrapped;
  for (size_t stop = start + 1; stop <= std::min(bytes.find('\n', start), bytes.size()); ++stop)
    wrapped.push_back(inserted(stop, "]").insert(start, cat('[', name, ", ")));
  return wrapped;
}

}  // namespace

std::string project_yaml(const Map& document) {
  Strings sections;
  for (const auto& [key, value] : document) sections.push_back(block({{key, value}}, ""));
  return join(sections, "\n");
}

std::optional<std::string> with_include(const std::string& bytes, const std::string& name) {
  Problems problems;
  const YamlFile file(decode_source("", bytes), problems);
  const YamlNode& root = file.root();
  if (!root.is(YamlNode::Kind::map) || root.entries.empty()) return std::nullopt;
  auto found = std::ranges::find(root.entries, "include", [](auto& entry) { return canonical_key(entry.key->text); });
  const YamlNode::Entry* include = found == root.entries.end() ? nullptr : &*found;

  List includes = include && !include->value->is(YamlNode::Kind::null) ? as_list(include->value->value()) : List();
  if (std::ranges::contains(includes, Value(name))) return bytes;
  includes.insert(includes.begin(), name);
  const Value wanted = overlay(root.value(), {{include ? include->key->text : "include", includes}});
  for (std::string& candidate : candidates(bytes, root, include, name)) {
    if (parsed(candidate) == wanted) return std::move(candidate);
  }
  return std::nullopt;
}

}  // namespace ingot
