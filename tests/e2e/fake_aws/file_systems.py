"""EFS: creation tokens, one mount target to a zone, and life-cycle states."""

import json

from . import emulator
from .messages import AwsError, Reply, handles

WATCHERS = "DescribeFileSystems DescribeMountTargets"


def _file_system(request):
    name = request.params["FileSystemId"]
    if name not in emulator.efs(request).file_systems_by_id:
        raise AwsError("FileSystemNotFound", f"File system '{name}' does not exist.", 404)
    return emulator.efs(request).file_systems_by_id[name]


def _require_available(file_system):
    if file_system.life_cycle_state != "available":
        message = f"File system '{file_system.file_system_id}' is {file_system.life_cycle_state}."
        raise AwsError("IncorrectFileSystemLifeCycleState", message, 409)


def _creating(request, made, name, status):
    made.life_cycle_state = "creating"
    reply = Reply.of_json(made.info_json(), status)
    request.aws.delays.later(request, name, WATCHERS, lambda: setattr(made, "life_cycle_state", "available"))
    return reply


@handles("efs:CreateFileSystem")
def create_file_system(request, proceed):
    systems, token = emulator.efs(request).file_systems_by_id, request.params["CreationToken"]
    for name, earlier in systems.items():
        if earlier.creation_token == token:
            message = f"File system '{name}' already exists with creation token '{token}'"
            raise AwsError("FileSystemAlreadyExists", message, 409, FileSystemId=name)
    name = json.loads(proceed().body)["FileSystemId"]
    return _creating(request, systems[name], name, 201)


@handles("efs:DescribeFileSystems")
def describe_file_systems(request, proceed):
    systems = emulator.efs(request).file_systems_by_id.values()
    token = request.params.get("CreationToken")
    found = [_file_system(request)] if "FileSystemId" in request.params else systems
    return {"FileSystems": [each.info_json() for each in found if token in (None, each.creation_token)]}


@handles("efs:PutLifecycleConfiguration efs:PutFileSystemPolicy")
def configure(request, proceed):
    _require_available(_file_system(request))
    return proceed()


@handles("efs:DeleteFileSystem")
def delete_file_system(request, proceed):
    file_system = _file_system(request)
    if any(file_system.iter_mount_targets()):
        raise AwsError("FileSystemInUse", f"File system '{file_system.file_system_id}' has mount targets.", 409)
    return proceed()


@handles("efs:CreateMountTarget")
def create_mount_target(request, proceed):
    file_system = _file_system(request)
    _require_available(file_system)
    subnets = [each for each in emulator.ec2(request).describe_subnets() if each.id == request.params["SubnetId"]]
    if not subnets:
        raise AwsError("SubnetNotFound", f"The subnet ID '{request.params['SubnetId']}' does not exist")
    for other in file_system.iter_mount_targets():
        if other.availability_zone_name == subnets[0].availability_zone or other.vpc_id != subnets[0].vpc_id:
            raise AwsError("MountTargetConflict", "A mount target exists in this zone, or in another VPC.", 409)
    reply = proceed()
    if reply.status >= 400:
        return reply
    name = json.loads(reply.body)["MountTargetId"]
    return _creating(request, emulator.efs(request).mount_targets_by_id[name], name, 200)


def _mount_target(request):
    name = request.params["MountTargetId"]
    if name not in emulator.efs(request).mount_targets_by_id:
        raise AwsError("MountTargetNotFound", f"Mount target '{name}' does not exist.", 404)
    return emulator.efs(request).mount_targets_by_id[name]


@handles("efs:DescribeMountTargets")
def describe_mount_targets(request, proceed):
    if len(request.params.keys() & {"FileSystemId", "MountTargetId"}) != 1:
        raise AwsError("BadRequest", "Specify one of FileSystemId and MountTargetId.")
    found = (
        [_mount_target(request)] if "MountTargetId" in request.params else _file_system(request).iter_mount_targets()
    )
    return {"MountTargets": [each.info_json() for each in found]}


@handles("efs:DeleteMountTarget")
def delete_mount_target(request, proceed):
    target, efs = _mount_target(request), emulator.efs(request)
    if target.life_cycle_state != "deleting":
        target.life_cycle_state = "deleting"
        name = target.mount_target_id
        request.aws.delays.later(request, name, WATCHERS, lambda: efs.delete_mount_target(name))
    return Reply(204)
