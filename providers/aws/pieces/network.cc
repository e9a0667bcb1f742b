// `aws.network`: a VPC with a gateway, a route to it, and a subnet in each zone.
#include <algorithm>

#include "base/parallel.h"
#include "providers/aws/pieces/ec2_piece.h"
#include "providers/aws/pieces/pieces.h"
#include "providers/cloud/lag.h"

namespace ingot::aws {
namespace {

constexpr Kind kGateways{"DescribeInternetGateways", "internetGatewaySet", "internetGatewayId", "internet-gateway-id"};
constexpr Kind kRouteTables{"DescribeRouteTables", "routeTableSet", "routeTableId", "route-table-id"};
constexpr Kind kZones{"DescribeAvailabilityZones", "availabilityZoneInfo", "zoneName", "zone-name"};
constexpr const char* kAnywhere = "0.0.0.0/0";
constexpr const char* kGatewayAttempted = "gateway_attempted";

// Clear of Docker's ranges, and of the 10.0 that most networks start with.
constexpr const char* kPrefix = "10.80.";

// By the zone's letter, so that a second attempt meets the first and makes no twin.
std::string block_of(const std::string& zone) { return cat(kPrefix, (zone.back() - 'a') % 16 * 16, ".0/20"); }

struct Parts {
  List subnets;  // Ingot's, by zone
  Value gateway, routes;

  Parts(Client& client, const Call& call, const Value& vpc) {
    const std::function<void()> questions[] = {
        [&] { subnets = list_objects(client, kSubnets, {{"vpc-id", vpc}}); },
        [&] { gateway = first_of(list_objects(client, kGateways, {{"attachment.vpc-id", vpc}})); },
        [&] {
          routes = first_of(list_objects(client, kRouteTables, {{"vpc-id", vpc}, {"association.main", "true"}}));
        }};
    parallel_for(std::size(questions), std::size(questions), [&](size_t i) { questions[i](); });
    std::erase_if(subnets, [&](const Value& subnet) {
      return !is_object(tags_of(subnet), call) &&
             !std::ranges::contains(call.outputs["subnets"].list(), subnet["subnetId"]);
    });
    std::ranges::sort(subnets, {}, [](const Value& subnet) { return subnet["availabilityZone"].text(); });
  }

  List subnet_ids() const {
    return Value(subnets).transformed([](const Value& subnet) { return subnet["subnetId"]; }).list();
  }
  Value default_route() const {
    for (const Value& route : routes["routeSet"].list()) {
      if (route["destinationCidrBlock"].text() == kAnywhere) return route;
    }
    return {};
  }
  bool is_routed() const { return !gateway.is_null() && default_route()["gatewayId"] == gateway[kGateways.id]; }
};

class Network : public Ec2Piece {
 public:
  Network()
      : Ec2Piece({.type = "aws.network", .outputs = {{"subnets", "their ids, one for each zone"}}}, kVpcs, kVpcs.id,
                 {"network"}) {}

  // A gateway that was never attached does not keep the VPC from being deleted, so it must show first.
  void destroy(const Call& call) override {
    Client& client = enter(call);
    look_past_lag(call.outputs[kGatewayAttempted], [&] { return first_of(list_own(client, kGateways, call)); });
    Ec2Piece::destroy(call);
  }

 private:
  void make(Client& client, const Call& call) override {
    client.ec2("CreateVpc", {{"CidrBlock", cat(kPrefix, "0.0/16")}, {"TagSpecification", tags_for("vpc", call)}},
               Repeat::never);
  }

  Strings inspect(Client& client, const Call& call, const Value& vpc, Reading& reading) override {
    const Parts parts(client, call, vpc[kVpcs.id]);
    Strings drift;
    if (parts.subnets.size() < call.outputs["subnets"].list().size()) {
      drift.emplace_back("a subnet was deleted outside Ingot");
    } else {
      reading.outputs.set("subnets", parts.subnet_ids());
    }
    if (!parts.is_routed()) drift.emplace_back("its way to the internet changed outside Ingot");
    return drift;
  }

  Preview look_ahead(const Call& call) override {
    Preview preview = Ec2Piece::look_ahead(call);
    if (preview.differences.empty() && call.outputs["id"].is_text() && call.outputs[kAttempted].is_null())
      preview.outputs.set("subnets", call.outputs["subnets"]);
    return preview;
  }

