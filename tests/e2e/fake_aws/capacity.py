"""Where a launch can go: zones that run out, quotas, placement groups and capacity reservations."""

import re
import secrets
from dataclasses import dataclass
from functools import cache
from operator import itemgetter

from moto.ec2.models.instance_types import INSTANCE_TYPE_OFFERINGS, INSTANCE_TYPES

from . import emulator, filters
from .messages import AwsError, Reply, handles

# Code: the name, whether it is for spot, and the families that count against it.
QUOTAS = {
    "L-417A185B": ("Running On-Demand P instances", False, "p"),
    "L-DB2E81BA": ("Running On-Demand G and VT instances", False, "g vt"),
    "L-6E869C2A": ("Running On-Demand DL instances", False, "dl"),
    "L-1945791B": ("Running On-Demand Inf instances", False, "inf"),
    "L-2C3B7624": ("Running On-Demand Trn instances", False, "trn"),
    "L-1216C47A": ("Running On-Demand Standard (A, C, D, H, I, M, R, T, Z) instances", False, "a c d h i m r t z"),
    "L-7212CCBC": ("All P Spot Instance Requests", True, "p"),
    "L-3819A6DF": ("All G and VT Spot Instance Requests", True, "g vt"),
    "L-85EED4F7": ("All DL Spot Instance Requests", True, "dl"),
    "L-B5D1601B": ("All Inf Spot Instance Requests", True, "inf"),
    "L-6B0D517C": ("All Trn Spot Instance Requests", True, "trn"),
    "L-34B43A08": ("All Standard (A, C, D, H, I, M, R, T, Z) Spot Instance Requests", True, "a c d h i m r t z"),
    "L-0263D0A3": ("EC2-VPC Elastic IPs", False, ""),
}
AMPLE_VCPUS = 1_000_000

# moto knows of no offerings in China.
for scope, places in [("region", ["cn-north-1"]), ("availability-zone", ["cn-north-1a", "cn-north-1b"])]:
    INSTANCE_TYPE_OFFERINGS[scope]["cn-north-1"] = [
        {"InstanceType": kind, "Location": place}
        for kind in ("g4dn.xlarge", "g5.xlarge", "m5.large")
        for place in places
    ]


@cache
def _offered(region):
    return {(each["InstanceType"], each["Location"]) for each in INSTANCE_TYPE_OFFERINGS["availability-zone"][region]}


@cache
def _quota_code(kind, spot):
    family = re.match("[a-z]+", kind)[0]
    codes = (
        code for code, (_, for_spot, families) in QUOTAS.items() if for_spot == spot and family in families.split()
    )
    return next(codes, None)


def _vcpus(kind):
    return INSTANCE_TYPES[kind]["VCpuInfo"]["DefaultVCpus"]


def _living(request):
    return [instance for instance in emulator.ec2(request).all_instances() if instance.state != "terminated"]


def _running(request):
    return [instance for instance in _living(request) if instance.state in ("pending", "running")]


def _room_in_quota(request, kind, spot):
    code = _quota_code(kind, spot)
    alike = [each for each in _running(request) if _quota_code(each.instance_type, each.lifecycle == "spot") == code]
    left = request.aws.quotas.get(code, AMPLE_VCPUS) - sum(_vcpus(each.instance_type) for each in alike)
    return left // _vcpus(kind)


def _room_in_zone(request, zone):
    if zone not in request.aws.capacity or request.by_tester:
        return AMPLE_VCPUS
    taken = [each for each in _running(request) if each.availability_zone == zone and not each.capacity_reservation_id]
    return request.aws.capacity[zone] - len(taken)


def _no_capacity(kind, zone):
    message = f"We currently do not have sufficient {kind} capacity in the Availability Zone you requested ({zone})."
    return AwsError("InsufficientInstanceCapacity", message, 500)


@dataclass
class Grant:
    count: int
    group: dict | None
    reservation_id: str | None

    def mark(self, instance):
        instance.capacity_reservation_id = self.reservation_id
        if self.reservation_id:
            target = {"CapacityReservationId": self.reservation_id}
            instance.capacity_reservation_specification = {"CapacityReservationTarget": target}
        if self.group:
            instance.placement.group_name, instance.placement.group_id = self.group["GroupName"], self.group["GroupId"]


def grant_launch(request, zone):
    params = request.params
    kind, least = params.get("InstanceType", "m1.small"), params["MinCount"]
    spot = params.get("InstanceMarketOptions", {}).get("MarketType") == "spot"
    if not 1 <= least <= params["MaxCount"]:
        raise AwsError("InvalidParameterValue", "MinCount must be from 1 to MaxCount")
    if (kind, zone) not in _offered(request.region):
        message = (
            f"Your requested instance type ({kind}) is not supported in your requested Availability Zone ({zone})."
        )
        raise AwsError("Unsupported", message)
    group = _group_to_join(request, kind, zone)
    target = params.get("CapacityReservationSpecification", {}).get("CapacityReservationTarget", {})
    if reservation_id := target.get("CapacityReservationId"):
        reservation = _reservation(request, reservation_id)
        if spot or (reservation["InstanceType"], reservation["AvailabilityZone"]) != (kind, zone):
            raise AwsError("InvalidParameterValue", "The Capacity Reservation's attributes do not match the request")
        room = reservation["AvailableInstanceCount"]
        if room < least:
            raise AwsError("ReservationCapacityExceeded", "The reservation does not have sufficient capacity.")
        return Grant(min(room, params["MaxCount"]), group, reservation_id)
    quota, room = _room_in_quota(request, kind, spot), _room_in_zone(request, zone)
    if quota < least:
        code = "MaxSpotInstanceCountExceeded" if spot else "VcpuLimitExceeded"
        raise AwsError(code, "You have requested more vCPU capacity than your current vCPU limit allows.")
    if room < least:
        raise _no_capacity(kind, zone)
    return Grant(min(quota, room, params["MaxCount"]), group, None)


