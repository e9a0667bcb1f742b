// Choosing addresses for imported objects, and the entries that declare them.
#pragma once

#include <set>

#include "engine/plan/plan.h"
#include "engine/recover/importer.h"

namespace ingot {

// What an object should be called.
struct WantedName {
  std::string family;  // a group's or a storage entry's name, in any spelling
  std::string index;   // tells it from the others of its family; may be empty
  std::string exact;   // a name or an address that must be used instead
};

class Declarations {
 public:
  explicit Declarations(const World& world);

  // These return the object's address, and add an entry unless the project has that address. Throw Error.
  std::string add_machine(const WantedName& wanted, const Description& description);
  // `node` is the name of the one that a disk is attached to.
  std::string add_storage(const WantedName& wanted, const Description& description, const std::string& type,
                          const std::string& node);

  // `nodes` and `storage`, where they have entries.
  Map document() const;

 private:
  struct Entry {
    std::string name;
    Map settings, tags;
    Strings nodes;

    // Takes the node if the description is like the others'.
    bool join(const Description& description, const std::string& node);
  };

  // Whether the file has the address for an object of this type that is not there yet.
  bool is_vacant(const std::string& address, const std::string& type) const;
  std::string free_node_name(const std::string& wanted);
  Value entry_value(const Entry& entry, bool is_group) const;

  const World& world_;
  std::set<std::string> node_names_;  // and groups', which must differ from them
  std::set<std::string> storage_names_, given_;
  std::vector<Entry> groups_, storage_;
};

// Any text as the name of a node or of storage.
std::string valid_name(std::string_view text);

}  // namespace ingot
