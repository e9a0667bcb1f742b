#include "engine/config/documents.h"

#include <algorithm>

#include "base/hash.h"
#include "engine/config/compiler.h"
#include "engine/config/limits.h"

namespace ingot {
namespace {

// Ranks of vars. A file's own have the rank of its depth, so that an including file overrides an included one.
constexpr int kEnvRank = -100;
constexpr int kVarFileRank = -1000;

}  // namespace

std::string project_name_from(const fs::path& folder) {
  const fs::path real = fs::weakly_canonical(fs::absolute(folder));
  std::string name =
      (real.has_filename() ? real : real.parent_path()).filename().string().substr(0, limits::kNameLength);
  for (char& c : name) {
    if (!std::isalnum(static_cast<unsigned char>(c)) && c != '-') c = '_';
  }
  return name.empty() || name[0] == '-' ? "project" : name;
}

class Documents::Loader {
 public:
  Loader(Documents& out, const LoadOptions& options, Problems& problems)
      : out_(out), options_(options), problems_(problems), shared_(out.scopes_.emplace_back(nullptr, problems)) {}

  void load() {
    shared_.assign("ingot", Map{{"env", options_.env}});
    for (size_t i = 0; i < options_.var_files.size(); ++i) read_var_file(i);
    for (const std::string& argument : options_.vars) problems_.attempt({}, [&] { read_var_argument(argument); });
    read_file(project_file(options_.folder), shared_, {});
    if (!out_.complete_) return;

    check_overrides();
    for (Variables& scope : out_.scopes_) scope.reset();
    for (Variables& scope : out_.scopes_) scope.settle();
    out_.name_ = project_name_from(options_.folder);
    Value name = Compiler(shared_, problems_).constant(name_, {.name = "name"});
    if (name.is_text() && problems_.attempt(name_->at, [&] { check_name(name.text(), "a project"); })) {
      out_.name_ = name.text();
    }
  }

 private:
  const YamlNode* parse(const fs::path& path, Location asked_at) {
    const YamlNode* root = nullptr;
    out_.complete_ &= problems_.attempt(asked_at, [&] { root = &out_.read_yaml(path, problems_); });
    return root;
  }

  void read_var_file(size_t index) {
    const YamlNode* root = parse(options_.var_files[index], {});
    for (const auto& [key, value] : entries_of(root, "a var file", problems_)) {
      shared_.define(*key, *value, shared_, kVarFileRank - static_cast<int>(index));
      overrides_.emplace_back(key->text, key->at);
    }
  }

  void read_var_argument(const std::string& argument) {
    size_t equals = argument.find('=');
    if (equals == std::string::npos) throw Error(cat("--var ", argument, " has no value"), "write --var NAME=VALUE");
    std::string name = argument.substr(0, equals), text = argument.substr(equals + 1);
    Source source = decode_source("--var " + name, text);
    bool structured = text.starts_with('[') || (text.starts_with('{') && !text.starts_with("{{"));
    shared_.assign(name, structured ? YamlFile(source, problems_).root().value() : plain_scalar(text));
    overrides_.emplace_back(name, Location());
  }

  void read_file(const fs::path& path, const Variables& scope, Location asked_at) {
    const fs::path identity = fs::weakly_canonical(fs::absolute(path));
    if (auto start = std::ranges::find(chain_, identity); start != chain_.end()) {
      Strings loop;
      for (; start != chain_.end(); ++start) loop.push_back(start->filename());
      problems_.add(asked_at, cat("these files include one another in a cycle: ", join(loop, " -> "), " -> ", loop[0]));
      return;
    }
    if (chain_.size() > limits::kIncludeDepth) {
      problems_.add(asked_at, cat("includes are nested deeper than the limit of ", limits::kIncludeDepth));
      return;
    }
    if (!loaded_.emplace(identity, &scope).second) return;
    const YamlNode* root = parse(path, asked_at);
    if (!root) return;
    // An empty file is far more often a lost one than a wish to destroy everything.
    if (chain_.empty() && root->is(YamlNode::Kind::null))
      throw root->at.error("the file is empty", "`ingot init` writes one");

    Keys keys(root, "the file", problems_);
    if (const YamlNode* name = keys.take("name"); chain_.empty()) name_ = name;
    const int depth = static_cast<int>(chain_.size());
    for (const auto& [key, value] : entries_of(keys.take("vars"), "`vars`", problems_)) {
      shared_.define(*key, *value, scope, depth);
      declared_.insert(key->text);
    }
    read_envs(keys.take("envs"), scope, kEnvRank + depth);
    out_.documents_.push_back({&scope, keys.take("providers"), keys.take("secrets"), keys.take("stacks"),
                               keys.take("nodes"), keys.take("resources"), keys.take("outputs"),
                               keys.take("compatibility"), keys.take("mirrors"), keys.take("proxy"),
                               keys.take("ca_bundle"), keys.take("registries"), keys.take("storage"), keys.take("team"),
                               keys.take("state")});
    const YamlNode* includes = keys.take("include");
    keys.refuse({"budget", "slurm", "jobs", "services"});
    keys.finish();

    chain_.push_back(identity);
    for (const YamlNode* include : items_of(includes)) read_include(*include, path.parent_path(), scope);
    chain_.pop_back();
  }

