"""Instances: what a launch is refused for, what moto forgets of it, and the states that follow."""

import base64
import copy
import hashlib
from datetime import datetime, timezone

from moto.ec2.models.instance_types import INSTANCE_TYPES
from moto.ec2.models.instances import Instance, InstanceState, StateReason

from . import capacity, emulator, filters
from .messages import AwsError, handles

CODES = {"pending": 0, "running": 16, "shutting-down": 32, "terminated": 48, "stopping": 64, "stopped": 80}
WATCHERS = "DescribeInstances DescribeInstanceStatus DescribeVolumes DescribeNetworkInterfaces"
FIELDS = {
    "availability-zone": lambda instance: instance.availability_zone,
    "client-token": lambda instance: instance.client_token,
    "image-id": lambda instance: instance.image_id,
    "instance-id": lambda instance: instance.id,
    "instance-lifecycle": lambda instance: instance.lifecycle,
    "instance-state-name": lambda instance: instance.state,
    "instance-type": lambda instance: instance.instance_type,
    "key-name": lambda instance: instance.key_name,
    "placement-group-name": lambda instance: instance.placement.group_name,
    "reservation-id": lambda instance: instance.reservation_id,
    "subnet-id": lambda instance: instance.subnet_id,
    "vpc-id": lambda instance: instance.vpc_id,
}


class Terminated(Instance):
    """EC2 lists one for about an hour, with its tags and without its place in the network."""

    vpc_id = subnet_id = private_ip = private_ip_address = public_ip = public_ip_address = None
    private_dns_name = public_dns_name = ""
    network_interfaces = ()


def set_state(instance, name):
    instance._state = InstanceState(name, CODES[name])


def _subnet_id(params):
    return params.get("SubnetId") or next((card.get("SubnetId") for card in params.get("NetworkInterfaces", [])), None)


def named_zone(request):
    if subnet := _subnet_id(request.params):
        return emulator.ec2(request).get_subnet(subnet).availability_zone
    return request.params.get("Placement", {}).get("AvailabilityZone")


def _profile_name(request):
    profile = request.params.get("IamInstanceProfile", {})
    return profile.get("Name") or profile.get("Arn", "").rpartition("/")[2]


def _check_launch(request, zone):
    params, ec2 = request.params, emulator.ec2(request)
    kind = params.get("InstanceType", "m1.small")
    if kind not in INSTANCE_TYPES:
        raise AwsError("InvalidParameterValue", f"Invalid value '{kind}' for InstanceType.")
    image = ec2.amis.get(params.get("ImageId"))
    if not image:
        raise AwsError("InvalidAMIID.NotFound", f"The image id '[{params.get('ImageId')}]' does not exist")
    if image.architecture not in INSTANCE_TYPES[kind]["ProcessorInfo"]["SupportedArchitectures"]:
        raise AwsError("InvalidParameterValue", "The architecture of the instance type does not match the AMI's")
    if "KeyName" in params and params["KeyName"] not in ec2.key_pairs:
        raise AwsError("InvalidKeyPair.NotFound", f"The key pair '{params['KeyName']}' does not exist")
    if len(base64.b64decode(params.get("UserData", ""), validate=True)) > 16384:
        raise AwsError("InvalidParameterValue", "User data is limited to 16384 bytes")
    if params.get("Placement", {}).get("AvailabilityZone") not in (None, "", zone):
        raise AwsError("InvalidParameterValue", f"The subnet is in the availability zone {zone}")
    profile = _profile_name(request)
    if profile and (
        profile not in emulator.iam(request).instance_profiles
        or request.aws.delays.hides(request, f"profile {profile}")
    ):
        raise AwsError(
            "InvalidParameterValue",
            f"Value ({profile}) for parameter iamInstanceProfile.name is invalid. Invalid IAM Instance Profile name",
        )
    for mapping in params.get("BlockDeviceMappings", []):
        size = mapping.get("Ebs", {}).get("VolumeSize", image.root_size)
        if mapping["DeviceName"] == image.root_device_name and size < image.root_size:
            raise AwsError("InvalidBlockDeviceMapping", f"Volume of size {size}GB is smaller than the snapshot")
    _check_network(request, INSTANCE_TYPES[kind]["NetworkInfo"])


