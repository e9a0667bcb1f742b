// The IAM actions that REST requests need, for messages.
#pragma once

#include "providers/aws/api/client.h"

namespace ingot::aws {

std::string s3_action(const std::string& bucket, const RestRequest& request);
std::string efs_action(const RestRequest& request);

}  // namespace ingot::aws
