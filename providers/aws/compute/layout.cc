#include "providers/aws/compute/layout.h"

#include <algorithm>
#include <atomic>
#include <set>

#include "base/regex.h"
#include "providers/aws/settings.h"
#include "providers/cloud/first_boot.h"
#include "providers/cloud/instance_types.h"
#include "providers/cloud/node_login.h"

namespace ingot::aws {
namespace {

// NVIDIA has the widest range of drivers and toolkits for it, and they all build against its kernel. Changing this
// would replace every node that names no `os`.
constexpr const char* kDefaultSystem = "ubuntu-22.04";
constexpr const char* kScratch = "/scratch";
constexpr int64_t kLargestDisk = 65536;

std::atomic<bool> placement_is_laid_out;

int64_t size_of(const std::string& instance_type) {
  const std::string size = split(instance_type, '.').back();
  return size.starts_with("metal") ? INT64_MAX : parse_integer(size.substr(0, size.find('x'))).value_or(1);
}

Strings sorted_once(const Value& list) {
  const Strings texts = list.texts();
  const std::set<std::string> set(texts.begin(), texts.end());
  return {set.begin(), set.end()};
}

class Layout {
 public:
  explicit Layout(const GroupOutline& group)
      : group_(group), aws_(group.settings["aws"]), common_(common_inputs(group)), region_(common_["region"].text()) {
    out_.inputs = common_;
  }

  GroupLayout lay_out() {
    hardware();
    image();
    network();
    firewall();
    keys();
    role();
    placement();
    scratch();
    return std::move(out_);
  }

 private:
  void set(const char* input, Value value) { out_.inputs.set(input, std::move(value)); }
  const Value& input(const char* name) const { return out_.inputs[name]; }
  Error fault(const char* key, const std::string& message, const std::string& hint = {}) const {
    return group_.fault(key, message, hint);
  }

  // Returns a link to its id.
  Value add(const std::string& owner, const char* name, const char* type, const Map& inputs = {}) {
    Piece piece{cat("aws.", owner, '.', name), type, common_};
    piece.inputs.update(inputs);
    return link_to(out_.pieces.emplace_back(std::move(piece)).address, "id");
  }

  // What groups share cannot have one group's own tags.
  Value shared_tags() const { return group_.settings["providers"]["tags"].map(); }

  void hardware() {
    const std::string type = instance_type_of(group_, "aws", size_of);
    if (!Regex("[a-z][a-z0-9-]*\\.[a-z0-9-]+").full_match(type))
      throw fault("instance_type", cat('`', printable(type), "` is not an EC2 instance type"),
                  "write it as in g5.xlarge");
    if (!group_.arch.empty() && group_.arch != arch_of_type(type))
      throw fault("arch", cat(type, " is ", arch_of_type(type), ", not ", group_.arch), "leave out `arch`");
    if (group_.settings["spot"].boolean() && aws_["capacity_reservation"].is_text())
      throw fault("spot", "spot nodes cannot use a capacity reservation", "leave out one of the two");
    if (group_.settings["disk"].integer() > kLargestDisk)
      throw fault("disk", cat("a disk has at most ", kLargestDisk, " GiB"));
    const Value row = group_.knowledge->row("instances", type);
    set("instance_type", type);
    set("gpus", group_.gpus.empty() ? Value() : Value(group_.gpus));
    set("disk", group_.settings["disk"]);
    set("spot", group_.settings["spot"]);
    set("capacity_reservation", aws_["capacity_reservation"]);
    is_fast_ = row["efa"].boolean() || aws_["efa"].text() == "true";
    set("efa", is_fast_ ? aws_["efa"] : "false");
  }

