"""What the AWS client repeats, what it does not, and what it says."""

import base64
import datetime
import email.utils
import hashlib
import ssl
import subprocess
import threading
import time

import pytest
from aws_api_rig import DROP, Server, clean_environment, drive, error_xml, refusing_socket

READ = {"do": "query", "service": "ec2", "action": "DescribeVpcs", "region": "us-east-1"}
ONCE = READ | {"action": "CreateVpc", "once": True}
S3 = {"do": "s3", "region": "us-east-1", "bucket": "data", "path": "key"}
DONE = (200, "<AnyResponse><return>true</return></AnyResponse>")
THROTTLED, FAULT = (503, error_xml("RequestLimitExceeded")), (500, error_xml("InternalError"))
NO_CAPACITY, TAKEN = (500, error_xml("InsufficientInstanceCapacity")), (400, error_xml("Duplicate"))


@pytest.fixture
def server():
    with Server() as server:
        yield server


@pytest.fixture
def env(tmp_path, server):
    keys = {"AWS_ACCESS_KEY_ID": "AKID", "AWS_SECRET_ACCESS_KEY": "hunter2"}
    return {**clean_environment(tmp_path), **keys, "AWS_ENDPOINT_URL": server.url}


@pytest.mark.parametrize(
    ("call", "answers", "sent", "failure"),
    [
        (READ, [FAULT, DROP, (200, "<AnyResponse><cut"), (200, "<html/>"), DONE], 5, None),
        (ONCE, [THROTTLED, (429, ""), DONE], 3, None),
        (ONCE, [FAULT, DONE], 1, ("InternalError", True)),
        (ONCE, [DROP, DONE], 1, ("", True)),
        (ONCE, [(200, "<AnyResponse><cut"), DONE], 1, ("", True)),
        (READ, [NO_CAPACITY, DONE], 1, ("InsufficientInstanceCapacity", False)),
        (READ, [DROP, NO_CAPACITY], 2, ("InsufficientInstanceCapacity", True)),
        (READ, [THROTTLED, TAKEN], 2, ("Duplicate", False)),
        (READ, [FAULT, TAKEN], 2, ("Duplicate", True)),
        (S3 | {"method": "PUT"}, [(200, "<Error><Code>InternalError</Code></Error>"), (200, "")], 2, None),
        (S3, [(200, "<Error><Code>InternalError</Code></Error>")], 1, None),
        (S3 | {"method": "HEAD"}, [(404, "")], 1, ("NotFound", False)),
        (S3 | {"method": "PUT"}, [(501, "<Error><Code>NotImplemented</Code></Error>")], 1, ("NotImplemented", False)),
    ],
)
def test_which_failures_are_repeated_and_which_leave_doubt(server, env, call, answers, sent, failure):
    server.script(*answers)
    [outcome] = drive(env, call)
    assert len(server.seen) == sent
    assert ((outcome["code"], outcome["in_doubt"]) if "error" in outcome else None) == failure


def test_a_request_on_a_reused_connection_is_never_resent_unnoticed(server, env):
    server.script(DONE, DROP, TAKEN, DONE, DROP, DONE)
    _, repeated, _, once = drive(env, READ, READ, READ, ONCE)
    assert server.seen[0].port == server.seen[1].port
    assert (repeated["code"], repeated["in_doubt"], once["in_doubt"], len(server.seen)) == ("Duplicate", True, True, 5)


def test_attempts_and_time_are_bounded(server, env):
    server.script(FAULT)
    assert "after 3 attempts" in drive(env | {"AWS_MAX_ATTEMPTS": "3"}, READ)[0]["error"]
    assert "not a number" in drive(env | {"AWS_MAX_ATTEMPTS": "many"}, READ)[0]["error"]
    server.script((*THROTTLED, {"Retry-After": "3600"}), DONE)
    assert drive(env, READ)[0]["code"] == "RequestLimitExceeded"
    assert len(server.seen) == 4


def test_hundreds_of_threads_share_a_few_connections(server, env):
    together = threading.Barrier(24, timeout=60)
    server.answer = lambda _: (together.wait(), DONE)[1]
    assert drive(env, *[READ] * 240, threads=240) == [{"answer": {"return": "true"}}] * 240
    assert len({seen.port for seen in server.seen}) == 24


def test_with_nothing_listening_every_caller_hears_the_same_and_nothing_is_in_doubt(env):
    with refusing_socket() as held:
        url = f"http://127.0.0.1:{held.getsockname()[1]}"
        outcomes = drive(env | {"AWS_ENDPOINT_URL": url}, *[READ, ONCE] * 100, threads=200)
    assert all(outcome == outcomes[0] for outcome in outcomes)
    assert (outcomes[0]["status"], outcomes[0]["in_doubt"]) == (0, False)
    assert f"cannot reach {url}" in outcomes[0]["error"]


