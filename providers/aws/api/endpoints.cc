#include "providers/aws/api/endpoints.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/regex.h"
#include "base/url.h"

namespace ingot::aws {
namespace {

constexpr Partition kCommercial{"aws", "amazonaws.com", "api.aws", "iam", "iam.global", "us-east-1", "aws.amazon.com"};
constexpr Partition kChina{"aws-cn",         "amazonaws.com.cn", "api.amazonwebservices.com.cn",
                           "iam.cn-north-1", "iam.global",       "cn-north-1",
                           "amazonaws.cn"};
constexpr Partition kGovernment{"aws-us-gov",    "amazonaws.com",       "api.aws", "iam.us-gov", "iam.us-gov",
                                "us-gov-west-1", "amazonaws-us-gov.com"};

constexpr ServiceFacts kServices[] = {
    {"ec2", "ec2", "2016-11-15"},
    {"iam", "iam", "2010-05-08"},
    {"sts", "sts", "2011-06-15"},
    {"ssm", "ssm", "AmazonSSM"},
    {"servicequotas", "service_quotas", "ServiceQuotasV20190624"},
    {"tagging", "resource_groups_tagging_api", "ResourceGroupsTaggingAPI_20170126"},
    {"elasticfilesystem", "efs"},
    {"s3", "s3"},
    {"portal.sso", "sso"},
    {"oidc", "sso_oidc"},
    {"signin", "signin"},
};

std::string own_host(std::string_view service, const std::string& region, bool fips, bool dual_stack) {
  const Partition& partition = partition_of(region);
  const bool government = &partition == &kGovernment;
  const std::string_view domain = dual_stack ? partition.dual_stack_domain : partition.domain;
  std::string_view mark = fips ? "-fips" : "";
  if (service == "s3") return cat("s3", mark, dual_stack ? ".dualstack." : ".", region, '.', partition.domain);
  if (service == "iam") {
    const std::string_view host = dual_stack ? partition.iam_dual_stack_host : partition.iam_host;
    return cat("iam", government ? "" : mark, host.substr(service.size()), '.', domain);
  }
  if (service == "signin" && !dual_stack && (!fips || government))
    return cat(region, ".signin", mark, '.', partition.sign_in_domain);
  if (service == "elasticfilesystem" && dual_stack) service = "efs";
  // In GovCloud, most services' usual hosts meet FIPS.
  if (government && !dual_stack && service != "elasticfilesystem" && service != "tagging") mark = "";
  return cat(service, mark, '.', region, '.', domain);
}

std::string checked_url(std::string text, std::string_view service) {
  while (text.ends_with('/')) text.pop_back();
  const Url url(text);
  if (!url.is_web_address() || url.authority.contains('@') || text.find_first_of("?#") != std::string::npos) {
    throw Error(cat("the endpoint that is set for AWS's ", service, " is not a plain http:// or https:// address"),
                "write it as https://HOST[:PORT][/PATH], in AWS_ENDPOINT_URL or the profile's `endpoint_url`");
  }
  const bool usual_port = url.port() == (url.scheme == "https" ? 443 : 80);
  const std::string host = url.host().contains(':') ? cat('[', url.host(), ']') : url.host();
  return cat(url.scheme, "://", host, usual_port ? "" : cat(':', url.port()), url.path);
}

}  // namespace

const Partition& partition_of(std::string_view region) {
  if (region.starts_with("cn-")) return kChina;
  return region.starts_with("us-gov-") ? kGovernment : kCommercial;
}

const ServiceFacts& facts_of(std::string_view service) {
  const auto* found = std::ranges::find(kServices, service, &ServiceFacts::name);
  if (found == std::end(kServices)) throw Error(cat("Ingot does not know AWS's service `", service, '`'));
  return *found;
}

bool is_region_name(std::string_view text) {
  static const Regex kName("[A-Za-z0-9][A-Za-z0-9_-]{0,62}");
  return kName.full_match(text).has_value();
}

std::string configured_endpoint(const Profile& profile, std::string_view service) {
  if (profile.flag("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "ignore_configured_endpoint_urls")) return {};
  const std::string_view setting = facts_of(service).setting;
  std::string variable = cat("AWS_ENDPOINT_URL_", setting);
  for (char& letter : variable) letter = static_cast<char>(std::toupper(letter));
  std::string url = env(variable);
  if (url.empty()) url = env("AWS_ENDPOINT_URL");
  if (url.empty()) url = profile.linked("services", "services")(cat(setting, ".endpoint_url"));
  if (url.empty()) url = profile["endpoint_url"];
  return url.empty() ? url : checked_url(url, service);
}

Endpoint endpoint_of(const Profile& profile, std::string_view service, std::string region, const std::string& custom) {
  if (region.empty() && service != "s3" && service != "sts" && service != "iam")
    throw Error("no AWS region is set", "set `region` under `providers.aws`, or AWS_REGION");
  if (region.empty()) region = "us-east-1";
  if (!is_region_name(region))
    throw Error(cat('`', printable(region), "` is not the name of an AWS region"), "a name looks like us-east-1");
  if (service == "iam") region = partition_of(region).iam_region;
  if (std::string url = custom.empty() ? configured_endpoint(profile, service) : checked_url(custom, service);
      !url.empty())
    return {std::move(url), std::move(region), true};
  return {"https://" + own_host(service, region, profile.flag("AWS_USE_FIPS_ENDPOINT", "use_fips_endpoint"),
                                profile.flag("AWS_USE_DUALSTACK_ENDPOINT", "use_dualstack_endpoint")),
          region};
}

bool is_path_style(const Profile& profile, const Endpoint& s3, const std::string& bucket) {
  // A certificate for *.s3… does not cover a name with dots.
  static const Regex kLabel("[a-z0-9][a-z0-9-]{1,61}[a-z0-9]");
  const std::string style = profile["s3.addressing_style"];
  const bool dots_fit = style == "virtual" && s3.url.starts_with("http:");
  return !kLabel.full_match(dots_fit ? replace_all(bucket, ".", "-") : bucket) || style == "path" ||
         (s3.custom && style != "virtual");
}

Endpoint bucket_endpoint(const Profile& profile, Endpoint s3, const std::string& bucket) {
  static const Regex kName("[A-Za-z0-9][A-Za-z0-9._-]{0,254}");
  if (bucket.empty()) return s3;
  if (!kName.full_match(bucket))
    throw Error(cat('`', printable(bucket), "` is not the name of a bucket"), "use letters, digits, dots and dashes");
  if (is_path_style(profile, s3, bucket))
    s3.url += cat('/', bucket);
  else
    s3.url.insert(s3.url.find("//") + 2, cat(bucket, '.'));
  return s3;
}

}  // namespace ingot::aws
