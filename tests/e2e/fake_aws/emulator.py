"""Calls moto in this process."""

import gc
from functools import cache
from importlib import import_module

from moto.core.base_backend import BackendDict
from moto.core.exceptions import ServiceException
from moto.core.model_instances import reset_model_data
from moto.core.request import Request as MotoRequest
from moto.core.responses import ActionResult
from moto.core.utils import camelcase_to_underscores
from moto.ec2.models import ec2_backends
from moto.ec2.models.core import TaggedEC2Resource
from moto.efs.models import efs_backends
from moto.iam.models import iam_backends
from moto.s3.models import s3_backends
from moto.utilities.utils import get_partition

from .messages import AwsError, Reply, Violation

RESPONDERS = {
    "ec2": "EC2Response",
    "efs": "EFSResponse",
    "iam": "IamResponse",
    "resourcegroupstaggingapi": "ResourceGroupsTaggingAPIResponse",
    "s3": "S3Response",
    "service-quotas": "ServiceQuotasResponse",
    "ssm": "SimpleSystemManagerResponse",
    "sts": "TokenResponse",
}

# moto's tables of instance types are millions of objects, which every full collection would walk.
gc.freeze()


def _own_tags(resource):
    tags = resource.ec2_backend.tags.get(resource.id, {})
    return [{"resource_id": resource.id, "key": key, "value": value} for key, value in tags.items()]


# moto's own searches every tag of the region for each object, which takes half a minute for a thousand nodes.
TaggedEC2Resource.get_tags = _own_tags


def ec2(place):
    """moto's objects in the account and region of a request, or of a FakeAws."""
    return ec2_backends[place.account][place.region]


def efs(place):
    return efs_backends[place.account][place.region]


def iam(place):
    return iam_backends[place.account][get_partition(place.region)]


def s3(place):
    return s3_backends[place.account][get_partition(place.region)]


def reset():
    BackendDict.reset()
    reset_model_data()


@cache
def _responder_class(service):
    return getattr(import_module(f"moto.{service.replace('-', '')}.responses"), RESPONDERS[service])


def moto_request(request):
    headers = {**dict(request.headers.items()), "x-moto-account-id": request.account}
    made = MotoRequest.from_primitives(request.method, f"http://localhost{request.target}", headers, request.body)
    made.environ["HTTP_HOST"] = "localhost"
    return made


def _responder(request):
    if not hasattr(request, "responder"):
        request.responder = _responder_class(request.service)()
        request.responder.setup_class(moto_request(request))
        request.responder.region = request.region
    return request.responder


def call(request):
    try:
        return _call_for_objects(request) if request.protocol in ("ec2", "query") else _call_for_reply(request)
    except NotImplementedError as gap:
        raise Violation(f"moto cannot answer this, so it needs a handler in fake_aws: {gap}") from gap


def _call_for_objects(request):
    responder = _responder(request)
    for name, value in request.overrides.items():
        responder.params.pop(name, None)
        if value is not None:
            responder.params[name] = value
    action = getattr(responder, camelcase_to_underscores(request.operation), None)
    if not action:
        raise NotImplementedError(request.operation)
    result = action()
    return result.result if isinstance(result, ActionResult) else Reply(body=result.encode())


def _call_for_reply(request):
    made, responder = moto_request(request), _responder_class(request.service)
    dispatch = responder.dispatch
    if request.service == "s3":
        dispatch = responder.key_dispatch if "Key" in request.params else responder.bucket_dispatch
    return _reply_of(*dispatch(made, made.raw_url, dict(made.headers)))


def _reply_of(status, headers, body):
    headers = {name: value for name, value in headers.items() if name != "status" and value is not None}
    return Reply(int(status), headers, body.encode() if isinstance(body, str) else bytes(body or b""))


def reply(request, result):
    """The result of a handler, as it goes on the wire."""
    return result if isinstance(result, Reply) else _reply_of(*_responder(request).serialized(ActionResult(result)))


def as_aws_error(request, error: ServiceException):
    status = _responder(request).serialized(ActionResult(error))[0]
    return AwsError(error.code, error.message, status)
