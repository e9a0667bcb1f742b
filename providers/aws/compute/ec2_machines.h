// EC2 as a Fleet uses it: where a group may go, and the RunInstances that launches it.
#pragma once

#include "providers/aws/api/client.h"
#include "providers/cloud/fleet.h"

namespace ingot::aws {

// Whether new machines with these inputs get EFA. A group is fast only if all its members are, so they follow
// `members`.
bool joins_with_efa(const Value& inputs, size_t count, const List& members);

// The living instances of the call's group, as this run first saw them.
List surveyed_members(Client& client, const Call& call);

// One for each place, for the life of the process.
Fleet& fleet_at(const Place& place);

}  // namespace ingot::aws
