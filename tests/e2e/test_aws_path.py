"""A team's cluster on AWS from first apply to destroy. Its instances are sandboxes, with stand-ins for the GPUs."""

import shutil
import subprocess
from shlex import quote

import pytest
from company_network import Mirror, fetch_python
from fake_aws import cloud_init
from fake_aws.namespace import HOST_ADDRESS
from harness import statuses
from nvidia_repository import EFA, efa_installer
from standins import LIBRARIES, description

A100 = {"name": "NVIDIA A100-SXM4-40GB", "capability": 80, "memory_mib": 40960, "nvlinks": 12}
PYTHON = "/opt/ingot/stacks/team/train/current/bin/python"
CLUSTER = """
    name: team
    state: s3://team-state/cluster
    mirrors: { pypi: "http://MIRROR/pypi", conda: "http://MIRROR/conda", efa: "http://MIRROR" }
    providers:
      aws: { region: us-east-1, ssh_from: [203.0.113.0/24] }
    team:
      ana: { ssh_keys: [keys/ana.pub] }
      ben: { ssh_keys: [keys/ben.pub] }
    stacks:
      train: { python: 3.12, packages: [trainer] }
    storage:
      data: { provider: aws, kind: shared, mount: /data }
    nodes:
      gpu: { provider: aws, count: 2, gpus: "A100:8", disk: 200GB, stack: train, storage: [data], verify: quick }
"""


@pytest.fixture(scope="module")
def python_packages(tmp_path_factory):
    return fetch_python(tmp_path_factory.mktemp("python"))


@pytest.fixture
def mirror(python_packages, backed_aws):
    with Mirror(HOST_ADDRESS) as server:
        server.copy_conda_packages(python_packages)
        for package in [("pip", "99.0"), ("helper", "1.0"), ("trainer", "1.0", "helper")]:
            server.publish("pypi", *package)
        server.files[f"/{EFA}"] = efa_installer()
        yield server


def image_with_gpus():
    lines = [
        f"ln -s {file.readlink()} /usr/lib/{file.name}"
        if file.is_symlink()
        else cloud_init.write(f"/usr/lib/{file.name}", file.read_bytes())
        for file in LIBRARIES.iterdir()
    ]
    machine = quote(description(8, every=A100, host="ADDRESS", address="ADDRESS"))
    lines.append(": >/etc/apt/sources.list")
    return "\n".join([*lines, f'echo {machine} | sed "s/ADDRESS/$address/g" >/etc/standin-machine.json'])


def test_a_team_creates_uses_mends_and_destroys_a_cluster(backed_aws, mirror):
    aws = backed_aws
    aws.machines.image_script = image_with_gpus()
    aws.lag, aws.page_size, aws.capacity["us-east-1a"] = 1, 5, 1
    aws.chaos(seed=1, rate=0.05)

    ana = aws.project("ana/cluster", "ana")
    ana.env = {name: value for name, value in ana.env.items() if not name.startswith(("UV_", "PIP_"))}
    ana.write(CLUSTER.replace("MIRROR", mirror.host))
    for person in ("ana", "ben"):
        ana.write(aws.public_key(person), f"keys/{person}.pub")
    applied = ana.apply()
    for checks in statuses(applied).values():
        assert checks["reachability"] == checks["peers"] == "pass" and "fail" not in checks.values()
    assert list(statuses(applied)) == ["gpu-0", "gpu-1"]
    instances = aws.instances()
    assert [(each["InstanceType"], each["Placement"]["AvailabilityZone"]) for each in instances] == [
        ("p4d.24xlarge", "us-east-1b")
    ] * 2
    assert ana.changes() == {}
    assert not (ana / ".ingot/state.db").exists()

    def on(project, node, command):
        done = subprocess.run([*project.login(node), command], env=project.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    assert on(ana, "gpu-0", f"{PYTHON} -c 'import trainer; print(trainer.VERSION)'") == "1.0"
    on(ana, "gpu-0", "echo weights > /data/checkpoint")

    ben = aws.project("ben/clone", "ben")
    ben.env = {name: value for name, value in ben.env.items() if not name.startswith(("UV_", "PIP_"))}
    shutil.copytree(ana.folder, ben.folder, ignore=shutil.ignore_patterns(".ingot"), dirs_exist_ok=True)
    assert ben.changes() == {}
    assert on(ben, "gpu-1", "cat /data/checkpoint") == "weights"

    on(ben, "gpu-1", f"sudo rm -r $({PYTHON} -c 'import helper; print(helper.__path__[0])')")
    opened = {"IpProtocol": "tcp", "FromPort": 8888, "ToPort": 8888, "IpRanges": [{"CidrIp": "0.0.0.0/0"}]}
    firewall = ana.record("aws.gpu.firewall")["id"]
    aws.ec2.authorize_security_group_ingress(GroupId=firewall, IpPermissions=[opened])
    drift = ana.changes()
    assert drift["nodes.gpu-1.stack.train"]["reason"] == "helper lost helper/__init__.py"
    assert drift["aws.gpu.firewall"]["action"] == "update"
    ben.apply()
    assert "0.0.0.0/0" not in str(
        aws.ec2.describe_security_groups(GroupIds=[firewall])["SecurityGroups"][0]["IpPermissions"]
    )
    assert ana.changes() == {}
    assert [node["status"] for node in ana.json("verify")["nodes"]] == ["pass", "pass"]
    assert [each["InstanceId"] for each in aws.instances()] == [each["InstanceId"] for each in instances]

    file_system = ana.record("storage.data")["id"]
    ana.run("destroy", "--yes")
    assert {kind: list(found) for kind, found in aws.inventory().items()} == {
        "file systems": [file_system],
        "buckets": ["team-state"],
    }
    assert aws.machines.sandboxes == {}