def _check_network(request, abilities):
    params, ec2 = request.params, emulator.ec2(request)
    cards = params.get("NetworkInterfaces", [])
    if cards and params.keys() & {"SubnetId", "SecurityGroupIds", "SecurityGroups"}:
        message = "Network interfaces and an instance-level subnet or groups may not be specified on the same request"
        raise AwsError("InvalidParameterCombination", message)
    if len(cards) > 1 and any(card.get("AssociatePublicIpAddress") for card in cards):
        message = "The associatePublicIPAddress parameter cannot be specified with multiple network interfaces."
        raise AwsError("InvalidParameterCombination", message)
    if any(card.get("InterfaceType", "").startswith("efa") for card in cards) and not abilities["EfaSupported"]:
        raise AwsError("UnsupportedOperation", f"EFA interfaces are not supported on {params['InstanceType']}.")
    if any(card.get("NetworkCardIndex", 0) >= abilities["MaximumNetworkCards"] for card in cards):
        raise AwsError("InvalidParameterValue", "The network card index exceeds what the instance type supports")
    for card in cards:
        hardware = abilities["NetworkCards"][card.get("NetworkCardIndex", 0)]
        if card["DeviceIndex"] >= hardware["MaximumNetworkInterfaces"]:
            raise AwsError("InvalidParameterValue", "The device index exceeds what the network card supports")
        if (kind := card.get("InterfaceType", "interface")) not in hardware.get("InterfaceTypes", [kind]):
            raise AwsError("InvalidParameterValue", f"The network card does not support the interface type {kind}")
    vpc = ec2.get_subnet(_subnet_id(params)).vpc_id if _subnet_id(params) else None
    for name in [*params.get("SecurityGroupIds", []), *(name for card in cards for name in card.get("Groups", []))]:
        group = ec2.get_security_group_from_id(name)
        if not group:
            raise AwsError("InvalidGroup.NotFound", f"The security group '{name}' does not exist")
        if vpc and group.vpc_id != vpc:
            raise AwsError("InvalidParameter", f"Security group {name} and the subnet belong to different networks.")


def _tell_moto(request, count):
    """With AWS's defaults, where moto's differ."""
    params = request.params
    image = emulator.ec2(request).amis[params["ImageId"]]
    disks = {image.root_device_name: {"VolumeSize": image.root_size}}
    for mapping in params.get("BlockDeviceMappings", []):
        if "Ebs" in mapping:
            disks.setdefault(mapping["DeviceName"], {}).update(mapping["Ebs"])
    cards = params.get("NetworkInterfaces", [])
    first = {"AssociatePublicIpAddress": False} if len(cards) > 1 else {}
    request.overrides.update(
        MinCount=count,
        IamInstanceProfile=None,
        BlockDeviceMappings=[
            {"DeviceName": name, "Ebs": {"DeleteOnTermination": True, **disk}} for name, disk in disks.items()
        ],
        NetworkInterfaces=[{**first, **card, "DeviceIndex": index} for index, card in enumerate(cards)] or None,
    )


def _complete(request, instance):
    params, ec2 = request.params, emulator.ec2(request)
    instance.client_token = params.get("ClientToken", "")
    instance.disable_api_termination = params.get("DisableApiTermination", False)
    cards = params.get("NetworkInterfaces", [{}])
    for interface, card in zip(instance.nics.values(), cards, strict=True):
        interface.interface_type = card.get("InterfaceType", "interface")
        interface.delete_on_termination = card.get("DeleteOnTermination", "NetworkInterfaceId" not in card)
        interface.add_tags(filters.tags_asked(request, "network-interface"))
    if not instance.security_groups:
        instance.security_groups = list(instance.nics[0].group_set)
    if profile := _profile_name(request):
        ec2.associate_iam_instance_profile(instance.id, profile)


@handles("ec2:RunInstances")
def launch(request, proceed):
    zone = named_zone(request) or request.region + "a"
    _check_launch(request, zone)
    grant = capacity.grant_launch(request, zone)
    _tell_moto(request, grant.count)
    reservation = proceed()
    for instance in reservation.instances:
        instance.reservation_id = reservation.id
        _complete(request, instance)
        grant.mark(instance)
    request.aws.machines.launch(request, reservation.instances)
    for instance in reservation.instances:
        _begin(request, instance, "pending", lambda instance=instance: set_state(instance, "running"))
        request.aws.delays.hide(request, f"console {instance.id}")
    return reservation


def _begin(request, instance, passing, finish):
    change = {"InstanceId": instance.id, "PreviousState": instance._state}
    set_state(instance, passing)
    change["CurrentState"] = instance._state
    request.aws.delays.later(request, instance.id, WATCHERS, finish)
    return change


def _unchanged(instance):
    return {"InstanceId": instance.id, "PreviousState": instance._state, "CurrentState": instance._state}


def _named(request, *allowed_states):
    found = emulator.ec2(request).get_multi_instances_by_id(request.params["InstanceIds"])
    for instance in found:
        if allowed_states and instance.state not in allowed_states:
            raise AwsError("IncorrectInstanceState", f"The instance '{instance.id}' is {instance.state}.")
    return found


