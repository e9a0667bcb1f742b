#include "providers/aws/api/actions.h"

namespace ingot::aws {
namespace {

// Each is read by Get…, and set or removed by Put….
constexpr std::pair<std::string_view, std::string_view> kBucketSettings[] = {
    {"tagging", "BucketTagging"},
    {"versioning", "BucketVersioning"},
    {"location", "BucketLocation"},
    {"policy", "BucketPolicy"},
    {"publicAccessBlock", "BucketPublicAccessBlock"},
    {"ownershipControls", "BucketOwnershipControls"},
    {"encryption", "EncryptionConfiguration"},
    {"lifecycle", "LifecycleConfiguration"}};

struct EfsActions {
  std::string_view part, get, change, remove;
};
// The first whose part is in the path.
constexpr EfsActions kEfsActions[] = {
    {"/lifecycle-configuration", "DescribeLifecycleConfiguration", "PutLifecycleConfiguration"},
    {"/backup-policy", "DescribeBackupPolicy", "PutBackupPolicy"},
    {"/policy", "DescribeFileSystemPolicy", "PutFileSystemPolicy", "DeleteFileSystemPolicy"},
    {"/security-groups", "DescribeMountTargetSecurityGroups", "ModifyMountTargetSecurityGroups"},
    {"/resource-tags", "ListTagsForResource", "TagResource", "UntagResource"},
    {"/mount-targets", "DescribeMountTargets", "CreateMountTarget", "DeleteMountTarget"},
    {"/file-systems/", "DescribeFileSystems", "UpdateFileSystem", "DeleteFileSystem"},
    {"/file-systems", "DescribeFileSystems", "CreateFileSystem"}};

}  // namespace

std::string s3_action(const std::string& bucket, const RestRequest& request) {
  const bool reads = request.method == "GET" || request.method == "HEAD", removes = request.method == "DELETE";
  auto has = [&](std::string_view name) { return !request.query[name].is_null(); };
  if (bucket.empty()) return "ListAllMyBuckets";
  if (removes && has("uploadId")) return "AbortMultipartUpload";
  if (!request.path.empty())
    return cat(reads ? "Get" : removes ? "Delete" : "Put", "Object", has("versionId") ? "Version" : "");
  for (const auto& [name, setting] : kBucketSettings) {
    if (has(name)) return cat(reads ? "Get" : "Put", setting);
  }
  if (has("delete")) return "DeleteObject";
  if (reads)
    return has("versions") ? "ListBucketVersions" : has("uploads") ? "ListBucketMultipartUploads" : "ListBucket";
  return removes ? "DeleteBucket" : "CreateBucket";
}

std::string efs_action(const RestRequest& request) {
  for (const EfsActions& actions : kEfsActions) {
    if (!request.path.contains(actions.part)) continue;
    return std::string(request.method == "GET"      ? actions.get
                       : request.method == "DELETE" ? actions.remove
                                                    : actions.change);
  }
  return cat(request.method, ' ', request.path);
}

}  // namespace ingot::aws