  Map complete(Client& client, const Call& call, const Value& object) override {
    const Value& vpc = object[kVpcs.id];
    Parts parts(client, call, vpc);
    if (!parts.is_routed()) route(client, call, vpc, parts);
    // A zone that opens later gets no subnet unasked, which would change every node's inputs.
    if (!look_ahead(call).outputs.find("subnets")) {
      const size_t wanted = add_subnets(client, call, vpc, parts);
      wait_for("the subnets to be listed", std::chrono::minutes(5), [&] {
        parts = Parts(client, call, vpc);
        return parts.subnets.size() >= wanted;
      });
    }
    retag(client, parts.subnets, kSubnets.id, wanted_tags(call), dropped_tags(call));
    if (!parts.gateway.is_null() && is_object(tags_of(parts.gateway), call))
      retag(client, {parts.gateway}, kGateways.id, wanted_tags(call), dropped_tags(call));
    return {{"subnets", parts.subnet_ids()}};
  }

  static void route(Client& client, const Call& call, const Value& vpc, Parts& parts) {
    const Strings lagging = {"InvalidVpcID.NotFound", "InvalidInternetGatewayID.NotFound", "InvalidGatewayID.NotFound",
                             "InvalidRouteTableID.NotFound"};
    auto ask = [&](const char* action, const Map& parameters) {
      retry_while(lagging, listing_lag(), [&] {
        unless_code({"Resource.AlreadyAssociated", "RouteAlreadyExists"}, [&] { client.ec2(action, parameters); });
      });
    };
    ask("ModifyVpcAttribute", {{"VpcId", vpc}, {"EnableDnsHostnames", Map{{"Value", "true"}}}});
    if (parts.gateway.is_null()) {
      parts.gateway = create_once(
          call, kGatewayAttempted, [&] { return first_of(list_own(client, kGateways, call)); },
          [&] {
            client.ec2("CreateInternetGateway", {{"TagSpecification", tags_for("internet-gateway", call)}},
                       Repeat::never);
          });
      ask("AttachInternetGateway", {{"InternetGatewayId", parts.gateway[kGateways.id]}, {"VpcId", vpc}});
      call.note({{kGatewayAttempted, {}}});
    }
    wait_for("the route table to be listed", std::chrono::minutes(5),
             [&] { return !parts.routes.is_null() || !(parts.routes = Parts(client, call, vpc).routes).is_null(); });
    ask(parts.default_route().is_null() ? "CreateRoute" : "ReplaceRoute",
        {{"RouteTableId", parts.routes[kRouteTables.id]},
         {"DestinationCidrBlock", kAnywhere},
         {"GatewayId", parts.gateway[kGateways.id]}});
  }

  // Returns how many there then are.
  static size_t add_subnets(Client& client, const Call& call, const Value& vpc, const Parts& parts) {
    Strings lacking;
    // Older accounts also list zones that take nothing new.
    for (const Value& zone : list_objects(client, kZones, {{"zone-type", "availability-zone"}, {"state", "available"}}))
      lacking.push_back(zone["zoneName"].text());
    for (const Value& subnet : parts.subnets) std::erase(lacking, subnet["availabilityZone"].text());
    parallel_for(lacking.size(), lacking.size(), [&](size_t i) {
      const Map parameters = {{"VpcId", vpc},
                              {"AvailabilityZone", lacking[i]},
                              {"CidrBlock", block_of(lacking[i])},
                              {"TagSpecification", tags_for("subnet", call)}};
      retry_while({"InvalidVpcID.NotFound"}, listing_lag(),
                  [&] { unless_code({"InvalidSubnet.Conflict"}, [&] { client.ec2("CreateSubnet", parameters); }); });
    });
    return parts.subnets.size() + lacking.size();
  }

  static void delete_gateway(Client& client, const Value& gateway) {
    const Strings done = {"InvalidInternetGatewayID.NotFound", "Gateway.NotAttached", "InvalidVpcID.NotFound"};
    const Map id = {{"InternetGatewayId", gateway[kGateways.id]}};
    for (const Value& attachment : gateway["attachmentSet"].list()) {
      Map parameters = id;
      parameters.set("VpcId", attachment["vpcId"]);
      unless_code(done, [&] { client.ec2("DetachInternetGateway", parameters); });
    }
    unless_code(done, [&] { client.ec2("DeleteInternetGateway", id); });
  }

  void remove(Client& client, const Call& call, const Value& vpc) override {
    const Parts parts(client, call, vpc[kVpcs.id]);
    parallel_for(parts.subnets.size(), parts.subnets.size(), [&](size_t i) {
      unless_code({"InvalidSubnetID.NotFound"},
                  [&] { client.ec2("DeleteSubnet", {{"SubnetId", parts.subnets[i][kSubnets.id]}}); });
    });
    for (const Value& gateway : list_own(client, kGateways, call)) delete_gateway(client, gateway);
    unless_code({"InvalidVpcID.NotFound"}, [&] { client.ec2("DeleteVpc", {{"VpcId", vpc[kVpcs.id]}}); });
  }
};

}  // namespace

std::unique_ptr<ResourceType> network_type() { return std::make_unique<Network>(); }

}  // namespace ingot::aws
