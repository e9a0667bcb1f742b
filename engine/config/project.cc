#include "engine/config/project.h"

namespace ingot {
namespace {

// The vars, and of the graph just what the resource uses, which is all that is sure to be ready.
class ResourceScope : public Scope {
 public:
  ResourceScope(const Project& project, const Resource& resource, std::span<const Value> attributes)
      : variables_(*resource.variables) {
    Map resources, nodes, secrets, storage;
    for (const Use& use : resource.uses) {
      if (use.kind == Use::Kind::resource) resources.set(use.name, attributes[use.index]);
      if (use.kind == Use::Kind::node) nodes.set(use.name, attributes[use.index]);
      if (use.kind == Use::Kind::storage) storage.set(use.name, attributes[use.index]);
      if (use.kind == Use::Kind::secret) secrets.set(use.name, project.secrets.value(use.name));
      if (use.kind == Use::Kind::group) {
        List machines;
        for (size_t machine : project.groups[use.index].machines) machines.push_back(attributes[machine]);
        nodes.set(use.name, std::move(machines));
      }
    }
    resources_ = std::move(resources);
    nodes_ = std::move(nodes);
    secrets_ = std::move(secrets);
    storage_ = std::move(storage);
  }

  const Value* find(std::string_view name) const override {
    if (name == "resources") return &resources_;
    if (name == "nodes") return &nodes_;
    if (name == "secrets") return &secrets_;
    const Value* variable = variables_.find(name);
    return !variable && name == "storage" ? &storage_ : variable;
  }

  std::vector<std::string> names() const override { return variables_.names(); }

 private:
  const Scope& variables_;
  Value resources_, nodes_, secrets_, storage_;
};

}  // namespace

Value Project::inputs(size_t resource, std::span<const Value> attributes) const {
  const Resource& wanted = resources[resource];
  if (const Value* constant = wanted.inputs.constant()) return *constant;
  return wanted.inputs.evaluate(ResourceScope(*this, wanted, attributes), attributes);
}

}  // namespace ingot
