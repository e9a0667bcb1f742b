#include "providers/aws/compute/logins.h"

#include "base/encoding.h"
#include "providers/aws/compute/ec2_machines.h"
#include "providers/aws/compute/instances.h"
#include "providers/cloud/api_time.h"
#include "providers/cloud/first_boot.h"
#include "providers/cloud/lag.h"

namespace ingot::aws {
namespace {

// sshd is up once the host key shows, but a proxy such as Session Manager may take longer.
constexpr std::chrono::seconds kLongestWayIn{300};

std::string console_key(Client& client, const std::string& id) {
  Value output;
  auto ask = [&](const Value& latest) {
    output = client.ec2("GetConsoleOutput", {{"InstanceId", id}, {"Latest", latest}})["output"];
  };
  // Older types have only what was saved shortly after the start.
  unless_code({"InvalidInstanceID.NotFound"}, [&] {
    if (!unless_code({"UnsupportedOperation"}, [&] { ask(true); })) ask({});
  });
  return host_key_on_console(from_base64(output.text()).value_or(""));
}

}  // namespace

void Logins::remember(const Value& instance) {
  const std::lock_guard lock(mutex_);
  instances_[instance["instanceId"].text()] = instance;
}

Value Logins::instance(const std::string& id) const {
  const std::lock_guard lock(mutex_);
  const auto found = instances_.find(id);
  return found == instances_.end() ? Value() : found->second;
}

NodeLogin Logins::login(const Value& node) {
  const std::string& id = node["id"].text();
  const Value now = instance(id);
  NodeLogin login{id, now["ipAddress"].text(), node["host_key"].text(), node["ssh"]};
  const bool is_running = now["instanceState"]["name"].text() == "running";
  // One that is stopped has no public address, and keeps its last, so that nothing that refers to it changes.
  if (login.address.empty() && !is_running && node["public_ip"].is_text()) login.address = node["public_ip"].text();
  if (!now.is_null() && (login.address.empty() || goes_through_proxy(login.ssh)))
    login.address = now["privateIpAddress"].text();
  if (login.host_key.empty() && is_running && !services_.cloud_only)
    login.host_key = console_keys_.get(id, [&] { return Value(console_key(client_at(Place::of(node)), id)); }).text();
  return login;
}

NodeAccess Logins::access(const Deployment& deployment, const Value& node) {
  auto connect = [this, &deployment, node] {
    const NodeLogin way = login(node);
    const bool is_new =
        epoch_seconds() - node["created"].integer() < kLongestBoot.count() && !is_imported(instance(way.id));
    if (is_new && way.host_key.empty())
      throw Error(cat(way.id, " has not shown its host key yet"), "it is still booting; try again in a minute");
    std::unique_ptr<Transport> transport = way.connect(deployment, services_);
    if (is_new) output_of(*transport, kAwaitFirstBoot);
    return transport;
  };
  const Value& ssh = node["ssh"];
  return {.identity = join({node["id"].text(), ssh["user"].text(), ssh["key"].text(), ssh["jump"].text(),
                            ssh["proxy_command"].text()},
                           "\n"),
          .connect = connect,
          .privilege = {Privilege::Root::always}};
}

std::string Logins::await_first_boot(const Call& call, const std::string& id) {
  const Place place = Place::of(call.inputs);
  const int64_t deadline = epoch_seconds() + kLongestBoot.count();
  std::string key;
  call.progress("waiting for its host key");
  wait_for(cat("the console of ", id), 2 * kLongestBoot, [&] {
    if (services_.stop && *services_.stop) throw Error("interrupted while it was booting", "apply again to finish it");
    key = console_key(client_at(place), id);
    if (!key.empty() || epoch_seconds() > deadline) return true;
    // A spot machine can be taken back at any time.
    fleet_at(place).at_rest(id);
    return false;
  });
  console_keys_.get(id, [&] { return Value(key); });
  Map node = call.inputs.map();
  node.update({{"id", id}, {"host_key", key}});
  call.progress("waiting for SSH and cloud-init");
  login(node).run_when_up(call.deployment, services_, kAwaitFirstBoot, kLongestWayIn);
  return key;
}

}  // namespace ingot::aws
