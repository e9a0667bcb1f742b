"""Holds what `ingot` asks for against the IAM policy of the docs."""

import json

from harness import ROOT

POLICY = json.loads((ROOT / "docs/aws/policy.json").read_text())
ALLOWED = {action for statement in POLICY["Statement"] for action in statement["Action"]}

PREFIXES = {"efs": "elasticfilesystem", "service-quotas": "servicequotas", "resourcegroupstaggingapi": "tag"}
S3_ACTIONS = {
    "DeleteObjects": "DeleteObject",
    "GetPublicAccessBlock": "GetBucketPublicAccessBlock",
    "HeadBucket": "ListBucket",
    "HeadObject": "GetObject",
    "ListObjectsV2": "ListBucket",
    "ListObjectVersions": "ListBucketVersions",
    "GetBucketEncryption": "GetEncryptionConfiguration",
    "PutBucketEncryption": "PutEncryptionConfiguration",
    "PutBucketLifecycle": "PutLifecycleConfiguration",
    "PutBucketLifecycleConfiguration": "PutLifecycleConfiguration",
    "PutPublicAccessBlock": "PutBucketPublicAccessBlock",
}


def beyond_the_policy(log):
    """Credentials come from STS, which the policy is not about."""
    own = [each for each in log if each.headers.get("User-Agent", "").startswith("ingot") and each.service != "sts"]
    actions = {
        f"{PREFIXES.get(each.service, each.service)}:{S3_ACTIONS.get(each.operation, each.operation)}" for each in own
    }
    return [f"docs/aws/policy.json does not allow {action}" for action in sorted(actions - ALLOWED)]
