// A team's state in S3, or in a store that is like it.
#include <set>

#include "base/as_list.h"
#include "base/parallel.h"
#include "providers/aws/api/client.h"
#include "providers/cloud/api_time.h"
#include "providers/cloud/lag.h"
#include "providers/state/team_blobs.h"

namespace ingot {
namespace {

constexpr int kForbidden = 403, kNotFound = 404, kConflict = 409, kPreconditionFailed = 412, kNotImplemented = 501;
constexpr const char* kFirstRegion = "us-east-1";

Place place_of(const StateLocation& location) {
  Place place = Place::of(location.settings);
  if (place.region.empty()) place.region = aws::default_region(place.profile);
  if (place.region.empty()) place.region = kFirstRegion;
  return place;
}

std::optional<int64_t> time_in(const HttpResponse& response, const std::string& header) {
  const auto found = response.headers.find(header);
  return found == response.headers.end() ? std::nullopt : parse_timestamp(found->second);
}

std::string document(std::string_view root, std::string_view content) {
  return cat('<', root, R"( xmlns="http://s3.amazonaws.com/doc/2006-03-01/">)", content, "</", root, '>');
}

class S3Blobs : public Blobs {
 public:
  S3Blobs(const StateLocation& location, const BlobAccess& access)
      : url_(location.url),
        bucket_(location.container()),
        prefix_(location.path().empty() ? "" : location.path() + '/'),
        client_(place_of(location), {access.downloads, location.settings["endpoint"].text()}) {}

  std::optional<Blob> get(const std::string& name) override {
    if (!written_.contains(name)) return read(name);
    // For a quarter of an hour after versioning is turned on, S3 may now and then deny having what it was just given.
    std::optional<Blob> blob;
    look_past_lag(epoch_seconds(), [&] { return (blob = read(name)) ? Value(true) : Value(); });
    return blob;
  }

  std::optional<std::string> put(const std::string& name, const std::string& bytes,
                                 const std::string& expected) override {
    const Map condition = expected.empty() ? Map{{"If-None-Match", "*"}} : Map{{"If-Match", expected}};
    try {
      std::string tag = tag_of(send({.path = prefix_ + name, .headers = condition, .body = bytes}));
      written_.insert(name);
      return tag;
    } catch (const ApiError& error) {
      if (error.status == kPreconditionFailed || error.status == kConflict || error.code == "NoSuchKey")
        return std::nullopt;
      if (error.status == kNotImplemented)
        throw Error(url_ + " has no conditional writes", "use a store that has them, or an ssh:// folder");
      fail("write", error);
    }
  }

  Strings list(const std::string& prefix) override {
    const HttpResponse response = client_.s3(bucket_, {.query = {{"list-type", "2"}, {"prefix", prefix_ + prefix}}});
    const Value contents = aws::parse_xml(response.body)["Contents"];
    Strings names;
    for (const Value& object : as_list(contents)) {
      const std::string& key = object["Key"].text();
      if (key.starts_with(prefix_ + prefix)) names.push_back(key.substr(prefix_.size()));
    }
    return names;
  }

  void remove(const Strings& names) override {
    constexpr size_t kAtOnce = 16;
    for (const std::string& name : names) written_.erase(name);
    parallel_for(names.size(), kAtOnce, [&](size_t i) {
      try {
        client_.s3(bucket_, {.method = "DELETE", .path = prefix_ + names[i]});
      } catch (const ApiError& error) {
        if (error.status != kNotFound) throw;
      }
    });
  }

  void create_container() override {
    const std::string& region = client_.place().region;
    const std::string constraint = cat("<LocationConstraint>", region, "</LocationConstraint>");
    try {
      send({.body = region == kFirstRegion ? "" : document("CreateBucketConfiguration", constraint)});
    } catch (const ApiError& error) {
      // By a teammate at this moment, or by an attempt whose answer was lost.
      if (error.code != "BucketAlreadyOwnedByYou" && error.code != "OperationAborted") throw;
    }
    configure("publicAccessBlock", "PublicAccessBlockConfiguration",
              "<BlockPublicAcls>true</BlockPublicAcls><IgnorePublicAcls>true</IgnorePublicAcls>"
              "<BlockPublicPolicy>true</BlockPublicPolicy><RestrictPublicBuckets>true</RestrictPublicBuckets>");
    configure("encryption", "ServerSideEncryptionConfiguration",
              "<Rule><ApplyServerSideEncryptionByDefault><SSEAlgorithm>AES256</SSEAlgorithm>"
              "</ApplyServerSideEncryptionByDefault></Rule>");
    // Every write leaves an old version, which would be paid for for ever.
    configure("lifecycle", "LifecycleConfiguration",
              "<Rule><ID>ingot-old-writes</ID><Filter><Prefix></Prefix></Filter><Status>Enabled</Status>"
              "<Expiration><ExpiredObjectDeleteMarker>true</ExpiredObjectDeleteMarker></Expiration>"
              "<NoncurrentVersionExpiration><NoncurrentDays>30</NoncurrentDays></NoncurrentVersionExpiration></Rule>");
    configure("versioning", "VersioningConfiguration", "<Status>Enabled</Status>");
  }

 private:
  std::optional<Blob> read(const std::string& name) {
    try {
      HttpResponse response = client_.s3(bucket_, {.path = prefix_ + name});
      const auto now = time_in(response, "date"), written = time_in(response, "last-modified");
      Blob blob{std::move(response.body), tag_of(response)};
      if (now && written) blob.age = std::chrono::seconds(*now - *written);
      return blob;
    } catch (const ApiError& error) {
      // Any other 404 may come from a proxy or a wrong endpoint.
      if (error.code == "NoSuchKey") return std::nullopt;
      fail("read", error);
    }
  }

  HttpResponse send(aws::RestRequest request) {
    request.method = "PUT";
    return client_.s3(bucket_, request);
  }

  void configure(const std::string& setting, std::string_view root, std::string_view content) {
    wait_for(cat("the new bucket `", bucket_, '`'), std::chrono::seconds(60), [&] {
      try {
        send({.query = {{setting, ""}}, .body = document(root, content)});
      } catch (const ApiError& error) {
        if (error.code == "NoSuchBucket" || error.status == kConflict) return false;
        // Other stores lack some of these settings, and their buckets start private.
        if (client_.custom_endpoint("s3").empty() || error.status == 0 || error.status == kForbidden) {
          throw Error(cat("the bucket `", bucket_, "` was created, but setting its ", setting,
                          " failed: ", describe(error).message),
                      "give it the settings that docs/state.md lists, and run the command again");
        }
      }
      return true;
    });
  }

  std::string tag_of(const HttpResponse& response) const {
    const auto found = response.headers.find("etag");
    if (found == response.headers.end() || found->second.empty())
      throw Error(url_ + " answers with no ETag, so it cannot hold a state", "check `endpoint`");
    // A proxy that compresses the answer marks the tag as weak.
    return found->second.starts_with("W/") ? found->second.substr(2) : found->second;
  }

  [[noreturn]] void fail(std::string_view action, const ApiError& error) const {
    if (error.code == "NoSuchBucket") throw MissingContainer(cat("the bucket `", bucket_, '`'));
    const Diagnostic cause = describe(error);
    throw Error(cat("cannot ", action, " the state at ", url_, ": ", cause.message),
                error.code == "AccessDenied" ? "check the bucket's name. Reading takes s3:GetObject and s3:ListBucket, "
                                               "and writing also s3:PutObject and s3:DeleteObject"
                                             : cause.hint);
  }

  const std::string url_, bucket_, prefix_;
  aws::Client client_;
  std::set<std::string> written_;
};

}  // namespace

std::unique_ptr<Blobs> s3_blobs(const StateLocation& location, const BlobAccess& access) {
  return std::make_unique<S3Blobs>(location, access);
}

}  // namespace ingot
