"""The credential chain, against botocore's. Each stand-in service names its keys after what it was asked."""

import base64
import hashlib
import json
import socket
import time
from unittest import mock

import botocore.credentials
import botocore.exceptions
import botocore.session
import botocore.tokens
import pytest
from aws_api_rig import Server, clean_environment, drive, error_xml
from botocore.utils import JSONFileCache
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils

ASK = {"do": "credentials", "region": "us-east-1"}
LOADER = botocore.session.Session().get_component("data_loader")


def in_seconds(seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + seconds))


def keys(name, life=3600):
    return {
        "AccessKeyId": name,
        "SecretAccessKey": "s",
        "Token": "t",
        "SessionToken": "t",
        "Expiration": in_seconds(life),
    }


def services(seen):
    if seen.path == "/latest/api/token":
        return 200, "imds-token"
    if seen.path.startswith("/latest/"):
        if seen.headers["X-aws-ec2-metadata-token"] != "imds-token":
            return 401, ""
        return 200, keys("instance") | {"Code": "Success"} if seen.path.endswith("/role") else "role"
    if seen.path == "/container":
        return 200, keys(f"container({seen.headers['Authorization']})")
    if seen.path == "/token":
        asked = json.loads(seen.body)
        if asked["refreshToken"] == "revoked":
            return 400, {"error": "invalid_grant"}
        return 200, {"accessToken": f"renewed({asked['refreshToken']})", "expiresIn": 3600, "refreshToken": "next"}
    if seen.path == "/federation/credentials":
        name = f"sso({seen.headers['x-amz-sso_bearer_token']},{seen.params['account_id']},{seen.params['role_name']})"
        found = {"accessKeyId": name, "secretAccessKey": "s", "sessionToken": "t"}
        return 200, {"roleCredentials": found | {"expiration": int(time.time() + 3600) * 1000}}
    asked, action = seen.params, seen.params["Action"]
    session = asked["RoleSessionName"] if asked["RoleSessionName"] == "mine" else None
    facts = [
        seen.scope[0],
        asked.get("WebIdentityToken"),
        asked.get("ExternalId"),
        asked.get("DurationSeconds"),
        session,
    ]
    name = f"{asked['RoleArn'].split('/')[1]}({'+'.join(filter(None, facts))})"
    found = "".join(f"<{key}>{value}</{key}>" for key, value in keys(name).items())
    return (
        200,
        f"<{action}Response><{action}Result><Credentials>{found}</Credentials></{action}Result></{action}Response>",
    )


@pytest.fixture(scope="module")
def shared_server():
    with Server() as server:
        yield server


class Home:
    def __init__(self, folder, server):
        self.folder, self.server = folder, server
        self.env = clean_environment(folder) | {
            "AWS_ENDPOINT_URL": server.url,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_SERVICE_ENDPOINT": server.url + "/",
            "AWS_EC2_METADATA_DISABLED": "false",
        }

    def filled(self, text):
        return (
            text.replace("HOME", str(self.folder))
            .replace("URL", self.server.url)
            .replace("ARN", "arn:aws:iam::123456789012:role")
        )

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self.filled(content) if isinstance(content, str) else json.dumps(content))
        return path

    def sso_token(self, key, token, life, refresh=None):
        renewal = {
            "clientId": "c",
            "clientSecret": "s",
            "registrationExpiresAt": in_seconds(9999),
            "refreshToken": refresh,
        }
        content = {
            "accessToken": token,
            "expiresAt": in_seconds(life).replace("Z", "UTC"),
            **(renewal if refresh else {}),
        }
        return self.write(f".aws/sso/cache/{hashlib.sha1(key.encode()).hexdigest()}.json", content)

    def ask(self, profile=""):
        return drive(self.env, ASK | {"profile": profile})[0]

    def botocores(self, profile=""):
        cache = str(self.folder / ".aws/sso/cache")
        with (
            mock.patch.dict("os.environ", self.env, clear=True),
            mock.patch.object(botocore.credentials.SSOProvider, "_SSO_TOKEN_CACHE_DIR", cache),
            mock.patch.object(botocore.tokens.SSOTokenProvider, "_SSO_TOKEN_CACHE_DIR", cache),
        ):
            try:
                session = botocore.session.Session(profile=profile or None)
                session.register_component("data_loader", LOADER)
                found = session.get_credentials()
                found = found and found.get_frozen_credentials()
            except botocore.exceptions.BotoCoreError:
                return None
        return found and [found.access_key, found.secret_key, found.token or ""]