  void image() {
    if (aws_["image"].is_text()) return set("image", aws_["image"]);
    const Value system = group_.knowledge->system(group_.system.empty() ? kDefaultSystem : group_.system);
    if (!system["name"].text().starts_with("ubuntu-")) {
      throw fault("os", cat("Ingot has no default image of ", group_.system),
                  "choose an Ubuntu such as ubuntu-24.04, or name an AMI as `aws: { image: ami-… }`");
    }
    set("image", add(group_.name, "image", "aws.image",
                     {{"os", system["name"]}, {"arch", arch_of_type(input("instance_type").text())}, {"tags", Map()}}));
    set("image_pin", link_to(out_.pieces.back().address, "pin"));
  }

  void network() {
    for (const std::string& zone : aws_["zones"].texts()) {
      if (!zone.starts_with(region_)) throw fault("aws.zones", cat("the zone ", zone, " is not in ", region_));
    }
    set("zones", aws_["zones"].list());
    set("has_public_ip", aws_["public_ip"]);
    const bool has_vpc = aws_["vpc"].is_text(), has_subnets = !aws_["subnets"].list().empty();
    if (has_vpc && !has_subnets) throw fault("aws.vpc", "`vpc` needs `subnets`", "list those that nodes may go into");
    if (has_subnets && !has_vpc)
      throw fault("aws.subnets", "`subnets` needs `vpc`", "add the id of the VPC that they are in");
    if (!has_vpc && !aws_["security_groups"].list().empty())
      throw fault("aws.security_groups", "`security_groups` needs `vpc` and `subnets`",
                  "name the network that they are in");
    set("vpc", has_vpc ? aws_["vpc"] : add(region_, "network", "aws.network", {{"tags", shared_tags()}}));
    set("subnets", has_vpc ? aws_["subnets"] : link_to(out_.pieces.back().address, "subnets"));
  }

  void firewall() {
    if (!aws_["security_groups"].list().empty()) return set("security_groups", sorted_once(aws_["security_groups"]));
    if (aws_["ssh_from"].is_null()) {
      throw fault("provider", "`ssh_from` is missing: nothing says who may reach these nodes",
                  "add your address or range, as in `providers: { aws: { ssh_from: [203.0.113.0/24] } }`");
    }
    const Value vpc = input("vpc");
    const Value own =
        add(group_.name, "firewall", "aws.firewall", {{"vpc", vpc}, {"ssh_from", sorted_once(aws_["ssh_from"])}});
    const Value peers = add(vpc.is_text() ? vpc.text() : region_, "peers", "aws.firewall",
                            {{"vpc", vpc}, {"ssh_from", List()}, {"tags", shared_tags()}});
    set("security_groups", List{own, peers});
  }

  void keys() {
    // EC2's limit.
    constexpr size_t kMostUserData = 16384;
    const Value& ssh = group_.settings["ssh"];
    if (ssh["jump"].is_text() && ssh["proxy_command"].is_text())
      throw fault("ssh.jump", "`jump` and `proxy_command` are two ways to the same end", "keep one");
    const Strings lines = team_lines(group_.team);
    if (cloud_config(ssh["user"].text(), lines).size() > kMostUserData) {
      throw fault("provider", cat("the team's ", lines.size(), " keys do not fit the 16 KB that EC2 gives a new node"),
                  "an ed25519 key takes a seventh of the room of an RSA key");
    }
    set("ssh", ssh);
    set("keys", lines);
    for (const std::string& node : lines.empty() ? Strings() : group_.nodes)
      out_.pieces.push_back(
          {.address = cat("nodes.", node, ".team"), .type = cat(kTeamType), .inputs = {{"keys", lines}}, .node = node});

    if (const Value& named = aws_["key_pair"]; named.is_text())
      return set("key_pair", named.text() == "none" ? Value() : named);
    const auto first = std::ranges::find_if(group_.team, fits_key_pair, &TeamKey::key);
    if (lines.empty()) set("key_pair", add(group_.name, "key", "aws.key", {{"identity", ssh["key"]}}));
    if (first != group_.team.end()) set("key_pair", add(group_.name, "key", "aws.key", {{"key", first->key}}));
  }

