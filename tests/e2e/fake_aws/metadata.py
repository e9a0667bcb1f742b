"""The instance role's credentials, for backed instances. They are told to ask the stand-in's own address."""

from .messages import Reply
from .signatures import in_seconds

ROLES = "/latest/meta-data/iam/security-credentials"


def answer(request):
    instance = request.aws.machines.instance_at(request.sender)
    if not instance:
        return Reply(403)
    if request.method == "PUT" and request.target == "/latest/api/token":
        lifetime = "X-aws-ec2-metadata-token-ttl-seconds"
        return Reply(headers={lifetime: request.headers[lifetime]}, body=instance.id.encode())
    if request.headers["X-aws-ec2-metadata-token"] != instance.id:
        return Reply(401)
    if not instance.iam_instance_profile or not request.target.startswith(ROLES):
        return Reply(404)
    if request.target.rstrip("/") == ROLES:
        return Reply(body=b"role")
    key = request.aws.new_key(instance.owner_id, temporary=True)
    issued = {"AccessKeyId": key.id, "SecretAccessKey": key.secret, "Token": key.token}
    return Reply.of_json({"Code": "Success", **issued, "Expiration": f"{in_seconds(6 * 3600):%Y-%m-%dT%H:%M:%SZ}"})
