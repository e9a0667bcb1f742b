"""A cloud project before and after it is rented: locking, `--rehearse`, the example and `--repair`."""

import shutil

import pytest
from harness import statuses

# Were anything to call the cloud, it would be refused on this machine.
NO_CLOUD = {"AWS_ENDPOINT_URL": "http://127.0.0.1:1", "AWS_EC2_METADATA_DISABLED": "true"}
REAL = """
    name: rehearsed
    storage:
      data: { provider: aws, kind: shared, mount: /data }
    providers:
      aws: { region: us-east-1, ssh_from: [203.0.113.0/24] }
    nodes:
      gpu: { provider: aws, count: 2, gpus: A100:8, storage: [data], playbooks: [site.yml] }
      office: { provider: ssh, hosts: [rack1.invalid], verify: off }
    resources:
      zones: { type: local.file, path: out/zones, content: "{{ nodes.gpu[0].zone }} {{ storage.data.id }}" }
    state: s3://no-such-bucket/rehearsed
"""


@pytest.fixture
def rehearsed(sandboxed):
    sandboxed.env |= NO_CLOUD
    yield sandboxed
    sandboxed.run("destroy", "--rehearse", "--yes", "--interrupt")


def test_a_rehearsal_runs_the_real_file_on_sandboxes_and_touches_nothing_real(rehearsed):
    rehearsed.write(REAL)
    rehearsed.write(
        "- {hosts: gpu, gather_facts: false, tasks: [{copy: {dest: '/data/{{ inventory_hostname }}', content: x}}]}",
        "site.yml",
    )
    rehearsed.write("the real one", "out/zones")

    said = rehearsed.run("apply", "--rehearse", "--yes").stderr
    for skipped in ("checks of its GPUs (A100:8)", "machines from aws", "machines from ssh", "storage.data"):
        assert skipped in said
    assert len(rehearsed.sandboxes()) == 3
    assert rehearsed.files() == {"zones": "the real one"}
    assert rehearsed.actions("--rehearse") == {}
    assert statuses(rehearsed.json("verify", "--rehearse", "gpu-0"))["gpu-0"]["gpus"] == "not-run"
    assert [path.name for path in (rehearsed / ".ingot").iterdir() if path.name != ".gitignore"] == ["rehearsal"]


def test_a_cloud_project_is_locked_with_no_credentials_and_no_state(indexed):
    indexed.env |= NO_CLOUD
    indexed.write("""
        state: s3://no-such-bucket/locked
        providers: {aws: {region: us-east-1, ssh_from: [203.0.113.0/24]}}
        stacks: {train: {python: 3.12}}
        nodes: {gpu: {provider: aws, gpus: "A100:8", stack: train}}
    """)
    assert [entry["gpu_family"] for entry in indexed.json("lock")["entries"]] == ["ampere"]


def test_the_training_cluster_is_made_and_leaves_only_its_storage(aws):
    project = aws.project()
    project.run("init", "--example", "training-cluster")
    project.apply("--cloud-only")
    instances = aws.instances()
    assert [one["InstanceType"] for one in instances] == ["p4d.24xlarge"] * 4
    assert len({one["Placement"]["AvailabilityZone"] for one in instances}) == 1
    assert project.changes("--cloud-only") == {}
    assert project.json("destroy", "--yes", "--cloud-only")["kept"] == ["storage.data"]
    assert aws.instances() == []


def test_repair_brings_back_and_verifies_a_vanished_node_and_does_nothing_else(sandboxed, tmp_path):
    sandboxed.write("nodes: {gpu: {provider: sandbox, names: [a, b]}}")
    sandboxed.apply()
    assert sandboxed.apply("--repair")["results"] == []

    shutil.copytree(sandboxed / ".ingot", tmp_path / "before")
    sandboxed.run("destroy", "--yes", "--target", "b")
    shutil.copytree(tmp_path / "before", sandboxed / ".ingot", dirs_exist_ok=True)
    sandboxed.write("""
        nodes: {gpu: {provider: sandbox, names: [b, c]}}
        resources: {new: {type: local.file, path: out/new}}
    """)

    results = sandboxed.json("apply", "--repair")["results"]
    assert {(one["address"], one["action"]) for one in results} == {("nodes.b", "create"), ("nodes.b.verify", "verify")}
    assert len(sandboxed.sandboxes()) == 2
    assert sandboxed.files() == {}


def test_a_var_may_be_called_storage(project):
    project.write("vars: {storage: /mnt}\noutputs: {place: '{{ storage }}'}")
    assert project.apply()["outputs"] == {"place": "/mnt"}
