#include "providers/aws/compute/offerings.h"

#include <algorithm>

#include "providers/aws/survey.h"
#include "providers/cloud/lag.h"
#include "providers/cloud/memo.h"

namespace ingot::aws {
namespace {

Value once(Client& client, const std::string& question, const std::function<Value()>& ask) {
  static Memo answers;
  return answers.get(join({client.place().region, client.place().profile, question}, "\n"), ask);
}

// Null if it fails with one of the codes.
Value describe_one(Client& client, const char* action, const char* parameter, const std::string& name, const char* list,
                   const Strings& unknown) {
  return once(client, cat(action, ' ', name), [&] {
    Value found;
    unless_code(unknown, [&] { found = first_of(client.ec2_all(action, {{parameter, List{name}}}, list)); });
    return found;
  });
}

Strings offerings(Client& client, const char* field, const Map& parameters, const std::string& question) {
  return once(client, question,
              [&]() -> Value {
                Strings found;
                for (const Value& one :
                     client.ec2_all("DescribeInstanceTypeOfferings", parameters, "instanceTypeOfferingSet"))
                  found.push_back(one[field].text());
                std::ranges::sort(found);
                return found;
              })
      .texts();
}

InvalidInput not_offered(Client& client, const std::string& name) {
  const Strings offered = offerings(client, "instanceType", {{"LocationType", "region"}}, "all types");
  const std::string guess = did_you_mean(name, offered);
  return InvalidInput(cat("the instance type `", name, "` is not offered in ", client.place().region),
                      guess.empty() ? "choose another type or region" : guess + " Or choose another region");
}

int64_t number(const Value& text) { return parse_integer(text.text()).value_or(0); }

}  // namespace

Value instance_type_info(Client& client, const std::string& name) {
  Value info = describe_one(client, "DescribeInstanceTypes", "InstanceType", name, "instanceTypeSet",
                            {"InvalidInstanceType", "InvalidInstanceType.NotFound"});
  if (info.is_null()) throw not_offered(client, name);
  return info;
}

Value image_info(Client& client, const std::string& id) {
  Value image = describe_one(client, "DescribeImages", "ImageId", id, "imagesSet",
                             {"InvalidAMIID.NotFound", "InvalidAMIID.Unavailable", "InvalidAMIID.Malformed"});
  if (image["imageState"].text() != "available")
    throw InvalidInput(cat("the image ", id, " is not available in ", client.place().region),
                       "name another as `aws.image`");
  return image;
}

Value reservation_info(Client& client, const std::string& id) {
  Value reservation =
      describe_one(client, "DescribeCapacityReservations", "CapacityReservationId", id, "capacityReservationSet",
                   {"InvalidCapacityReservationId.NotFound", "InvalidCapacityReservationId.Malformed"});
  if (reservation.is_null())
    throw InvalidInput(cat("there is no capacity reservation ", id, " in ", client.place().region));
  if (reservation["state"].text() != "active")
    throw InvalidInput(cat("the capacity reservation ", id, " is ", reservation["state"].text(), ", not active"));
  return reservation;
}

int64_t root_size(const Value& image) {
  for (const Value& device : image["blockDeviceMapping"].list()) {
    if (device["deviceName"] == image["rootDeviceName"]) return number(device["ebs"]["volumeSize"]);
  }
  return 0;
}

std::string newest_ubuntu(Client& client, const std::string& system, const std::string& arch) {
  const std::string partition = client.partition(),
                    pattern = cat("ubuntu/images/hvm-ssd*/ubuntu-*-", split(system, '-').back(),
                                  arch == "aarch64" ? "-arm64" : "-amd64", "-server-*");
  const char* canonical = partition == "aws-cn"       ? "837727238323"
                          : partition == "aws-us-gov" ? "513442679011"
                                                      : "099720109477";
  const Value newest = once(client, pattern, [&] {
    const Map parameters = {{"Owner", List{canonical}},
                            {"Filter", List{Map{{"Name", "name"}, {"Value", List{pattern}}}}}};
    Value best;
    for (const Value& image : client.ec2_all("DescribeImages", parameters, "imagesSet")) {
      if (image["imageState"].text() == "available" && image["creationDate"].text() >= best["creationDate"].text())
        best = image;
    }
    return best;
  });
  if (newest.is_null()) {
    throw InvalidInput(cat("Canonical has no image of ", system, " for ", arch, " in ", client.place().region),
                       "choose another `os`, or name an AMI as `aws: { image: ami-… }`");
  }
  return newest["imageId"].text();
}

Strings zones_offering(Client& client, const std::string& instance_type) {
  Strings zones = offerings(client, "location",
                            {{"LocationType", "availability-zone"},
                             {"Filter", List{Map{{"Name", "instance-type"}, {"Value", List{instance_type}}}}}},
                            "zones of " + instance_type);
  if (zones.empty()) throw not_offered(client, instance_type);
  return zones;
}

Map sites_for(Client& client, const Value& inputs) {
  const std::string& type = inputs["instance_type"].text();
  const Strings offering = zones_offering(client, type);
  Map sites;
  if (!inputs["subnets"].known()) {
    for (const std::string& zone : offering) sites.set(zone, {});
  } else {
    const Strings ids = inputs["subnets"].texts();
    const Value subnets = once(client, join(ids, " "), [&]() -> Value {
      Map by_id;
      for (const Value& subnet : list_by_id(client, kSubnets, ids)) by_id.set(subnet["subnetId"].text(), subnet);
      return by_id;
    });
    for (const std::string& id : ids) {
      if (subnets[id]["vpcId"] != inputs["vpc"])
        throw InvalidInput(cat("there is no subnet ", id, " in ", inputs["vpc"].str(), " in ", client.place().region));
      if (const std::string& zone = subnets[id]["availabilityZone"].text(); !sites.find(zone)) sites.set(zone, id);
    }
  }

  Strings wanted = inputs["zones"].list().empty() ? sites.keys() : inputs["zones"].texts();
  if (const Value& id = inputs["capacity_reservation"]; id.is_text())
    wanted = {reservation_info(client, id.text())["availabilityZone"].text()};
  Map fitting;
  for (const std::string& zone : wanted) {
    if (sites.find(zone) && std::ranges::contains(offering, zone)) fitting.set(zone, sites[zone]);
  }
  if (fitting.empty()) {
    throw InvalidInput(cat(type, " cannot be launched in ", join(wanted, ", ")),
                       cat("it is offered in ", join(offering, ", "),
                           inputs["subnets"].known() ? ", and there are subnets in " + join(sites.keys(), ", ") : ""));
  }
  return fitting;
}

std::vector<int64_t> efa_cards(const Value& type_info) {
  const Value& network = type_info["networkInfo"];
  if (network["efaSupported"].text() != "true") return {};
  const int64_t cards = std::max<int64_t>(1, number(network["maximumNetworkCards"]));
  const int64_t count = std::clamp<int64_t>(number(network["efaInfo"]["maximumEfaInterfaces"]), 1, cards);
  // Where there is just one card too many, as on p6-b300, it is the first, which carries IP alone.
  const int64_t first = cards == count + 1 && count > 1 ? 1 : 0;
  std::vector<int64_t> indexes;
  for (int64_t i = 0; i < count; ++i) indexes.push_back(first + i);
  return indexes;
}

}  // namespace ingot::aws
