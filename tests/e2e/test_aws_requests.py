"""What the AWS client would send, against botocore. Nothing is sent."""

import base64
import datetime
import itertools
import random
from unittest import mock
from urllib.parse import quote, urlsplit

import botocore.auth
import botocore.config
import botocore.session
import pytest
from aws_api_rig import clean_environment, drive
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

PIECES = [*"aZ0-_.~ /+%&=?#*!'()[]:;@,\"<>\\^`{|}$", "..", "//", "%2F", "é", "模型", "😀", "  "]
KEYS = {"aws_access_key_id": "AKID", "aws_secret_access_key": "secret"}
# By Ingot's name: botocore's name, and a call to make.
SERVICES = {
    "ec2": ("ec2", "describe_vpcs", {}),
    "iam": ("iam", "list_roles", {}),
    "sts": ("sts", "get_caller_identity", {}),
    "ssm": ("ssm", "describe_parameters", {}),
    "servicequotas": ("service-quotas", "list_services", {}),
    "tagging": ("resourcegroupstaggingapi", "get_resources", {}),
    "elasticfilesystem": ("efs", "describe_file_systems", {}),
    "s3": ("s3", "list_buckets", {}),
    "portal.sso": ("sso", "logout", {"accessToken": "t"}),
    "oidc": ("sso-oidc", "create_token", {"clientId": "a", "clientSecret": "b", "grantType": "c"}),
    "signin": (
        "signin",
        "create_o_auth2_token",
        {"tokenInput": {"clientId": "arn:aws:signin:::devtools/same-device", "grantType": "refresh_token"}},
    ),
}


def odd_request(rng):
    def text(pieces=PIECES):
        return "".join(rng.choices(pieces, k=rng.randrange(9)))

    return {
        "do": "sign",
        "service": rng.choice(["s3", "s3", "ec2", "elasticfilesystem", "iam"]),
        "region": rng.choice(["us-east-1", "cn-northwest-1", "us-gov-east-1"]),
        "method": rng.choice(["GET", "PUT", "POST", "DELETE", "HEAD"]),
        "path": "/" + text(),
        "query": {"k" + text(): text() for _ in range(rng.randrange(4))},
        "headers": {
            f"X-Amz-Meta-{rng.choice('aB')}{n}": text([*"a,B:", " ", "  ", "\t"]) for n in range(rng.randrange(4))
        },
        "body": base64.b64encode(rng.randbytes(rng.choice([0, 1, 300]))).decode(),
        "keys": ["AKID", "s" + text(), rng.choice(["", "to/ken+="])],
        "time": rng.randrange(10**9, 4 * 10**9),
    }


@pytest.mark.parametrize("endpoint", ["", "http://127.0.0.1:9000/under", "https://[::1]:443"])
def test_signatures_equal_botocores(tmp_path, endpoint):
    rng = random.Random(endpoint)
    calls = [odd_request(rng) for _ in range(500)]
    outcomes = drive({**clean_environment(tmp_path), "AWS_ENDPOINT_URL": endpoint}, *calls)
    for call, outcome in zip(calls, outcomes, strict=True):
        url, service, region = urlsplit(outcome["answer"]["url"]), call["service"], call["region"]
        assert url.path == urlsplit(endpoint).path + quote(call["path"], safe="/~")
        if service == "iam":
            region = {"cn-northwest-1": "cn-north-1", "us-gov-east-1": "us-gov-west-1"}.get(region, region)
        address = f"{url.scheme}://{url.netloc}{url.path}"
        request = AWSRequest(call["method"], address, call["headers"], base64.b64decode(call["body"]), call["query"])
        signer = botocore.auth.S3SigV4Auth if service == "s3" else botocore.auth.SigV4Auth
        with mock.patch("botocore.auth.get_current_datetime") as now:
            now.return_value = datetime.datetime.fromtimestamp(call["time"], datetime.UTC)
            signer(Credentials(*call["keys"]), service, region).add_auth(request)
        assert f"authorization: {request.headers['Authorization']}" in outcome["answer"]["headers"], call


class NotSentError(Exception):
    pass


def unsent_request(session, service, region, operation, arguments, **config):
    def stop(request, **_):
        raise NotSentError(request)

    client = session.create_client(service, region, config=botocore.config.Config(**config), **KEYS)
    client.meta.events.register("before-send", stop)
    with pytest.raises(NotSentError) as stopped:
        getattr(client, operation)(**arguments)
    return stopped.value.args[0]


