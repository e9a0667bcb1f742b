"""Reads a request by botocore's model of its service, and objects to all that the model does not allow."""

import base64
import json
from functools import cache
from urllib.parse import parse_qsl, urlsplit
from xml.etree import ElementTree

import botocore.session
import regex
from botocore.utils import parse_timestamp
from moto.core.routing import get_service_router
from werkzeug.exceptions import HTTPException

from . import emulator
from .messages import Violation

# These lists grow, and their values come from users, so AWS answers a wrong one with an error of its own.
OPEN_ENUMS = {"InstanceType", "BucketLocationConstraint"}
COMMON_HEADERS = {
    "x-amz-content-sha256",
    "x-amz-date",
    "x-amz-decoded-content-length",
    "x-amz-security-token",
    "x-amz-trailer",
    "x-amz-user-agent",
}
JSON_TYPES = {"boolean": bool, "integer": int, "long": int, "float": (int, float), "double": (int, float)}

_session = botocore.session.get_session()
service_model = cache(_session.get_service_model)


@cache
def _operation(service, name):
    if name not in service_model(service).operation_names:
        raise Violation(f"{service} has no operation `{name}`")
    return service_model(service).operation_model(name)


def read(request):
    """Fills in the request's operation, model and params."""
    reader = {"ec2": _read_query, "query": _read_query, "json": _read_json}.get(request.protocol, _read_rest)
    try:
        reader(request)
    except (ValueError, ElementTree.ParseError) as problem:
        raise Violation(f"cannot be parsed: {problem}") from problem


def check(request):
    if request.model.input_shape:
        _check(request.model.input_shape, request.params, "")
    if request.service == "ec2":
        for name in (entry.get("Name", "") for entry in request.params.get("Filters", [])):
            if not name.startswith("tag:") and name not in _documented_filters(request.operation):
                raise Violation(f"AWS documents no filter `{name}`")


@cache
def _documented_filters(operation):
    documentation = _operation("ec2", operation).input_shape.members["Filters"].documentation
    return set(regex.findall(r"<code>([\w.-]+)</code>", documentation))


def _name_operation(request, name):
    request.operation, request.model = name, _operation(request.service, name)
    return request.model.input_shape


def _wire_name(shape, default):
    return shape.serialization.get("name", default)


def _scalar(shape, text, where):
    if not isinstance(text, str):
        raise Violation(f"{where} is a {shape.type_name}, and has no parts")
    if shape.type_name == "boolean":
        if text.lower() not in ("true", "false"):
            raise Violation(f"{where} is `{text}`, not a boolean")
        return text.lower() == "true"
    parsers = {"integer": int, "long": int, "float": float, "double": float, "timestamp": parse_timestamp}
    return {**parsers, "blob": base64.b64decode}.get(shape.type_name, str)(text)


def _members(shape, given, name_of, decode, where):
    members = shape.members if shape else {}
    known = {name_of(member, name): name for name, member in members.items()}
    if not isinstance(given, dict):
        raise Violation(f"{where} is not a structure")
    if unknown := given.keys() - known.keys():
        raise Violation(f"unknown parameter {where}{'.' if where else ''}{min(unknown)}")
    return {known[key]: decode(members[known[key]], part, f"{where}.{key}".lstrip(".")) for key, part in given.items()}


def _read_query(request):
    pairs = parse_qsl(request.body.decode() or urlsplit(request.target).query, keep_blank_values=True)
    tree = {}
    for key, text in pairs:
        *parents, leaf = key.split(".")
        branch = tree
        for parent in parents:
            branch = branch.setdefault(parent, {})
        if not isinstance(branch, dict) or leaf in branch:
            raise Violation(f"{key} is given twice")
        branch[leaf] = text
    shape = _name_operation(request, tree.pop("Action", ""))
    if tree.pop("Version", "") != request.model.service_model.api_version:
        raise Violation(f"Version is not {request.model.service_model.api_version}")
    is_ec2 = request.protocol == "ec2"

    def name_of(member, name):
        name = member.serialization.get("queryName") or _wire_name(member, name)
        return name[0].upper() + name[1:] if is_ec2 else name

    def decode(shape, part, where):
        if shape.type_name == "structure":
            return _members(shape, part, name_of, decode, where)
        if shape.type_name != "list":
            return _scalar(shape, part, where)
        if part == "":
            return []
        items = part if is_ec2 or not isinstance(part, dict) else part.get(_wire_name(shape.member, "member"))
        numbers = [str(number + 1) for number in range(len(items or ""))]
        if not isinstance(items, dict) or items.keys() != set(numbers):
            raise Violation(f"{where} is not a list numbered from 1")
        return [decode(shape.member, items[number], f"{where}.{number}") for number in numbers]

    request.params = _members(shape, tree, name_of, decode, "")


def _from_json(shape, part, where):
    if shape.type_name == "structure":
        return _members(shape, part, _wire_name, _from_json, where)
    wanted = {"list": list, "map": dict, "timestamp": (int, float), **JSON_TYPES}.get(shape.type_name, str)
    if not isinstance(part, wanted):
        raise Violation(f"{where} is {json.dumps(part)}, not a {shape.type_name}")
    return [_from_json(shape.member, item, where) for item in part] if shape.type_name == "list" else part


