// `provider: sandbox`: containers on this machine that stand in for cloud instances.
#include "gpu-runtime/verdicts/gpus.h"
#include "providers/containers/containers.h"
#include "providers/providers.h"
#include "providers/ssh_client/login.h"

namespace ingot {
namespace {

// The key is chosen before the container is made, so a container can be found whenever its making was cut off.
std::string id_of(const Call& call) { return "sb-" + call.key; }

SshTarget target_of(const Container& container) {
  return {cat(container.user, '@', container.address), container.key, container.known_hosts, "/dev/null"};
}

Map foreseen_outputs() {
  return {{"platform", own_platform()}, {"gpu_family", "none"}, {"hardware", describe_gpus({})}};
}

std::map<std::string, std::string> tags_of(const Call& call) {
  return {{"project", call.deployment.name},
          {"env", call.deployment.env + (call.deployment.rehearsal ? "/rehearsal" : "")},
          {"address", call.address},
          {"owner", call.deployment.owner}};
}

class SandboxNode : public ResourceType, public Power {
 public:
  explicit SandboxNode(NodePool& nodes) : nodes_(nodes), schema_(machine_schema("sandbox", {})) {
    schema_.holds_data = "the node's disk";
    schema_.outputs.push_back({"folder", "the INGOT_SANDBOX_DIR that it is in", true});
  }

  const Schema& schema() const override { return schema_; }

  std::vector<Reading> read(std::span<const Call> calls) override {
    std::map<std::string, Container> all;
    for (Container& container : containers_.list()) all[container.id] = container;
    std::vector<Reading> readings;
    for (const Call& call : calls) {
      auto found = all.find(id_of(call));
      Reading& reading = readings.emplace_back(Reading{.exists = found != all.end()});
      if (const Value& folder = call.outputs["folder"];
          !reading.exists && folder.is_text() && folder.text() != containers_.folder()) {
        reading.failure = {cat("it was made in another sandbox folder than ", containers_.folder()),
                           "set INGOT_SANDBOX_DIR=" + folder.text()};
      }
      if (!reading.exists) continue;
      if (found->second.complete) reading.outputs = outputs_of(found->second);
      // One that is still being made is started by the update that finishes it.
      reading.asleep = !call.outputs.map().empty() && !found->second.running;
    }
    return readings;
  }

  Preview preview(const Call& call) override {
    containers_.check_host();
    Preview preview{foreseen_outputs()};
    if (call.outputs.map().empty() && !namesakes(call).empty()) {
      preview.overwrites =
          "the sandbox of this name that another copy of the project made (or give this copy another `name`)";
    }
    return preview;
  }

  Map create(const Call& call) override {
    for (const std::string& id : call.may_overwrite ? namesakes(call) : Strings()) containers_.destroy(id);
    return outputs_of(containers_.create(id_of(call), call.inputs["name"].text(), tags_of(call), call.progress));
  }

  std::string busy(const Call& call) override {
    return nodes_.session(call.deployment, Map{{"provider", "sandbox"}, {"id", id_of(call)}}).running_work();
  }

  Map update(const Call& call) override { return create(call); }
  void destroy(const Call& call) override { containers_.destroy(id_of(call)); }

  void start(const Call& call) override { containers_.start(id_of(call)); }
  void stop(const Call& call) override { containers_.stop(id_of(call)); }
  void reboot(const Call& call) override { containers_.reboot(id_of(call)); }

  std::unique_ptr<Transport> connect(const std::string& id, const Prompter& prompter) const {
    for (const Container& container : containers_.list()) {
      if (container.id == id) return connect_ssh(target_of(container), prompter);
    }
    throw Error(cat("the sandbox ", id, " is gone"));
  }

 private:
  Map outputs_of(const Container& container) const {
    Map outputs = {{"id", container.id},
                   {"public_ip", container.address},
                   {"private_ip", container.address},
                   {"login", login_command(target_of(container))},
                   {"folder", containers_.folder().string()}};
    outputs.update(foreseen_outputs());
    return outputs;
  }

  // Left by a state that was lost, or owned by a copy of the project's folder.
  Strings namesakes(const Call& call) const {
    Strings ids;
    for (Container& container : containers_.list()) {
      const std::string owner = std::exchange(container.tags["owner"], call.deployment.owner);
      if (owner != call.deployment.owner && container.tags == tags_of(call)) ids.push_back(container.id);
    }
    return ids;
  }

  NodePool& nodes_;
  Schema schema_;
  Containers containers_;
};

}  // namespace

void add_sandbox_provider(Catalog& catalog, const Services& services) {
  auto type = std::make_unique<SandboxNode>(services.nodes);
  services.nodes.add_provider("sandbox", [&services, &sandboxes = *type](const Deployment&, const Value& attributes) {
    const std::string id = attributes["id"].text();
    return NodeAccess{.identity = id,
                      .connect = [&, id] { return sandboxes.connect(id, services.prompter); },
                      .privilege = {Privilege::Root::always}};
  });
  catalog.add(std::move(type));
}

}  // namespace ingot
