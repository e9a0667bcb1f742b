// Finds credentials where the AWS CLI does, and in its order.
#pragma once

#include "providers/aws/api/service.h"

namespace ingot::aws {

// Looks anew each time. Throws Error, which says what was tried.
Credentials find_credentials(const Surroundings& surroundings);

// One set for each profile and partition, which threads and regions share and which is renewed before it expires.
Signer shared_signer(const Surroundings& surroundings);

// The sources. Each gives nothing if it is not set up, and throws Error if it is and fails.
std::optional<Credentials> sso_credentials(const Surroundings& surroundings);
std::optional<Credentials> login_credentials(const Surroundings& surroundings);
std::optional<Credentials> container_credentials(const Surroundings& surroundings);
// `why_not` is set if it gives nothing.
std::optional<Credentials> instance_credentials(const Profile& profile, std::string& why_not);

// From a map with AccessKeyId and its kin, in any of AWS's spellings. Throws Error, which never quotes it.
Credentials credentials_in(const Value& answer, std::string source);

}  // namespace ingot::aws
