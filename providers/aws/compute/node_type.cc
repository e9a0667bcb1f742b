// `provider: aws`: EC2 instances.
#include <algorithm>

#include "base/parallel.h"
#include "providers/aws/aws_type.h"
#include "providers/aws/compute/addresses.h"
#include "providers/aws/compute/changes.h"
#include "providers/aws/compute/ec2_machines.h"
#include "providers/aws/compute/layout.h"
#include "providers/aws/compute/logins.h"
#include "providers/aws/compute/preflight.h"
#include "providers/aws/pieces/pieces.h"
#include "providers/cloud/first_boot.h"
#include "providers/cloud/instance_types.h"
#include "providers/cloud/lag.h"

namespace ingot::aws {
namespace {

using State = Machine::State;

Schema node_schema() {
  Schema schema = machine_schema("aws", machine_inputs());
  schema.holds_data = "the node's disk";
  for (Output& output : schema.outputs) output.stable = output.name == "id" || output.name == "private_ip";
  schema.outputs.insert(schema.outputs.end(), {{"zone", "its availability zone", true},
                                               {"subnet", "the id of its subnet", true},
                                               {"host_key", "as its console showed it"},
                                               {"has_efa", "whether it has Elastic Fabric Adapters", true},
                                               {"has_elastic_ip", "whether Ingot holds an address for it", true}});
  return schema;
}

std::string platform_of(const Value& instance_type) { return "linux-" + arch_of_type(instance_type.text()); }

Map foreseen_outputs(const Value& inputs) {
  Map outputs = gpu_outputs(inputs["gpus"].text());
  outputs.set("platform", platform_of(inputs["instance_type"]));
  return outputs;
}

bool is_unfinished(const Call& call) { return !call.outputs["attempt"].is_null(); }

bool lacks_address(const Value& instance, const Value& inputs) {
  return needs_elastic_ip(instance, inputs) && instance["ipAddress"].is_null();
}

Value attributes_of(const Call& call, const Map& more = {}) {
  Map node = call.inputs.map();
  node.update(call.outputs.map());
  node.update(more);
  return node;
}

// For each call its instance, which may be terminated, or null.
List find_instances(Client& client, std::span<const Call> calls) {
  std::map<std::string, Value> by_id, by_key;
  for (const Value& instance : survey(client, kInstances, calls[0].deployment)) {
    const Machine machine = machine_of(instance);
    by_id[machine.id] = instance;
    if (machine.lives() && tags_of(instance)[kOwnerTag].text() == calls[0].deployment.owner)
      by_key[machine.key] = instance;
  }
  Strings missing;
  for (const Call& call : calls) {
    if (const Value& id = call.outputs["id"]; id.is_text() && !by_id.contains(id.text())) missing.push_back(id.text());
  }
  for (const Value& instance : list_by_id(client, kInstances, missing)) by_id[instance["instanceId"].text()] = instance;
  List instances;
  for (const Call& call : calls)
    instances.push_back(call.outputs["id"].is_text() ? by_id[call.outputs["id"].text()] : by_key[call.key]);
  return instances;
}

// In GiB, by the volume's id.
Map root_sizes(Client& client, const Deployment& deployment, const List& instances) {
  Map sizes;
  auto add = [&](const List& volumes) {
    for (const Value& volume : volumes)
      sizes.set(volume["volumeId"].text(), parse_integer(volume["size"].text()).value_or(0));
  };
  add(survey(client, kVolumes, deployment));
  Strings missing;
  for (const Value& instance : instances) {
    if (const std::string id = root_volume(instance); !id.empty() && !sizes.find(id)) missing.push_back(id);
  }
  add(list_by_id(client, kVolumes, missing));
  return sizes;
}

struct Launched {
  Machine machine;
  bool is_resumed;  // an earlier run began it, perhaps from another file
};

class AwsNode : public AwsType, public GroupLayouts, public Launcher, public Power {
 public:
  explicit AwsNode(const Services& services)
      : AwsType(node_schema()), services_(services), logins_(services), preflight_(services.cloud_only) {}

  const std::vector<Field>& keys() const override { return group_keys(); }
  GroupLayout lay_out(const GroupOutline& group) const override { return lay_out_group(group); }
  Logins& logins() { return logins_; }

