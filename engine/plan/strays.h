// Holding the state against the clouds' tags, to find what it lacks.
#pragma once

#include "engine/plan/plan.h"

namespace ingot {

bool is_tagged(const ResourceType& type);
// The `aws` of `aws.node`.
std::string provider_of(std::string_view type);
// The resource's inputs that are known before anything is read.
Map settled_inputs(const Resource& resource);

// A TaggedObject without an id is a mere note on other objects, such as which image they share. It is recovered with
// them, and is never a stray.
inline bool is_note(const TaggedObject& object) { return object.id.empty(); }

struct TagSurvey {
  struct Failure {
    std::string type;
    Place place;
    Diagnostic cause;
    bool in_use = false;  // the file or the state has something of the type
  };

  std::vector<Stray> objects;  // each once, whoever its owner and whether recorded or not
  std::vector<Failure> failures;

  // One for each place and cause.
  std::vector<Diagnostic> warnings() const;
};

// Asks every Tagged type of each provider in use, wherever the file, the state or `more` points, which is by provider.
TagSurvey survey_tags(const World& world, const std::multimap<std::string, Place>& more = {});

// Those of the objects that no record stands for.
std::vector<Stray> unrecorded(const State& state, const std::vector<Stray>& objects);

// "nodes.gpu-0 (i-0123), … and 3 more"
std::string name_some(const std::vector<Stray>& objects);
// What to tell a user whose project's name and environment are on these objects of other owners.
Diagnostic namesakes_problem(const World& world, const std::vector<Stray>& objects);

constexpr const char* kTwoOwnersHint =
    "destroy one of the two deployments, and give it another `name`; if the other's state was lost, `ingot state "
    "recover --owner ID` rebuilds it in a copy of this folder without state";

// What a survey means for a plan.
class Strays {
 public:
  Strays() = default;
  // Throws Error if another owner has the project's name, unless this is a destroy with something of its own to remove.
  Strays(const World& world, const PlanOptions& options, const TagSurvey& survey, Store* store);

  // Throws Error if the step would create what exists already, or what may for all that the survey could see.
  void refuse_twin(const Step& step) const;
  // Also keeps the supporting pieces, such as a network, that a stray may stand on.
  void report(const Catalog& catalog, Plan& plan) const;

 private:
  std::vector<Stray> own_;
  std::vector<TagSurvey::Failure> failures_;
  std::vector<Diagnostic> warnings_;
};

}  // namespace ingot
