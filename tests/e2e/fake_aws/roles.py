"""IAM: an instance profile holds one role."""

from . import emulator
from .messages import AwsError, handles


def _roles_in_profile(request):
    profile = emulator.iam(request).get_instance_profile(request.params["InstanceProfileName"])
    return [role.name for role in profile.roles]


@handles("iam:AddRoleToInstanceProfile")
def add_role(request, proceed):
    if _roles_in_profile(request):
        raise AwsError("LimitExceeded", "Cannot exceed quota for InstanceSessionsPerInstanceProfile: 1", 409)
    return proceed()


@handles("iam:RemoveRoleFromInstanceProfile")
def remove_role(request, proceed):
    if request.params["RoleName"] not in _roles_in_profile(request):
        raise AwsError("NoSuchEntity", f"The role {request.params['RoleName']} is not in the instance profile.", 404)
    return proceed()
