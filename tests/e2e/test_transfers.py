"""`ingot storage`, with the real rclone: to the stand-in for S3, and over SSH to sandboxes."""

import json
import math
import os
import random
import sys
from pathlib import Path

import pytest
from harness import Project, command_lines, wait_until
from test_aws_nodes import RELAY

CACHE = os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))
ODD_NAMES = ["a b", "-rf", "#hash", " lead", "模型.bin", "q'\"$(touch x)`;*", "new\nline", "deep/er/%2F+"]


def fill(folder, names, size=100):
    rng = random.Random(len(names))
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(rng.randbytes(size))


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def listed(project, place):
    return [entry["path"] for entry in project.json("storage", "ls", "-r", place)["entries"]]


@pytest.fixture(scope="session")
def rclone(tmp_path_factory):
    """The first use fetches it, which a test that is cut off from the network could not."""
    project = Project(tmp_path_factory.mktemp("first-use"))
    project.write("name: first")
    assert "no storage `none` has been applied" in project.error("storage", "ls", "none:")


@pytest.fixture
def bucket(rclone, aws):
    project = aws.project()
    project.env["XDG_CACHE_HOME"] = CACHE
    project.write("""
        name: transfers
        providers: { aws: { region: us-east-1 } }
        storage:
          data: { provider: aws, kind: bucket, mount: /data, name: transfers-data }
          spare: { provider: aws, kind: bucket, mount: /spare, name: transfers-spare }
    """)
    project.apply("--cloud-only")
    return project


def test_a_folder_goes_to_a_bucket_and_back(bucket):
    fill(bucket / "set", ODD_NAMES)
    # The user's own settings for rclone must not turn this into something else.
    done = bucket.json("storage", "put", "set", "data:sets/", RCLONE_DRY_RUN="true")
    assert done == {"destination": "data:sets/set", "files": len(ODD_NAMES), "bytes": 100 * len(ODD_NAMES)}
    assert bucket.run("storage", "put", "set/", "data:sets/").stdout == "data:sets/set is up to date.\n"
    assert bucket.json("storage", "ls", "data")["entries"] == [{"path": "sets", "type": "folder"}]
    assert "s3://transfers-data" in bucket.run("storage", "ls").stdout

    assert bucket.json("storage", "sync", "data:sets/set/deep", "data:moved")["files"] == 1
    assert len(bucket.aws.requests("s3:CopyObject")) == 1
    assert bucket.json("storage", "sync", "data:sets", "spare:copy")["files"] == len(ODD_NAMES)
    bucket.run("storage", "get", "spare:copy/set", "back")
    assert contents(bucket / "back") == contents(bucket / "set")
    bucket.run("storage", "get", "data:/sets/set/a b")
    assert (bucket / "a b").read_bytes() == (bucket / "set/a b").read_bytes()


def test_mistakes_are_named(bucket):
    fill(bucket / "set", ["a"])
    bucket.run("storage", "put", "set", "data:set")
    for arguments, said in [
        (["get", "dtaa:set"], "did you mean `data`"),
        (["get", "data:sett"], "there is nothing at data:sett"),
        (["put", "nothing", "data:"], "there is nothing at nothing"),
        (["put", "set", "data:a/../../b"], "has `..` in it"),
        (["put", "set", "s3://transfers-data/a"], "write STORAGE:PATH"),
        (["put", "set", "data@gpu-0:"], "needs no node"),
        (["put", "set", "data:set/a"], "data:set/a is a file"),
        (["sync", "set", "other"], "neither place names a storage"),
        (["sync", "data:set", "data:", "--delete", "--yes"], "overlap"),
        (["sync", "data:sett", "set", "--delete", "--yes"], "there is nothing at"),
    ]:
        assert said in bucket.error("storage", *arguments)
    assert (listed(bucket, "data:"), list(contents(bucket / "set"))) == (["set/a"], ["a"])


def test_missing_credentials_are_told_once_for_all_that_need_them(bucket):
    said = bucket.run("plan", "--cloud-only", code=1, AWS_ACCESS_KEY_ID="").stderr
    assert "storage.data, storage.spare: found no AWS credentials" in said


