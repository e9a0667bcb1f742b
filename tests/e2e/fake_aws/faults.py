"""What goes wrong between a client and AWS, and hooks on chosen requests."""

import random
import threading
from dataclasses import dataclass

from .messages import AwsError

KINDS = ["throttled", "server_error", "error_after_effect", "dropped", "lost_reply"]
THROTTLING = {"ec2": ("RequestLimitExceeded", 503), "s3": ("SlowDown", 503), "efs": ("ThrottlingException", 429)}
SERVER_ERRORS = {"ec2": "InternalError", "s3": "InternalError", "query": "InternalFailure", "iam": "ServiceFailure"}


class Hangup(Exception):
    """Closes the connection with no reply."""


@dataclass(eq=False)
class Hook:
    pattern: object
    action: object
    skip: int
    times: float
    fired: int = 0

    def is_due(self, request):
        if self.fired >= self.times or not request.matches(self.pattern):
            return False
        self.skip -= 1
        self.fired += self.skip < 0
        return self.skip < 0

    def cancel(self):
        self.times = 0


def _throttle(request):
    code, status = THROTTLING.get(request.service, ("Throttling" + "Exception" * (request.protocol == "json"), 400))
    raise AwsError(code, "Rate exceeded", status)


def _break(request):
    raise AwsError(SERVER_ERRORS.get(request.service, "InternalServerError"), "An internal error has occurred", 500)


def _deny(request):
    code = {"ec2": "UnauthorizedOperation", "query": "AccessDenied", "rest-xml": "AccessDenied"}
    message = f"You are not authorized to perform: {request.service}:{request.operation}"
    raise AwsError(code.get(request.protocol, "AccessDeniedException"), message, 403)


def _conflict(request):
    raise AwsError("ConditionalRequestConflict", "A conflicting operation is in progress on this resource.", 409)


def _hang_up(request):
    raise Hangup


BEFORE = {"throttled": _throttle, "server_error": _break, "dropped": _hang_up, "denied": _deny, "conflict": _conflict}
AFTER = {"error_after_effect": _break, "lost_reply": _hang_up}


class Faults:
    def __init__(self):
        self.lock = threading.Lock()
        self.hooks = {"before": [], "after": []}

    def add(self, when, pattern, action, skip=0, times=1):
        hook = Hook(pattern, action, skip, times)
        with self.lock:
            self.hooks[when] = [each for each in self.hooks[when] if each.fired < each.times] + [hook]
        return hook

    def fail(self, pattern, kind, skip=0, times=1):
        def action(request):
            if isinstance(kind, AwsError):
                raise kind
            request.fault = kind
            {**BEFORE, **AFTER}[kind](request)

        assert isinstance(kind, AwsError) or kind in {**BEFORE, **AFTER}, kind
        return self.add("after" if kind in AFTER else "before", pattern, action, skip, times)

    def chaos(self, seed, rate, pattern, kinds):
        dice = random.Random(seed)

        def is_unlucky(request):
            return request.matches(pattern) and dice.random() < rate / len(kinds)

        return [self.fail(is_unlucky, kind, times=float("inf")) for kind in kinds]

    def clear(self):
        with self.lock:
            self.hooks = {"before": [], "after": []}

    def around(self, request, perform):
        self._fire("before", request)
        reply = perform(request)
        self._fire("after", request)
        return reply

    def _fire(self, when, request):
        with self.lock:
            due = [hook for hook in self.hooks[when] if hook.is_due(request)]
        for hook in due:
            hook.action(request)
