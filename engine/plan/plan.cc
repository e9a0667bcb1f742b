#include "engine/plan/plan.h"

#include <algorithm>

#include "engine/retry.h"

namespace ingot {

std::string_view action_name(Action action) {
  constexpr std::string_view kNames[] = {"none", "create", "update", "replace", "destroy", "verify", "run", "switch"};
  return kNames[static_cast<size_t>(action)];
}

bool Plan::has_changes() const {
  return std::ranges::any_of(steps, [](const Step& step) { return step.action != Action::none; });
}

bool Plan::has_drift() const {
  return std::ranges::any_of(
      steps, [](const Step& step) { return step.action != Action::none && step.action != Action::run; });
}

bool Plan::has_failures() const {
  return std::ranges::any_of(steps, [](const Step& step) { return step.failure || !step.foreseen_failures.empty(); });
}

// A name covers its section's prefix or not. That of storage covers its pieces, such as a disk for each node.
bool PlanOptions::allows_loss_of(const std::string& address) const {
  const std::string whole = address.starts_with("storage.") ? address.substr(0, address.find('/')) : address;
  return std::ranges::any_of(may_lose, [&](const std::string& name) {
    auto is_it = [&](const std::string& one) { return name == one || name == one.substr(one.find('.') + 1); };
    return is_it(address) || is_it(whole);
  });
}

Record make_record(const World& world, size_t resource, std::string key, const Value& inputs, const Value& outputs) {
  const std::vector<Resource>& all = world.project.resources;
  Record record{.address = all[resource].address,
                .type = all[resource].type->schema().type,
                .key = std::move(key),
                .inputs = world.state.seal(inputs),
                .outputs = world.state.seal(outputs)};
  for (size_t needed : world.project.graph.needs(resource)) record.needs.push_back(all[needed].address);
  for (size_t host : all[resource].hosts) record.hosts.push_back(all[host].address);
  std::ranges::sort(record.needs);
  return record;
}

List hosts_of(const Resource& resource, std::span<const Value> attributes) {
  List hosts;
  for (size_t host : resource.hosts) hosts.push_back(attributes[host]);
  return hosts;
}

std::string running_work(ResourceType& type, const Call& call) {
  std::string work;
  try {
    work = with_retries([&] { return type.busy(call); });
  } catch (const std::exception& error) {
    work = cat("work that Ingot cannot see (", describe(error).message, ')');
  }
  return work.empty() ? work : cat("in use by ", work, "; --interrupt goes ahead anyway");
}

Reading read_one(ResourceType& type, const Call& call) {
  Reading reading = with_retries([&] { return type.read({&call, 1}); }).at(0);
  if (reading.failure) throw Error(*reading.failure);
  return reading;
}

}  // namespace ingot
