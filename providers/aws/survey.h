// Listing EC2's objects: afresh by any filter, or once in a run for all that has the project's tags.
#pragma once

#include "providers/aws/tags.h"

namespace ingot::aws {

struct Kind {
  const char *action, *list;
  const char *id, *id_filter;
};

constexpr Kind kInstances{"DescribeInstances", "reservationSet", "instanceId", "instance-id"};
constexpr Kind kVolumes{"DescribeVolumes", "volumeSet", "volumeId", "volume-id"};
constexpr Kind kVpcs{"DescribeVpcs", "vpcSet", "vpcId", "vpc-id"};
constexpr Kind kSubnets{"DescribeSubnets", "subnetSet", "subnetId", "subnet-id"};
constexpr Kind kSecurityGroups{"DescribeSecurityGroups", "securityGroupInfo", "groupId", "group-id"};

// From a filter's name to its value, or its values. Instances come out of their reservations, terminated ones too.
List list_objects(Client& client, const Kind& kind, const Map& filters);
// By a filter, so that one that is gone is left out, and is no error. Makes no request for no ids.
List list_by_id(Client& client, const Kind& kind, const Strings& ids);
// Those with the call's owner and key, afresh.
List list_own(Client& client, const Kind& kind, const Call& call);
// The first of a list, or null.
Value first_of(const List& objects);

// All with the deployment's project and environment, whoever the owner, as they were when this run first asked.
// It serves read(), preview() and tagged().
List survey(Client& client, const Kind& kind, const Deployment& deployment);

// For each call its object, or null: from the survey by its key or its output `id`, or else by that id, in one request
// for all. If the output `created` is a moment ago, it waits for the listing to catch up. So null proves that an object
// with a recorded id is gone, and proves nothing of one without.
List find_objects(Client& client, const Kind& kind, std::span<const Call> calls);

}  // namespace ingot::aws
