#include "engine/recover/declarations.h"

#include <algorithm>

#include "engine/config/keys.h"

namespace ingot {
namespace {

constexpr std::string_view kNodes = "nodes.", kStorage = "storage.";

std::string without_prefix(const std::string& text, std::string_view prefix) {
  return text.starts_with(prefix) ? text.substr(prefix.size()) : text;
}

std::string numbered(const std::string& name, size_t attempt) { return attempt == 1 ? name : cat(name, '_', attempt); }

// gpu-3 belongs in gpu.
std::string family_of(const std::string& node) {
  const size_t dash = node.rfind('-');
  return dash != std::string::npos && parse_integer(node.substr(dash + 1)) ? node.substr(0, dash) : "imported";
}

}  // namespace

std::string valid_name(std::string_view text) {
  // A node's name is also its host name.
  constexpr size_t kLongest = 60;
  std::string name;
  for (unsigned char c : text) {
    if (std::isalnum(c) || c == '_') {
      name += static_cast<char>(c);
    } else if (!name.empty() && !name.ends_with('-')) {
      name += '-';
    }
  }
  name.resize(std::min(name.size(), kLongest));
  if (name.ends_with('-')) name.pop_back();
  return name.empty() ? "imported" : name;
}

bool Declarations::Entry::join(const Description& description, const std::string& node) {
  if (settings != description.settings || std::ranges::contains(nodes, node)) return false;
  // Tags that the file does not name stay on their objects.
  Map common;
  for (const auto& [key, value] : tags) {
    if (description.tags[key] == value) common.set(key, value);
  }
  tags = std::move(common);
  nodes.push_back(node);
  return true;
}

Declarations::Declarations(const World& world) : world_(world) {
  auto take = [&](const std::string& address) {
    if (address.starts_with(kNodes)) node_names_.insert(address.substr(kNodes.size()));
    if (address.starts_with(kStorage)) storage_names_.insert(split(address.substr(kStorage.size()), '/')[0]);
  };
  for (const Resource& resource : world.project.resources) take(resource.address);
  for (const Record& record : world.state.records()) take(record.address);
  for (const NodeGroup& group : world.project.groups) node_names_.insert(group.name);
  // A disk that no node uses has no resource.
  Problems none;
  for (const Document& document : world.project.documents.all()) {
    for (const YamlNode::Entry& entry : entries_of(document.storage, "", none)) storage_names_.insert(entry.key->text);
  }
}

bool Declarations::is_vacant(const std::string& address, const std::string& type) const {
  auto declared = world_.project.index.find(address);
  return declared != world_.project.index.end() && !world_.state.find(address) && !given_.contains(address) &&
         world_.project.resources[declared->second].type->schema().type == type;
}

std::string Declarations::free_node_name(const std::string& wanted) {
  size_t attempt = 1;
  while (!node_names_.insert(numbered(wanted, attempt)).second) ++attempt;
  return numbered(wanted, attempt);
}

std::string Declarations::add_machine(const WantedName& wanted, const Description& description) {
  const bool exact = !wanted.exact.empty();
  if (wanted.exact.starts_with(kStorage))
    throw Error(cat(description.object.id, " is a machine, and cannot be ", wanted.exact));
  std::string name = exact ? without_prefix(wanted.exact, kNodes)
                           : valid_name(cat(wanted.family, '-', wanted.index.empty() ? "0" : wanted.index));
  check_name(name, "a node");
  std::string address = cat(kNodes, name);
  if (exact ? world_.project.index.contains(address)
            : is_vacant(address, description.settings["provider"].text() + ".node"))
    return *given_.insert(address).first;
  if (exact && node_names_.contains(name)) {
    auto group = std::ranges::find(world_.project.groups, name, &NodeGroup::name);
    if (group == world_.project.groups.end()) throw Error(cat("the name `", name, "` is taken"), "choose another");
    throw Error(cat('`', name, "` is a group"), cat("name one of its nodes, such as ", name, "-0, or a new node"));
  }
  name = free_node_name(name);
  if (std::ranges::none_of(groups_, [&](Entry& group) { return group.join(description, name); })) {
    groups_.push_back({free_node_name(wanted.family.empty() ? family_of(name) : valid_name(wanted.family)),
                       description.settings,
                       description.tags,
                       {name}});
  }
  return cat(kNodes, name);
}

std::string Declarations::add_storage(const WantedName& wanted, const Description& description, const std::string& type,
                                      const std::string& node) {
  const bool exact = !wanted.exact.empty();
  if (wanted.exact.starts_with(kNodes))
    throw Error(cat(description.object.id, " is storage, and cannot be ", wanted.exact));
  const std::string asked = without_prefix(wanted.exact, kStorage);
  if (exact && world_.project.index.contains(cat(kStorage, asked)) && (node.empty() || asked.ends_with('/' + node)))
    return *given_.insert(cat(kStorage, asked)).first;
  if (asked.contains('/') && !asked.ends_with('/' + node)) {
    throw Error(node.empty()
                    ? cat("the file has no ", kStorage, asked)
                    : cat(description.object.id, " is attached to ", node, ", and cannot be ", kStorage, asked));
  }
  // The disks of a family share an entry, where each has a node to tell it by.
  const std::string base = exact ? asked.substr(0, asked.find('/'))
                                 : valid_name(node.empty() ? cat(wanted.family, '-', wanted.index) : wanted.family);
  check_name(base, "storage");
  for (size_t attempt = 1;; ++attempt) {
    const std::string name = numbered(base, attempt);
    std::string address = cat(kStorage, name, node.empty() ? "" : "/", node);
    if (exact ? world_.project.index.contains(address) : is_vacant(address, type)) return *given_.insert(address).first;
    auto entry = std::ranges::find(storage_, name, &Entry::name);
    if (entry != storage_.end() && !node.empty() && !entry->nodes.empty() && entry->join(description, node))
      return address;
    if (storage_names_.insert(name).second) {
      storage_.push_back({name, description.settings, description.tags, node.empty() ? Strings() : Strings{node}});
      return address;
    }
    if (exact) {
      throw Error(cat("the storage `", name, "` exists, but has no ", address),
                  node.empty() ? "choose another name" : cat("add ", node, " to its `nodes`, or choose another name"));
    }
  }
}

Value Declarations::entry_value(const Entry& entry, bool is_group) const {
  const std::string& provider = entry.settings["provider"].text();
  Map value = {{"provider", provider}};
  if (is_group) {
    Strings counted_names;
    for (size_t i = 0; i < entry.nodes.size(); ++i) counted_names.push_back(cat(entry.name, '-', i));
    const bool is_count = std::ranges::is_permutation(counted_names, entry.nodes);
    is_count ? value.set("count", entry.nodes.size()) : value.set("names", entry.nodes);
  }
  for (const auto& [key, setting] : entry.settings) {
    if (key != provider) value.set(key, setting);
  }
  if (!is_group && !entry.nodes.empty()) value.set("nodes", entry.nodes);
  // Even no tags are written, if that keeps off those under `providers`.
  auto shared = world_.project.providers.find(provider);
  const bool has_tags =
      !entry.tags.empty() || (shared != world_.project.providers.end() && !shared->second["tags"].is_null());
  value.set(provider, overlay(entry.settings[provider], {{"tags", has_tags ? Value(entry.tags) : Value()}}));
  return value;
}

Map Declarations::document() const {
  Map groups, storage, document;
  for (const Entry& entry : groups_) groups.set(entry.name, entry_value(entry, true));
  for (const Entry& entry : storage_) storage.set(entry.name, entry_value(entry, false));
  if (!groups.empty()) document.set("nodes", std::move(groups));
  if (!storage.empty()) document.set("storage", std::move(storage));
  return document;
}

}  // namespace ingot
