#include "providers/aws/import/importer.h"

#include <algorithm>

#include "base/json.h"
#include "base/regex.h"
#include "engine/state/state.h"
#include "providers/aws/aws_type.h"
#include "providers/aws/import/descriptions.h"
#include "providers/aws/settings.h"
#include "providers/aws/storage/bucket.h"
#include "providers/aws/storage/efs.h"
#include "providers/aws/storage/volume.h"

namespace ingot::aws {
namespace {

void tag_in_ec2(Client& client, const std::string& id, const Map& tags) {
  client.ec2("CreateTags", {{"ResourceId", List{id}}, {"Tag", tag_list(tags)}});
}

void adopt_volume(Client& client, const std::string& id, const Map& tags) {
  tag_in_ec2(client, id, tags);
  // Storage outlives its node.
  const Value volume = look_at_volume(client, id), attachment = attachment_of(volume);
  if (attachment["deleteOnTermination"] == Value("true"))
    Volume(client, volume).attach(attachment["instanceId"].text());
}

void tag_file_system(Client& client, const std::string& id, const Map& tags) {
  client.efs(
      {.method = "POST", .path = efs_path("resource-tags/", id), .body = to_json(Map{{"Tags", tag_list(tags)}})});
}

void tag_bucket(Client& client, const std::string& id, const Map& tags) {
  const Bucket bucket(client, id);
  Map all = bucket.tags().value_or(Map());
  all.update(tags);
  bucket.set_tags(all);
}

struct Importable {
  const char* type;
  const char* id_pattern;
  const char* terraform_type;
  // Terraform's types that start so are parts of the object that this attribute names.
  const char *parts_prefix, *parts_attribute;
  Description (*describe)(Client&, const std::string& id, const Value& shared);
  void (*adopt)(Client&, const std::string& id, const Map& tags);
};

constexpr Importable kImportables[] = {
    {"aws.node", "i-[0-9a-f]+", "aws_instance", "aws_ec2_instance_", "instance_id", describe_instance, tag_in_ec2},
    {"aws.disk", "vol-[0-9a-f]+", "aws_ebs_volume", "aws_volume_attachment", "volume_id", describe_volume,
     adopt_volume},
    {"aws.shared", "fs-[0-9a-f]+", "aws_efs_file_system", "aws_efs_", "file_system_id", describe_file_system,
     tag_file_system},
    // Whatever else has the form of an id is more likely one, such as a VPC's, than the name of a bucket.
    {"aws.bucket", "(?![a-z]+-[0-9a-f]{8,17}$)[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]", "aws_s3_bucket", "aws_s3_bucket_",
     "bucket", describe_bucket, tag_bucket}};

const Importable& importable(std::string_view type) {
  return *std::ranges::find(kImportables, type, &Importable::type);
}

// arn:PARTITION:SERVICE:REGION:ACCOUNT:RESOURCE
std::string arn_field(const std::string& arn, size_t field) {
  const Strings fields = split(arn, ':');
  return fields.size() == 6 && fields[0] == "arn" ? fields[field] : "";
}

// Those that `tags` takes. The rest, and the name, stay on the object all the same.
Map users_tags(const Map& all) {
  const Field& field = *find_field(settings_field().fields, "tags");
  Strings keys = all.keys();
  std::erase(keys, "Name");
  std::ranges::sort(keys);
  Value tags = Map();
  for (const std::string& key : keys) {
    try {
      tags = field.normalize(overlay(tags, {{key, all[key]}}));
    } catch (const Error&) {
      continue;  // reserved, one too many, or with characters that only EC2 allows
    }
  }
  return tags.map();
}

class AwsImporter : public Importer {
 public:
  std::string provider() const override { return "aws"; }

  std::optional<CloudObject> identify(const std::string& text) const override {
    std::string id = lower(text);
    if (id.starts_with("s3://")) {
      id = id.substr(5, id.find_last_not_of('/') - 4);
      return id.empty() || id.contains('/') ? std::nullopt : std::optional(CloudObject{"aws.bucket", id});
    }
    const std::string region = arn_field(id, 3);
    if (const std::string resource = arn_field(id, 5); !resource.empty()) id = resource.substr(resource.rfind('/') + 1);
    for (const Importable& kind : kImportables) {
      if (Regex(kind.id_pattern).full_match(id)) return CloudObject{kind.type, id, {region}};
    }
    return std::nullopt;
  }

  std::optional<CloudObject> identify(const TerraformObject& object) const override {
    auto text = [&](const char* name) {
      return object.attributes[name].is_text() ? object.attributes[name].text() : "";
    };
    for (const Importable& kind : kImportables) {
      const bool is_whole = object.type == kind.terraform_type;
      if (!is_whole && object.type.starts_with(kind.parts_prefix)) return CloudObject{.id = text(kind.parts_attribute)};
      if (!is_whole || text("id").empty()) continue;
      // Before version 6, the provider kept a region only for buckets, whose ARNs have none.
      return CloudObject{kind.type, text("id"), {text("region").empty() ? arn_field(text("arn"), 3) : text("region")}};
    }
    return std::nullopt;
  }

  std::string default_region(const std::string& profile) const override { return aws::default_region(profile); }

  Description describe(const CloudObject& object, const Value& shared) override {
    Description description = importable(object.type).describe(client_at(object.place), object.id, shared);
    const Place place{description.settings["aws"]["region"].text(), object.place.profile};
    description.object = tagged_object(description.tags, object.id, place_inputs(place), {{"id", object.id}});
    description.project = description.tags[kProjectTag].text();
    description.tags = users_tags(description.tags);

    Map settings = {{"provider", "aws"}};
    if (object.type != "aws.node") settings.set("kind", object.type.substr(object.type.find('.') + 1));
    settings.update(description.settings);
    if (place.profile != shared["profile"].text()) {
      Map own = settings["aws"].map();
      own.set("profile", place.profile);
      settings.set("aws", std::move(own));
    }
    description.settings = std::move(settings);
    return description;
  }

  void adopt(const std::string& type, const Call& call, bool had_no_owner) override {
    Map tags = object_tags(call);
    if (had_no_owner) tags.set(kImportedTag, "true");
    importable(type).adopt(client_at(Place::of(call.inputs)), call.outputs["id"].text(), tags);
  }
};

}  // namespace

std::unique_ptr<Importer> make_importer() { return std::make_unique<AwsImporter>(); }

}  // namespace ingot::aws