def test_endpoints_equal_botocores(tmp_path):
    env = clean_environment(tmp_path)
    with mock.patch.dict("os.environ", env, clear=True):
        session = botocore.session.Session()
        for fips, dual in itertools.product([False, True], repeat=2):
            regions = ["eu-west-2", "us-gov-east-1", *([] if fips else ["cn-northwest-1"])]
            cases = list(itertools.product(SERVICES, regions))
            flags = {"AWS_USE_FIPS_ENDPOINT": str(fips), "AWS_USE_DUALSTACK_ENDPOINT": str(dual)}
            outcomes = drive(env | flags, *({"do": "endpoint", "service": s, "region": r} for s, r in cases))
            for (service, region), outcome in zip(cases, outcomes, strict=True):
                name, *call = SERVICES[service]
                request = unsent_request(
                    session, name, region, *call, use_fips_endpoint=fips, use_dualstack_endpoint=dual
                )
                scope = request.headers.get("Authorization", f"//{region}".encode()).decode().split("/")
                assert outcome["answer"] == [f"https://{urlsplit(request.url).netloc}", scope[2]], (fips, dual)


@pytest.mark.parametrize(
    ("variables", "config"),
    [
        ({}, ""),
        ({}, "s3 =\n  addressing_style = path"),
        ({}, "endpoint_url = http://profile.test:9000/"),
        ({}, "endpoint_url = http://profile.test\ns3 =\n  addressing_style = virtual"),
        ({}, "endpoint_url = http://profile.test\nservices = own"),
        ({"AWS_ENDPOINT_URL": "http://all.test"}, "services = own"),
        ({"AWS_ENDPOINT_URL": "http://all.test", "AWS_ENDPOINT_URL_EFS": "http://efs.test"}, ""),
        ({"AWS_ENDPOINT_URL": "http://all.test", "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "true"}, ""),
        ({"AWS_ENDPOINT_URL": "http://all.test"}, "ignore_configured_endpoint_urls = True"),
    ],
)
def test_configured_endpoints_and_buckets_equal_botocores(tmp_path, variables, config, loader):
    (tmp_path / "config").write_text(f"[default]\n{config}\n[services own]\nefs =\n  endpoint_url = http://own.test\n")
    env = {**clean_environment(tmp_path), "AWS_CONFIG_FILE": str(tmp_path / "config"), **variables}
    ask = {"do": "endpoint", "region": "us-west-2"}
    with mock.patch.dict("os.environ", env, clear=True):
        session = botocore.session.Session()
        session.register_component("data_loader", loader)
        for bucket in ["plain", "with.dots", "Old_Name"]:
            request = unsent_request(session, "s3", "us-west-2", "head_object", {"Bucket": bucket, "Key": "k"})
            assert drive(env, ask | {"service": "s3", "bucket": bucket})[0]["answer"][0] + "/k" == request.url
        request = unsent_request(session, "efs", "us-west-2", "describe_file_systems", {})
        assert request.url.startswith(drive(env, ask | {"service": "elasticfilesystem"})[0]["answer"][0] + "/2015")


@pytest.fixture(scope="module")
def loader():
    return botocore.session.Session().get_component("data_loader")


def test_names_cannot_bend_an_address(tmp_path):
    env = clean_environment(tmp_path)
    for region in ["other.test/", "us-east-1#", "a@b", "us east", "us-east-1\n"]:
        assert (
            "not the name of an AWS region"
            in drive(env, {"do": "endpoint", "service": "ec2", "region": region})[0]["error"]
        )
    for bucket in ["a/b", "..", "a?b", "a@b"]:
        assert (
            "not the name of a bucket" in drive(env, {"do": "endpoint", "service": "s3", "bucket": bucket})[0]["error"]
        )
    assert "no AWS region is set" in drive(env, {"do": "endpoint", "service": "ec2"})[0]["error"]
    for url in ["localhost:9000", "http://user:hunter2@host.test", "http://host.test/?a"]:
        error = drive(env | {"AWS_ENDPOINT_URL": url}, {"do": "endpoint", "service": "s3"})[0]["error"]
        assert "not a plain http" in error
        assert "hunter2" not in error


def test_xml_becomes_lists_maps_and_text(tmp_path):
    text = """<?xml version="1.0"?><R xmlns="x"><set>
      <item><a> b &amp; &#233; </a><none/><blank>\n </blank></item></set>
      <Rule>1</Rule><Rule><![CDATA[<2>]]></Rule><m><member>x</member></m></R>"""
    deep = "<a>" * 100_000 + "</a>" * 100_000
    good, cut, nested = drive(clean_environment(tmp_path), *({"do": "xml", "text": t} for t in [text, text[:-9], deep]))
    assert good["answer"] == {"set": [{"a": " b & é ", "none": None, "blank": None}], "Rule": ["1", "<2>"], "m": ["x"]}
    assert "not XML" in cut["error"]
    assert "too deeply" in nested["error"]
