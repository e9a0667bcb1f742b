#include "providers/aws/storage/bucket.h"

#include <algorithm>

#include "base/as_list.h"
#include "base/url.h"
#include "providers/aws/storage/storage_type.h"
#include "providers/cloud/lag.h"

namespace ingot::aws {
namespace {

constexpr const char* kBlocks[] = {"BlockPublicAcls", "IgnorePublicAcls", "BlockPublicPolicy", "RestrictPublicBuckets"};

std::string element(std::string_view name, std::string_view content) {
  return cat('<', name, '>', content, "</", name, '>');
}

std::string document(std::string_view name, std::string_view content) {
  return cat('<', name, R"( xmlns="http://s3.amazonaws.com/doc/2006-03-01/">)", content, "</", name, '>');
}

std::string tag_elements(const Map& tags) {
  std::string text;
  for (const auto& [key, value] : tags)
    text += element("Tag", element("Key", xml_escaped(key)) + element("Value", xml_escaped(value.text())));
  return text;
}

List items_of(const Value& value) { return value.is_null() ? List() : as_list(value); }

// XML cannot hold most control characters, and readers differ on white space at the ends.
bool suits_xml(std::string_view key) {
  return trim(key) == key && std::ranges::none_of(key, [](unsigned char c) { return c < ' '; });
}

}  // namespace

Map Bucket::outputs() const {
  const std::string endpoint = client_.custom_endpoint("s3");
  return {{"bucket", name_},
          {"arn", cat("arn:", client_.partition(), ":s3:::", name_)},
          {"endpoint", endpoint.empty() ? Value() : Value(endpoint)}};
}

bool Bucket::is_taken() const {
  return unless_code({"NotFound", "NoSuchBucket"},
                     [&] { unless_code({"Forbidden"}, [&] { client_.s3(name_, {.method = "HEAD"}); }); });
}

std::optional<Map> Bucket::tags() const {
  Map tags;
  const bool exists = unless_code({"NoSuchBucket"}, [&] {
    unless_code({"NoSuchTagSet"}, [&] {
      tags = tags_in(items_of(parse_xml(client_.s3(name_, {.query = {{"tagging", ""}}}).body)["TagSet"]["Tag"]));
    });
  });
  return exists ? std::optional(tags) : std::nullopt;
}

bool Bucket::is_private() const {
  Value blocks;
  unless_code({"NoSuchPublicAccessBlockConfiguration", "NoSuchBucket"},
              [&] { blocks = parse_xml(client_.s3(name_, {.query = {{"publicAccessBlock", ""}}}).body); });
  return std::ranges::all_of(kBlocks, [&](const char* block) { return lower(blocks[block].text()) == "true"; });
}

void Bucket::create(const Map& tags) const {
  const std::string& region = client_.place().region;
  const std::string place = region == "us-east-1" ? "" : element("LocationConstraint", region);
  const std::string body = document("CreateBucketConfiguration", place + element("Tags", tag_elements(tags)));
  unless_code({"BucketAlreadyOwnedByYou"}, [&] { client_.s3(name_, {.method = "PUT", .body = body}); });
}

void Bucket::put(std::string_view setting, std::string_view name, std::string_view content) const {
  retry_while({"NoSuchBucket"}, listing_lag(), [&] {
    client_.s3(name_, {.method = "PUT", .query = {{std::string(setting), ""}}, .body = document(name, content)});
  });
}

void Bucket::set_tags(const Map& tags) const { put("tagging", "Tagging", element("TagSet", tag_elements(tags))); }

void Bucket::make_private() const {
  std::string blocks;
  for (const char* block : kBlocks) blocks += element(block, "true");
  put("publicAccessBlock", "PublicAccessBlockConfiguration", blocks);
}

void Bucket::set_defaults() const {
  put("encryption", "ServerSideEncryptionConfiguration",
      element("Rule", element("ApplyServerSideEncryptionByDefault", element("SSEAlgorithm", "AES256"))));
  put("lifecycle", "LifecycleConfiguration",
      element("Rule", cat(element("ID", "abandoned-uploads"), element("Filter", element("Prefix", "")),
                          element("Status", "Enabled"),
                          element("AbortIncompleteMultipartUpload", element("DaysAfterInitiation", "7")))));
}

size_t Bucket::remove_some_objects() const {
  const Value page = parse_xml(client_.s3(name_, {.query = {{"versions", ""}, {"encoding-type", "url"}}}).body);
  List versions = items_of(page["Version"]);
  versions.append_range(items_of(page["DeleteMarker"]));
  std::string batch;
  for (const Value& version : versions) {
    const std::string& spelt = version["Key"].text();
    const std::string key = page["EncodingType"].is_text() ? percent_decoded(replace_all(spelt, "+", " ")) : spelt;
    if (suits_xml(key)) {
      batch += element(
          "Object", element("Key", xml_escaped(key)) + element("VersionId", xml_escaped(version["VersionId"].text())));
    } else {
      client_.s3(name_, {.method = "DELETE", .path = key, .query = {{"versionId", version["VersionId"]}}});
    }
  }
  if (batch.empty()) return versions.size();
  const RestRequest request{
      .method = "POST", .query = {{"delete", ""}}, .body = document("Delete", element("Quiet", "true") + batch)};
  if (const List refused = items_of(parse_xml(client_.s3(name_, request).body)["Error"]); !refused.empty()) {
    throw Error(cat("cannot delete ", printable(refused[0]["Key"].text()), " from ", name_, ": ",
                    refused[0]["Message"].text()));
  }
  return versions.size();
}

void Bucket::remove(const std::function<void(const std::string&)>& progress) const {
  constexpr int64_t kWritersSeconds = 60;
  size_t removed = 0;
  unless_code({"NoSuchBucket"}, [&] {
    retry_while({"BucketNotEmpty"}, kWritersSeconds, [&] {
      while (const size_t some = remove_some_objects()) progress(cat("deleted ", counted(removed += some, "object")));
      client_.s3(name_, {.method = "DELETE"});
    });
  });
}

}  // namespace ingot::aws
