// EC2 instances as they are listed: whose each is, and what it has.
//
// One RunInstances gives all its instances the same tags. So these hold a roster of the nodes' names and keys, in which
// an instance finds its own by its launch index, until it has been given tags of its own.
#pragma once

#include "providers/aws/tags.h"
#include "providers/cloud/fleet.h"

namespace ingot::aws {

constexpr const char* kGroupTag = "ingot-group";
constexpr const char* kImageTag = "ingot-image";
constexpr const char* kLaunchTag = "ingot-launch";  // TOKEN/COUNT

// What a node's root volume and its interfaces carry. They end with it, so they need no name of their own.
Map volume_tags(const Call& call);
Map interface_tags(const Call& call);
// What its instance carries, beside the tags of its launch.
Map node_tags(const Call& call);
Map launch_tags(const Calls& calls, const std::string& token);
// How many of the first calls fit a roster.
size_t roster_limit(const Calls& calls);
// Gives each launched instance tags of its own, and then takes the roster away.
void name_instances(Client& client, std::span<const Call> calls);
// An instance's tags, with the address and key from its roster if it has none of its own.
Map identity_of(const Value& instance);

Machine machine_of(const Value& instance);
List living(List instances);
bool is_imported(const Value& instance);
bool is_spot(const Value& instance);
bool has_efa(const Value& instance);
std::string root_volume(const Value& instance);
Value primary_interface(const Value& instance);
// The name, or null.
Value instance_profile(const Value& instance);
// Sorted, with Ingot's for peers last, as in the layout.
Strings security_groups(const Value& instance);

}  // namespace ingot::aws
