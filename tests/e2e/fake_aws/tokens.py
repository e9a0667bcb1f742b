"""EC2's ClientToken: a repeated request has no second effect. A launch that names a zone is remembered only there."""

from . import instances
from .messages import AwsError, Violation, handles


@handles("ec2:*", rank=60)
def honour_client_token(request, proceed):
    token = request.params.get("ClientToken")
    if not token:
        return proceed()
    if len(token) > 64 or not token.isascii():
        raise Violation(f"the ClientToken `{token}` is not 64 ASCII characters or fewer")
    is_launch = request.operation == "RunInstances"
    scope = (request.operation, token, instances.named_zone(request) if is_launch else None)
    earlier = request.kept("tokens")
    if scope not in earlier:
        earlier[scope] = (request.params, proceed())
    params, result = earlier[scope]
    if params != request.params:
        raise AwsError("IdempotentParameterMismatch", "Arguments on this idempotent request are inconsistent")
    if is_launch and not result.instances:
        raise AwsError("IdempotentInstanceTerminated", "The instance for this client token has been terminated")
    return result
