#include "providers/aws/compute/preflight.h"

#include <algorithm>

#include "base/size.h"
#include "providers/aws/compute/ec2_machines.h"
#include "providers/aws/compute/instances.h"
#include "providers/aws/compute/offerings.h"
#include "providers/cloud/node_login.h"

namespace ingot::aws {
namespace {

std::string fresh_start(const Call& call) {
  return cat("to replace the node, which loses its disk, run `ingot destroy --target ", call.address,
             "` and apply again");
}

// `gpus: A100-40GB:8` says more than the table of types knows.
void check_gpu_memory(const Call& call, const Value& info) {
  const std::string model = lower(split(call.inputs["gpus"].text() + ":", ':')[0]);
  if (!model.ends_with("gb") || info["gpuInfo"]["gpus"].list().empty()) return;
  const double has =
      parse_integer(info["gpuInfo"]["gpus"].list()[0]["memoryInfo"]["sizeInMiB"].text()).value_or(0) / 1024.0;
  const double wanted = parse_gibibytes(split(model, '-').back()).value_or(0);
  if (has > 0 && std::abs(has - wanted) > 0.1 * wanted)
    throw InvalidInput(
        cat("the GPUs of ", info["instanceType"].text(), " have ", fixed(has, 0), " GB, not ", fixed(wanted, 0)));
}

Value check_type(Client& client, const Call& call, const Value& arch, const std::string& of) {
  const std::string& type = call.inputs["instance_type"].text();
  Value info = instance_type_info(client, type);
  if (!std::ranges::contains(info["processorInfo"]["supportedArchitectures"].list(), arch))
    throw InvalidInput(cat(of, " is for ", arch.text(), ", which ", type, " is not"));
  check_gpu_memory(call, info);
  if (const Value& id = call.inputs["capacity_reservation"]; id.is_text()) {
    if (const Value reserved = reservation_info(client, id.text())["instanceType"]; reserved.text() != type)
      throw InvalidInput(cat("the capacity reservation ", id.text(), " is for ", reserved.text(), ", not ", type));
  }
  return info;
}

}  // namespace

std::vector<Diagnostic> Preflight::check_launch(Client& client, const Call& call, const Value& before) {
  const Value& inputs = call.inputs;
  const std::string &type = inputs["instance_type"].text(), &id = inputs["image"].text();
  instance_type_info(client, type);
  sites_for(client, inputs);
  const Value image = image_info(client, id);
  const Value info = check_type(client, call, image["architecture"], "the image " + id);
  if (inputs["disk"].integer() < root_size(image)) {
    throw InvalidInput(cat("the image ", id, " does not fit a disk of ", inputs["disk"].integer(), " GB"),
                       cat("set `disk` to at least ", root_size(image), "GB"));
  }
  if (inputs["efa"].text() == "true" && efa_cards(info).empty())
    throw InvalidInput(cat(type, " takes no EFA"), "leave out `efa`");
  if (inputs["spot"].boolean() && !std::ranges::contains(info["supportedUsageClasses"].list(), Value("spot")))
    throw InvalidInput(cat(type, " is not sold as spot"));

  std::vector<Diagnostic> warnings;
  check_login(call, warnings);
  warnings.append_range(quotas_.add_machine(client, call, before));
  if (inputs["efa"].text() != "false") check_fabric(client, call, warnings);
  const std::lock_guard lock(mutex_);
  std::erase_if(warnings, [&](const Diagnostic& warning) { return !warned_.insert(warning.message).second; });
  return warnings;
}

void Preflight::check_login(const Call& call, std::vector<Diagnostic>& warnings) {
  const Value& pair = call.inputs["key_pair"];
  // Only AWS knows whose a named key pair is.
  if (pair.is_text() && !pair.text().starts_with("ingot-key-")) return;
  const Strings keys = first_keys(call);
  if (keys.empty()) {
    throw InvalidInput(
        "you have no SSH key, so nobody could log in to a new node",
        "make one with `ssh-keygen -t ed25519`, name one as `ssh: { key: FILE }`, or list keys under `team`");
  }
  for (const auto& [key, file] : own_keys(call.deployment, call.inputs["ssh"])) {
    if (lists_key(keys, key)) return;
  }
  const Diagnostic problem{"none of your SSH keys is under `team`, so you could not log in to a new node",
                           "add your public key, or load a key of the team into ssh-agent"};
  if (!cloud_only_) throw InvalidInput(problem);
  warnings.push_back(problem);
}

void Preflight::check_fabric(Client& client, const Call& call, std::vector<Diagnostic>& warnings) {
  const std::string& group = call.inputs["group"].text();
  List members = surveyed_members(client, call);
  // Under the lock, so that the last count stands.
  const std::lock_guard lock(mutex_);
  std::set<std::string>& fresh = new_nodes_[group];
  fresh.insert(call.address);
  const size_t replaced = std::erase_if(
      members, [&](const Value& member) { return fresh.contains(identity_of(member)[kAddressTag].text()); });
  if (!joins_with_efa(call.inputs, fresh.size(), members)) {
    if (members.empty() || replaced > 0) return;
    warnings.push_back(
        {cat("the new nodes of ", group, " get no EFA, since the group has nodes that were launched without"),
         "a node that starts alone gets it only with `efa: true`; replace those nodes to change that"});
  } else if (call.inputs["has_public_ip"].boolean() &&
             efa_cards(instance_type_info(client, call.inputs["instance_type"].text())).size() > 1) {
    warnings.append_range(quotas_.set_elastic_ips(client, group, fresh.size() - replaced));
  }
}

std::vector<Diagnostic> Preflight::check_resize(Client& client, const Call& call, const Value& instance) {
  const std::string &type = call.inputs["instance_type"].text(), zone = machine_of(instance).zone;
  if (is_spot(instance))
    throw InvalidInput("a spot node cannot be stopped, and so cannot be resized", fresh_start(call));
  const Value info = check_type(client, call, instance["architecture"], "the node's disk");
  if (!std::ranges::contains(zones_offering(client, type), zone))
    throw InvalidInput(cat(type, " is not offered in ", zone, ", where the node is"), fresh_start(call));
  if (has_efa(instance) && efa_cards(info).size() < instance["networkInterfaceSet"].list().size())
    throw InvalidInput(cat("the node has more EFA interfaces than ", type, " takes"), fresh_start(call));
  if (machine_of(instance).state == Machine::State::stopped) return {};
  return quotas_.add_machine(client, call, instance);
}

}  // namespace ingot::aws
