#include "engine/plan/strays.h"

#include <algorithm>
#include <set>

#include "base/parallel.h"
#include "engine/plan/readings.h"
#include "engine/retry.h"

namespace ingot {
namespace {

struct Listing {
  std::string type;
  Place place;
  bool in_use = false;
  std::vector<TaggedObject> objects;
  std::optional<Diagnostic> failure;
};

Strings tagged_types(const Catalog& catalog) {
  Strings types;
  for (Schema::Role role : {Schema::Role::machine, Schema::Role::resource}) {
    for (auto section : {Schema::Section::resources, Schema::Section::storage, Schema::Section::none})
      types.append_range(catalog.types(role, section));
  }
  std::erase_if(types, [&](const std::string& type) { return !is_tagged(catalog.at(type)); });
  return types;
}

std::vector<Listing> listings_for(const World& world, const std::multimap<std::string, Place>& more) {
  const Strings types = tagged_types(world.catalog);
  std::set<std::pair<std::string, Place>> places(more.begin(), more.end());
  std::set<std::string> in_use;
  auto add = [&](std::string provider, const Value& inputs) {
    const Value& profile = inputs["profile"];
    if (inputs["region"].is_text() && (profile.is_text() || profile.is_null()))
      places.emplace(std::move(provider), Place::of(inputs));
  };
  for (const Resource& resource : world.project.resources) {
    const std::string& type = resource.type->schema().type;
    if (!std::ranges::contains(types, type)) continue;
    in_use.insert(type);
    add(provider_of(type), settled_inputs(resource));
  }
  for (const Record& record : world.state.records()) {
    if (!std::ranges::contains(types, record.type)) continue;
    in_use.insert(record.type);
    add(provider_of(record.type), record.inputs);
  }
  for (const auto& [provider, settings] : world.project.providers) {
    if (settings.is_map()) add(provider, settings);
  }

  std::vector<Listing> listings;
  for (const std::string& type : types) {
    for (const auto& [provider, place] : places) {
      if (provider == provider_of(type)) listings.push_back({type, place, in_use.contains(type)});
    }
  }
  return listings;
}

bool is_where_declared(const Project& project, const TaggedObject& object) {
  auto declared = project.index.find(object.address);
  return declared != project.index.end() &&
         Place::of(settled_inputs(project.resources[declared->second])) == Place::of(object.inputs);
}

// Each service words an expired key in its own way, but the remedy is the same.
bool has_cause(const Diagnostic& problem, const Diagnostic& cause) {
  return problem.message.ends_with(cause.message) || (!cause.hint.empty() && problem.hint == cause.hint);
}

// A listing can lag behind a deletion.
std::vector<Stray> still_there(const World& world, std::vector<Stray> objects) {
  std::map<std::string, std::vector<Stray>> by_owner;
  for (Stray& stray : objects) by_owner[stray.object.owner].push_back(std::move(stray));
  std::vector<Stray> living;
  for (auto& [owner, owned] : by_owner) {
    Deployment theirs = world.deployment;
    theirs.owner = owner;
    std::vector<Record> records;
    for (const auto& [type, object] : owned)
      records.push_back({object.address, type, object.key, Record::Status::ready, object.inputs, object.outputs});
    const std::vector<Reading> readings = read_records(world.catalog, theirs, records);
    for (size_t i = 0; i < owned.size(); ++i) {
      if (readings[i].exists || readings[i].failure) living.push_back(std::move(owned[i]));
    }
  }
  return living;
}

}  // namespace

bool is_tagged(const ResourceType& type) { return dynamic_cast<const Tagged*>(&type); }

std::string provider_of(std::string_view type) { return std::string(type.substr(0, type.find('.'))); }

Map settled_inputs(const Resource& resource) {
  const Value* constant = resource.inputs.constant();
  Map settled;
  for (const auto& [name, value] : (constant ? *constant : resource.fixed_inputs).map()) {
    if (value.known()) settled.set(name, value);
  }
  return settled;
}

std::vector<Diagnostic> TagSurvey::warnings() const {
  constexpr size_t kMostNamed = 3;
  std::vector<std::pair<const Failure*, Strings>> by_cause;
  for (const Failure& failure : failures) {
    auto alike = std::ranges::find_if(by_cause, [&](const auto& one) {
      return one.first->place.region == failure.place.region && has_cause(one.first->cause, failure.cause);
    });
    (alike == by_cause.end() ? by_cause.emplace_back(&failure, Strings()) : *alike).second.push_back(failure.type);
  }
  std::vector<Diagnostic> warnings;
  for (const auto& [failure, types] : by_cause) {
    warnings.push_back({cat("could not look in ", failure->place.region, " for any ",
                            types.size() > kMostNamed ? "object" : join(types, " or "),
                            " that the state lacks: ", failure->cause.message),
                        failure->cause.hint});
  }
  return warnings;
}

TagSurvey survey_tags(const World& world, const std::multimap<std::string, Place>& more) {
  if (world.project.rehearsal) return {};
  std::vector<Listing> listings = listings_for(world, more);
  parallel_for(listings.size(), listings.size(), [&](size_t i) {
    Listing& listing = listings[i];
    auto& type = dynamic_cast<Tagged&>(world.catalog.at(listing.type));
    try {
      listing.objects = with_retries([&] { return type.tagged(world.deployment, listing.place); });
    } catch (const std::exception& error) {
      listing.failure = describe(error);
    }
  });

  // Two profiles can lead to one account, and some objects are seen from every region.
  std::map<std::tuple<std::string, std::string, std::string, std::string>, Stray> distinct;
  TagSurvey survey;
  for (const Listing& listing : listings) {
    if (listing.failure) survey.failures.push_back({listing.type, listing.place, *listing.failure, listing.in_use});
    for (const TaggedObject& object : listing.objects) {
      auto [seen, fresh] =
          distinct.try_emplace({object.address, listing.type, object.id, object.key}, Stray{listing.type, object});
      if (!fresh && is_where_declared(world.project, object)) seen->second.object = object;
    }
  }
  for (auto& [identity, stray] : distinct) survey.objects.push_back(std::move(stray));
  return survey;
}

std::vector<Stray> unrecorded(const State& state, const std::vector<Stray>& objects) {
  std::set<std::pair<std::string_view, std::string_view>> seen, ids, keys;
  for (const auto& [type, object] : objects) seen.emplace(type, object.id);
  for (const Record& record : state.records()) {
    const Value& id = record.outputs["id"];
    // A record stands for one object. The key finds it for as long as the id does not; a copy can have the same tags.
    if (id.is_text() && seen.contains({record.type, id.text()})) {
      ids.emplace(record.type, id.text());
    } else if (!record.key.empty()) {
      keys.emplace(record.type, record.key);
    }
  }
  std::vector<Stray> lacking = objects;
  std::erase_if(lacking, [&](const Stray& stray) {
    return ids.contains({stray.type, stray.object.id}) ||
           (stray.object.owner == state.owner() && keys.contains({stray.type, stray.object.key}));
  });
  return lacking;
}

std::string name_some(const std::vector<Stray>& objects) {
  // Machines cost the most, so they come first.
  Strings machines, others;
  for (const auto& [type, object] : objects)
    (type.ends_with(".node") ? machines : others)
        .push_back(cat(object.address, is_note(object) ? "" : " (" + object.id + ')'));
  machines.append_range(others);
  return join_some(machines, 3);
}

Diagnostic namesakes_problem(const World& world, const std::vector<Stray>& objects) {
  const std::string& env = world.deployment.env;
  const bool has_own = std::ranges::any_of(
      world.state.records(), [&](const Record& record) { return is_tagged(world.catalog.at(record.type)); });
  return {
      cat("the cloud has ", counted(objects.size(), "object"), " of a project `", world.deployment.name, '`',
          env.empty() ? "" : cat(" in the environment `", env, '`'), " that another state owns: ", name_some(objects)),
      has_own ? kTwoOwnersHint
              : cat("if this folder is a copy or a namesake, give it another `name`; if its state was lost, run "
                    "`ingot state recover",
                    env.empty() ? "" : " --env ", env, '`')};
}

Strays::Strays(const World& world, const PlanOptions& options, const TagSurvey& survey, Store* store)
    : failures_(survey.failures) {
  std::vector<Stray> lacking = unrecorded(world.state, survey.objects);
  std::erase_if(lacking, [](const Stray& stray) { return is_note(stray.object); });
  std::string owner = world.state.owner();
  if (store && !lacking.empty()) {
    // An intent is durable before its object exists, so a state that is loaded after the survey has all that it saw.
    if (const State later(store->load()); later.sequence() != world.state.sequence()) {
      lacking = unrecorded(later, lacking);
      owner = later.owner();
      warnings_.push_back({"the state changed while this plan was made", "plan again when the other run has ended"});
    }
  }
  std::vector<Stray> foreign;
  for (Stray& stray : still_there(world, std::move(lacking)))
    (stray.object.owner == owner ? own_ : foreign).push_back(std::move(stray));
  if (foreign.empty()) return;
  Diagnostic problem = namesakes_problem(world, foreign);
  if (options.goal != PlanOptions::Goal::destroy || world.state.records().empty()) throw Error(problem);
  problem.message += "; destroy leaves them as they are";
  warnings_.push_back(std::move(problem));
}

void Strays::refuse_twin(const Step& step) const {
  if (step.action != Action::create || !is_tagged(*step.type)) return;
  auto is_here = [&](const Stray& stray) { return stray.object.address == step.address; };
  if (std::ranges::any_of(own_, is_here)) {
    throw Error("it exists in the cloud, though the state lacks it, and no second one is made",
                "`ingot state recover` records it");
  }
  // What was missed may be another owner's, so nothing of any type is made beside it.
  for (const TagSurvey::Failure& failure : failures_) {
    if (failure.in_use && provider_of(failure.type) == provider_of(step.type->schema().type) &&
        step.inputs["region"] == Value(failure.place.region) && Place::of(step.inputs) == failure.place)
      throw Error(cat("cannot tell whether it exists already: ", failure.cause.message), failure.cause.hint);
  }
}

void Strays::report(const Catalog& catalog, Plan& plan) const {
  for (const auto& [type, object] : own_) {
    if (catalog.at(type).schema().role != Schema::Role::machine) continue;
    for (Step& step : plan.steps) {
      const Schema& schema = step.type->schema();
      if (step.action == Action::destroy && step.waiting.empty() && schema.section == Schema::Section::none &&
          provider_of(schema.type) == provider_of(type) && step.record->inputs["region"] == object.inputs["region"])
        step.waiting = cat(object.address, ", which the state lacks, may be using it");
    }
  }
  plan.strays = own_;
  // A cause that fails a step, such as missing credentials, is told there.
  TagSurvey untold{.failures = failures_};
  std::erase_if(untold.failures, [&](const TagSurvey::Failure& failure) {
    return std::ranges::any_of(
        plan.steps, [&](const Step& step) { return step.failure && has_cause(*step.failure, failure.cause); });
  });
  plan.warnings.append_range(untold.warnings());
  plan.warnings.append_range(warnings_);
}

}  // namespace ingot