def _read_json(request):
    prefix, _, name = request.headers.get("X-Amz-Target", "").rpartition(".")
    shape = _name_operation(request, name)
    metadata = request.model.metadata
    if prefix != metadata["targetPrefix"]:
        raise Violation(f"X-Amz-Target does not start with {metadata['targetPrefix']}")
    if request.headers["Content-Type"] != f"application/x-amz-json-{metadata['jsonVersion']}":
        raise Violation(f"Content-Type is {request.headers['Content-Type']}")
    request.params = _members(shape, json.loads(request.body), _wire_name, _from_json, "")


def _from_xml(shape, element, where):
    if shape.type_name == "list":
        for child in element:
            if _tag(child) != _wire_name(shape.member, "member"):
                raise Violation(f"unknown element {where}.{_tag(child)}")
        return [_from_xml(shape.member, child, where) for child in element]
    if shape.type_name != "structure":
        return _scalar(shape, element.text or "", where)
    children = {}
    for child in element:
        children.setdefault(_tag(child), []).append(child)

    def decode(member, elements, where):
        if member.serialization.get("flattened"):
            return [_from_xml(member.member, each, where) for each in elements]
        if len(elements) > 1:
            raise Violation(f"{where} is given twice")
        return _from_xml(member, elements[0], where)

    return _members(shape, children, _wire_name, decode, where)


def _tag(element):
    return element.tag.rpartition("}")[2]


def _read_rest(request):
    try:
        routed, labels = get_service_router(request.service).match(emulator.moto_request(request))
    except HTTPException:
        raise Violation(f"{request.service} has no operation at {request.method} {request.target}") from None
    shape = _name_operation(request, routed.name)
    query = {}
    for name, text in parse_qsl(urlsplit(request.target).query, keep_blank_values=True):
        query.setdefault(name, []).append(text)
    for name in ["x-id", *dict(parse_qsl(urlsplit(request.model.http["requestUri"]).query, keep_blank_values=True))]:
        query.pop(name, None)
    headers = {name.lower(): text for name, text in request.headers.items()}
    params = request.params
    for name, member in shape.members.items() if shape else []:
        location, wire = member.serialization.get("location"), _wire_name(member, name)
        texts = []
        if location == "uri" and wire in labels:
            texts = [labels[wire]]
        elif location == "querystring":
            texts = query.pop(wire, [])
        elif location == "header" and wire.lower() in headers:
            text = headers.pop(wire.lower())
            texts = text.split(",") if member.type_name == "list" else [text]
        elif location == "headers":
            params[name] = {key.removeprefix(wire): headers.pop(key) for key in list(headers) if key.startswith(wire)}
        if texts and member.type_name == "list":
            params[name] = [_scalar(member.member, text.strip(), name) for text in texts]
        elif texts:
            params[name] = _scalar(member, texts[0], name)
    others = [name for name in headers.keys() - COMMON_HEADERS if name.startswith("x-amz-")]
    if request.model.http_checksum:
        others = [name for name in others if not name.startswith("x-amz-checksum-")]
    if unknown := [*query, *others]:
        raise Violation(f"unknown parameter {unknown[0]}")
    _read_rest_body(request, shape)


def _read_rest_body(request, shape):
    if (request.model.http_checksum or {}).get("requestChecksumRequired") and request.body:
        names = [name.lower() for name in request.headers]
        if not any(name.startswith(("content-md5", "x-amz-checksum-", "x-amz-trailer")) for name in names):
            raise Violation("it needs Content-MD5 or another checksum")
    if not request.body:
        return
    payload = shape.serialization.get("payload")
    if not payload:
        request.params.update(_from_json(shape, json.loads(request.body), ""))
    elif (member := shape.members[payload]).type_name == "structure":
        root = ElementTree.fromstring(request.body)
        if _tag(root) != _wire_name(member, payload):
            raise Violation(f"the body's element is {_tag(root)}, not {_wire_name(member, payload)}")
        request.params[payload] = _from_xml(member, root, payload)
    else:
        request.params[payload] = request.body if member.type_name == "blob" else request.body.decode()


def _check(shape, value, where):
    kind, limits = shape.type_name, shape.metadata
    if kind == "structure":
        if missing := [name for name in shape.required_members if name not in value]:
            raise Violation(f"missing parameter {where}{'.' if where else ''}{missing[0]}")
        for name, part in value.items():
            _check(shape.members[name], part, f"{where}.{name}".lstrip("."))
        return
    size = len(value) if kind in ("string", "list", "blob", "map") else value
    if ("min" in limits and size < limits["min"]) or ("max" in limits and size > limits["max"]):
        raise Violation(f"{where} has the size {size}, outside {limits.get('min', 0)} to {limits.get('max', 'any')}")
    if kind == "list":
        for item in value:
            _check(shape.member, item, where)
    elif kind == "string":
        if shape.enum and value not in shape.enum and shape.name not in OPEN_ENUMS:
            raise Violation(f"{where} is `{value}`, not one of {', '.join(shape.enum)}")
        if "pattern" in limits and not regex.fullmatch(limits["pattern"], value):
            raise Violation(f"{where} is `{value}`, which does not match {limits['pattern']}")