def check_that_sync_loses_nothing_unasked(project, place):
    fill(project / "theirs", ["edited", "stale", *ODD_NAMES], size=7)
    project.run("storage", "sync", "theirs", place)
    fill(project / "mine", ["edited", "stale", "fresh"], size=9)
    os.utime(project / "mine/edited", (10**9, 10**9))
    os.utime(project / "mine/stale", (2 * 10**9, 2 * 10**9))
    sync = ["storage", "sync", "mine", place]

    assert "add --yes" in project.error(*sync, "--delete")
    foreseen = project.json(*sync, "--delete", "--dry-run")
    assert (foreseen["copied"], foreseen["replaced"]) == (["fresh", "stale"], ["edited"])
    assert "fresh" not in listed(project, place)
    done = project.json(*sync, "--yes")
    assert (done["files"], done["kept_newer"], done["kept_extra"]) == (2, ["edited"], foreseen["deleted"])
    (project / "empty").mkdir()
    assert "is empty" in project.error("storage", "sync", "empty", place, "--delete", "--yes")
    project.run("storage", "sync", place, "after")
    edited = contents(project / "theirs")["edited"]
    assert contents(project / "after") == contents(project / "theirs") | contents(project / "mine") | {"edited": edited}

    assert len(project.json(*sync, "--delete", "--yes")["deleted"]) == len(ODD_NAMES)
    project.run("storage", "get", place, "mirror")
    assert contents(project / "mirror") == contents(project / "mine")


def test_sync_to_a_bucket_loses_nothing_unasked(bucket):
    check_that_sync_loses_nothing_unasked(bucket, "data:work")


def test_a_killed_transfer_goes_on_where_it_was_and_shows_no_secret(bucket, aws):
    fill(bucket / "set", [f"part-{n}" for n in range(8)])
    put = ["storage", "put", "set", "data:", "--parallel", "1"]
    seen = []

    def kill(_):
        seen.extend(command_lines())
        process.kill()
        wait_until(lambda: not any(str(bucket.folder) in line for line in command_lines()))

    aws.before("s3:PutObject", kill, skip=3)
    process = bucket.start(*put)
    bucket.finish(process, code=-9)
    wait_until(lambda: not aws.in_flight)
    assert any("rclone" in line for line in seen)
    assert not any(bucket.env["AWS_SECRET_ACCESS_KEY"] in line for line in seen)
    arrived = len(listed(bucket, "data:"))
    assert 3 <= arrived < 8
    assert bucket.json(*put)["files"] == 8 - arrived


def test_a_download_that_does_not_match_its_checksum_fails(bucket, aws):
    wrong = {"md5chksum": "AAAAAAAAAAAAAAAAAAAAAA=="}
    where = {"Bucket": "transfers-data", "Key": "set/rotten"}
    upload = aws.s3.create_multipart_upload(**where, Metadata=wrong)["UploadId"]
    part = aws.s3.upload_part(**where, UploadId=upload, PartNumber=1, Body=b"bytes")
    parts = {"Parts": [{"PartNumber": 1, "ETag": part["ETag"]}]}
    aws.s3.complete_multipart_upload(**where, UploadId=upload, MultipartUpload=parts)
    assert "corrupted on transfer" in bucket.error("storage", "get", "data:set")
    assert contents(bucket / "set") == {}


def test_a_transfer_outlives_its_credentials(bucket, aws):
    first, second = aws.new_key(temporary=True), aws.new_key(temporary=True)

    def offer(key):
        names = {
            "AccessKeyId": "AWS_ACCESS_KEY_ID",
            "SecretAccessKey": "AWS_SECRET_ACCESS_KEY",
            "SessionToken": "AWS_SESSION_TOKEN",
        }
        (bucket / "draft").write_text(json.dumps({name: key.env[variable] for name, variable in names.items()}))
        (bucket / "draft").rename(bucket / "keys.json")

    bucket.write(
        """
        import datetime, json, pathlib
        end = datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=3)
        keys = json.loads(pathlib.Path("keys.json").read_text())
        print(json.dumps({"Version": 1, "Expiration": end.isoformat(), **keys}))
        """,
        "keys.py",
    )
    bucket.write(f"[default]\ncredential_process = {sys.executable} keys.py", "aws-config")
    offer(first)
    signers = []

    def renew(request):
        signers.append(request.key_id)
        offer(second)

    def expire(request):
        first.expired = first.expired or request.key_id == second.id

    aws.before("s3:PutObject", renew, times=math.inf)
    aws.after("s3:PutObject", expire, times=math.inf)
    fill(bucket / "set", [f"part-{n}" for n in range(12)], size=50_000)
    slowly = {"RCLONE_BWLIMIT": "100k", "AWS_ACCESS_KEY_ID": "", "AWS_CONFIG_FILE": "aws-config"}
    done = bucket.run("storage", "put", "set", "data:", "--parallel", "1", **slowly)
    assert (signers[0], signers[-1], first.expired) == (first.id, second.id, True)
    assert " of 12 files, " in done.stderr
    assert len(listed(bucket, "data:")) == 12