  std::vector<TaggedObject> tagged(const Deployment& deployment, const Place& place) override {
    std::vector<TaggedObject> found;
    for (const Value& instance : living(survey(client_at(place), kInstances, deployment))) {
      const Map tags = identity_of(instance);
      const std::string& address = tags[kAddressTag].text();
      if (!address.starts_with("nodes.")) continue;
      Map inputs = place_inputs(place);
      inputs.update({{"name", address.substr(address.find('.') + 1)}, {"provider", "aws"}});
      if (tags.find(kGroupTag)) inputs.set("group", tags[kGroupTag]);
      found.push_back(tagged_object(tags, instance["instanceId"].text(), inputs, {{"id", instance["instanceId"]}}));
    }
    return found;
  }

  void launch(std::span<const Call> calls) override {
    Client& client = client_at(Place::of(calls[0].inputs));
    std::vector<bool> resumed;
    for (const Call& call : calls) {
      enter(call);
      resumed.push_back(is_unfinished(call));
    }
    Fleet& fleet = fleet_at(client.place());
    fleet.launch(calls);
    calls[0].commit();
    if (calls.size() > 1 || resumed[0]) name_instances(client, calls);
    const std::vector<Machine> machines = fleet.await_start(calls);
    const std::lock_guard lock(mutex_);
    for (size_t i = 0; i < calls.size(); ++i) launched_[calls[i].key] = {machines[i], resumed[i]};
  }

  Map create(const Call& call) override {
    auto [machine, is_resumed] = launched(call).value();
    if (!machine.lives())
      throw Error(cat("it was terminated as it started", machine.reason.empty() ? "" : ": ", machine.reason),
                  "apply again");
    Client& client = enter(call);
    if (is_resumed) machine = converge(client, call, fleet_at(client.place()).at_rest(machine.id));
    give_address(client, call, machine);
    const bool waits = !services_.cloud_only && machine.state == State::running;
    return outputs_of(call, machine.description, waits ? logins_.await_first_boot(call, machine.id) : "");
  }

  Map update(const Call& call) override {
    if (launched(call)) return create(call);
    Client& client = enter(call);
    Machine machine = converge(client, call, fleet_at(client.place()).at_rest(call.outputs["id"].text()));
    give_address(client, call, machine);
    return outputs_of(call, machine.description, call.outputs["host_key"].text());
  }

  void destroy(const Call& call) override {
    Client& client = enter(call);
    Fleet& fleet = fleet_at(client.place());
    if (const std::optional<Machine> machine = fleet.find(call)) {
      if (machine->lives()) require_owner(tags_of(machine->description), call, machine->id);
      fleet.terminate(*machine);
    }
    release_addresses_of(client, call);
  }

  std::string busy(const Call& call) override {
    return call.outputs["id"].is_text() && !is_unfinished(call) ? session(call).running_work() : "";
  }

  void start(const Call& call) override {
    logins_.remember(start_instance(enter(call), owned_id(call)).description);
    if (!was_reached(call)) return;
    call.progress("it runs; waiting for SSH, which answers only to `ssh_from`");
    run(call, "echo");
  }

  void stop(const Call& call) override { stop_instance(enter(call), owned_id(call)); }

  void reboot(const Call& call) override {
    constexpr const char* kBootId = "cat /proc/sys/kernel/random/boot_id";
    const std::string id = owned_id(call);
    if (machine_of(logins_.instance(id)).state != State::running) return start(call);
    // A machine that no longer answers is the usual reason for a reboot.
    std::string before;
    try {
      if (was_reached(call))
        before = output_of(*logins_.login(attributes_of(call)).connect(call.deployment, services_), kBootId);
    } catch (const ConnectionLost&) {
      before = "unknown";
    }
    enter(call).ec2("RebootInstances", {{"InstanceId", List{id}}});
    if (before.empty()) return;
    wait_for(cat(id, " to reboot"), kLongestBoot, [&] {
      const std::string now = run(call, kBootId);
      return !now.empty() && now != before;
    });
  }

 private:
  std::vector<Reading> read_at(Client& client, std::span<const Call> calls) override {
    List instances;
    parallel_for(2, 2, [&](size_t i) {
      i == 0 ? void(instances = find_instances(client, calls)) : void(survey(client, kVolumes, calls[0].deployment));
    });
    const Map sizes = root_sizes(client, calls[0].deployment, instances);
    std::vector<Reading> readings(calls.size());
    // A console is read where no host key is recorded yet.
    constexpr size_t kConsoles = 16;
    parallel_for(calls.size(), services_.cloud_only ? 1 : kConsoles, [&](size_t i) {
      readings[i] = instances[i].is_null() ? Reading{.exists = may_be_unlisted(calls[i])}
                                           : reading_of(calls[i], instances[i], sizes);
    });
    return readings;
  }

