#include "providers/aws/api/client.h"

#include <set>

#include "base/as_list.h"
#include "base/digest.h"
#include "base/encoding.h"
#include "providers/aws/api/actions.h"
#include "providers/aws/api/credentials.h"
#include "providers/aws/api/failures.h"

namespace ingot::aws {
namespace {

// Where S3 says that the bucket is, if its answer means that it was asked in the wrong region.
std::string region_pointed_to(const HttpResponse& response) {
  if (response.status != 301 && response.status != 307 && response.status != 400) return {};
  const auto header = response.headers.find("x-amz-bucket-region");
  const std::string region =
      header == response.headers.end() ? text_or_empty(content_or_null(response.body)["Region"]) : header->second;
  return is_region_name(region) ? region : "";
}

// S3 starts to answer a copy or the end of an upload before it knows the outcome.
bool is_late_failure(const RestRequest& request, const HttpResponse& response) {
  return response.status == 200 && request.method != "GET" && response.body.contains("<Error") &&
         content_or_null(response.body)["Code"].is_text();
}

// S3 requires one for a bucket's settings, and where Object Lock is on.
RestRequest with_checksum(RestRequest request) {
  for (const auto& [name, value] : request.headers) {
    if (lower(name) == "content-md5" || lower(name).starts_with("x-amz-checksum-")) return request;
  }
  if (!request.body.empty()) request.headers.set("Content-MD5", to_base64(Digest("md5").add(request.body).bytes()));
  return request;
}

struct Clients {
  std::mutex mutex;
  Access access;
  std::map<Place, std::unique_ptr<Client>> by_place;
};

// Never destroyed, since threads may still be calling when the process ends.
Clients& clients() {
  static Clients& all = *new Clients;
  return all;
}

}  // namespace

struct Client::Parts {
  const Place place;
  const Access access;

  std::recursive_mutex mutex;
  std::optional<Profile> profile_read;
  std::optional<Surroundings> surroundings_found;
  std::map<std::string, std::unique_ptr<Service>> services;
  std::map<std::string, std::string> bucket_regions;

  std::mutex account_mutex;
  std::string account;

  const Profile& profile() {
    const std::lock_guard lock(mutex);
    if (!profile_read) profile_read.emplace(place.profile);
    return *profile_read;
  }

  std::string region() { return place.region.empty() ? profile().region() : place.region; }

  const Surroundings& surroundings() {
    const std::lock_guard lock(mutex);
    if (surroundings_found) return *surroundings_found;
    Downloads downloads = access.downloads();
    downloads.ca_bundle += profile().ca_bundle();
    return surroundings_found.emplace(profile(), region(), std::move(downloads));
  }

  std::string custom(std::string_view service) const { return service == "s3" ? access.endpoint : ""; }

  Service& service(std::string_view name) {
    const std::lock_guard lock(mutex);
    std::unique_ptr<Service>& known = services[std::string(name)];
    if (known) return *known;
    try {
      known = std::make_unique<Service>(surroundings(), name, shared_signer(surroundings()), custom(name));
    } catch (const Error& error) {
      throw ApiError(describe(error).message, describe(error).hint, 0, "", false);
    }
    return *known;
  }

  Endpoint s3_endpoint(const std::string& bucket) {
    const std::lock_guard lock(mutex);
    const auto learnt = bucket_regions.find(bucket);
    return endpoint_of(profile(), "s3", learnt == bucket_regions.end() ? region() : learnt->second, custom("s3"));
  }
};

Client::Client(Place place, Access access) : parts_(std::make_unique<Parts>(std::move(place), std::move(access))) {}

Client::~Client() = default;

Value Client::ec2(std::string_view action, const Map& parameters, Repeat repeat) {
  return query("ec2", action, parameters, repeat);
}

List Client::ec2_all(std::string_view action, const Map& parameters, std::string_view list) {
  List items;
  Map asked = parameters;
  for (std::set<std::string> seen;;) {
    const Value page = ec2(action, asked);
    if (!page[list].is_null()) items.append_range(as_list(page[list]));
    const std::string& token = page["nextToken"].text();
    if (token.empty()) return items;
    if (!seen.insert(token).second)
      throw ApiError(cat("ec2:", action, " gave the same page twice"), "", 200, "", false);
    asked.set("NextToken", token);
  }
}

Value Client::query(std::string_view service, std::string_view action, const Map& parameters, Repeat repeat) {
  return parts_->service(service).query(action, parameters, repeat);
}

Value Client::json(std::string_view service, std::string_view action, const Map& parameters, Repeat repeat) {
  return parts_->service(service).json(action, parameters, repeat);
}

Value Client::efs(const RestRequest& request) {
  return parts_->service("elasticfilesystem").rest_json(efs_action(request), request);
}

HttpResponse Client::s3(const std::string& bucket, const RestRequest& request) {
  RestRequest sent = with_checksum(request);
  if (!sent.path.empty()) sent.path.insert(0, "/");
  const std::string action = s3_action(bucket, request);
  std::string region;
  auto endpoint = [&] {
    Endpoint found = bucket_endpoint(parts_->profile(), parts_->s3_endpoint(bucket), bucket);
    region = found.region;
    return found;
  };
  auto read = [&](const HttpResponse& response) -> std::optional<ApiVerdict> {
    if (is_late_failure(request, response)) return judge_failure(response, "s3:" + action);
    const std::string home = region_pointed_to(response);
    if (home.empty() || home == region || action == "CreateBucket" || &partition_of(home) != &partition_of(region))
      return std::nullopt;
    const std::lock_guard lock(parts_->mutex);
    parts_->bucket_regions[bucket] = home;
    return ApiVerdict{ApiVerdict::Kind::corrected, "PermanentRedirect", cat("the bucket is said to be in ", home)};
  };
  return parts_->service("s3").send({action, sent, endpoint, read});
}

const Place& Client::place() const { return parts_->place; }

std::string Client::partition() const { return std::string(partition_of(parts_->region()).name); }

std::string Client::domain() const { return std::string(partition_of(parts_->region()).domain); }

std::string Client::custom_endpoint(std::string_view service) const {
  if (service == "efs") service = "elasticfilesystem";
  const std::string given = parts_->custom(service);
  return given.empty() ? configured_endpoint(parts_->profile(), service) : given;
}

Client::BucketHome Client::bucket_home(const std::string& bucket) const {
  const Endpoint endpoint = parts_->s3_endpoint(bucket);
  return {endpoint.url, endpoint.region, is_path_style(parts_->profile(), endpoint, bucket)};
}

const std::string& Client::account() {
  const std::lock_guard lock(parts_->account_mutex);
  if (parts_->account.empty()) parts_->account = query("sts", "GetCallerIdentity")["Account"].text();
  return parts_->account;
}

Credentials Client::credentials() { return shared_signer(parts_->surroundings())(nullptr); }

Client& client_at(const Place& place) {
  const std::lock_guard lock(clients().mutex);
  std::unique_ptr<Client>& client = clients().by_place[place];
  // A client may be made before the project has been read.
  auto downloads = [] {
    const std::lock_guard held(clients().mutex);
    return clients().access.downloads();
  };
  if (!client) client = std::make_unique<Client>(place, Access{downloads, clients().access.endpoint});
  return *client;
}

void set_access(Access access) {
  const std::lock_guard lock(clients().mutex);
  clients().access = std::move(access);
}

std::string default_region(const std::string& profile) { return Profile(profile).region(); }

}  // namespace ingot::aws
