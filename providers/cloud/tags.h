// The tags by which a cloud's objects are found again, with or without the state.
#pragma once

#include "engine/cloud.h"

namespace ingot {

// Spelt so that every cloud takes them.
constexpr const char* kProjectTag = "ingot-project";
constexpr const char* kEnvTag = "ingot-env";
constexpr const char* kOwnerTag = "ingot-owner";
constexpr const char* kAddressTag = "ingot-address";
constexpr const char* kKeyTag = "ingot-key";
// On what Ingot did not make, and so leaves with the settings that it has.
constexpr const char* kImportedTag = "ingot-imported";

// Project, environment and owner.
Map deployment_tags(const Deployment& deployment);
// Also the address and the key.
Map object_tags(const Call& call);

// Whether the tags have the deployment's project and environment, whoever the owner.
bool is_namesake(const Map& tags, const Deployment& deployment);
// Whether they are those of the call's object.
bool is_object(const Map& tags, const Call& call);

// With the address, key and owner that the tags give.
TaggedObject tagged_object(const Map& tags, std::string id, Map inputs, Map outputs);

}  // namespace ingot