def test_a_wrong_clock_is_corrected(server, env):
    def answer(seen):
        signed = datetime.datetime.fromisoformat(seen.headers["X-Amz-Date"]).timestamp()
        date = {"Date": email.utils.formatdate(time.time() + 7200, usegmt=True)}
        return (*DONE, date) if signed > time.time() + 6900 else (401, error_xml("AuthFailure"), date)

    server.answer = answer
    assert all("answer" in outcome for outcome in drive(env, ONCE, ONCE))
    assert len(server.seen) == 3


def test_a_bucket_is_followed_to_its_region_and_no_redirect_anywhere_else(server, env):
    moved = (301, "", {"x-amz-bucket-region": "eu-west-1", "Location": server.url + "/elsewhere"})
    server.answer = lambda seen: (200, "content") if seen.scope[2] == "eu-west-1" else moved
    assert drive(env, S3, S3) == [{"answer": "content"}] * 2
    server.script((307, "", {"x-amz-bucket-region": "other.test/", "Location": server.url + "/elsewhere"}))
    assert drive(env, S3)[0]["status"] == 307
    assert [seen.path for seen in server.seen] == ["/data/key"] * 4


def test_requests_go_as_written(server, env):
    server.script(DONE)
    nested = {"Filter": [{"Name": "a b", "Value": ["x&y", None, "+"]}], "Dry": False, "None": None, "Empty": []}
    drive(
        env,
        READ | {"parameters": nested},
        READ | {"service": "iam", "parameters": {"Tags": [{"Key": "k", "Value": ""}], "Empty": []}},
        S3 | {"method": "PUT", "path": "a/../b c", "body": base64.b64encode(b"\0" * 2_000_000).decode()},
    )
    ec2, iam, s3 = server.seen
    assert ec2.params == {
        **{"Action": "DescribeVpcs", "Version": "2016-11-15", "Dry": "false", "Filter.1.Name": "a b"},
        **{"Filter.1.Value.1": "x&y", "Filter.1.Value.2": "+"},
    }
    assert iam.params.items() >= {"Tags.member.1.Key": "k", "Tags.member.1.Value": "", "Empty": ""}.items()
    assert (s3.target, s3.headers["Content-Type"], s3.headers["Expect"]) == ("/data/a/../b%20c", None, None)
    assert base64.b64decode(s3.headers["Content-MD5"]) == hashlib.md5(b"\0" * 2_000_000).digest()
    assert "line break" in drive(env, S3 | {"headers": {"a": "b\r\nc: d"}})[0]["error"]


def test_every_page_is_read_even_after_an_empty_one(server, env):
    pages = [("<item>a</item>", "1"), ("", "2"), ("<item>b</item>", "")]
    server.script(
        *((200, f"<AnyResponse><s>{items}</s><nextToken>{t}</nextToken></AnyResponse>") for items, t in pages)
    )
    assert drive(env, READ | {"do": "all", "list": "s"}) == [{"answer": ["a", "b"]}]
    assert [seen.params.get("NextToken") for seen in server.seen] == [None, "1", "2"]


@pytest.mark.parametrize(
    ("call", "answer", "said"),
    [
        (READ, error_xml("UnauthorizedOperation"), "IAM action ec2:DescribeVpcs"),
        (
            READ,
            error_xml("UnauthorizedOperation", "not authorized to perform: iam:PassRole on x"),
            "action iam:PassRole",
        ),
        (
            S3 | {"path": "", "query": {"tagging": ""}},
            "<Error><Code>AccessDenied</Code></Error>",
            "action s3:GetBucketTagging",
        ),
        (
            READ | {"do": "json", "service": "ssm", "action": "GetParameter"},
            {"__type": "a#AccessDeniedException"},
            "action ssm:GetParameter",
        ),
        (READ, error_xml("AuthFailure"), "come from the environment (AWS_ACCESS_KEY_ID)"),
    ],
)
def test_a_refusal_says_what_is_needed(server, env, call, answer, said):
    server.script((403, answer))
    assert said in drive(env, call)[0]["error"]
    assert len(server.seen) == 1


def test_a_proxy_and_a_certificate_authority_are_honoured(server, env, tmp_path):
    server.script(DONE)
    with Server(lambda _: DONE) as proxy:
        assert "answer" in drive(env | {"http_proxy": proxy.url}, READ)[0]
    assert ([seen.target for seen in proxy.seen], server.seen) == ([server.url + "/"], [])

    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test"]
    command += ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*command, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with Server(lambda _: DONE, tls) as secure:
        env["AWS_ENDPOINT_URL"] = secure.url
        [refused] = drive(env, ONCE)
        assert ("ca_bundle" in refused["error"], refused["in_doubt"]) == (True, False)
        assert "answer" in drive(env | {"AWS_CA_BUNDLE": str(certificate)}, READ)[0]
        assert "answer" in drive(env | {"SSL_CERT_FILE": str(certificate)}, READ)[0]
        env["AWS_ENDPOINT_URL"] = secure.url.replace("127.0.0.1", "localhost")
        assert "localhost" in drive(env | {"AWS_CA_BUNDLE": str(certificate)}, READ)[0]["error"]
        assert len(secure.seen) == 2
