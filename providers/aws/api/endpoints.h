// Where AWS's services are, and how each is spoken to.
#pragma once

#include "providers/aws/api/profile.h"

namespace ingot::aws {

struct Partition {
  std::string_view name, domain, dual_stack_domain;
  std::string_view iam_host, iam_dual_stack_host, iam_region;
  std::string_view sign_in_domain;
};
const Partition& partition_of(std::string_view region);

struct ServiceFacts {
  std::string_view name;     // also in signatures and IAM actions, and as a rule the first label of its host
  std::string_view setting;  // in AWS_ENDPOINT_URL_… and [services]
  std::string_view version;  // the Version of a query, or the prefix of a JSON call's target
};
const ServiceFacts& facts_of(std::string_view service);

struct Endpoint {
  std::string url;     // with no slash at its end
  std::string region;  // that requests are signed for
  bool custom = false;
};

bool is_region_name(std::string_view text);
// What the environment or the profile puts in the place of AWS's own, or empty.
std::string configured_endpoint(const Profile& profile, std::string_view service);
// `custom` goes before the configured one. Throws Error on a bad region or URL.
Endpoint endpoint_of(const Profile& profile, std::string_view service, std::string region,
                     const std::string& custom = {});

// Whether the bucket's name goes in the path, and not in the host.
bool is_path_style(const Profile& profile, const Endpoint& s3, const std::string& bucket);
// Throws Error on a name that no bucket can have.
Endpoint bucket_endpoint(const Profile& profile, Endpoint s3, const std::string& bucket);

}  // namespace ingot::aws