@pytest.fixture
def home(tmp_path, shared_server, monkeypatch):
    def only_the_server(host, port, *more, look_up=socket.getaddrinfo):
        assert (host, port) == shared_server.server_address
        return look_up(host, port, *more)

    monkeypatch.setattr(socket, "getaddrinfo", only_the_server)
    shared_server.answer, shared_server.seen = services, []
    home = Home(tmp_path, shared_server)
    home.write("web token", "a.jwt")
    home.write("process.json", {"Version": 1, **keys("process"), "Expiration": "2100-01-01T01:00:00.5+01:00"})
    return home


def static(name):
    return f"aws_access_key_id = {name}\naws_secret_access_key = hunter2\n"


def role(name, source, more=""):
    return f"[profile {name}]\nrole_arn = ARN/{name}\n{source}\n{more}\n"


ENV = {"AWS_ACCESS_KEY_ID": "env", "AWS_SECRET_ACCESS_KEY": "hunter2", "AWS_SESSION_TOKEN": "token"}
WEB = {"AWS_WEB_IDENTITY_TOKEN_FILE": "HOME/web token", "AWS_ROLE_ARN": "ARN/pod"}
CONTAINER = {"AWS_CONTAINER_CREDENTIALS_FULL_URI": "URL/container", "AWS_CONTAINER_AUTHORIZATION_TOKEN": "auth"}
PROCESS = 'credential_process = sh -c "true ; cat HOME/process.json"\n'
ROLE_OPTIONS = "external_id = xy\nduration_seconds = 900\nrole_session_name = mine"
SSO_ROLE = "sso_account_id = 111\nsso_role_name = Dev\n"
PORTAL = "sso_region = eu-west-1\nsso_start_url = URL/start\n"
SSO = f"[profile p]\nsso_session = corp\n{SSO_ROLE}[sso-session corp]\n{PORTAL}"
LEGACY_SSO = f"[profile p]\n{SSO_ROLE}{PORTAL}"
FILE, BASE = "[p]\n" + static("file"), "[base]\n" + static("base")

# The environment, the profile that the project names, `config` and `credentials`; then the key, or part of the error.
FOUND = [
    (ENV, "", "", "[default]\n" + static("file"), "env"),
    (ENV | {"AWS_PROFILE": "p"}, "", "", FILE, "env"),
    (ENV, "p", "", FILE, "file"),
    ({"AWS_DEFAULT_PROFILE": "p", "AWS_ACCESS_KEY_ID": ""}, "", "[profile p]\n" + static("config"), FILE, "file"),
    ({}, "", "[default]\n" + static("config"), "[default]\nregion = x", "config"),
    ({}, "a b.c", '[profile  "a b.c"] # mine\n' + static("quoted"), "", "quoted"),
    ({}, "p", "", "; x\r\n[p]\r\n  AWS_Access_Key_ID:odd\r\n\r\n  # y\r\n  aws_secret_access_key=a=b#c \r\n", "odd"),
    ({}, "p", "[profile p]\ns3 =\n  aws_access_key_id = inner\n" + static("outer"), "", "outer"),
    ({}, "p", "[profile p]\n" + PROCESS + static("config"), "", "process"),
    ({}, "p", "[profile p]\n" + PROCESS, FILE, "file"),
    (
        {},
        "p",
        role("p", "source_profile = base", ROLE_OPTIONS),
        BASE,
        "p(base+xy+900+mine)",
    ),
    ({}, "p", role("p", "source_profile = q") + role("q", "source_profile = base"), BASE, "p(q(base))"),
    ({}, "p", role("p", "source_profile = base") + role("base", "source_profile = p"), BASE, "p(base)"),
    ({}, "p", role("p", "source_profile = p"), FILE, "p(file)"),
    ({}, "q", role("q", "source_profile = p") + SSO, "", "q(sso(session,111,Dev))"),
    (ENV, "p", role("p", "credential_source = Environment"), "", "p(env)"),
    (CONTAINER, "p", role("p", "credential_source = EcsContainer"), "", "p(container(auth))"),
    ({}, "p", role("p", "credential_source = Ec2InstanceMetadata"), "", "p(instance)"),
    (WEB, "", "", "[default]\n" + static("file"), "pod(a.jwt)"),
    (WEB, "p", "", FILE, "file"),
    ({}, "p", role("p", "web_identity_token_file = HOME/web token"), "", "p(a.jwt)"),
    ({}, "p", SSO, FILE, "sso(session,111,Dev)"),
    ({}, "p", LEGACY_SSO, "", "sso(legacy,111,Dev)"),
    (CONTAINER, "", "", "", "container(auth)"),
    (CONTAINER | {"AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": "HOME/web token"}, "", "", "", "container(a.jwt)"),
    ({}, "", "", "", "instance"),
]
REFUSED = [
    ({"AWS_EC2_METADATA_DISABLED": "True"}, "", "", "", "found no AWS credentials in the environment, the profile"),
    ({"AWS_ACCESS_KEY_ID": "env"}, "", "", "", "no secret key"),
    ({}, "prod", "[prod]\n" + static("config"), "", "no [profile prod]"),
    ({"AWS_PROFILE": "bsae"}, "", "", BASE, "did you mean `base`"),
    ({}, "p", "", "[p]\naws_secret_access_key hunter2", "credentials:2: expected"),
    ({}, "p", "", FILE + FILE, "is there twice"),
    ({}, "p", role("p", "source_profile = q") + role("q", "source_profile = p"), "", "p → q → p"),
    ({}, "p", role("p", ""), FILE, "needs either"),
    ({}, "p", role("p", "credential_source = Environment"), "", "gives no credentials"),
    ({}, "p", role("p", "source_profile = q") + "[profile q]\n", "", "the source of `p`, has no credentials"),
    (
        {},
        "p",
        '[profile p]\ncredential_process = sh -c "echo hunter2; echo locked >&2; exit 3"',
        "",
        "status 3: locked",
    ),
    ({}, "p", SSO.replace("corp", "other"), "", "aws sso login --profile p"),
    ({}, "p", "[profile p]\nsso_role_name = Dev", "", "has no `sso_region`"),
]


