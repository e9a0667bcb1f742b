// AWS's XML as values.
#include <algorithm>
#include <pugixml.hpp>

#include "providers/aws/api/client.h"

namespace ingot::aws {
namespace {

constexpr int kDeepest = 64;

Value content(pugi::xml_node element, int depth) {
  if (depth > kDeepest) throw Error("the XML is nested too deeply");
  std::string text;
  std::vector<std::pair<std::string_view, List>> groups;
  for (const pugi::xml_node child : element.children()) {
    if (child.type() != pugi::node_element) {
      text += child.value();
      continue;
    }
    const std::string_view name = child.name();
    auto group = std::ranges::find_if(groups, [&](const auto& known) { return known.first == name; });
    if (group == groups.end()) group = groups.emplace(groups.end(), name, List());
    group->second.push_back(content(child, depth + 1));
  }
  if (groups.empty()) return text.empty() ? Value() : Value(std::move(text));
  if (groups.size() == 1 && (groups[0].first == "item" || groups[0].first == "member"))
    return std::move(groups[0].second);
  Map map;
  map.reserve(groups.size());
  for (auto& [name, values] : groups)
    map.set(std::string(name), values.size() == 1 ? std::move(values[0]) : Value(std::move(values)));
  return map;
}

}  // namespace

Value parse_xml(std::string_view text) {
  pugi::xml_document document;
  const pugi::xml_parse_result result =
      document.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8);
  if (!result) throw Error(cat("the answer is not XML: ", result.description()));
  return content(document.document_element(), 0);
}

std::string xml_escaped(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    const bool special = std::string_view("&<>\"'\r\n\t").contains(letter);
    escaped += special ? cat("&#", static_cast<int>(letter), ';') : cat(letter);
  }
  return escaped;
}

}  // namespace ingot::aws