  void read_envs(const YamlNode* envs, const Variables& scope, int rank) {
    for (const auto& [name, vars] : entries_of(envs, "`envs`", problems_)) {
      const YamlNode& key = *name;
      problems_.attempt(key.at, [&] { check_name(key.text, "an environment"); });
      out_.environments_.push_back(key.text);
      for (const auto& [var, value] : entries_of(vars, "an environment", problems_)) {
        overrides_.emplace_back(var->text, var->at);
        if (key.text == options_.env) shared_.define(*var, *value, scope, rank);
      }
    }
  }

  void read_include(const YamlNode& include, const fs::path& base, const Variables& scope) {
    const YamlNode* path = &include;
    const Variables* inner = &scope;
    if (include.is(YamlNode::Kind::map)) {
      Keys keys(&include, "an include", problems_);
      path = keys.take("path");
      if (const YamlNode* vars = keys.take("vars")) {
        Variables& own = out_.scopes_.emplace_back(&scope, problems_);
        for (const auto& [key, value] : entries_of(vars, "`vars`", problems_)) own.define(*key, *value, scope, 0);
        inner = &own;
      }
      keys.refuse({"git", "ref"});
      keys.finish();
      if (!path) problems_.add(include.at, "this include has no `path`");
    }
    Value name = Compiler(scope, problems_).constant(path, {.name = "include", .required = true});
    if (name.is_text()) {
      read_file(resolve_path(name.text(), base), *inner, path->at);
    } else {
      out_.complete_ = false;
    }
  }

  // An override of a var that no file declares is a typo, and would otherwise do nothing without a word.
  void check_overrides() {
    if (!options_.env.empty() && !std::ranges::contains(out_.environments_, options_.env)) {
      problems_.add({}, cat("there is no environment `", options_.env, "` under `envs`"),
                    suggest(options_.env, out_.environments_));
    }
    for (const auto& [name, at] : overrides_) {
      if (declared_.contains(name)) continue;
      std::string hint = did_you_mean(name, {declared_.begin(), declared_.end()});
      problems_.add(at, cat("there is no var `", name, "` to set"), hint.empty() ? "declare it under `vars`" : hint);
    }
  }

  Documents& out_;
  const LoadOptions& options_;
  Problems& problems_;
  Variables& shared_;
  const YamlNode* name_ = nullptr;
  std::vector<fs::path> chain_;
  std::set<std::pair<fs::path, const Variables*>> loaded_;
  std::set<std::string> declared_;
  std::vector<std::pair<std::string, Location>> overrides_;
};

fs::path project_file(const fs::path& folder) {
  fs::path usual = folder / "ingot.yaml", other = folder / "ingot.yml";
  if (fs::exists(usual) && fs::exists(other)) throw Error(cat("both ", usual, " and ", other, " exist"), "keep one");
  if (fs::exists(other)) return other;
  if (fs::exists(usual)) return usual;
  throw Error(cat("there is no ingot.yaml in ", fs::absolute(folder).lexically_normal()),
              "name the project's folder with -C, or start a project with `ingot init`");
}

void Documents::count_file() const {
  if (files_.size() + texts_.size() == limits::kFiles)
    throw Error(cat("more than the limit of ", limits::kFiles, " files"));
}

const Source& Documents::read_text(const fs::path& path) {
  count_file();
  return texts_.emplace_back(read_source(path, path.lexically_normal()));
}

const YamlNode& Documents::read_yaml(const fs::path& path, Problems& problems) {
  count_file();
  return files_.emplace_back(read_source(path, path.lexically_normal()), problems).root();
}

void Documents::load(const LoadOptions& options, Problems& problems) {
  folder_ = options.folder;
  arguments_ = options.vars;
  arguments_.push_back(options.env);
  Loader(*this, options, problems).load();
}

std::string Documents::digest() const {
  std::string parts;
  for (const YamlFile& file : files_) parts += sha256(file.source().text);
  for (const Source& source : texts_) parts += sha256(source.text);
  for (const std::string& argument : arguments_) parts += sha256(argument);
  return sha256(parts);
}

}  // namespace ingot