  void role() {
    if (const Value& named = aws_["instance_profile"]; named.is_text())
      return set("instance_profile", named.text() == "none" ? Value() : Value(split(named.text(), '/').back()));
    List buckets;
    for (const StorageOutline* storage : group_.storage) {
      if (storage->provider == "aws" && storage->kind == "bucket")
        buckets.push_back(link_to(storage->address(), "arn"));
    }
    set("instance_profile", add(group_.name, "role", "aws.role", {{"buckets", buckets}, {"ssm", aws_["ssm"]}}));
  }

  // Whatever the count, since a machine that is in it stays there when its group shrinks to one.
  void placement() {
    const std::string& setting = aws_["placement_group"].text();
    if (setting != "auto") return set("placement_group", setting == "none" ? Value() : Value(setting));
    if (!is_fast_ || aws_["capacity_reservation"].is_text()) return;
    set("cluster", add(group_.name, "placement", "aws.placement"));
    placement_is_laid_out = true;
  }

  void scratch() {
    auto is_in_the_way = [](const StorageOutline* storage) {
      return (storage->mount + '/').starts_with(cat(kScratch, '/'));
    };
    if (!group_.settings["scratch"].boolean() || std::ranges::any_of(group_.storage, is_in_the_way)) return;
    for (const std::string& node : group_.nodes) {
      out_.pieces.push_back({.address = cat("nodes.", node, ".scratch"),
                             .type = cat(kMountType),
                             .inputs = {{"kind", "scratch"}, {"path", kScratch}},
                             .node = node});
    }
  }

  const GroupOutline& group_;
  const Value& aws_;
  const Map common_;
  const std::string region_;
  bool is_fast_ = false;  // its type takes EFA
  GroupLayout out_;
};

}  // namespace

const std::vector<Field>& group_keys() {
  static const std::vector<Field> kKeys = {
      settings_field(),
      login_field(),
      {.name = "disk", .doc = "the size of the root disk", .fallback = 100, .normalize = normalize_size},
      {.name = "spot", .type = Field::Type::boolean, .doc = "whether AWS may take the nodes back", .fallback = false},
      {.name = "scratch", .type = Field::Type::boolean, .doc = "whether local NVMe is at /scratch", .fallback = true}};
  return kKeys;
}

std::vector<Field> machine_inputs() {
  using Type = Field::Type;
  std::vector<Field> inputs = {{.name = "instance_type"},
                               {.name = "gpus"},
                               {.name = "disk", .type = Type::integer},
                               {.name = "spot", .type = Type::boolean, .replaces = true},
                               {.name = "image", .replaces = true},
                               {.name = "image_pin"},
                               {.name = "vpc", .replaces = true},
                               {.name = "subnets", .list = true},
                               {.name = "zones", .list = true},
                               {.name = "security_groups", .list = true},
                               {.name = "has_public_ip", .type = Type::boolean},
                               {.name = "instance_profile"},
                               {.name = "key_pair"},
                               {.name = "keys", .list = true},
                               {.name = "ssh", .type = Type::any},
                               {.name = "capacity_reservation"},
                               {.name = "efa"},
                               {.name = "placement_group"},
                               {.name = "cluster", .doc = "Ingot's placement group, for a group of several"}};
  for (Field& input : inputs) input.internal = true;
  return inputs;
}

GroupLayout lay_out_group(const GroupOutline& group) { return Layout(group).lay_out(); }

bool has_laid_out_placement() { return placement_is_laid_out; }

bool fits_key_pair(const std::string& key) { return key.starts_with("ssh-ed25519 ") || key.starts_with("ssh-rsa "); }

std::string arch_of_type(const std::string& instance_type) {
  static const Regex kArm(R"([a-z]+[0-9]+g|a1\.|p6e-gb)");
  return kArm.match(instance_type) ? "aarch64" : "x86_64";
}

}  // namespace ingot::aws
