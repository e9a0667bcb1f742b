// What mounts and exports share: an agent's module does the work, once the node has the programs for it.
#pragma once

#include "engine/layout.h"
#include "providers/providers.h"

namespace ingot {

class StorageLayer : public ResourceType {
 public:
  StorageLayer(const Services& services, std::string module) : services_(services), module_(std::move(module)) {}

  // The preview looks at the node, so that a plan asks it once.
  std::vector<Reading> read(std::span<const Call> calls) final { return std::vector<Reading>(calls.size()); }
  Map create(const Call& call) final { return update(call); }
  void destroy(const Call& call) final { apply(call, {{"absent", true}}); }
  std::string claim(const Call& call) const final;

 protected:
  // The module's own arguments, of which those that are not known yet go as null.
  virtual Map arguments(const Call& call) const = 0;

  const Services& services() const { return services_; }
  NodeSession& session(const Call& call) const { return services_.nodes.session(call.deployment, call.hosts.at(0)); }
  // These return {changes, found}.
  Value inspect(const Call& call, const Map& more = {}) const { return request("inspect:", call, more); }
  Value apply(const Call& call, const Map& more = {}) const { return request("apply:", call, more); }
  // Installs what the module finds lacking. Returns what it finds after that.
  Value prepare(const Call& call) const;

 private:
  Value request(std::string_view verb, const Call& call, const Map& more) const;

  const Services& services_;
  std::string module_;
};

void add_mount_type(Catalog& catalog, const Services& services);
void add_export_type(Catalog& catalog, const Services& services);
void add_sandbox_storage(Catalog& catalog);

}  // namespace ingot
