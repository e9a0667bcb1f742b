// Adds providers' pieces to a project. A piece may link to one that comes later, so links are followed at the end.
#pragma once

#include "engine/config/assembly.h"
#include "engine/layout.h"

namespace ingot {

class Pieces {
 public:
  Pieces(const Catalog& catalog, Project& project, Assembly& assembly)
      : catalog_(catalog), project_(project), assembly_(assembly) {}

  // Returns its index. Its node must have been added. Throws Error if it disagrees with an earlier piece.
  size_t add(Piece piece, Location at, const Scope& variables);
  // Gives its inputs to a resource that was added without them.
  void fill(size_t resource, Map inputs, Strings needs = {});
  void finish();

 private:
  struct Pending {
    Value inputs;
    Strings needs;
  };

  std::optional<size_t> need(size_t resource, const std::string& address);
  Expression with_links(size_t resource, const Value& value);

  const Catalog& catalog_;
  Project& project_;
  Assembly& assembly_;
  std::map<size_t, Pending> pending_;
};

// Outline::fault for an entry at `at`, whose provider has these shared settings, or none.
decltype(Outline::fault) fault_in(const YamlNode& body, Location at, const YamlNode* provider_settings);

}  // namespace ingot
