"""`--rehearse` and `--repair`, on sandboxes."""

import shutil

import pytest
from harness import ROOT, statuses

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
    # Were anything to call the cloud, it would be refused on this machine.
    sandboxed.env |= {"AWS_ENDPOINT_URL": "http://127.0.0.1:1", "AWS_EC2_METADATA_DISABLED": "true"}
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


def test_the_training_cluster_is_valid_and_locked_for_both_uses(rehearsed):
    shutil.copytree(ROOT / "examples/training-cluster", rehearsed.folder, dirs_exist_ok=True)
    rehearsed.run("validate")
    rehearsed.run("lock", "--locked")
    assert rehearsed.actions("--rehearse", "--locked")["nodes.gpu-3.stack.train"] == "create"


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
