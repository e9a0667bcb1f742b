#include "engine/recover/recover.h"

#include <algorithm>
#include <set>

#include "base/hash.h"
#include "base/json.h"
#include "engine/plan/readings.h"
#include "engine/plan/strays.h"

namespace ingot {
namespace {

using ByOwner = std::map<std::string, std::vector<Stray>>;

// Whether something that is recorded carries the state's owner id, and would be another's if that changed.
bool is_bound_to_owner(const World& world) {
  return std::ranges::any_of(world.state.records(), [&](const Record& record) {
    const ResourceType& type = world.catalog.at(record.type);
    const Schema& schema = type.schema();
    return is_tagged(type) || schema.role == Schema::Role::layer ||
           (schema.role == Schema::Role::machine && !schema.holds_data.empty());
  });
}

std::string list_owners(const ByOwner& owners) {
  std::string text;
  for (const auto& [owner, objects] : owners)
    text += cat("\n  ", owner, "  ", counted(objects.size(), "object"), ": ", name_some(objects));
  return text;
}

std::string choose_owner(const World& world, const ByOwner& owners, const std::string& wanted) {
  const std::string& own = world.state.owner();
  const bool bound = is_bound_to_owner(world);
  Strings fitting;
  for (const auto& [owner, objects] : owners) {
    if (owner.starts_with(wanted)) fitting.push_back(owner);
  }
  if (fitting.empty() && !own.starts_with(wanted))
    throw Error(cat("nothing that the state lacks has the owner `", wanted, '`', list_owners(owners)));
  if (fitting.empty() || (bound && std::ranges::contains(fitting, own))) return own;
  if (bound) {
    throw Error(
        cat("the state has objects of its own, so it cannot take over those of another owner:", list_owners(owners)),
        kTwoOwnersHint);
  }
  if (fitting.size() > 1) {
    throw Error(cat("objects of ", owners.size(), " owners have this project's name:", list_owners(owners)),
                "choose yours with --owner ID");
  }
  return fitting[0];
}

// A tag can be edited by hand, and the state's own entries must not be taken for addresses.
void mend_address(const World& world, Newcomer& newcomer) {
  std::string& address = newcomer.object.address;
  auto allowed = [](unsigned char c) { return std::isalnum(c) || std::string_view("_-./~").contains(c); };
  const Schema::Role role = world.catalog.at(newcomer.type).schema().role;
  const size_t dot = address.find('.');
  auto declared = world.project.index.find(address);
  const bool fits =
      dot != std::string::npos && dot < address.find('/') && std::ranges::all_of(address, allowed) &&
      (role == Schema::Role::machine) == address.starts_with("nodes.") &&
      (declared == world.project.index.end() || world.project.resources[declared->second].type->schema().role == role);
  if (!fits) address = cat(role == Schema::Role::machine ? "nodes." : "resources.", newcomer.object.id);
}

// The newcomers' addresses whose records stand for something that lives. An older state can have others.
std::set<std::string> addresses_in_use(const World& world, const std::vector<Newcomer>& newcomers) {
  std::set<std::string> taken;
  std::vector<const Record*> rivals;
  for (const Newcomer& newcomer : newcomers) {
    const Record* record = world.state.find(newcomer.object.address);
    if (record && taken.insert(record->address).second && is_tagged(world.catalog.at(record->type)))
      rivals.push_back(record);
  }
  const std::vector<Reading> readings = read_records(world.catalog, world.deployment, rivals);
  for (size_t i = 0; i < rivals.size(); ++i) {
    if (readings[i].failure) throw Error(*readings[i].failure);
    if (!readings[i].exists) taken.erase(rivals[i]->address);
  }
  return taken;
}

// An address goes to the object that the file would keep, that most others use, and that runs.
void part_twins(const World& world, std::vector<Newcomer>& newcomers) {
  std::map<std::string, std::vector<Newcomer*>> by_address;
  for (Newcomer& newcomer : newcomers) by_address[newcomer.object.address].push_back(&newcomer);
  const std::set<std::string> taken = addresses_in_use(world, newcomers);
  auto rank = [&](const Newcomer* twin) {
    auto uses_it = [&](const Newcomer& other) { return &other != twin && mentions(other.record, twin->object.id); };
    return std::tuple(twin->would_be_replaced(), -std::ranges::count_if(newcomers, uses_it), twin->asleep,
                      twin->differences.size());
  };
  auto is_key_shared = [&](const Newcomer& twin) {
    return std::ranges::contains(world.state.records(), twin.object.key, &Record::key) ||
           std::ranges::count(newcomers, twin.object.key, [](const Newcomer& one) { return one.object.key; }) > 1;
  };
  for (auto& [address, twins] : by_address) {
    std::ranges::stable_sort(twins, {}, rank);
    size_t number = 1;
    for (Newcomer* twin : std::span(twins).subspan(taken.contains(address) ? 0 : 1)) {
      // What goes by the key must not reach the other one.
      if (is_key_shared(*twin)) twin->record.key = random_hex(16);
      std::string& free = twin->object.address;
      do free = cat(address, kTwinMark, ++number);
      while (world.state.find(free) || by_address.contains(free));
    }
  }
  std::erase_if(newcomers,
                [](const Newcomer& one) { return is_note(one.object) && one.object.address.contains(kTwinMark); });
}

StoreEntry identity_with_owner(const State& state, const std::string& owner) {
  StoreEntry identity = state.identity();
  identity.value = to_json(overlay(parse_json(*identity.value), {{"owner", owner}}));
  return identity;
}

}  // namespace

Recovery plan_recovery(const World& world, const RecoverOptions& options) {
  const TagSurvey survey = survey_tags(world, options.places);
  if (std::ranges::any_of(survey.failures, &TagSurvey::Failure::in_use) ||
      (survey.objects.empty() && !survey.failures.empty()))
    throw Error(survey.warnings());
  Recovery recovery{.warnings = survey.warnings()};

  ByOwner owners;
  for (Stray& stray : unrecorded(world.state, survey.objects)) owners[stray.object.owner].push_back(std::move(stray));
  if (auto ownerless = owners.extract("")) {
    recovery.warnings.push_back({cat("no owner is tagged on ", name_some(ownerless.mapped())),
                                 "`ingot import` adopts such an object; or remove its `ingot-project` tag"});
  }
  recovery.owner = choose_owner(world, owners, options.owner);
  Deployment deployment = world.deployment;
  deployment.owner = recovery.owner;
  const World recovered{world.catalog, world.project, world.state, deployment};

  for (auto& [owner, objects] : owners) {
    if (owner != recovery.owner) {
      recovery.warnings.push_back({cat("left to the owner ", owner, ": ", name_some(objects)),
                                   cat("plans stop while both exist: ", kTwoOwnersHint)});
      continue;
    }
    for (Stray& stray : objects)
      mend_address(world, recovery.objects.emplace_back(Newcomer{stray.type, std::move(stray.object)}));
  }
  read_newcomers(recovered, recovery.objects);
  part_twins(recovered, recovery.objects);
  const std::vector<Record> untagged = complete_records(recovered, recovery.objects);
  if (recovery.objects.empty()) return recovery;

  recovery.takes_over = recovery.owner != world.state.owner();
  if (recovery.takes_over) recovery.entries.push_back(identity_with_owner(world.state, recovery.owner));
  for (const Newcomer& newcomer : recovery.objects) recovery.entries.push_back(newcomer.record.entry());
  for (const Record& record : untagged) recovery.entries.push_back(record.entry());
  return recovery;
}

}  // namespace ingot
