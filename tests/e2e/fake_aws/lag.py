"""Eventual consistency, and states that take a while. Both are counted in looks, so that tests need not wait."""

import copy
import re
import time
from dataclasses import dataclass

from . import emulator
from .messages import AwsError, handles

LONGEST_SECONDS = 20

CREATES = {
    "AllocateAddress": ("eipalloc", "InvalidAllocationID.NotFound"),
    "CreateInternetGateway": ("igw", "InvalidInternetGatewayID.NotFound"),
    "CreatePlacementGroup": ("pg", "InvalidPlacementGroup.Unknown"),
    "CreateRouteTable": ("rtb", "InvalidRouteTableID.NotFound"),
    "CreateSecurityGroup": ("sg", "InvalidGroup.NotFound"),
    "CreateSubnet": ("subnet", "InvalidSubnetID.NotFound"),
    "CreateVolume": ("vol", "InvalidVolume.NotFound"),
    "CreateVpc": ("vpc", "InvalidVpcID.NotFound"),
    "ImportKeyPair": ("key", "InvalidKeyPair.NotFound"),
    "RunInstances": ("i", "InvalidInstanceID.NotFound"),
}
NOT_FOUND = dict(CREATES.values())


@dataclass(eq=False)
class Delay:
    looks: int
    until: float
    watched_by: str = ""
    finish: object = None

    def lasts(self):
        """Spends one look."""
        self.looks -= 1
        return self.looks >= 0 and time.monotonic() < self.until


class Delays:
    def __init__(self, aws):
        self.aws = aws
        self.unseen = {}
        self.changing = {}

    def _new(self, seconds, *more):
        return Delay(self.aws.lag, time.monotonic() + seconds, *more)

    def hide(self, request, name, seconds=LONGEST_SECONDS):
        self.unseen.setdefault(name, None if request.by_tester or not self.aws.lag else self._new(seconds))

    def hides(self, request, name):
        delay = self.unseen.get(name)
        return bool(delay) and not request.by_tester and delay.lasts()

    def later(self, request, name, watched_by, finish):
        """Calls `finish` once the operations in `watched_by` have seen the state before it, in place of any other."""
        self.changing.pop(name, None)
        if self.aws.lag and not request.by_tester:
            self.changing[name] = self._new(LONGEST_SECONDS, watched_by, finish)
        else:
            finish()

    def advance(self, is_look):
        for name, delay in list(self.changing.items()):
            if time.monotonic() > delay.until or (is_look(name, delay) and not delay.lasts()):
                self.changing.pop(name).finish()

    def after_refusal(self, request):
        if request.service != "s3" and not request.by_tester:
            self.advance(lambda name, delay: not request.error.endswith("NotFound"))

    def settle(self):
        self.unseen = dict.fromkeys(self.unseen)
        while self.changing:
            self.changing.pop(next(iter(self.changing))).finish()


@handles("ec2:* efs:*", rank=80)
def let_time_pass(request, proceed):
    delays = request.aws.delays
    if not request.by_tester and not {"NextToken", "Marker"} & request.params.keys():
        # What a listing does not show yet has not been seen changing.
        delays.advance(lambda name, delay: request.matches(delay.watched_by) and not _is_unseen(delays, name))
    return proceed()


def _is_unseen(delays, name):
    delay = delays.unseen.get(name)
    return bool(delay) and delay.looks > 0 and time.monotonic() < delay.until


def _texts(value):
    if isinstance(value, dict):
        return [text for name, part in value.items() if name not in ("Filters", "Tags") for text in _texts(part)]
    return [text for part in value for text in _texts(part)] if isinstance(value, list) else [value]


def _not_found(name):
    return AwsError(NOT_FOUND[name.partition("-")[0]], f"The ID '{name}' does not exist")


@handles("ec2:*", rank=70)
def hide_new_objects(request, proceed):
    delays = request.aws.delays
    if request.aws.lag and (named := [text for text in set(_texts(request.params)) if delays.hides(request, text)]):
        raise _not_found(min(named))
    result = proceed()
    if request.operation in CREATES:
        result = emulator.reply(request, result)
        for name in re.findall(rf">({CREATES[request.operation][0]}-[0-9a-f]{{8,17}})<", result.body.decode()):
            delays.hide(request, name, request.aws.lag_seconds)
    elif request.aws.lag and request.operation.startswith("Describe") and isinstance(result, dict):
        result = {name: _visible(request, part) if isinstance(part, list) else part for name, part in result.items()}
    return result


def _visible(request, items):
    shown = []
    for item in items:
        if request.operation == "DescribeInstances" and hasattr(item, "instances"):
            item = copy.copy(item)
            item.instances = _visible(request, item.instances)
            shown += [item] * bool(item.instances)
            continue
        name = item.get("GroupId") if isinstance(item, dict) else getattr(item, "id", None)
        if not request.aws.delays.hides(request, name):
            shown.append(item)
        elif any(parameter.endswith("Names") for parameter in request.params):
            raise _not_found(name)
    return shown


@handles("iam:CreateInstanceProfile")
def hide_new_profiles_from_ec2(request, proceed):
    result = proceed()
    name = f"profile {request.params['InstanceProfileName']}"
    request.aws.delays.unseen.pop(name, None)
    request.aws.delays.hide(request, name)
    return result
