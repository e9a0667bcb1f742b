#include "providers/aws/compute/addresses.h"

#include "providers/cloud/lag.h"

namespace ingot::aws {
namespace {

constexpr const char* kAttempted = "address_attempted";

// By the node's address and not its key, so that a node that vanished hands its own on.
List addresses_of(Client& client, const Call& call) {
  return list_objects(client, kAddresses,
                      {{cat("tag:", kOwnerTag), call.deployment.owner}, {cat("tag:", kAddressTag), call.address}});
}

}  // namespace

bool needs_elastic_ip(const Value& instance, const Value& inputs) {
  return inputs["has_public_ip"].boolean() && instance["networkInterfaceSet"].list().size() > 1 &&
         !is_imported(instance);
}

std::string attach_address(Client& client, const Call& call, const Value& instance) {
  const Map request = {{"Domain", "vpc"}, {"TagSpecification", List{tag_specification("elastic-ip", node_tags(call))}}};
  const Value address = create_once(
      call, kAttempted, [&] { return first_of(addresses_of(client, call)); },
      [&] { client.ec2("AllocateAddress", request, Repeat::never); });
  retry_while({"InvalidAllocationID.NotFound", "InvalidNetworkInterfaceID.NotFound"}, listing_lag(), [&] {
    client.ec2("AssociateAddress", {{"AllocationId", address["allocationId"]},
                                    {"NetworkInterfaceId", primary_interface(instance)["networkInterfaceId"]},
                                    {"AllowReassociation", "true"}});
  });
  return address["publicIp"].text();
}

void release_addresses_of(Client& client, const Call& call) {
  if (!call.outputs["has_elastic_ip"].boolean() && call.outputs[kAttempted].is_null()) return;
  look_past_lag(call.outputs[kAttempted], [&] { return first_of(addresses_of(client, call)); });
  for (const Value& address : addresses_of(client, call)) release_address(client, address);
}

void release_address(Client& client, const Value& address) {
  // EC2 parts an address from a terminated machine's interface a little later.
  retry_while({"InvalidIPAddress.InUse", "InvalidNetworkInterfaceID.NotFound"}, 4 * listing_lag(), [&] {
    unless_code({"InvalidAllocationID.NotFound"},
                [&] { client.ec2("ReleaseAddress", {{"AllocationId", address["allocationId"]}}); });
  });
}

}  // namespace ingot::aws
