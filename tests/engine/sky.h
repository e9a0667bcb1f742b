// A make-believe cloud whose objects carry tags, and folders whose projects use it.
#pragma once

#include "engine/fixture.h"
#include "engine/recover/import.h"
#include "engine/recover/recover.h"

namespace ingot::test {

// `sky.node` has `size`, `image` (needs a new one) and `secret_sauce` (needs a new one, and cannot be read back). It is
// in the `sky.net` of its region unless `sky: {net}` names another. `sky.disk` is attached to each of its `nodes`.
// Nothing can be destroyed while another object names it.
struct Sky {
  struct Object {
    std::string type;
    Map inputs;
    std::string project, env, owner, address, key;
  };

  // Makes one without Ingot, and returns its id.
  std::string add(const std::string& type, Map inputs);
  Strings addresses() const;
  std::string id_of(const std::string& address) const;

  std::map<std::string, Object> objects;  // by id
  std::map<std::string, Object> ghosts;   // listed, though they are gone
  Strings changes;
  size_t listings = 0, made = 0;
  // Called with "list TYPE" or "tag ID", before it is done. It may throw.
  std::function<void(const std::string&)> before = [](const std::string&) {};
  std::recursive_mutex mutex;
};

// A folder with a state of its own.
class Checkout {
 public:
  Checkout(Sky& sky, const std::string& yaml, std::string env = {});

  void write(const std::string& yaml, const std::string& name = "ingot.yaml");
  std::string read(const std::string& name) const;
  // The project and the state as they are now.
  const World& world();

  // "ACTION ADDRESS" for each change, and "failed ADDRESS" for each failure.
  Strings plan(const PlanOptions& options = {});
  void apply(const PlanOptions& options = {});
  void destroy() { apply({PlanOptions::Goal::destroy}); }
  void forget(const std::string& address);
  Recovery recover(const RecoverOptions& options = {});
  // Each is an id and its name.
  Import import(const std::vector<std::pair<std::string, WantedName>>& objects);

  MemoryStore store;
  Plan last;

 private:
  TemporaryFolder folder_;
  LoadOptions options_;
  Catalog catalog_;
  std::unique_ptr<Importer> importer_;
  std::unique_ptr<Project> project_;
  std::unique_ptr<State> state_;
  Deployment deployment_;
  std::optional<World> world_;
};

}  // namespace ingot::test