def test_shared_storage_is_reached_through_a_running_node(rclone, sandboxed):
    sandboxed.write("""
        name: transfers
        storage:
          data: { provider: sandbox, kind: shared, mount: /data }
        nodes:
          n: { provider: sandbox, count: 2, storage: [data], verify: off }
    """)
    sandboxed.apply()
    try:
        fill(sandboxed / "set", ["a", "b/c"])
        sandboxed.run("storage", "put", "set", "data:")
        assert sandboxed.on("n-1", "cd /data; find . -type f | sort") == "./set/a\n./set/b/c"
        sandboxed.on("n-1", "sudo mkdir -m 700 /data/lost+found")
        assert listed(sandboxed, "data:") == ["set/a", "set/b/c"]
        check_that_sync_loses_nothing_unasked(sandboxed, "data:work")

        sandboxed.run("stop", "n-0")
        assert listed(sandboxed, "data:set") == ["a", "b/c"]
        assert "ingot start n-0" in sandboxed.error("storage", "ls", "data@n-0:")
        sandboxed.on("n-1", "sudo umount /data")
        assert "nothing is mounted at /data" in sandboxed.error("storage", "put", "set", "data:again")
    finally:
        sandboxed.run("destroy", "--yes", "--interrupt", "--allow-data-loss", "storage.data")


def test_names_with_dots_are_reached(rclone, sandboxed):
    sandboxed.write("""
        storage: { sets.v2: { provider: sandbox, kind: shared, mount: /data } }
        nodes: { n: { provider: sandbox, names: [rack1.lab], storage: [sets.v2], verify: off } }
    """)
    sandboxed.apply()
    try:
        assert sandboxed.json("storage", "ls")["storage"] == [
            {"name": "sets.v2", "bucket": None, "nodes": ["rack1.lab"]}
        ]
        fill(sandboxed / "set", ["a"])
        sandboxed.run("storage", "put", "set", "sets.v2@rack1.lab:")
        assert sandboxed.on("rack1.lab", "ls /data/set") == "a"
    finally:
        sandboxed.run("destroy", "--yes", "--interrupt", "--allow-data-loss", "storage.sets.v2")


def test_a_cloud_node_is_reached_by_its_own_route_and_host_key(rclone, backed_aws):
    aws, project = backed_aws, backed_aws.project("with space")
    project.env["XDG_CACHE_HOME"] = CACHE
    project.write(RELAY, "relay.py")
    project.write(f"""
        name: transfers
        providers: {{ aws: {{ region: us-east-1, ssh_from: [203.0.113.0/24] }} }}
        storage:
          data: {{ provider: aws, kind: shared, mount: /data }}
          archive: {{ provider: aws, kind: bucket, mount: /archive }}
        nodes:
          gpu:
            provider: aws
            instance_type: m5.large
            storage: [data]
            verify: off
            ssh:
              key: ~/.ssh/id_ed25519
              proxy_command: '{sys.executable} "{project / "relay.py"}" %h %p %i'
    """)
    project.apply()
    [instance] = aws.instances()
    fill(project / "set", ["a"])
    project.run("storage", "put", "set", "data:")
    assert aws.machines.on(instance["InstanceId"], "find /data -type f").strip() == "/data/set/a"
    assert project.json("storage", "sync", "data:", "archive:")["copied"] == listed(project, "archive:") == ["set/a"]
    aws.machines.on(instance["InstanceId"], "rm /etc/ssh/ssh_host_*; ssh-keygen -A; systemctl reload ssh")
    assert "cannot reach `data` through gpu-0" in project.error("storage", "put", "set", "data:again")
