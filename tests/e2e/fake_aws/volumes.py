"""EBS: a volume attaches only in its own zone, to one instance, and never shrinks."""

from datetime import datetime, timezone

from moto.ec2.models.elastic_block_store import Volume, VolumeAttachment

from . import emulator
from .messages import AwsError, handles


class Creating(Volume):
    status = state = "creating"


def _is_deleted_with_instance(attachment):
    device = attachment.instance.block_device_mapping.get(attachment.device)
    return bool(device and device.delete_on_termination)


# moto tells this of the instance only.
VolumeAttachment.delete_on_termination = property(_is_deleted_with_instance)


def _volume(request):
    volume = emulator.ec2(request).get_volume(request.params["VolumeId"])
    if volume.id in request.aws.delays.changing:
        raise AwsError("IncorrectState", f"{volume.id} is not 'available'.")
    return volume


@handles("ec2:AttachVolume")
def attach(request, proceed):
    volume, device = _volume(request), request.params["Device"]
    instance = emulator.ec2(request).get_instance(request.params["InstanceId"])
    if volume.attachment:
        raise AwsError("VolumeInUse", f"{volume.id} is already attached to an instance")
    if instance.state not in ("running", "stopped"):
        raise AwsError("IncorrectState", f"Instance '{instance.id}' is not 'running'.")
    if volume.zone.name != instance.availability_zone:
        message = f"The volume '{volume.id}' is not in the same availability zone as instance '{instance.id}'"
        raise AwsError("InvalidVolume.ZoneMismatch", message)
    if device in instance.block_device_mapping:
        raise AwsError("InvalidParameterValue", f"Invalid value '{device}' for unixDevice. It is already in use")
    return proceed()


@handles("ec2:DetachVolume")
def detach(request, proceed):
    volume = _volume(request)
    if not volume.attachment:
        raise AwsError("IncorrectState", f"Volume '{volume.id}' is in the 'available' state.")
    holder = volume.attachment.instance.id
    if request.params.get("InstanceId", holder) != holder:
        raise AwsError("InvalidAttachment.NotFound", f"The volume {volume.id} is not attached to that instance")
    request.overrides["InstanceId"] = holder
    return proceed()


@handles("ec2:ModifyVolume")
def grow(request, proceed):
    volume = _volume(request)
    if request.params.get("Size", volume.size) < volume.size:
        raise AwsError("InvalidParameterValue", "New size cannot be smaller than existing size")
    changes, params = request.kept("volume changes"), request.params
    if changes.get(volume.id, {}).get("ModificationState") == "modifying":
        raise AwsError("IncorrectModificationState", f"{volume.id} cannot be modified in modification state MODIFYING")
    change = changes[volume.id] = {
        "VolumeId": volume.id,
        "ModificationState": "modifying",
        "StartTime": datetime.now(timezone.utc),
        **{f"Target{name}": params.get(name, getattr(volume, name.lower())) for name in ("Size", "Iops", "Throughput")},
    }
    answer = {"VolumeModification": dict(change)}
    outcome = {"ModificationState": "failed", "StatusMessage": "An internal error has occurred"}
    if not request.aws.volume_changes_fail:
        proceed()
        outcome = {"ModificationState": "completed"}
    request.aws.delays.later(request, f"change {volume.id}", "DescribeVolumesMod*", lambda: change.update(outcome))
    return answer


@handles("ec2:DescribeVolumesModifications")
def describe_latest_changes(request, proceed):
    changes = request.kept("volume changes")
    asked = [name for each in request.params.get("Filters", []) for name in each["Values"]]
    asked += request.params.get("VolumeIds", [])
    return {"VolumesModifications": [change for name, change in changes.items() if name in asked or not asked]}


@handles("ec2:CreateVolume")
def create(request, proceed):
    zone = request.params.get("AvailabilityZone")
    if not emulator.ec2(request).get_zone_by_name(zone):
        raise AwsError("InvalidZone.NotFound", f"The zone '{zone}' does not exist.")
    volume = proceed()
    volume.__class__ = Creating
    request.aws.delays.later(request, volume.id, "DescribeVolumes", lambda: setattr(volume, "__class__", Volume))
    return volume
