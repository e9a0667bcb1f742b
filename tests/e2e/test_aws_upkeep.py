"""Upkeep of an AWS project, where nodes, storage and the state meet: reading plans, renaming and repair."""

import shutil

import pytest

CLOUD = "--cloud-only"
NO_KEY = {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}
LAB = """
    name: lab
    providers:
      aws: { region: us-east-1, ssh_from: [203.0.113.0/24] }
    team:
      ana: { ssh_keys: [ana.pub] }
    storage:
      data: { provider: aws, kind: shared, mount: /data }
      work: { provider: aws, kind: disk, size: 500GB, mount: /work }
    nodes:
      gpu: { provider: aws, count: 2, gpus: A10G, disk: 200GB, spot: true, storage: [data, work] }
    outputs:
      head: "{{ nodes.gpu[0].id }}"
"""


@pytest.fixture
def lab(aws):
    project = aws.project()
    project.write(aws.public_key(), "ana.pub")
    project.write(LAB)
    return project


def attached(aws):
    """The instance of each 500 GB volume."""
    volumes = [volume for volume in aws.ec2.describe_volumes()["Volumes"] if volume["Size"] == 500]
    return {volume["VolumeId"]: [one["InstanceId"] for one in volume["Attachments"]] for volume in volumes}


def test_a_plan_shows_what_is_rented_and_who_can_reach_it_however_long_it_is(aws, lab):
    second = "      cpu: { provider: aws, instance_type: m5.large, aws: { ssh_from: [198.51.100.7] } }\n    outputs:"
    lab.write(LAB.replace("count: 2", "count: 20").replace("    outputs:", second))
    text = lab.run("plan", CLOUD).stdout
    assert "g5.xlarge in us-east-1, spot, 200 GB disk, public address" in text
    assert "m5.large in us-east-1, on demand, 100 GB disk" in text
    assert 'ssh_from: ["203.0.113.0/24"]' in text
    assert 'ssh_from: ["198.51.100.7/32"]' in text
    assert text.count("size: 500") == 1
    assert "tags: {}" not in text


def test_a_plan_names_who_joins_the_team(aws, lab):
    lab.apply(CLOUD)
    lab.write(aws.public_key("ben"), "ben.pub")
    lab.write(LAB.replace("    storage:\n", "      ben: { ssh_keys: [ben.pub] }\n    storage:\n"))
    text = lab.run("plan", CLOUD).stdout
    assert "ingot-team-ben" in text
    assert "ingot-team-ana" not in text


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [("203.0.113.0/24", "203.0.113.7/0", "much of the internet"), ("200GB", "70TB", "at most 65536 GiB")],
)
def test_a_slip_in_the_file_is_refused(lab, old, new, said):
    lab.write(LAB.replace(old, new))
    assert said in lab.error("validate")


def test_missing_credentials_are_told_once(lab):
    def told(*command, code=1):
        done = lab.run(*command, code=code, **NO_KEY)
        return (done.stdout + done.stderr).count("found no AWS credentials")

    assert [told("plan"), told("apply", "--yes"), told("status", code=0)] == [1, 1, 1]
    lab.apply(CLOUD)
    assert [told("plan"), told("apply", "--yes"), told("destroy", "--yes"), told("status", code=0)] == [1, 1, 1, 1]


def test_a_key_that_is_refused_is_told_once(lab):
    assert lab.error("plan", AWS_ACCESS_KEY_ID="AKIAAAAAAAAAAAAAAAAA").count("The key is not valid") == 1


def test_scaling_down_names_a_way_to_keep_the_volume(aws, lab):
    lab.apply(CLOUD)
    lab.write(LAB.replace("count: 2", "count: 1"))
    assert "destroy --target NODE" in lab.error("apply", "--yes", CLOUD, "--allow-data-loss", "gpu-1")
    assert lab.json("destroy", "--yes", CLOUD, "--target", "gpu-1")["kept"] == ["storage.work/gpu-1"]
    assert (len(aws.instances()), len(attached(aws))) == (1, 2)


def test_renaming_nodes_and_storage_keeps_every_object_though_there_is_a_newer_image(aws, lab):
    lab.apply(CLOUD)
    before, targets = attached(aws), aws.inventory()["mount targets"].keys()
    aws.image_releases += 1
    lab.write(LAB.replace("gpu:", "big:").replace(".gpu", ".big").replace("work", "local").replace("data", "sets"))
    for move in ("gpu-0 big-0", "gpu-1 big-1", "storage.work storage.local", "storage.data sets"):
        lab.run("state", "mv", *move.split())
    lab.apply(CLOUD)
    assert attached(aws) == before
    assert aws.inventory()["mount targets"].keys() == targets
    assert lab.changes(CLOUD) == {}

    shutil.rmtree(lab / ".ingot")
    lab.run("state", "recover", "--yes")
    assert lab.changes(CLOUD) == {}


