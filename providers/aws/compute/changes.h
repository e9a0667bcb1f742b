// Changes to an instance that keep its disk. Each does nothing if the instance is as wanted, and can be cut off.
#pragma once

#include "providers/aws/api/client.h"
#include "providers/cloud/fleet.h"

namespace ingot::aws {

// The notes that a change leaves while it is under way.
constexpr const char* kResizedFrom = "resized_from";
constexpr const char* kGrowing = "growing";

// These return once it is in the new state.
Machine stop_instance(Client& client, const std::string& id);
Machine start_instance(Client& client, const std::string& id);

// One that was stopped stays so. If the new type has no capacity, it starts again as the old, and this throws Error.
Machine resize(Client& client, const Call& call, Machine machine);
// Returns whether the volume has grown, now or in a run that was cut off.
bool grow_root_volume(Client& client, const Call& call, const Value& instance);
void set_security_groups(Client& client, const Call& call, const Value& instance);
void set_instance_profile(Client& client, const Call& call, const Value& instance);
// `dropped` are the user's tags that are to go, and `is_edited` whether the user's have changed at all.
void set_tags(Client& client, const Call& call, const Value& instance, Strings dropped, bool is_edited);

}  // namespace ingot::aws