  Reading reading_of(const Call& call, const Value& instance, const Map& sizes) {
    const Machine machine = machine_of(instance);
    if (!machine.lives()) return {.exists = false};
    logins_.remember(instance);
    Reading reading{
        .inputs = {{"instance_type", instance["instanceType"]},
                   {"spot", is_spot(instance)},
                   {"image", instance["imageId"]},
                   {"vpc", instance["vpcId"]},
                   {"instance_profile", instance_profile(instance)}},
        .asleep = !is_unfinished(call) && (machine.state == State::stopping || machine.state == State::stopped)};
    if (const Strings groups = security_groups(instance);
        !std::ranges::is_permutation(groups, call.inputs["security_groups"].texts()))
      reading.inputs.set("security_groups", groups);
    if (const Value* size = sizes.find(root_volume(instance))) reading.inputs.set("disk", *size);
    reading.outputs = fixed_outputs(instance);
    if (!is_unfinished(call)) {
      reading.outputs.set("platform", platform_of(instance["instanceType"]));
      if (call.inputs["instance_type"].is_text()) reading.outputs.update(foreseen_outputs(call.inputs));
      reading.outputs.update(login_outputs(attributes_of(call, reading.outputs)));
    }
    reading.outputs.update(
        {{"disk_size", reading.inputs["disk"]},
         {"lacks_tags", lacks_tags(instance, is_imported(instance) ? wanted_tags(call) : node_tags(call))}});
    return reading;
  }

  Preview look_ahead(const Call& call) override {
    Client& client = client_at(Place::of(call.inputs));
    Preview preview{foreseen_outputs(call.inputs)};
    const Value instance = logins_.instance(call.outputs["id"].text());
    if (is_unfinished(call) || call.outputs["id"].is_null()) {
      // Nothing may connect to it before it is finished.
      for (const Output& output : schema().outputs) {
        if (!preview.outputs.find(output.name)) preview.outputs.set(output.name, Value::unknown());
      }
      if (!is_unfinished(call))
        preview.warnings = preflight_.check_launch(client, call, replaced_instance(client, call));
      return preview;
    }
    if (!instance.is_null()) look_at_changes(client, call, instance, preview);
    if (call.outputs["lacks_tags"].boolean()) preview.differences.emplace_back(kTagsDrifted);
    const bool moves = (preview.disturbs && machine_of(instance).state != State::stopped) ||
                       !call.outputs[kResizedFrom].is_null() || lacks_address(instance, call.inputs);
    const Map way = login_outputs(attributes_of(call));
    preview.outputs.update(moves ? Map{{"host_key", way["host_key"]}} : way);
    return preview;
  }

  void look_at_changes(Client& client, const Call& call, const Value& instance, Preview& preview) {
    if (const int64_t has = call.outputs["disk_size"].integer(); call.inputs["disk"].integer() < has) {
      throw InvalidInput(cat("the disk of ", call.inputs["name"].text(), " has ", has, " GB, and cannot shrink to ",
                             call.inputs["disk"].integer()),
                         cat("set `disk: ", has, "GB`"));
    }
    preview.disturbs = instance["instanceType"] != call.inputs["instance_type"];
    if (preview.disturbs) preview.warnings = preflight_.check_resize(client, call, instance);
    if (lacks_address(instance, call.inputs)) preview.differences.emplace_back("it has lost its Elastic IP");
    const Value recorded = recorded_inputs(call.address);
    for (const auto& [input, setting] : {std::pair("has_public_ip", "public_ip"),
                                         {"efa", "efa"},
                                         {"placement_group", "placement_group"},
                                         {"capacity_reservation", "capacity_reservation"}}) {
      if (recorded[input] != call.inputs[input] && !preview.disturbs)
        preview.warnings.push_back(
            {cat(call.address, " stays as it was launched: `", setting, "` counts only for new nodes")});
    }
  }

  static Value replaced_instance(Client& client, const Call& call) {
    if (call.key.empty()) return {};
    for (const Value& instance : survey(client, kInstances, call.deployment)) {
      if (is_object(identity_of(instance), call)) return instance;
    }
    return {};
  }