def set_up(home, variables, config, credentials):
    home.env |= {name: home.filled(value) for name, value in variables.items()}
    home.write(".aws/config", config)
    home.write(".aws/credentials", credentials)
    home.sso_token("corp", "session", 7200)
    home.sso_token(home.filled("URL/start"), "legacy", 7200)


@pytest.mark.parametrize(("variables", "profile", "config", "credentials", "key"), FOUND, ids=range(len(FOUND)))
def test_the_same_credentials_as_botocore(home, variables, profile, config, credentials, key):
    set_up(home, variables, config, credentials)
    assert home.ask(profile) == {"answer": home.botocores(profile)}
    assert home.ask(profile)["answer"][0] == key


@pytest.mark.parametrize(("variables", "profile", "config", "credentials", "said"), REFUSED, ids=range(len(REFUSED)))
def test_what_botocore_refuses_gets_a_clear_error(home, variables, profile, config, credentials, said):
    set_up(home, variables, config, credentials)
    error = home.ask(profile)["error"]
    assert said in error
    assert "hunter2" not in error
    assert home.botocores(profile) is None
    assert home.server.seen == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows(home, encoding):
    home.write(".aws/credentials", "").write_text(FILE + "region = eu-west-3\n", encoding, newline="\r\n")
    assert home.ask("p")["answer"] == ["file", "hunter2", ""]
    assert drive(clean_environment(home.folder), {"do": "region", "profile": "p"}) == [{"answer": "eu-west-3"}]


def test_an_sso_token_is_renewed_and_saved_for_the_cli(home):
    home.write(".aws/config", SSO)
    path = home.sso_token("corp", "old", -5, refresh="first")
    assert home.ask("p")["answer"][0] == home.botocores("p")[0] == "sso(renewed(first),111,Dev)"
    assert (json.loads(path.read_text())["refreshToken"], path.stat().st_mode & 0o777) == ("next", 0o600)
    home.sso_token("corp", "old", 300, refresh="revoked")
    assert home.ask("p")["answer"][0] == "sso(old,111,Dev)"
    home.sso_token("corp", "old", -5, refresh="revoked")
    assert "aws sso login --profile p" in home.ask("p")["error"]


