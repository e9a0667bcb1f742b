// Adopting objects that exist: their entries, their tags and their records.
#pragma once

#include "engine/recover/declarations.h"
#include "engine/recover/newcomers.h"

namespace ingot {

struct ImportRequest {
  Importer* importer = nullptr;
  CloudObject object;  // what its place lacks comes from the project
  WantedName name;
  std::string origin;  // its address in Terraform. One without it is never passed over
};

struct Import {
  struct Passed {
    std::string origin, id, reason;
    bool is_recorded = false;  // an earlier import has it
  };
  struct FileEdit {
    fs::path path;
    std::string bytes;
  };

  std::vector<Newcomer> objects;
  std::map<std::string, Importer*> importers;  // by provider
  std::vector<Passed> passed;
  Strings notes;
  std::vector<FileEdit> files;  // the new entries, then the project's file if it must include them
  Strings left;                 // addresses whose objects move to new ones
};

// Changes nothing. Throws Error.
Import plan_import(const World& world, const LoadOptions& options, std::vector<ImportRequest> requests);

// Tags, then writes, then records. Until the record an object is a stray, of which no apply makes a twin, and which the
// same import takes up again. `first` is appended before any of that.
void carry_out(const World& world, const Import& import, Store& store, std::vector<StoreEntry> first = {});

}  // namespace ingot
