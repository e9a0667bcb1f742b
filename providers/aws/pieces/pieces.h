// The types that support a group's machines. compute/layout.cc lays them out.
#pragma once

#include "engine/provider.h"

namespace ingot::aws {

std::unique_ptr<ResourceType> network_type();
std::unique_ptr<ResourceType> firewall_type();
std::unique_ptr<ResourceType> key_pair_type();
std::unique_ptr<ResourceType> placement_type();
std::unique_ptr<ResourceType> role_type();
std::unique_ptr<ResourceType> image_type();

// A name in AWS that people can read and that no other object has: ingot-PIECE-PROJECT-GROUP-KEY, in 64 characters.
std::string unique_name(const Call& call);

// Of `aws.GROUP.PIECE`.
std::string group_of_piece(const std::string& address);

}  // namespace ingot::aws
