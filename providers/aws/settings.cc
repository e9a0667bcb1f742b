#include "providers/aws/settings.h"

#include <arpa/inet.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "base/regex.h"
#include "base/size.h"
#include "providers/aws/api/client.h"

namespace ingot::aws {
namespace {

std::mutex assumed_mutex;
std::set<std::string> assumed_regions;

decltype(Field::normalize) matching(const char* pattern, const char* what) {
  return [pattern, what](const Value& value) -> Value {
    std::string text = lower(trim(value.text()));
    if (!Regex(pattern).full_match(text)) throw Error(cat('`', printable(value.text()), "` is not ", what));
    return text;
  };
}

Value normalize_region(const Value& value) {
  return matching("[a-z]{2,4}(-[a-z]+)+-[0-9]+", "a region, such as us-east-1")(value);
}

// As AWS spells it back: with a prefix length, and no bits beyond it.
Value normalize_range(const Value& value) {
  const Strings parts = split(trim(value.text()), '/');
  const int family = value.text().contains(':') ? AF_INET6 : AF_INET;
  const int64_t width = family == AF_INET ? 32 : 128;
  const std::optional<int64_t> length = parts.size() == 2 ? parse_integer(parts[1]) : width;
  unsigned char bytes[16];
  if (parts.empty() || parts.size() > 2 || !length || *length < 0 || *length > width ||
      inet_pton(family, parts[0].c_str(), bytes) != 1)
    throw Error(cat('`', printable(value.text()), "` is not an address or a range, such as 203.0.113.0/24"));
  bool is_cut = false;
  for (int64_t bit = *length; bit < width; ++bit) {
    is_cut |= (bytes[bit / 8] & (0x80 >> bit % 8)) != 0;
    bytes[bit / 8] &= ~(0x80 >> bit % 8);
  }
  // A slip such as /0 or /2 for /32 would open SSH to the world.
  if (is_cut && *length < 8) {
    throw Error(cat('`', printable(value.text()), "` takes in much of the internet"),
                cat("for that address alone, write ", parts[0], "; for everyone, 0.0.0.0/0"));
  }
  char text[INET6_ADDRSTRLEN];
  return cat(inet_ntop(family, bytes, text, sizeof text), '/', *length);
}

Value normalize_tags(const Value& value) {
  // Of AWS's 50, the rest are Ingot's.
  constexpr size_t kMostTags = 25, kLongestKey = 128, kLongestValue = 256;
  if (!value.is_map()) throw Error("`tags` must be a map", "write it as { team: research }");
  if (value.map().size() > kMostTags) throw Error(cat("there can be at most ", kMostTags, " `tags`"));
  Map tags;
  for (const auto& [key, item] : value.map()) {
    if (lower(key).starts_with("aws:") || lower(key).starts_with("ingot-"))
      throw Error(cat("the tag `", key, "` is reserved"), "names that start with aws: or ingot- cannot be set");
    if (item.is_list() || item.is_map()) throw Error(cat("the tag `", key, "` must have a single value"));
    const std::string text = item.is_null() ? "" : item.str();
    if (key.empty() || width(key) > kLongestKey || width(text) > kLongestValue)
      throw Error(cat("a tag has a name of 1 to ", kLongestKey, " characters, and a value of at most ", kLongestValue));
    // EC2 takes anything, but IAM, EFS and S3 do not.
    if (!item.is_unknown() && !Regex(R"([\p{L}\p{Z}\p{N}_.:/=+@-]*)").full_match(key + text))
      throw Error(cat("AWS does not allow the tag `", printable(key), ": ", printable(text), '`'),
                  "use letters, digits, spaces and _ . : / = + - @");
    tags.set(key, item.is_unknown() ? item : text);
  }
  return tags;
}

// A name of the user's, or one of `words` in any case.
decltype(Field::normalize) name_or(Strings words) {
  return [words = std::move(words)](const Value& value) -> Value {
    const std::string word = lower(value.text()) == "false" ? "none" : lower(value.text());
    return std::ranges::contains(words, word) ? word : value.text();
  };
}

}  // namespace

const Field& settings_field() {
  static const Field kField{
      .name = "aws",
      .type = Field::Type::object,
      .fields = {
          {.name = "region", .doc = "such as us-east-1", .normalize = normalize_region},
          {.name = "profile", .doc = "of the AWS CLI"},
          {.name = "ssh_from", .doc = "the addresses that may reach SSH", .list = true, .normalize = normalize_range},
          {.name = "zones",
           .doc = "the zones to try, in order",
           .list = true,
           .normalize = matching("[a-z0-9-]+[0-9][a-z]", "a zone, such as us-east-1a")},
          {.name = "vpc", .doc = "an existing network", .normalize = matching("vpc-[0-9a-f]+", "the id of a VPC")},
          {.name = "subnets",
           .doc = "existing subnets of that network",
           .list = true,
           .normalize = matching("subnet-[0-9a-f]+", "the id of a subnet")},
          {.name = "security_groups",
           .doc = "existing groups, in place of Ingot's",
           .list = true,
           .normalize = matching("sg-[0-9a-f]+", "the id of a security group")},
          {.name = "key_pair", .doc = "an existing key pair, or none", .normalize = name_or({"none"})},
          {.name = "instance_profile", .doc = "an existing profile, or none", .normalize = name_or({"none"})},
          {.name = "ssm",
           .type = Field::Type::boolean,
           .doc = "whether the role allows Session Manager",
           .fallback = false},
          {.name = "public_ip", .type = Field::Type::boolean, .doc = "whether nodes have one", .fallback = true},
          {.name = "image", .doc = "an AMI", .normalize = matching("ami-[0-9a-f]+", "the id of an AMI")},
          {.name = "tags", .type = Field::Type::any, .doc = "for all that is created", .normalize = normalize_tags},
          {.name = "capacity_reservation",
           .doc = "a reservation or a capacity block to launch into",
           .normalize = matching("cr-[0-9a-f]+", "the id of a capacity reservation")},
          {.name = "placement_group",
           .doc = "auto, none, or an existing one",
           .fallback = "auto",
           .normalize = name_or({"auto", "none"})},
          {.name = "efa",
           .doc = "whether nodes get Elastic Fabric Adapters",
           .fallback = "auto",
           .choices = {"auto", "true", "false"}}}};
  return kField;
}

Place place_of(const Outline& outline) {
  Place place = Place::of(outline.settings["aws"]);
  if (!place.region.empty()) return place;
  place.region = default_region(place.profile);
  if (place.region.empty())
    throw outline.fault("provider", "there is no AWS region", "add `providers: { aws: { region: us-east-1 } }`");
  place.region = normalize_region(place.region).text();
  const std::lock_guard lock(assumed_mutex);
  assumed_regions.insert(place.region);
  return place;
}

bool is_assumed(const std::string& region) {
  const std::lock_guard lock(assumed_mutex);
  return assumed_regions.contains(region);
}

Map common_inputs(const Outline& outline) {
  const Value& settings = outline.settings["aws"];
  return {{"region", place_of(outline).region}, {"profile", settings["profile"]}, {"tags", settings["tags"].map()}};
}

Value normalize_size(const Value& value) {
  if (const auto size = parse_gibibytes(value.str())) return *size;
  throw Error(cat('`', printable(value.str()), "` is not a size"), "write it as in 200GB or 1.5TB");
}

}  // namespace ingot::aws
