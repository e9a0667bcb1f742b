#include "engine/config/pieces.h"

namespace ingot {
namespace {

// No file can spell this key.
constexpr std::string_view kLinkKey{"\0link", 5};

const Value* link_in(const Value& value) { return value.is_map() ? value.map().find(kLinkKey) : nullptr; }

Value without_links(const Value& value) { return link_in(value) ? Value::unknown() : value.transformed(without_links); }

const YamlNode* entry_of(const YamlNode* map, std::string_view key) {
  if (!map || !map->is(YamlNode::Kind::map)) return nullptr;
  for (const auto& [name, value] : map->entries) {
    if (canonical_key(name->text) == key) return value;
  }
  return nullptr;
}

}  // namespace

Value link_to(const std::string& address, const std::string& attribute) {
  return Map{{std::string(kLinkKey), Strings{address, attribute}}};
}

size_t Pieces::add(Piece piece, Location at, const Scope& variables) {
  if (auto first = project_.index.find(piece.address);
      first != project_.index.end() && pending_.contains(first->second)) {
    Strings differing;
    for (const auto& [name, value] : piece.inputs) {
      if (value != pending_[first->second].inputs[name]) differing.push_back(cat('`', name, '`'));
    }
    if (!differing.empty()) {
      throw at.error(cat("this shares ", piece.address, " with the entry at ",
                         project_.resources[first->second].at.brief(), ", but differs in ", join(differing, " and ")),
                     "make them agree");
    }
    pending_[first->second].needs.append_range(piece.needs);
    return first->second;
  }
  Resource resource{piece.address, &catalog_.at(piece.type), at, piece.node};
  resource.variables = &variables;
  if (resource.type->schema().role == Schema::Role::layer) resource.hosts = {project_.index.at("nodes." + piece.node)};
  const size_t index = assembly_.add(std::move(resource));
  fill(index, std::move(piece.inputs), std::move(piece.needs));
  return index;
}

void Pieces::fill(size_t resource, Map inputs, Strings needs) {
  pending_[resource] = {std::move(inputs), std::move(needs)};
}

std::optional<size_t> Pieces::need(size_t resource, const std::string& address) {
  auto found = project_.index.find(address);
  if (found != project_.index.end()) {
    assembly_.need(resource, found->second);
    return found->second;
  }
  // An entry with an error of its own is not laid out, and that error says enough.
  if (project_.problems.empty())
    project_.problems.add(project_.resources[resource].at, cat("it needs ", address, ", which the project lacks"));
  return std::nullopt;
}

Expression Pieces::with_links(size_t resource, const Value& value) {
  if (const Value* link = link_in(value)) {
    const std::optional<size_t> target = need(resource, link->list()[0].text());
    return target ? Expression::link(*target, link->list()[1].text()) : Value::unknown();
  }
  if (value.is_list()) {
    std::vector<Expression> items;
    for (const Value& item : value.list()) items.push_back(with_links(resource, item));
    return Expression::list(std::move(items));
  }
  if (!value.is_map()) return value;
  Expression::Entries entries;
  for (const auto& [key, item] : value.map()) entries.emplace_back(key, with_links(resource, item));
  return Expression::map(std::move(entries));
}

void Pieces::finish() {
  for (const auto& [index, pending] : pending_) {
    project_.resources[index].inputs = with_links(index, pending.inputs);
    project_.resources[index].fixed_inputs = without_links(pending.inputs);
    for (const std::string& address : pending.needs) need(index, address);
  }
}

decltype(Outline::fault) fault_in(const YamlNode& body, Location at, const YamlNode* provider_settings) {
  return [&body, at, provider_settings](std::string_view key, std::string message, std::string hint) {
    const Strings path = split(key, '.');
    const YamlNode* node = &body;
    for (const std::string& step : path) node = entry_of(node, step);
    if (!node && path.size() == 2) node = entry_of(provider_settings, path[1]);
    return (node ? node->at : at).error(std::move(message), std::move(hint));
  };
}

}  // namespace ingot
