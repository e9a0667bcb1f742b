// `aws.firewall`: a security group. A group's lets in SSH from `ssh_from`; the one at `.peers`, all from its members.
#include <algorithm>
#include <set>

#include "providers/aws/compute/addresses.h"
#include "providers/aws/pieces/ec2_piece.h"
#include "providers/aws/pieces/pieces.h"
#include "providers/cloud/lag.h"

namespace ingot::aws {
namespace {

struct Rule {
  std::string protocol, from, to;
  std::string source;  // a range, a security group or a prefix list

  auto operator<=>(const Rule&) const = default;

  bool is_ssh_range() const { return protocol == "tcp" && from == "22" && to == "22" && source.contains('/'); }
  std::string text() const {
    return cat(protocol == "-1" ? "all traffic" : cat(protocol, ' ', from, from == to ? "" : "-" + to), " with ",
               source);
  }
  Value permission() const {
    Map wire = {{"IpProtocol", protocol}};
    if (!from.empty()) wire.update({{"FromPort", from}, {"ToPort", to}});
    const auto [list, field] = source.starts_with("sg-")   ? std::pair("Groups", "GroupId")
                               : source.starts_with("pl-") ? std::pair("PrefixListIds", "PrefixListId")
                               : source.contains(':')      ? std::pair("Ipv6Ranges", "CidrIpv6")
                                                           : std::pair("IpRanges", "CidrIp");
    wire.set(list, List{Map{{field, source}}});
    return wire;
  }
};

using Rules = std::set<Rule>;

struct Direction {
  const char *name, *field;
  bool is_inbound;
};
constexpr Direction kDirections[] = {{"Ingress", "ipPermissions", true}, {"Egress", "ipPermissionsEgress", false}};

Rules rules_of(const Value& group, const Direction& direction) {
  Rules rules;
  for (const Value& permission : group[direction.field].list()) {
    Rule rule{permission["ipProtocol"].text(), permission["fromPort"].text(), permission["toPort"].text()};
    if (rule.protocol == "-1") rule.from = rule.to = "";
    for (const auto& [list, field] : {std::pair("ipRanges", "cidrIp"),
                                      {"ipv6Ranges", "cidrIpv6"},
                                      {"groups", "groupId"},
                                      {"prefixListIds", "prefixListId"}}) {
      for (const Value& source : permission[list].list())
        rules.insert({rule.protocol, rule.from, rule.to, source[field].text()});
    }
  }
  return rules;
}

bool is_for_peers(const Call& call) { return call.address.ends_with(".peers"); }

Rules wanted_rules(const Call& call, const Value& group, const Direction& direction) {
  Rules rules;
  if (!direction.is_inbound) rules.insert({"-1", "", "", "0.0.0.0/0"});
  // EFA's traffic is not IP, so no range covers it: the group must name itself, both ways.
  if (is_for_peers(call)) rules.insert({"-1", "", "", group["groupId"].text()});
  for (const std::string& range : direction.is_inbound ? call.inputs["ssh_from"].texts() : Strings())
    rules.insert({"tcp", "22", "22", range});
  return rules;
}

Rules without(Rules rules, const Rules& others) {
  std::erase_if(rules, [&](const Rule& rule) { return others.contains(rule); });
  return rules;
}

class Firewall : public Ec2Piece {
 public:
  Firewall()
      : Ec2Piece({.type = "aws.firewall",
                  .inputs = {{.name = "vpc", .replaces = true, .internal = true},
                             {.name = "ssh_from", .list = true, .internal = true}}},
                 kSecurityGroups, kSecurityGroups.id, {"firewall", "peers"}) {}

 private:
  void make(Client& client, const Call& call) override {
    const Map parameters = {{"GroupName", unique_name(call)},
                            {"GroupDescription", is_for_peers(call) ? "Ingot: from node to node" : "Ingot: SSH"},
                            {"VpcId", call.inputs["vpc"]},
                            {"TagSpecification", tags_for("security-group", call)}};
    unless_code({"InvalidGroup.Duplicate"}, [&] { client.ec2("CreateSecurityGroup", parameters); });
  }

  Strings inspect(Client& client, const Call& call, const Value& group, Reading& reading) override {
    Strings drift, ssh_from;
    for (const Direction& direction : kDirections) {
      const Rules found = rules_of(group, direction), wanted = wanted_rules(call, group, direction);
      const char* way = direction.is_inbound ? "inbound " : "outbound ";
      for (const Rule& rule : found) {
        if (direction.is_inbound && rule.is_ssh_range()) {
          ssh_from.push_back(rule.source);
        } else if (!wanted.contains(rule)) {
          drift.push_back(cat(way, rule.text(), " was allowed outside Ingot"));
        }
      }
      for (const Rule& rule : without(wanted, found)) {
        if (!rule.is_ssh_range()) drift.push_back(cat(way, rule.text(), " was taken away outside Ingot"));
      }
    }
    reading.inputs = {{"vpc", group["vpcId"]}, {"ssh_from", ssh_from}};
    if (is_for_peers(call)) return drift;
    for (const Value& address : idle_addresses(survey(client, kAddresses, call.deployment), call))
      drift.push_back(cat("the Elastic IP ", address["publicIp"].text(), " has lost its node"));
    return drift;
  }

  // A node that vanished has no record left through which to release its address.
  static List idle_addresses(List addresses, const Call& call) {
    std::erase_if(addresses, [&](const Value& address) {
      const Map tags = tags_of(address);
      return !address["associationId"].is_null() || tags[kOwnerTag].text() != call.deployment.owner ||
             tags[kGroupTag].text() != group_of_piece(call.address);
    });
    return addresses;
  }

  static void release_idle_addresses(Client& client, const Call& call) {
    if (is_for_peers(call)) return;
    const List owned = list_objects(client, kAddresses, {{cat("tag:", kOwnerTag), call.deployment.owner}});
    for (const Value& address : idle_addresses(owned, call)) release_address(client, address);
  }

  Map complete(Client& client, const Call& call, const Value& group) override {
    auto change = [&](const char* verb, const Direction& direction, const Rules& rules) {
      List permissions;
      for (const Rule& rule : rules) permissions.push_back(rule.permission());
      if (permissions.empty()) return;
      // A request is all or nothing, so these answer the repeat of one that took effect.
      retry_while({"InvalidGroup.NotFound"}, listing_lag(), [&] {
        unless_code({"InvalidPermission.Duplicate", "InvalidPermission.NotFound"}, [&] {
          client.ec2(cat(verb, "SecurityGroup", direction.name),
                     {{"GroupId", group["groupId"]}, {"IpPermissions", permissions}});
        });
      });
    };
    for (const Direction& direction : kDirections) {
      const Rules found = rules_of(group, direction), wanted = wanted_rules(call, group, direction);
      change("Authorize", direction, without(wanted, found));
      change("Revoke", direction, without(found, wanted));
    }
    if (call.outputs["id"].is_text()) release_idle_addresses(client, call);
    return {};
  }

  void remove(Client& client, const Call& call, const Value& group) override {
    release_idle_addresses(client, call);
    unless_code({"InvalidGroup.NotFound"}, [&] { client.ec2("DeleteSecurityGroup", {{"GroupId", group["groupId"]}}); });
  }
};

}  // namespace

std::unique_ptr<ResourceType> firewall_type() { return std::make_unique<Firewall>(); }

}  // namespace ingot::aws
