#include "providers/storage/storage_layer.h"

#include "providers/downloads/node_downloads.h"
#include "providers/playbook/bundled_playbook.h"

namespace ingot {
namespace {

// A node's mounts are made at the same time, and may lack the same things.
std::mutex& installing_on(const NodeSession& session) {
  static std::mutex mutex;
  static std::map<const NodeSession*, std::mutex> by_node;
  const std::lock_guard lock(mutex);
  return by_node[&session];
}

}  // namespace

std::string StorageLayer::claim(const Call& call) const {
  // A node keeps its id when it is renamed.
  const Value& host = call.hosts.at(0);
  return cat("the ", module_, " of ", call.inputs["path"].text(), " on ",
             host[host["id"].is_text() ? "id" : "name"].text());
}

Value StorageLayer::request(std::string_view verb, const Call& call, const Map& more) const {
  const Deployment& deployment = call.deployment;
  Map all = arguments(call);
  all.update({{"project", cat(deployment.name, deployment.env.empty() ? "" : "@", deployment.env)},
              {"recorded", !call.outputs.map().empty()},
              {"interrupt", services_.interrupt}});
  all.update(more);
  return session(call).request(cat(verb, module_), all, call.progress);
}

Value StorageLayer::prepare(const Call& call) const {
  NodeSession& node = session(call);
  const std::lock_guard alone(installing_on(node));
  const Value looked = inspect(call);
  const Value& found = looked["found"];
  if (!found["packages"].is_null()) {
    call.progress("installing " + join(found["packages"].texts(), ", "));
    const NodeDownloads way_out = NodeDownloads::for_system(node, services_.stacks.downloads(), {}, call.progress);
    // The system layer may be between two of its tasks, so its settings files are left to it.
    const Map variables = {{"manager", found["manager"]},
                           {"prerequisites", found["packages"]},
                           {"adds_repository", false},
                           {"download_environment", way_out.environment()},
                           {"apt_settings", "/run/ingot-storage-apt.conf"},
                           {"dnf_settings", "/run/ingot-storage-dnf.conf"}};
    BundledPlaybook{"storage.yml", call.hosts[0]["name"].text(), node, variables}.run({}, [] {}, services_.stop);
  }
  if (found["lacks_rclone"].boolean()) {
    const NodeDownloads way_out = NodeDownloads::for_python(node, services_.stacks.downloads(), "", call.progress);
    node.request("apply:rclone",
                 {{"micromamba", node.ensure_tool(bundled_micromamba())}, {"index", way_out.installer_settings()}},
                 call.progress);
  }
  return looked;
}

void add_node_storage(Catalog& catalog, const Services& services) {
  add_mount_type(catalog, services);
  add_export_type(catalog, services);
  add_sandbox_storage(catalog);
}

}  // namespace ingot
