// The files of a project: ingot.yaml and all that it includes, with the vars that each one sees.
#pragma once

#include <list>
#include <set>

#include "base/text.h"
#include "engine/config/secrets.h"
#include "engine/config/variables.h"

namespace ingot {

struct LoadOptions {
  fs::path folder;
  std::string env;
  Strings var_files;
  Strings vars;  // NAME=VALUE
  Secrets::Access secrets = Secrets::Access::all;
  bool rehearsal = false;  // every node is a sandbox
};

// Throws Error if the folder has no project.
fs::path project_file(const fs::path& folder);

// The name of a project whose file gives none.
std::string project_name_from(const fs::path& folder);

struct Document {
  const Variables* variables;
  const YamlNode *providers, *secrets, *stacks, *nodes, *resources, *outputs;  // null if absent
  const YamlNode *compatibility, *mirrors, *proxy, *ca_bundle, *registries;
  const YamlNode *storage, *team, *state;
};

class Documents {
 public:
  void load(const LoadOptions& options, Problems& problems);

  const std::vector<Document>& all() const { return documents_; }
  const std::string& project_name() const { return name_; }
  const Strings& environments() const { return environments_; }
  const fs::path& folder() const { return folder_; }
  // More files that the project names. They are kept, and count in the digest. Throw Error.
  const Source& read_text(const fs::path& path);
  const YamlNode& read_yaml(const fs::path& path, Problems& problems);
  // Whether every file could be parsed. If not, errors about missing names would mislead.
  bool complete() const { return complete_; }
  // Changes with any of the files, vars or environment.
  std::string digest() const;

 private:
  class Loader;

  void count_file() const;

  fs::path folder_;
  std::list<YamlFile> files_;
  std::list<Source> texts_;
  std::list<Variables> scopes_;
  std::vector<Document> documents_;
  std::string name_;
  Strings arguments_, environments_;
  bool complete_ = true;
};

}  // namespace ingot
