#include "engine/config/storage.h"

#include <algorithm>
#include <ranges>

#include "engine/config/rehearsal.h"

namespace ingot {
namespace {

Value check_mount(const Value& value) {
  std::string path = fs::path(value.text()).lexically_normal();
  if (path.size() > 1 && path.ends_with('/')) path.pop_back();
  if (!path.starts_with('/') || printable(path) != path || path.contains('\n') || path.contains('\t'))
    throw Error(cat("`mount` must be an absolute path, not `", printable(value.text()), '`'));
  for (std::string_view folder : {"/bin", "/boot", "/dev", "/etc", "/lib", "/proc", "/run", "/sbin", "/sys", "/usr"}) {
    if (path == "/" || path == "/var" || path == "/home" || (path + '/').starts_with(cat(folder, '/')))
      throw Error(cat("storage at ", path, " would hide files that the node needs"), "choose a folder such as /data");
  }
  return path;
}

const std::vector<Field> kCommonKeys = {
    {.name = "provider", .doc = "who keeps the data", .required = true},
    {.name = "kind", .doc = "disk, shared or bucket", .required = true, .choices = {"disk", "shared", "bucket"}},
    {.name = "mount", .normalize = check_mount}};

bool overlap(const std::string& one, const std::string& other) {
  return (one + '/').starts_with(other + '/') || (other + '/').starts_with(one + '/');
}

}  // namespace

const ResourceType* StorageSection::find_type(const StorageOutline& outline) const {
  Strings kinds;
  for (const std::string& kind : kCommonKeys[1].choices) {
    const ResourceType* type = catalog_.find(cat(outline.provider, '.', kind));
    if (!dynamic_cast<const StorageLayouts*>(type)) continue;
    if (kind == outline.kind) return type;
    kinds.push_back(kind);
  }
  throw outline.fault("kind",
                      cat("the provider `", outline.provider, "` has no storage of the kind `", outline.kind, '`'),
                      kinds.empty() ? "" : cat("it has: ", join(kinds, ", ")));
}

void StorageSection::add(const std::string& name, Location at, const YamlNode& body, const Scope& variables) {
  Problems& problems = project_.problems;
  auto [place, fresh] = entries_.try_emplace(name, Entry{{{name}}, at, &variables});
  if (!fresh) return problems.add(at, cat("the storage `", name, "` is declared twice"));
  StorageOutline& outline = place->second.outline;

  Keys keys(&body, "storage", problems);
  const Value common = providers_.constants(keys, variables, kCommonKeys, at);
  if (!common.known()) return;
  outline.provider = lower(common["provider"].text());
  outline.kind = common["kind"].text();
  outline.mount = common["mount"].text();
  outline.fault = fault_in(body, at, providers_.find(outline.provider));
  const ResourceType *machine = providers_.machine_type(outline.provider, at), *type = nullptr;
  if (!machine || !problems.attempt(at, [&] { type = find_type(outline); })) return;

  std::vector<Field> fields = dynamic_cast<const StorageLayouts&>(*type).keys();
  if (const Field* shared = find_field(keys_of(*machine), outline.provider)) fields.push_back(*shared);
  outline.settings = providers_.constants(keys, variables, fields, at);
  keys.finish();
  if (Value(outline.settings).known()) place->second.type = type;
}

std::vector<const StorageOutline*> StorageSection::choose(const YamlNode* names, Compiler& compiler) const {
  std::vector<const StorageOutline*> chosen;
  auto choose_one = [&](const std::string& name) {
    auto found = entries_.find(name);
    if (found == entries_.end()) {
      throw Error(cat("there is no `", name, "` under `storage`"),
                  suggest(name, std::views::keys(entries_) | std::ranges::to<Strings>()));
    }
    const StorageOutline& outline = found->second.outline;
    if (!found->second.type || std::ranges::contains(chosen, &outline)) return;
    if (outline.mount.empty()) throw Error(cat("the storage `", name, "` has no `mount`"), "say where nodes find it");
    for (const StorageOutline* other : chosen) {
      if (overlap(other->mount, outline.mount))
        throw Error(cat('`', name, "` at ", outline.mount, " and `", other->name, "` at ", other->mount, " overlap"));
    }
    chosen.push_back(&outline);
  };
  for (const YamlNode* item : items_of(names)) {
    const Value value = compiler.constant(item, {.name = "storage", .list = true});
    if (value.known()) project_.problems.attempt(item->at, [&] { std::ranges::for_each(value.texts(), choose_one); });
  }
  return chosen;
}

std::vector<size_t> StorageSection::add_node(const NodeOutline& node, std::span<const StorageOutline* const> used) {
  nodes_.push_back(node);
  std::vector<size_t> mounts;
  for (const StorageOutline* outline : used) {
    Entry& entry = entries_.at(outline->name);
    const Piece mount{
        .address = cat(node.address(), '.', outline->address()), .type = cat(kMountType), .node = node.name};
    entry.users.push_back(node);
    entry.mounts.push_back(mounts.emplace_back(pieces_.add(mount, entry.at, *entry.variables)));
  }
  return mounts;
}

void StorageSection::lay_out(Entry& entry) {
  const ResourceType& type = project_.rehearsal ? catalog_.at(kRehearsalStorageType) : *entry.type;
  StorageLayout layout = dynamic_cast<const StorageLayouts&>(type).lay_out(entry.outline, entry.users, nodes_);
  for (Piece& piece : layout.pieces) {
    const bool stands_in = project_.rehearsal && piece.address == entry.outline.address();
    if (stands_in) piece.inputs.update(missing_attributes(entry.type->schema(), catalog_.at(piece.type).schema()));
    const size_t index = pieces_.add(std::move(piece), entry.at, *entry.variables);
    if (stands_in) project_.resources[index].stands_for = &entry.type->schema();
  }
  for (size_t i = 0; i < entry.mounts.size(); ++i) pieces_.fill(entry.mounts[i], std::move(layout.mounts.at(i)));
  if (project_.rehearsal) {
    project_.skipped.push_back(cat(entry.outline.address(), ": the ", entry.outline.kind, " storage from ",
                                   entry.outline.provider, "; an empty folder stands in"));
  }
}

void StorageSection::lay_out() {
  for (Entry& entry : std::views::values(entries_)) {
    if (entry.type) project_.problems.attempt(entry.at, [&] { lay_out(entry); });
  }
}

}  // namespace ingot
