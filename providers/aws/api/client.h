// AWS's APIs in one region, with one profile's credentials.
#pragma once

#include "base/value.h"
#include "engine/cloud.h"
#include "providers/cloud/api.h"

namespace ingot::aws {

struct Credentials {
  std::string key_id, secret, token;
  int64_t expires = 0;  // in seconds since 1970; 0 if they do not say
  std::string source;   // where they were found, for messages
};

struct RestRequest {
  std::string method = "GET";
  std::string path;  // not escaped. For S3 it is the object's key, with no slash in front
  Map query;
  Map headers;
  std::string body;
  Repeat repeat = Repeat::safe;
};

// How the process reaches AWS. Set before the first call.
struct Access {
  std::function<Downloads()> downloads = [] { return Downloads(); };  // the project's proxy and certificates
  std::string endpoint;                                               // for a store that is only like S3
};

// Any thread may call. Each call signs, retries what is worth it, and throws ApiError unless the answer is a success.
//
// Parameters go by their names on the wire. Maps nest and lists are numbered as the service's protocol has it, and
// nulls are left out: {{"Filter", List{Map{{"Name", "a"}, {"Value", List{"b"}}}}}} is
// Filter.1.Name=a&Filter.1.Value.1=b. An XML answer comes without its outer elements, also by the names on the wire. An
// element whose children are all `item` or `member`, or that is repeated, is a list; an empty one is null; every other
// leaf is text.
class Client {
 public:
  // Does no I/O. An empty profile is the AWS CLI's choice.
  explicit Client(Place place, Access access = {});
  ~Client();

  Value ec2(std::string_view action, const Map& parameters = {}, Repeat repeat = Repeat::safe);
  // The items of the list with this name, from every page.
  List ec2_all(std::string_view action, const Map& parameters, std::string_view list);
  // `iam` or `sts`.
  Value query(std::string_view service, std::string_view action, const Map& parameters = {},
              Repeat repeat = Repeat::safe);
  // `ssm`, `servicequotas` or `tagging`.
  Value json(std::string_view service, std::string_view action, const Map& parameters = {},
             Repeat repeat = Repeat::safe);
  // The path starts with /2015-02-01, and the body and the answer are JSON.
  Value efs(const RestRequest& request);
  // An empty bucket is the service itself.
  HttpResponse s3(const std::string& bucket, const RestRequest& request);

  const Place& place() const;
  // aws, aws-cn or aws-us-gov; and amazonaws.com or amazonaws.com.cn.
  std::string partition() const;
  std::string domain() const;
  // The URL that the user set for the service, or empty if it is AWS's own.
  std::string custom_endpoint(std::string_view service) const;
  // Where the bucket is, as far as S3 has said: the URL with no bucket in it, and the region that requests are signed
  // for.
  struct BucketHome {
    std::string url, region;
    bool path_style = false;
  };
  BucketHome bucket_home(const std::string& bucket) const;
  // Asked for once.
  const std::string& account();
  // Renewed before they expire.
  Credentials credentials();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

// One for each place, for the life of the process.
Client& client_at(const Place& place);
void set_access(Access access);

// The region that the environment or the profile names; empty if none does. Runs no command.
std::string default_region(const std::string& profile);

// Whether an ApiError's code says that AWS lacks the hardware, there and now.
bool is_no_capacity(std::string_view code);

// As the client reads it. Throws Error.
Value parse_xml(std::string_view text);
std::string xml_escaped(std::string_view text);

}  // namespace ingot::aws
