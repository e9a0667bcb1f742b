// Elastic IPs. EC2 gives no public address to an instance with several interfaces, as one with EFA on many cards has.
#pragma once

#include "providers/aws/compute/instances.h"
#include "providers/aws/survey.h"

namespace ingot::aws {

constexpr Kind kAddresses{"DescribeAddresses", "addressesSet", "allocationId", "allocation-id"};

bool needs_elastic_ip(const Value& instance, const Value& inputs);
// Gives the instance the address that its node had before, or a new one. Returns the address.
std::string attach_address(Client& client, const Call& call, const Value& instance);
// Once its instance is gone.
void release_addresses_of(Client& client, const Call& call);
void release_address(Client& client, const Value& address);

}  // namespace ingot::aws
