"""S3: a bucket answers only its own account, in its own region."""

from moto.s3.models import s3_backends

from . import emulator, filters
from .messages import AwsError, handles


@handles("s3:*")
def guard_bucket(request, proceed):
    name = request.params.get("Bucket")
    if not name or request.operation == "CreateBucket" or name not in s3_backends.bucket_accounts:
        return proceed()
    if s3_backends.bucket_accounts[name][1] != request.account:
        raise AwsError("AccessDenied", "Access Denied", 403)
    region = emulator.s3(request).get_bucket(name).region_name
    if region != request.region and request.operation != "GetBucketLocation":
        message = f"The region '{request.region}' is wrong; expecting '{region}'"
        raise AwsError("AuthorizationHeaderMalformed", message, 400, {"x-amz-bucket-region": region}, Region=region)
    return proceed()


@handles("s3:CreateBucket")
def create_bucket(request, proceed):
    name, settings = request.params["Bucket"], request.params.get("CreateBucketConfiguration", {})
    if settings.get("LocationConstraint", "us-east-1") != request.region:
        raise AwsError("IllegalLocationConstraintException", "The location constraint is not that of the endpoint.")
    if settings.get("LocationConstraint") == "us-east-1":
        raise AwsError("InvalidLocationConstraint", "The specified location-constraint is not valid")
    is_new = name not in s3_backends.bucket_accounts
    if not is_new and s3_backends.bucket_accounts[name][1] != request.account:
        raise AwsError("BucketAlreadyExists", "The requested bucket name is not available.", 409)
    if "LocationConstraint" not in settings:
        request.body = b""
        del request.headers["Content-Length"]
    reply = proceed()
    if is_new and reply.status == 200:
        # moto would give it the tags of the last bucket of that name.
        emulator.s3(request).put_bucket_tagging(name, filters.tag_dict(settings.get("Tags", [])))
    return reply