def test_an_mfa_session_is_taken_from_the_clis_cache(home):
    home.write(".aws/config", role("p", "source_profile = base", "mfa_serial = ARN/mfa\nduration_seconds = 3600"))
    home.write(".aws/credentials", BASE)
    assert "aws sts get-caller-identity --profile p" in home.ask("p")["error"]
    with mock.patch.dict("os.environ", home.env, clear=True):
        session = botocore.session.Session(profile="p")
        provider = session.get_component("credential_provider").get_provider("assume-role")
        provider.cache, provider._prompter = JSONFileCache(home.folder / ".aws/cli/cache"), lambda _: "123456"
        key = session.get_credentials().access_key
    assert home.ask("p")["answer"][0] == key
    assert len(home.server.seen) == 1


def test_a_login_session_is_renewed_with_proof_of_its_key(home):
    home.write(".aws/config", "[profile p]\nlogin_session = me")
    assert "aws login --profile p" in home.ask("p")["error"]
    key = ec.generate_private_key(ec.SECP256R1())
    pem = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
    )
    old = {
        "accessKeyId": "old",
        "secretAccessKey": "s",
        "sessionToken": "t",
        "accountId": "1",
        "expiresAt": in_seconds(-1),
    }
    cached = {"accessToken": old, "refreshToken": "first", "clientId": "c", "dpopKey": pem.decode()}
    path = home.write(f".aws/login/cache/{hashlib.sha256(b'me').hexdigest()}.json", cached)
    new = {"accessKeyId": "new", "secretAccessKey": "s2", "sessionToken": "t2"}
    home.server.script((200, {"accessToken": new, "expiresIn": 900, "refreshToken": "next"}))
    assert home.ask("p") == home.ask("p") == {"answer": ["new", "s2", "t2"]}
    assert json.loads(path.read_text())["refreshToken"] == "next"

    [seen] = home.server.seen
    assert json.loads(seen.body) == {"clientId": "c", "grantType": "refresh_token", "refreshToken": "first"}
    header, claims, signature = (base64.urlsafe_b64decode(part + "==") for part in seen.headers["DPoP"].split("."))
    pair = utils.encode_dss_signature(int.from_bytes(signature[:32]), int.from_bytes(signature[32:]))
    key.public_key().verify(pair, seen.headers["DPoP"].rsplit(".", 1)[0].encode(), ec.ECDSA(hashes.SHA256()))
    assert json.loads(claims)["htu"] == home.server.url + "/v1/token"
    assert (
        int.from_bytes(base64.urlsafe_b64decode(json.loads(header)["jwk"]["y"] + "=="))
        == key.public_key().public_numbers().y
    )


def test_threads_and_regions_ask_once_whether_it_works_or_not(home):
    calls = [ASK | {"region": region} for region in ["us-east-1", "eu-west-1"] * 50]
    assert {outcome["answer"][0] for outcome in drive(home.env, *calls, threads=100)} == {"instance"}
    assert len(home.server.seen) == 3
    home.server.script((403, ""))
    assert len({outcome["error"] for outcome in drive(home.env, *calls, threads=100)}) == 1
    assert len(home.server.seen) == 4


def test_credentials_are_renewed_before_they_end_and_when_aws_refuses_them(home):
    home.env["AWS_CONTAINER_CREDENTIALS_FULL_URI"] = home.server.url + "/container"
    home.server.answer = lambda _: (200, keys("first", 3) if len(home.server.seen) == 1 else keys("second"))
    first, _, second = drive(home.env, ASK, {"do": "sleep", "ms": 2100}, ASK)
    assert (first["answer"][0], second["answer"][0]) == ("first", "second")

    home.server.script(
        (200, keys("old")), (400, error_xml("RequestExpired")), (200, keys("new")), (200, "<AnyResponse/>")
    )
    assert "answer" in drive(home.env, ASK | {"do": "query", "service": "ec2", "action": "CreateVpc", "once": True})[0]
    assert home.server.seen[-1].scope[0] == "new"


def test_a_machines_role_is_never_fetched_through_a_proxy_or_in_the_clear_from_afar(home):
    with Server(lambda _: (502, "")) as proxy:
        home.env |= {"http_proxy": proxy.url, "ALL_PROXY": proxy.url}
        assert home.ask()["answer"][0] == "instance"
        home.env["AWS_CONTAINER_CREDENTIALS_FULL_URI"] = home.server.url + "/container"
        assert home.ask()["answer"][0] == "container(None)"
    assert proxy.seen == []
    # The test's own server, under a name that does not say loopback.
    home.env["AWS_CONTAINER_CREDENTIALS_FULL_URI"] = f"http://0.0.0.0:{home.server.server_port}/container"
    assert "must be https" in home.ask()["error"]