def terminate(aws, instance):
    aws.machines.destroy(instance)
    for interface in instance.nics.values():
        for address in instance.ec2_backend.addresses:
            if address.eni is interface:
                address.eni = address.instance = address.association_id = None
                address.has_lost_interface = True
    instance.terminate()
    instance.__class__, instance.security_groups = Terminated, []


def reclaim(aws, instance):
    aws.delays.changing.pop(instance.id, None)
    terminate(aws, instance)
    code = "Server.SpotInstanceTermination"
    instance.state_reason = StateReason(f"{code}: Spot instance termination", code)


@handles("ec2:TerminateInstances")
def terminate_instances(request, proceed):
    found = _named(request)
    if protected := [instance.id for instance in found if instance.disable_api_termination]:
        raise AwsError("OperationNotPermitted", f"The instance '{protected[0]}' may not be terminated.")
    changes = [
        _unchanged(instance)
        if instance.state in ("shutting-down", "terminated")
        else _begin(request, instance, "shutting-down", lambda instance=instance: terminate(request.aws, instance))
        for instance in found
    ]
    return {"TerminatingInstances": changes}


@handles("ec2:StopInstances")
def stop_instances(request, proceed):
    found = _named(request, "running", "stopping", "stopped")
    if spot := [instance.id for instance in found if instance.lifecycle == "spot"]:
        message = f"You can't stop the Spot Instance '{spot[0]}' because it is associated with a one-time request."
        raise AwsError("UnsupportedOperation", message)
    changes = []
    for instance in found:
        if instance.state == "running":
            request.aws.machines.power(instance, "stop")
            changes.append(_begin(request, instance, "stopping", instance.stop))
        else:
            changes.append(_unchanged(instance))
    return {"StoppingInstances": changes}


@handles("ec2:StartInstances")
def start_instances(request, proceed):
    found = _named(request, "pending", "running", "stopped")
    capacity.grant_start(request, [instance for instance in found if instance.state == "stopped"])
    changes = []
    for instance in found:
        if instance.state == "stopped":
            before = instance.start()
            request.aws.machines.power(instance, "start")
            change = _begin(request, instance, "pending", lambda instance=instance: set_state(instance, "running"))
            changes.append({**change, "PreviousState": before})
        else:
            changes.append(_unchanged(instance))
    return {"StartingInstances": changes}


@handles("ec2:RebootInstances")
def reboot_instances(request, proceed):
    for instance in _named(request, "running"):
        request.aws.machines.power(instance, "reboot")


@handles("ec2:ModifyInstanceAttribute")
def change_type_only_when_stopped(request, proceed):
    instance = emulator.ec2(request).get_instance(request.params["InstanceId"])
    if request.params.keys() & {"InstanceType", "UserData"} and instance.state != "stopped":
        raise AwsError("IncorrectInstanceState", f"The instance '{instance.id}' is not in the 'stopped' state.")
    if (kind := request.params.get("InstanceType", {}).get("Value", instance.instance_type)) not in INSTANCE_TYPES:
        raise AwsError("InvalidInstanceAttributeValue", f"The instance type '{kind}' is not supported")
    result = proceed()
    if "Groups" in request.params:
        instance.nics[0]._group_set = list(instance.security_groups)
    return result


@handles("ec2:DescribeInstances")
def filter_instances(request, proceed):
    if any(
        not each["Name"].startswith("tag") and each["Name"] not in FIELDS for each in request.params.get("Filters", [])
    ):
        return proceed()
    request.overrides["Filters"] = None
    tags, shown = emulator.ec2(request).tags, []
    for reservation in map(copy.copy, proceed()["Reservations"]):
        reservation.instances = filters.narrowed(request, reservation.instances, FIELDS, lambda each: tags[each.id])
        shown += [reservation] * bool(reservation.instances)
    return {"Reservations": shown}


def made_up_host_key(instance):
    blob = b"\0\0\0\x0bssh-ed25519\0\0\0\x20" + hashlib.sha256(instance.id.encode()).digest()
    return f"ssh-ed25519 {base64.b64encode(blob).decode()}"


@handles("ec2:GetConsoleOutput")
def print_host_keys(request, proceed):
    instance = emulator.ec2(request).get_instance(request.params["InstanceId"])
    result = {"InstanceId": instance.id, "Timestamp": datetime.now(timezone.utc)}
    if instance.state == "pending" or request.aws.delays.hides(request, f"console {instance.id}"):
        return result
    key = request.aws.machines.host_key(instance) or made_up_host_key(instance)
    usual = (
        f"[    4.1] booted\r\n-----BEGIN SSH HOST KEY KEYS-----\r\n{key} root@ip\r\n-----END SSH HOST KEY KEYS-----\r\n"
    )
    text = request.aws.consoles.get(instance.id, usual)
    return {**result, "Output": base64.b64encode(text.encode()).decode()}
