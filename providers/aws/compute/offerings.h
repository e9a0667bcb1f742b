// What a region has to launch with. Each question is asked once in a run. These throw InvalidInput if there is none.
#pragma once

#include "providers/aws/api/client.h"

namespace ingot::aws {

// As DescribeInstanceTypes, DescribeImages and DescribeCapacityReservations give them.
Value instance_type_info(Client& client, const std::string& name);
Value image_info(Client& client, const std::string& id);
Value reservation_info(Client& client, const std::string& id);

// Of an image: the size of its root disk in GiB.
int64_t root_size(const Value& image);
// Canonical's newest server image of a release, such as ubuntu-22.04.
std::string newest_ubuntu(Client& client, const std::string& system, const std::string& arch);

// Where the type is offered, in order of name.
Strings zones_offering(Client& client, const std::string& instance_type);

// By a machine's inputs: the zones that it may go to, in the order to try, each with its subnet. While the subnets are
// unknown, they are null.
Map sites_for(Client& client, const Value& inputs);

// The network cards that take an EFA, by their index.
std::vector<int64_t> efa_cards(const Value& type_info);

}  // namespace ingot::aws