  static Map fixed_outputs(const Value& instance) {
    return {{"id", instance["instanceId"]},
            {"private_ip", instance["privateIpAddress"]},
            {"zone", instance["placement"]["availabilityZone"]},
            {"subnet", instance["subnetId"]},
            {"has_efa", has_efa(instance)},
            {"has_elastic_ip", instance["networkInterfaceSet"].list().size() > 1 && !is_imported(instance)}};
  }

  Map login_outputs(const Value& node) {
    const NodeLogin login = logins_.login(node);
    const Value instance = logins_.instance(login.id);
    return {{"login", login.command()},
            {"host_key", login.host_key.empty() ? Value() : Value(login.host_key)},
            {"public_ip", instance["ipAddress"].is_text() ? instance["ipAddress"] : Value(login.address)}};
  }

  Map outputs_of(const Call& call, const Value& instance, const std::string& host_key) {
    Map outputs = common_outputs(call, instance["instanceId"]);
    outputs.update(fixed_outputs(instance));
    outputs.update(foreseen_outputs(call.inputs));
    outputs.update(login_outputs(attributes_of(call, {{"id", instance["instanceId"]}, {"host_key", host_key}})));
    return outputs;
  }

  std::optional<Launched> launched(const Call& call) {
    const std::lock_guard lock(mutex_);
    const auto found = launched_.find(call.key);
    return found == launched_.end() ? std::nullopt : std::optional(found->second);
  }

  Machine converge(Client& client, const Call& call, Machine machine) {
    const Value instance = machine.description;
    refuse_foreign(instance, call, machine.id);
    set_tags(client, call, instance, dropped_tags(call), recorded_inputs(call.address)["tags"] != call.inputs["tags"]);
    set_security_groups(client, call, instance);
    set_instance_profile(client, call, instance);
    const bool has_grown = (call.outputs["disk_size"] != call.inputs["disk"] || !call.outputs[kGrowing].is_null()) &&
                           grow_root_volume(client, call, instance);
    machine = resize(client, call, machine);
    logins_.remember(machine.description);
    if (services_.cloud_only || machine.state != State::running || is_unfinished(call)) return machine;
    // cloud-init grows the file system at each boot.
    if (!call.outputs[kResizedFrom].is_null()) {
      session(call).disconnect();
      run(call, kAwaitFirstBoot);
    } else if (has_grown && !run(call, kGrowRoot).contains("grown")) {
      call.note({{kGrowing, {}}});
      throw Error("its disk has grown, but cloud-init did not grow the file system",
                  "run growpart and resize2fs on the node");
    }
    return machine;
  }

  void give_address(Client& client, const Call& call, Machine& machine) {
    if (lacks_address(machine.description, call.inputs)) {
      Map instance = machine.description.map();
      instance.set("ipAddress", attach_address(client, call, machine.description));
      machine.description = instance;
    }
    logins_.remember(machine.description);
  }

  std::string owned_id(const Call& call) const {
    const std::string& id = call.outputs["id"].text();
    const Value instance = logins_.instance(id);
    if (instance.is_null()) throw Error(cat(call.address, " is still being launched"), "`ingot apply` finishes it");
    require_owner(tags_of(instance), call, id);
    return id;
  }

  // Power commands wait for SSH only where it has worked before.
  static bool was_reached(const Call& call) { return call.outputs["host_key"].is_text(); }
  NodeSession& session(const Call& call) const { return services_.nodes.session(call.deployment, attributes_of(call)); }
  std::string run(const Call& call, const std::string& command) {
    return logins_.login(attributes_of(call)).run_when_up(call.deployment, services_, command, kLongestBoot);
  }

  const Services& services_;
  Logins logins_;
  Preflight preflight_;
  std::mutex mutex_;
  std::map<std::string, Launched> launched_;  // by key
};

}  // namespace
}  // namespace ingot::aws

void ingot::add_aws_provider(Catalog& catalog, const Services& services) {
  auto type = std::make_unique<aws::AwsNode>(services);
  services.nodes.add_provider("aws", [&logins = type->logins()](const Deployment& deployment, const Value& node) {
    return logins.access(deployment, node);
  });
  catalog.add(std::move(type));
  for (auto make : {aws::network_type, aws::firewall_type, aws::key_pair_type, aws::placement_type, aws::role_type,
                    aws::image_type})
    catalog.add(make());
  add_team_type(catalog, services);
}
