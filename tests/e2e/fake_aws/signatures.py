"""Knows who is calling, and checks the signature against botocore's."""

import hashlib
import re
import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from urllib.parse import parse_qsl, quote, unquote_to_bytes

from botocore.auth import S3SigV4Auth, SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from . import emulator
from .messages import AwsError, Violation, handles
from .models import service_model

AUTHORIZATION = re.compile(
    r"AWS4-HMAC-SHA256 Credential=(\w+)/(\d{8})/([\w-]+)/([\w-]+)/aws4_request,"
    r" ?SignedHeaders=([^,]+), ?Signature=(\w+)"
)
SERVICE_SIGNED_AS = {service_model(name).signing_name: name for name in emulator.RESPONDERS}


@dataclass
class Key:
    id: str
    secret: str
    account: str
    token: str | None = None
    expired: bool = False

    @classmethod
    def new(cls, account, temporary=False):
        prefix, token = ("ASIA", secrets.token_urlsafe(24) + "+/=") if temporary else ("AKIA", None)
        return cls(prefix + secrets.token_hex(8).upper(), secrets.token_urlsafe(28) + "+/", account, token)

    @property
    def env(self):
        token = {"AWS_SESSION_TOKEN": self.token} if self.token else {}
        return {"AWS_ACCESS_KEY_ID": self.id, "AWS_SECRET_ACCESS_KEY": self.secret, **token}


def read_scope(request):
    """Fills in the request's service, region and key. One endpoint serves all services, so only the signature tells."""
    request.account, request.region = request.aws.account, request.aws.region
    if header := request.headers["Authorization"]:
        found = AUTHORIZATION.fullmatch(header)
        if not found or found[4] not in SERVICE_SIGNED_AS:
            raise Violation(f"Authorization is `{header}`")
        request.key_id, request.region, request.service = found[1], found[3], SERVICE_SIGNED_AS[found[4]]
    elif b"Action=AssumeRoleWithWebIdentity" in request.body:
        request.service = "sts"
    request.protocol = service_model(request.service).resolved_protocol


def authenticate(request):
    if request.operation == "AssumeRoleWithWebIdentity":
        return
    if not request.key_id:
        raise AwsError("AccessDenied", "Access Denied", 403)
    key = request.aws.keys.get(request.key_id)
    if not key or key.token != request.headers["X-Amz-Security-Token"]:
        code = {"ec2": "AuthFailure", "rest-xml": "InvalidAccessKeyId", "query": "InvalidClientTokenId"}
        status = 401 if request.service == "ec2" else 403
        raise AwsError(code.get(request.protocol, "UnrecognizedClientException"), "The key is not valid.", status)
    if key.expired:
        code = {"ec2": "RequestExpired", "rest-xml": "ExpiredToken", "query": "ExpiredToken"}
        raise AwsError(code.get(request.protocol, "ExpiredTokenException"), "The security token has expired.")
    request.account = key.account
    if request.aws.checking and not request.by_tester:
        _check_signature(request, key)


def _check_signature(request, key):
    _, day, region, signed_as, names, signature = AUTHORIZATION.fullmatch(request.headers["Authorization"]).groups()
    sent = {name.lower() for name in request.headers}
    if unsigned := {name for name in sent if name.startswith("x-amz-") or name == "host"} - set(names.split(";")):
        raise Violation(f"the header {min(unsigned)} is not signed")
    moment, digest = request.headers.get("X-Amz-Date", ""), request.headers["X-Amz-Content-SHA256"]
    if moment[:8] != day:
        raise Violation(f"X-Amz-Date is `{moment}`, and the signature's day {day}")
    if request.service == "s3" and not digest:
        raise Violation("S3 needs X-Amz-Content-SHA256")
    if digest and "PAYLOAD" not in digest and digest != hashlib.sha256(request.body).hexdigest():
        raise Violation("X-Amz-Content-SHA256 is not that of the body")

    # AWS decodes the path and query and encodes them again, whatever spelling came.
    path, _, query = request.target.partition("?")
    if request.service == "s3":
        path = quote(unquote_to_bytes(path), safe="/~")
    twin = AWSRequest(
        request.method,
        f"http://{request.headers['Host']}{path}",
        {name: ",".join(request.headers.get_all(name, [])) for name in names.split(";")},
        request.body,
        parse_qsl(query, keep_blank_values=True),
    )
    twin.context["timestamp"] = moment
    signer = (S3SigV4Auth if request.service == "s3" else SigV4Auth)(Credentials(key.id, key.secret), signed_as, region)
    canonical = signer.canonical_request(twin)
    if signer.signature(signer.string_to_sign(twin, canonical), twin) != signature:
        raise Violation(f"the signature is not botocore's, which signs:\n{canonical}")


@handles("sts:AssumeRole sts:AssumeRoleWithWebIdentity")
def honour_assumed_roles(request, proceed):
    arn, session = request.params["RoleArn"], request.params["RoleSessionName"]
    key = request.aws.new_key(arn.split(":")[4], temporary=True)
    issued = {"AccessKeyId": key.id, "SecretAccessKey": key.secret, "SessionToken": key.token}
    return {
        "Credentials": {**issued, "Expiration": in_seconds(request.params.get("DurationSeconds", 3600))},
        "AssumedRoleUser": {"AssumedRoleId": f"AROA:{session}", "Arn": f"{arn}/{session}"},
    }


def in_seconds(count):
    return datetime.now(timezone.utc) + timedelta(seconds=count)
