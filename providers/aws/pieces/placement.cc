// `aws.placement`: a cluster placement group, which keeps a group's machines on one spine of the network.
#include <algorithm>

#include "providers/aws/compute/layout.h"
#include "providers/aws/pieces/ec2_piece.h"
#include "providers/aws/pieces/pieces.h"
#include "providers/cloud/lag.h"

namespace ingot::aws {
namespace {

constexpr Kind kPlacementGroups{"DescribePlacementGroups", "placementGroupSet", "groupName", "group-name"};

class Placement : public Ec2Piece {
 public:
  Placement() : Ec2Piece({.type = "aws.placement"}, kPlacementGroups, "groupId", {"placement"}) {}

  // Most projects have none, and are spared the request and the permission.
  std::vector<TaggedObject> tagged(const Deployment& deployment, const Place& place) override {
    auto is_placed = [](const Value& instance) {
      return instance["placement"]["groupName"].text().starts_with("ingot-");
    };
    if (!has_laid_out_placement() && std::ranges::none_of(survey(client_at(place), kInstances, deployment), is_placed))
      return {};
    return Ec2Piece::tagged(deployment, place);
  }

 private:
  void make(Client& client, const Call& call) override {
    const Map parameters = {{"GroupName", unique_name(call)},
                            {"Strategy", "cluster"},
                            {"TagSpecification", tags_for("placement-group", call)}};
    unless_code({"InvalidPlacementGroup.Duplicate"}, [&] { client.ec2("CreatePlacementGroup", parameters); });
  }

  void remove(Client& client, const Call&, const Value& group) override {
    unless_code({"InvalidPlacementGroup.Unknown"},
                [&] { client.ec2("DeletePlacementGroup", {{"GroupName", group["groupName"]}}); });
  }
};

}  // namespace

std::unique_ptr<ResourceType> placement_type() { return std::make_unique<Placement>(); }

}  // namespace ingot::aws
