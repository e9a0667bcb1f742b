#include "providers/aws/compute/quotas.h"

#include <algorithm>
#include <ranges>

#include "providers/aws/compute/addresses.h"
#include "providers/aws/compute/offerings.h"

namespace ingot::aws {
namespace {

struct Family {
  const char* prefixes;
  const char *name, *on_demand, *spot;
};

constexpr Family kFamilies[] = {{"p", "P", "L-417A185B", "L-7212CCBC"},
                                {"g gr vt", "G and VT", "L-DB2E81BA", "L-3819A6DF"},
                                {"a c d h i im is m r t z", "Standard", "L-1216C47A", "L-34B43A08"},
                                {"x", "X", "L-7295265B", "L-E3A00192"},
                                {"f", "F", "L-74FC7D96", "L-88CF9481"},
                                {"inf", "Inf", "L-1945791B", "L-B5D1601B"},
                                {"trn", "Trn", "L-2C3B7624", "L-6B0D517C"},
                                {"dl", "DL", "L-6E869C2A", "L-85EED4F7"}};

const Family* family_of(const std::string& type) {
  const std::string prefix = type.substr(0, type.find_first_of("0123456789-."));
  for (const Family& family : kFamilies) {
    if (std::ranges::contains(words(family.prefixes), prefix)) return &family;
  }
  return nullptr;
}

int64_t vcpus_of(Client& client, const std::string& type) {
  return parse_integer(instance_type_info(client, type)["vCpuInfo"]["defaultVCpus"].text()).value_or(0);
}

// Capacity blocks count against no quota of these.
int64_t vcpus_counted(Client& client, const Value& instance, const Family* family, bool spot) {
  const std::string &type = instance["instanceType"].text(), &state = instance["instanceState"]["name"].text();
  const bool counts = (state == "running" || state == "pending") && family_of(type) == family &&
                      instance["instanceLifecycle"].text() == (spot ? "spot" : "");
  return counts ? vcpus_of(client, type) : 0;
}

}  // namespace

std::vector<Diagnostic> Quotas::add_machine(Client& client, const Call& call, const Value& before) {
  const std::string& type = call.inputs["instance_type"].text();
  if (const Value& id = call.inputs["capacity_reservation"]; id.is_text()) {
    const int64_t room =
        parse_integer(reservation_info(client, id.text())["availableInstanceCount"].text()).value_or(0);
    if (add_to_sum(id.text(), call.address, before["capacityReservationId"] == id ? 0 : 1) > room)
      throw InvalidInput(
          cat("the capacity reservation ", id.text(), " has room for only ", counted(room, "more node")));
    return {};
  }
  const Family* family = family_of(type);
  if (!family) return {};
  const bool spot = call.inputs["spot"].boolean();
  auto in_use = [&] {
    int64_t sum = 0;
    for (const Value& instance :
         list_objects(client, kInstances, {{"instance-state-name", List{"pending", "running"}}}))
      sum += vcpus_counted(client, instance, family, spot);
    return sum;
  };
  const Quota quota{spot ? family->spot : family->on_demand,
                    cat(spot ? "spot " : "on-demand ", family->name, " instances"), "vCPUs", in_use};
  const int64_t each = vcpus_of(client, type);
  return charge(client, quota, call.address, each - vcpus_counted(client, before, family, spot),
                cat("each ", type, " takes ", each));
}

std::vector<Diagnostic> Quotas::set_elastic_ips(Client& client, const std::string& group, int64_t count) {
  auto in_use = [&] {
    // Those that vanished nodes left are released, or used again.
    return std::ranges::count_if(list_objects(client, kAddresses, {}), [](const Value& address) {
      return !address["associationId"].is_null() || tags_of(address)[kGroupTag].is_null();
    });
  };
  return charge(client, {"L-0263D0A3", "Elastic IPs", "addresses", in_use}, group, count,
                "each node with EFA on several network cards takes one, unless it has `public_ip: false`");
}

int64_t Quotas::add_to_sum(const std::string& account, const std::string& payer, int64_t amount) {
  const std::lock_guard lock(mutex_);
  charges_[account][payer] = amount;
  return std::ranges::fold_left(std::views::values(charges_[account]), int64_t{0}, std::plus());
}

std::vector<Diagnostic> Quotas::charge(Client& client, const Quota& quota, const std::string& payer, int64_t amount,
                                       const std::string& detail) {
  const std::string &region = client.place().region,
                    account = cat(region, ' ', client.place().profile, ' ', quota.code);
  const int64_t sum = add_to_sum(account, payer, amount);
  if (amount <= 0) return {};
  const Value answer = answers_.get(account, [&]() -> Value {
    Value limit;
    try {
      limit = client.json("servicequotas", "GetServiceQuota",
                          {{"ServiceCode", "ec2"}, {"QuotaCode", quota.code}})["Quota"]["Value"];
    } catch (const ApiError& error) {
      return Map{{"failure", describe(error).message}};
    }
    return Map{{"limit", static_cast<int64_t>(limit.real())}, {"used", quota.in_use()}};
  });
  if (answer["failure"].is_text()) {
    const std::lock_guard lock(mutex_);
    if (!warned_.insert(account).second) return {};
    return {{cat("the quota for ", quota.name, " in ", region, " was not checked: ", answer["failure"].text())}};
  }
  if (answer["used"].integer() + sum <= answer["limit"].integer()) return {};
  throw InvalidInput(
      cat("the plan exceeds the quota for ", quota.name, " in ", region, ": it is ", answer["limit"].integer(), ' ',
          quota.unit, ", ", answer["used"].integer(), " are in use, and ", detail),
      cat("ask for more: aws service-quotas request-service-quota-increase --region ", region,
          " --service-code ec2 --quota-code ", quota.code, " --desired-value N"));
}

}  // namespace ingot::aws
