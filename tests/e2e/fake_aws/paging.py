"""Pages of `aws.page_size` items, from every listing that AWS may page."""

import secrets

from .messages import AwsError, Reply, handles


def page(request, proceed, token_in, token_out, limit):
    """`proceed()` gives the whole listing: a dict with one list in it."""
    rests = request.kept("pages")
    if token := request.params.get(token_in):
        if (request.operation, token) not in rests:
            raise AwsError("InvalidPaginationToken", f"The {token_in} is not valid")
        name, items = rests[request.operation, token]
    else:
        name, items = next((name, list(part)) for name, part in proceed().items() if isinstance(part, _LISTS))
    size = min(filter(None, [limit, None if request.by_tester else request.aws.page_size, len(items) or 1]))
    if len(items) <= size:
        return {name: items}
    token = secrets.token_urlsafe(9) + "+/="
    rests[request.operation, token] = (name, items[size:])
    return {name: items[:size], token_out: token}


_LISTS = (list, tuple, set, type({}.values()))


@handles("ec2:Describe*", rank=90)
def page_ec2(request, proceed):
    if "NextToken" not in request.model.input_shape.members:
        return proceed()
    limit = request.params.get("MaxResults")
    by_id = any(name.endswith("Ids") and name != "ExecutableUserIds" for name in request.params)
    if by_id and limit:
        raise AwsError("InvalidParameterCombination", "MaxResults cannot be used with a list of IDs")
    if limit is not None and limit < 5:
        raise AwsError("InvalidParameterValue", f"Value ({limit}) for parameter maxResults is less than 5")
    request.overrides.update(MaxResults=10**9 if request.operation == "DescribeInstances" else None, NextToken=None)
    return proceed() if by_id else page(request, proceed, "NextToken", "NextToken", limit)


@handles("iam:List*", rank=90)
def page_iam(request, proceed):
    if "Marker" not in request.model.input_shape.members:
        return proceed()
    request.overrides.update(MaxItems=10**9, Marker=None)
    result = page(request, proceed, "Marker", "Marker", request.params.get("MaxItems", 100))
    return {**result, "IsTruncated": "Marker" in result}


@handles("efs:DescribeFileSystems efs:DescribeMountTargets", rank=90)
def page_efs(request, proceed):
    return Reply.of_json(page(request, proceed, "Marker", "NextMarker", request.params.get("MaxItems", 100)))


@handles("s3:ListObjects s3:ListObjectsV2 s3:ListObjectVersions", rank=90)
def page_s3(request, proceed):
    size = request.aws.page_size
    if size and not request.by_tester and size < request.params.get("MaxKeys", 1000):
        path, _, query = request.target.partition("?")
        others = [part for part in query.split("&") if part and not part.startswith("max-keys=")]
        request.target = f"{path}?{'&'.join([*others, f'max-keys={size}'])}"
    return proceed()