def grant_start(request, instances):
    for instance in instances:
        zone = instance.availability_zone
        if _room_in_zone(request, zone) < sum(each.availability_zone == zone for each in instances):
            raise _no_capacity(instance.instance_type, zone)


@handles("service-quotas:GetServiceQuota service-quotas:GetAWSDefaultServiceQuota service-quotas:ListServiceQuotas")
def report_quotas(request, proceed):
    quotas = [
        {
            "ServiceCode": "ec2",
            "QuotaCode": code,
            "QuotaName": name,
            "Value": float(request.aws.quotas.get(code, AMPLE_VCPUS)),
        }
        for code, (name, _, _) in QUOTAS.items()
        if request.params["ServiceCode"] == "ec2" and request.params.get("QuotaCode", code) == code
    ]
    if not quotas:
        raise AwsError("NoSuchResourceException", "The request failed because the specified quota does not exist.")
    return Reply.of_json({"Quotas": quotas} if request.operation.startswith("List") else {"Quota": quotas[0]})


def _group(request, name):
    for group in request.kept("placement groups").values():
        if name in (group["GroupName"], group["GroupId"]):
            return group
    raise AwsError("InvalidPlacementGroup.Unknown", f"The placement group '{name}' is unknown.")


def _members(request, group):
    return [instance for instance in _living(request) if instance.placement.group_name == group["GroupName"]]


def _group_to_join(request, kind, zone):
    placement = request.params.get("Placement", {})
    if not (name := placement.get("GroupName") or placement.get("GroupId")):
        return None
    group = _group(request, name)
    if group["Strategy"] not in INSTANCE_TYPES[kind]["PlacementGroupInfo"]["SupportedStrategies"]:
        raise AwsError("InvalidParameterCombination", f"This placement strategy is not supported by '{kind}'.")
    if group["Strategy"] == "cluster" and any(each.availability_zone != zone for each in _members(request, group)):
        raise AwsError("InvalidParameterValue", f"The placement group '{name}' is in another Availability Zone.")
    return group


def _with_tags(request, item, id_name):
    return {**item, "Tags": filters.tag_list(emulator.ec2(request).tags[item[id_name]])}


@handles("ec2:CreatePlacementGroup")
def create_placement_group(request, proceed):
    name, groups = request.params["GroupName"], request.kept("placement groups")
    if name in groups:
        raise AwsError("InvalidPlacementGroup.Duplicate", f"The placement group '{name}' already exists.")
    group_id = "pg-" + secrets.token_hex(9)[:17]
    strategy = request.params.get("Strategy", "cluster")
    groups[name] = {"GroupName": name, "GroupId": group_id, "State": "available", "Strategy": strategy}
    emulator.ec2(request).tags[group_id].update(filters.tags_asked(request, "placement-group"))
    return {"PlacementGroup": _with_tags(request, groups[name], "GroupId")}


@handles("ec2:DescribePlacementGroups")
def describe_placement_groups(request, proceed):
    names = request.params.get("GroupNames", []) + request.params.get("GroupIds", [])
    groups = [_group(request, name) for name in names] or list(request.kept("placement groups").values())
    fields = {"group-name": itemgetter("GroupName"), "state": itemgetter("State"), "strategy": itemgetter("Strategy")}
    groups = filters.narrowed(request, groups, fields, lambda group: emulator.ec2(request).tags[group["GroupId"]])
    return {"PlacementGroups": [_with_tags(request, group, "GroupId") for group in groups]}


@handles("ec2:DeletePlacementGroup")
def delete_placement_group(request, proceed):
    group = _group(request, request.params["GroupName"])
    if _members(request, group):
        raise AwsError("InvalidPlacementGroup.InUse", f"The placement group '{group['GroupName']}' is in use.")
    del request.kept("placement groups")[group["GroupName"]]


def _reservation(request, name):
    reservation = request.kept("capacity reservations").get(name)
    if not reservation:
        raise AwsError("InvalidCapacityReservationId.NotFound", f"The capacity reservation '{name}' does not exist")
    used = sum(instance.capacity_reservation_id == name for instance in _running(request))
    return {**reservation, "AvailableInstanceCount": reservation["TotalInstanceCount"] - used}


@handles("ec2:CreateCapacityReservation")
def create_capacity_reservation(request, proceed):
    name = "cr-" + secrets.token_hex(9)[:17]
    request.kept("capacity reservations")[name] = {
        "InstanceMatchCriteria": "open",
        "ReservationType": "default",
        **request.params,
        "CapacityReservationId": name,
        "OwnerId": request.account,
        "TotalInstanceCount": request.params["InstanceCount"],
        "State": "active",
    }
    return {"CapacityReservation": _reservation(request, name)}


@handles("ec2:DescribeCapacityReservations")
def describe_capacity_reservations(request, proceed):
    names = request.params.get("CapacityReservationIds") or request.kept("capacity reservations")
    fields = {"instance-type": itemgetter("InstanceType"), "state": itemgetter("State")}
    reservations = [_reservation(request, name) for name in names]
    return {"CapacityReservations": filters.narrowed(request, reservations, fields, lambda _: {})}