def test_a_disk_is_a_target_for_all_its_volumes(lab):
    assert {"storage.work/gpu-0", "storage.work/gpu-1"} <= lab.changes(CLOUD, "--target", "storage.work").keys()
    assert "`storage.data`" in lab.error("plan", CLOUD, "--target", "storage.date")


def test_a_repair_launches_no_node_without_its_disk_and_renews_the_outputs(aws, lab):
    lab.apply(CLOUD)
    aws.reclaim(lab.record("gpu-0")["id"])
    lab.write(LAB.replace("500GB", "900GB"))
    assert "its `size` is not as the last apply had it" in lab.error("apply", "--repair", CLOUD)
    assert len(aws.instances()) == 1

    lab.write(LAB)
    lab.run("apply", "--repair", CLOUD)
    assert lab.record("gpu-0")["id"] in lab.run("output", "head").stdout
    assert not lab.json("plan", CLOUD)["outputs"]


def test_a_repair_that_got_no_further_than_the_machine_is_finished_by_the_next(aws, lab):
    lab.apply(CLOUD)
    aws.reclaim(lab.record("gpu-0")["id"])
    aws.fail("AttachVolume", "denied")
    lab.error("apply", "--repair", CLOUD)
    assert [] in attached(aws).values()

    lab.run("apply", "--repair", CLOUD)
    assert all(attached(aws).values())
    assert "No node needs repair" in lab.run("apply", "--repair", CLOUD).stdout


def test_a_copied_folder_does_not_write_to_the_storage_of_the_original(aws, lab):
    lab.write("name: lab\nstorage: {runs: {provider: aws, kind: bucket, mount: /runs}}")
    lab.apply(CLOUD)
    copy = aws.project("copy")
    shutil.copytree(lab.folder, copy.folder, dirs_exist_ok=True)
    for command in (["put", "ana.pub", "runs:"], ["sync", ".", "runs:", "--delete", "--yes"]):
        assert "error: this folder's state is a copy" in copy.error("storage", *command)
    assert aws.requests("s3:PutObject") == []


def test_a_mount_survives_a_rename_of_both_its_node_and_its_storage(backed_aws):
    project = backed_aws.project()
    text = """
        name: lab
        providers: {aws: {ssh_from: [203.0.113.0/24]}}
        storage: {data: {provider: aws, kind: shared, mount: /mnt/files}}
        nodes: {cpu: {provider: aws, names: [old], instance_type: m5.large, storage: [data]}}
    """
    project.write(text)
    project.apply()
    project.run("state", "mv", "old", "new")
    project.run("state", "mv", "storage.data", "sets")
    project.write(text.replace("old", "new").replace("data", "sets"))
    project.apply()
    assert project.changes() == {}

    backed_aws.reclaim(project.record("new")["id"])
    [node] = project.json("status")["nodes"]
    assert (node["state"], node["verdict"]) == ("missing", "not-run")


def test_the_saved_plan_of_a_rehearsal_is_applied_as_one(aws, lab, tmp_path):
    lab.env["INGOT_SANDBOX_DIR"] = str(tmp_path / "sandboxes")
    lab.write("name: lab\nproviders: {aws: {region: us-east-1}}\nstorage: {runs: {provider: aws, kind: bucket}}")
    assert '"rehearsal"' not in lab.run("plan", "--rehearse", "--out", "trial.plan").stdout
    lab.run("apply", "trial.plan")
    assert lab.json("state", "list", "--rehearse")["addresses"] == ["storage.runs"]
    assert aws.log == []
    lab.run("plan", "--out", "real.plan")
    assert "was not made for --rehearse" in lab.error("apply", "real.plan", "--rehearse")


def test_status_gives_no_address_that_a_stranger_may_have_by_now(aws, lab):
    lab.write(LAB.replace("spot: true", "spot: false"))
    lab.apply(CLOUD)
    stopped, gone = (one["InstanceId"] for one in aws.instances())
    aws.ec2.stop_instances(InstanceIds=[stopped])
    aws.ec2.terminate_instances(InstanceIds=[gone])
    nodes = lab.json("status")["nodes"]
    assert sorted((node["state"], node["address"], node["login"]) for node in nodes) == [
        ("missing", None, None),
        ("stopped", None, None),
    ]
