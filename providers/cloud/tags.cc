#include "providers/cloud/tags.h"

namespace ingot {
namespace {

// No environment's name starts with a dash, and not every cloud can filter by an empty value.
std::string env_tag(const Deployment& deployment) { return deployment.env.empty() ? "-" : deployment.env; }

}  // namespace

Map deployment_tags(const Deployment& deployment) {
  return {{kProjectTag, deployment.name}, {kEnvTag, env_tag(deployment)}, {kOwnerTag, deployment.owner}};
}

Map object_tags(const Call& call) {
  Map tags = deployment_tags(call.deployment);
  tags.update({{kAddressTag, call.address}, {kKeyTag, call.key}});
  return tags;
}

bool is_namesake(const Map& tags, const Deployment& deployment) {
  return tags[kProjectTag].text() == deployment.name && tags[kEnvTag].text() == env_tag(deployment);
}

bool is_object(const Map& tags, const Call& call) {
  return tags[kOwnerTag].text() == call.deployment.owner && tags[kKeyTag].text() == call.key;
}

TaggedObject tagged_object(const Map& tags, std::string id, Map inputs, Map outputs) {
  return {tags[kAddressTag].text(), tags[kKeyTag].text(), tags[kOwnerTag].text(), std::move(id),
          std::move(inputs),        std::move(outputs)};
}

}  // namespace ingot
