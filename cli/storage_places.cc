#include "cli/storage_places.h"

#include <algorithm>

#include "engine/config/keys.h"
#include "engine/plan/removal.h"
#include "terminal/style.h"

namespace ingot {
namespace {

// The record has the login of whoever applied last, with the paths of that person's keys.
std::string own_login(Workspace& workspace, const Step& machine) {
  const World& world = workspace.world();
  const Value attributes = machine_attributes(world, machine);
  // Ingot's own connection comes first, since it settles whether the host's key is trusted.
  workspace.services().nodes.session(world.deployment, attributes).access().connect();
  if (const Value* login = machine.reading.outputs.find("login")) return login->text();
  Call call = recorded_call(world, machine);
  call.inputs = attributes;
  const Map foreseen = machine.type->preview(call).outputs;
  return (foreseen["login"].is_text() ? foreseen["login"] : attributes["login"]).text();
}

transfer::Remote through_machine(Workspace& workspace, const Step& machine, const AppliedStorage::Mount& mount) {
  if (machine.failure) throw Error(*machine.failure);
  if (!machine.exists()) throw Error("it does not exist", "`ingot apply` creates it");
  if (machine.reading.asleep) throw Error("it is stopped", cat("run `ingot start ", machine.node, '`'));
  return transfer::node_remote(own_login(workspace, machine), mount.path, mount.is_mount_point);
}

Strings choose_nodes(const AppliedStorage& storage, const StoragePlace& place) {
  Strings nodes;
  for (const auto& [node, mount] : storage.mounts) nodes.push_back(node);
  if (nodes.empty()) {
    throw Error(cat("no node mounts `", place.storage, "`, and its files are reached through one"),
                "list it under a group's `storage`, and apply");
  }
  if (place.node.empty() && storage.is_per_node && nodes.size() > 1) {
    throw Error(cat('`', place.storage, "` is a disk on each of ", fold_names(nodes)),
                cat("name one, as in ", place.storage, '@', nodes[0], ':', place.path));
  }
  if (place.node.empty()) return nodes;
  if (!storage.mounts.contains(place.node))
    throw Error(
        cat('`', place.storage, "` is not mounted on `", printable(place.node), "`, but on ", fold_names(nodes)));
  return {place.node};
}

transfer::Remote through_node(Workspace& workspace, const AppliedStorage& storage, const StoragePlace& place) {
  constexpr size_t kMostTried = 3;
  const Strings nodes = choose_nodes(storage, place);
  PlanOptions look = workspace.plan_options(PlanOptions::Goal::look);
  for (const std::string& node : nodes) look.targets.push_back("nodes." + node);
  std::vector<const Step*> machines;
  for (const Step& step : workspace.plan(look).steps) {
    if (step.role() == Schema::Role::machine && std::ranges::contains(nodes, step.node)) machines.push_back(&step);
  }
  if (machines.empty()) throw Error(cat("the nodes that mount `", place.storage, "` are no longer in the project"));
  std::ranges::stable_partition(machines,
                                [](const Step* one) { return one->exists() && !one->failure && !one->reading.asleep; });
  machines.resize(std::min(machines.size(), kMostTried));
  std::vector<Diagnostic> failures;
  for (const Step* machine : machines) {
    try {
      return through_machine(workspace, *machine, storage.mounts.at(machine->node));
    } catch (const Error& error) {
      Diagnostic& failure = failures.emplace_back(describe(error));
      failure.message = cat("cannot reach `", place.storage, "` through ", machine->node, ": ", failure.message);
    }
  }
  throw Error(std::move(failures));
}

}  // namespace

StoragePlace::StoragePlace(const std::string& written) : written(written) {
  if (written.empty()) throw Error("a path is empty");
  const size_t colon = written.find(':');
  const bool is_local = colon == std::string::npos || colon > written.find('/');
  const fs::path given = is_local ? written : written.substr(colon + 1);
  const std::string last = given.has_filename() ? given.filename() : given.parent_path().filename();
  if (last != "." && last != "..") name = last;
  is_folder = name.empty() || !given.has_filename();
  if (is_local) {
    path = fs::weakly_canonical(fs::absolute(given)).relative_path();
  } else {
    if (written.substr(colon).starts_with("://") || colon == 0)
      throw Error(cat('`', printable(written), "` is not a place that Ingot knows"),
                  "write STORAGE:PATH, with a name from `storage`");
    if (std::ranges::contains(given, fs::path("..")))
      throw Error(cat('`', printable(written), "` has `..` in it"), "write the path from the top of the storage");
    const std::string before = written.substr(0, colon);
    storage = before.substr(0, before.find('@'));
    node = before.substr(std::min(storage.size() + 1, before.size()));
    path = ("/" / given.relative_path()).lexically_normal().relative_path();
  }
  if (path.ends_with('/')) path.pop_back();
}

// Names may have dots, so an address is cut at what is known to come before the name.
std::map<std::string, AppliedStorage> applied_storage(const World& world) {
  auto name_in = [](const std::string& address) { return address.substr(address.find('.') + 1); };
  std::map<std::string, AppliedStorage> all;
  for (const Record& record : world.state.records()) {
    if (record.status == Record::Status::creating) continue;
    const Value& path = record.inputs["path"];
    const std::string host = path.is_text() && record.hosts.size() == 1 ? record.hosts[0] : "";
    if (world.catalog.at(record.type).schema().section == Schema::Section::storage) {
      const std::string name = name_in(record.address);
      AppliedStorage& storage = all[name.substr(0, name.find('/'))];
      storage.is_per_node |= name.contains('/');
      if (record.outputs["bucket"].is_text()) storage.bucket = &record;
      // A node that exports a folder has the files, whether or not it mounts them.
      if (!host.empty()) storage.mounts.insert_or_assign(name_in(host), AppliedStorage::Mount{path.text(), false});
    } else if (const std::string prefix = host + ".storage."; record.address.starts_with(prefix)) {
      AppliedStorage& storage = all[record.address.substr(prefix.size())];
      storage.is_per_node |= record.inputs["part"].is_text();
      storage.mounts.try_emplace(name_in(host), AppliedStorage::Mount{path.text()});
    }
  }
  return all;
}

transfer::End reach(Workspace& workspace, const StoragePlace& place) {
  if (place.storage.empty()) return {transfer::local_remote(), place.path, place.written};
  const auto all = applied_storage(workspace.world());
  const auto found = all.find(place.storage);
  if (found == all.end()) {
    Strings names;
    for (const auto& [name, storage] : all) names.push_back(name);
    const std::string guess = did_you_mean(place.storage, names);
    throw Error(cat("no storage `", printable(place.storage), "` has been applied"),
                guess.empty() ? "`ingot storage ls` lists what has; a local path with a colon starts with ./" : guess);
  }
  const Record* bucket = found->second.bucket;
  if (!bucket) return {through_node(workspace, found->second, place), place.path, place.written};
  if (!place.node.empty())
    throw Error(cat('`', place.storage, "` is a bucket, which needs no node"), cat("leave out @", place.node));
  // The file has this person's profile, where the record has that of the last apply.
  const Project& project = workspace.world().project;
  const auto declared = project.index.find(bucket->address);
  const Value wanted =
      declared == project.index.end() ? bucket->inputs : project.resources[declared->second].fixed_inputs;
  const Value& profile = wanted["profile"].known() ? wanted["profile"] : bucket->inputs["profile"];
  return {transfer::bucket_remote(bucket->outputs["bucket"].text(), bucket->inputs["region"].text(), profile.text()),
          place.path, place.written};
}

}  // namespace ingot
