"""Requests, replies and errors, and the chain of handlers that stands between a request and moto."""

import json
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache, partial
from xml.sax.saxutils import escape

READS = ("Describe", "List", "Get", "Head")


@dataclass
class Reply:
    status: int = 200
    headers: dict = field(default_factory=dict)
    body: bytes = b""

    @classmethod
    def of_json(cls, document, status=200):
        return cls(status, {"Content-Type": "application/json"}, json.dumps(document).encode())


class AwsError(Exception):
    def __init__(self, code, message="", status=400, headers=None, **fields):
        super().__init__(f"{code}: {message}")
        self.code, self.message, self.status, self.headers, self.fields = code, message, status, headers or {}, fields

    def reply(self, protocol):
        if protocol.endswith("json"):
            name = {"__type": self.code} if protocol == "json" else {"ErrorCode": self.code}
            reply = Reply.of_json({**name, "Message": self.message, **self.fields}, self.status)
            reply.headers["x-amzn-ErrorType"] = self.code
            return reply
        parts = {"Code": self.code, "Message": self.message, **self.fields}
        error = "<Error>" + "".join(f"<{name}>{escape(text)}</{name}>" for name, text in parts.items()) + "</Error>"
        body = {
            "ec2": f"<Response><Errors>{error}</Errors><RequestID>0</RequestID></Response>",
            "query": f"<ErrorResponse>{error}<RequestId>0</RequestId></ErrorResponse>",
        }.get(protocol, error)
        return Reply(self.status, {"Content-Type": "text/xml", **self.headers}, body.encode())


class Violation(Exception):
    """A request that AWS's models or signing rules forbid, or that this stand-in cannot judge. It fails the test."""


@dataclass(repr=False, eq=False)
class Request:
    aws: object
    method: str
    target: str  # the path and query, as sent
    headers: object
    body: bytes
    sender: str  # its IP address
    service: str = "s3"  # as boto3 names it
    protocol: str = "rest-xml"
    region: str = ""
    key_id: str = ""
    account: str = ""
    operation: str = ""
    model: object = None  # botocore's, of the operation
    params: dict = field(default_factory=dict)  # as boto3 takes them
    overrides: dict = field(default_factory=dict)  # what moto is told in their place; None leaves one out
    by_tester: bool = False
    status: int = 0  # 0 if it has had no reply
    error: str = ""
    fault: str = ""
    seconds: float = 0  # spent in the handlers and moto

    @property
    def writes(self):
        return not self.operation.startswith(READS)

    def matches(self, pattern):
        """Such as `RunInstances`, `s3:Put*` or `ec2:* efs:*`; or a function of the request."""
        return pattern(self) if callable(pattern) else _matches(self.service, self.operation, pattern)

    def kept(self, name):
        """A dict for a handler's own records in this account and region. It lasts for one test."""
        return self.aws.records.setdefault((name, self.account, self.region), {})

    def __repr__(self):
        return " ".join(filter(None, [f"{self.service}:{self.operation}", self.error, self.fault]))


@cache
def _matches(service, operation, pattern):
    return any(fnmatchcase(f"{service}:{operation}", word if ":" in word else f"*:{word}") for word in pattern.split())


_handlers = []


def handles(pattern, rank=0):
    """Registers `handler(request, proceed)`. Those of a higher rank see the request first.

    `proceed()` gives the result of the rest of the chain: moto's own objects for EC2, IAM and STS, or else a Reply.
    A handler returns either, or a dict in boto3's terms, or raises AwsError.
    """

    def register(handler):
        _handlers.append((rank, pattern, handler))
        _chain.cache_clear()
        return handler

    return register


@cache
def _chain(service, operation):
    ranked = sorted(_handlers, key=lambda entry: entry[0])
    return [handler for _, pattern, handler in ranked if _matches(service, operation, pattern)]


def run_chain(request, last):
    proceed = partial(last, request)
    for handler in _chain(request.service, request.operation):
        proceed = partial(handler, request, proceed)
    return proceed()
