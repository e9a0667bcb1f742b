"""Strays, `state recover` and `import`, against the stand-in for AWS."""

import json
import shutil
import threading
from pathlib import Path

import pytest

CLUSTER = """
    name: team
    envs: { prod: {} }
    providers:
      aws: { region: us-east-1, ssh_from: [203.0.113.0/24], tags: { cost: research } }
    storage:
      work: { provider: aws, kind: disk, size: 20GB, mount: /work }
      data: { provider: aws, kind: shared, mount: /data }
      store: { provider: aws, kind: bucket, mount: /store }
    nodes:
      gpu: { provider: aws, count: 2, instance_type: g5.xlarge, disk: 50GB, storage: [work, data, store] }
    resources:
      hosts: { type: local.file, path: out/hosts, content: "{{ nodes.gpu | map(attribute='private_ip') | join(' ') }}" }
    outputs: { head: "{{ nodes['gpu-0'].id }}" }
"""
SMALL = """
    name: team
    envs: { prod: {} }
    providers:
      aws: { region: us-east-1, ssh_from: [203.0.113.0/24] }
    nodes:
      gpu: { provider: aws, count: 2, instance_type: g5.xlarge }
"""
NOTHING = "{ name: team, providers: { aws: { region: us-east-1 } } }"
TERRAFORM_STATE = Path(__file__).parent / "formats" / "opentofu-1.11.tfstate"


def writes(aws):
    return {each.operation for each in aws.log if not each.operation.startswith(("Describe", "Get", "List", "Head"))}


def applied(aws, text, name="project"):
    project = aws.project(name)
    project.write(text)
    project.apply("--cloud-only")
    aws.log.clear()
    return project


def copy_of(aws, project, name="copy"):
    copy = aws.project(name)
    shutil.copytree(project.folder, copy.folder, ignore=shutil.ignore_patterns(".ingot"), dirs_exist_ok=True)
    return copy


def assert_plan_is_empty(project, *arguments):
    assert project.run("plan", "--cloud-only", "--detailed-exitcode", *arguments).stdout == "No changes.\n"


def tags_of(aws, kind, name):
    return aws.inventory()[kind][name]


def test_a_copy_without_state_touches_nothing_until_it_recovers(aws):
    first = applied(aws, CLUSTER)
    before, copy = aws.inventory(), copy_of(aws, first)
    for command in (["plan"], ["apply", "--yes"], ["destroy", "--yes"]):
        refusal = copy.error(*command, "--cloud-only")
        assert "another state owns" in refusal and "another `name`" in refusal and "state recover" in refusal

    unasked = copy.run("state", "recover", code=1)
    assert "nodes.gpu-1" in unasked.stdout and "original is still in use" in unasked.stdout
    assert "--yes" in unasked.stderr
    assert copy.json("state", "list")["addresses"] == []

    result = copy.json("state", "recover", "--yes")
    assert result["took_over"] and {each["next_action"] for each in result["recovered"]} == {"none"}
    assert copy.json("state", "list") == first.json("state", "list")
    assert copy.json("output") == first.json("output")
    assert_plan_is_empty(copy)
    assert copy.json("state", "recover", "--yes")["recovered"] == []
    assert writes(aws) == set() and aws.inventory() == before


def test_a_renamed_copy_and_a_second_environment_keep_to_their_own(aws):
    first = applied(aws, SMALL)
    before, copy = aws.inventory(), copy_of(aws, first)
    copy.write(SMALL.replace("name: team", "name: other"))
    assert first.json("state", "recover", "--yes", "--env", "prod")["recovered"] == []
    for project, flags in ((copy, []), (first, ["--env", "prod"])):
        project.apply("--cloud-only", *flags)
        assert len(aws.instances()) == 4
        project.run("destroy", "--yes", "--cloud-only", *flags)
        assert aws.inventory() == before
    assert_plan_is_empty(first)


def test_a_forgotten_node_is_shown_gets_no_twin_and_outlives_no_destroy_unmentioned(aws):
    project = applied(aws, SMALL)
    forgotten = project.record("gpu-1")["id"]
    project.run("state", "rm", "gpu-1")
    plan = project.json("plan", "--cloud-only", code=1)
    assert plan["strays"] == [{"address": "nodes.gpu-1", "type": "aws.node", "id": forgotten, "region": "us-east-1"}]
    refused = project.run("apply", "--yes", "--cloud-only", code=1)
    assert forgotten in refused.stdout and "no second one is made" in refused.stderr
    assert writes(aws) == set()

    destroyed = project.run("destroy", "--yes", "--cloud-only", code=2)
    assert "may be using it" in destroyed.stdout
    assert f"still there, and still billed: nodes.gpu-1 ({forgotten})" in destroyed.stderr
    assert not project.json("state", "recover", "--yes")["took_over"]
    project.run("destroy", "--yes", "--cloud-only")
    assert aws.inventory() == {}


def test_what_the_file_no_longer_has_is_recovered_and_removed_in_order(aws):
    copy = copy_of(aws, applied(aws, CLUSTER))
    copy.write(NOTHING)
    assert "not in the file; the next plan would destroy it" in copy.run("state", "recover", "--yes").stdout
    assert "--allow-data-loss" in copy.error("apply", "--yes", "--cloud-only")
    losses = [word for name in ("work", "data", "store") for word in ("--allow-data-loss", name)]
    copy.run("destroy", "--yes", "--cloud-only", *losses)
    assert aws.inventory() == {}


def test_a_twin_is_recorded_beside_the_node_and_removed_alone(aws):
    project = applied(aws, SMALL)
    kept = aws.instances()
    twin = aws.ec2.run_instances(
        ImageId=kept[0]["ImageId"],
        InstanceType="g5.xlarge",
        SubnetId=kept[0]["SubnetId"],
        MinCount=1,
        MaxCount=1,
        TagSpecifications=[{"ResourceType": "instance", "Tags": kept[0]["Tags"]}],
    )["Instances"][0]["InstanceId"]
    assert [stray["id"] for stray in project.json("plan", "--cloud-only", "--detailed-exitcode", code=2)["strays"]] == [
        twin
    ]
    [recovered] = project.json("state", "recover", "--yes")["recovered"]
    assert recovered["address"].endswith("~2")
    project.apply("--cloud-only", "--allow-data-loss", recovered["address"])
    assert [each["InstanceId"] for each in aws.instances()] == [each["InstanceId"] for each in kept]
    assert_plan_is_empty(project)


def test_a_listing_that_fails_is_not_taken_for_an_empty_one(aws):
    first = applied(aws, SMALL)
    copy = copy_of(aws, first)
    aws.fail("ec2:Describe* iam:List*", "denied", times=1000)
    assert "cannot tell whether it exists already" in copy.error("apply", "--yes", "--cloud-only")
    assert "could not look in us-east-1" in copy.error("state", "recover", "--yes")
    assert writes(aws) == set()
    aws.calm()
    aws.fail("DescribeFileSystems", "denied", times=1000)
    plan = first.json("plan", "--cloud-only")
    assert plan["changes"] == [] and "aws.shared" in plan["warnings"][0]["message"]


def test_a_plan_beside_a_first_apply_sees_no_stranger(aws):
    project = aws.project()
    project.write(SMALL)
    asking, applied_meanwhile = threading.Event(), threading.Event()
    slow = aws.new_key()

    def hold(request):
        asking.set()
        applied_meanwhile.wait()

    aws.before(lambda request: slow.id in str(request.headers), hold, times=1000)
    planning = project.start("plan", "--cloud-only", "--json", **slow.env)
    asking.wait()
    try:
        project.apply("--cloud-only")
    finally:
        applied_meanwhile.set()
    plan = json.loads(project.finish(planning).stdout)
    assert plan["strays"] == [] and "the state changed" in plan["warnings"][0]["message"]


class HandMade:
    """Objects made without Ingot, and not as it would make them."""

    def __init__(self, aws):
        self.aws = aws
        vpc = aws.ec2.create_vpc(CidrBlock="10.9.0.0/16")["Vpc"]["VpcId"]
        subnet = aws.ec2.create_subnet(VpcId=vpc, CidrBlock="10.9.1.0/24", AvailabilityZone="us-east-1a")
        self.subnet = subnet["Subnet"]["SubnetId"]
        aws.ec2.modify_subnet_attribute(SubnetId=self.subnet, MapPublicIpOnLaunch={"Value": True})
        self.group = aws.ec2.create_security_group(GroupName="theirs", Description="theirs", VpcId=vpc)["GroupId"]
        aws.ec2.import_key_pair(KeyName="Ana's", PublicKeyMaterial=aws.public_key().encode())

    def instance(self, kind="g5.xlarge", image="ubuntu-noble-24.04-amd64", **tags):
        tags = [{"Key": key, "Value": value} for key, value in {"Name": "theirs", **tags}.items()]
        return self.aws.ec2.run_instances(
            ImageId=self.aws.image(image),
            InstanceType=kind,
            SubnetId=self.subnet,
            SecurityGroupIds=[self.group],
            KeyName="Ana's",
            MinCount=1,
            MaxCount=1,
            TagSpecifications=[{"ResourceType": "instance", "Tags": tags}],
        )["Instances"][0]["InstanceId"]

    def volume(self, instance=None):
        volume = self.aws.ec2.create_volume(AvailabilityZone="us-east-1a", Size=50, VolumeType="gp2")["VolumeId"]
        if instance:
            self.aws.ec2.attach_volume(VolumeId=volume, InstanceId=instance, Device="/dev/sdf")
        return volume

    def terraform_state(self, path):
        """Makes what the fixture describes, and writes that with the new ids."""
        gpus = [self.instance(note="{{ 6 * 7 }}", cost="007", rank=str(rank)) for rank in range(2)]
        self.aws.s3.create_bucket(Bucket="acme-raw-data")
        self.aws.s3.put_bucket_tagging(Bucket="acme-raw-data", Tagging={"TagSet": [{"Key": "team", "Value": "a b"}]})
        made = {
            ("aws_instance", "gpu"): gpus,
            ("aws_instance", "head"): [self.instance("t3.large", "debian")],
            ("aws_ebs_volume", "data"): [self.volume(gpu) for gpu in gpus],
            ("aws_efs_file_system", "home"): [self.aws.efs.create_file_system(CreationToken="t")["FileSystemId"]],
        }
        text = TERRAFORM_STATE.read_text()
        for resource in json.loads(text)["resources"]:
            for old, new in zip(
                resource["instances"], made.get((resource["type"], resource["name"]), []), strict=False
            ):
                text = text.replace(old["attributes"]["id"], new)
        path.write_text(text)
        return gpus


IMPORTED = [
    "nodes.gpu-0",
    "nodes.gpu-1",
    "nodes.team-vision-head-0",
    "storage.data/gpu-0",
    "storage.data/gpu-1",
    "storage.home",
    "storage.store-raw-data",
]


def test_a_terraform_state_becomes_a_project_whose_plan_is_empty(aws, tmp_path):
    gpus = HandMade(aws).terraform_state(tmp_path / "terraform.tfstate")
    project = aws.project()
    assert "--yes" in project.error("import", tmp_path / "terraform.tfstate")
    assert list(project.folder.iterdir()) == [] and writes(aws) == set()

    printed = project.run("import", tmp_path / "terraform.tfstate", "--yes").stdout
    assert "Left to Terraform: aws_subnet.main, aws_vpc.main" in printed
    assert printed.split("terraform state rm ")[1].split() == [
        "aws_ebs_volume.data",
        "aws_efs_file_system.home",
        "aws_instance.gpu",
        "aws_s3_bucket.store",
        "aws_s3_bucket_versioning.store",
        "aws_volume_attachment.data",
        "'module.team[\"vision\"].aws_instance.head'",
    ]
    assert writes(aws) == {"CreateTags", "TagResource", "PutBucketTagging"}
    assert project.json("state", "list")["addresses"] == IMPORTED
    written = (project / "imported.yaml").read_text()
    assert "count: 2" in written and "user: admin" in written and "mount" not in written
    assert project.json("state", "show", "gpu-0")["inputs"]["tags"] == {"cost": "007"}
    assert tags_of(aws, "instances", gpus[1]).items() >= {"Name": "theirs", "rank": "1", "note": "{{ 6 * 7 }}"}.items()
    assert tags_of(aws, "buckets", "acme-raw-data")["team"] == "a b"
    assert "hunter2" not in project.transcript
    assert not any(b"hunter2" in path.read_bytes() for path in project.folder.rglob("*") if path.is_file())

    aws.log.clear()
    assert_plan_is_empty(project)
    assert project.json("import", tmp_path / "terraform.tfstate", "--yes")["imported"] == []
    copy = copy_of(aws, project)
    copy.run("state", "recover", "--yes")
    assert_plan_is_empty(copy)
    assert writes(aws) == set()

    project.run("destroy", "--yes", "--cloud-only")
    left = aws.inventory()
    assert "instances" not in left and len(left["volumes"]) == 2
    assert {"file systems", "buckets", "security groups", "key pairs", "vpcs"} <= set(left)


@pytest.mark.parametrize(("at", "skip"), [("CreateTags", 0), ("CreateTags", 3), ("PutBucketTagging", 0)])
def test_an_import_that_is_killed_is_finished_by_the_same_command(aws, tmp_path, at, skip):
    HandMade(aws).terraform_state(tmp_path / "terraform.tfstate")
    project = aws.project()
    assert aws.crash(project, "import", tmp_path / "terraform.tfstate", "--yes", at=at, skip=skip)
    project.run("import", tmp_path / "terraform.tfstate", "--yes")
    assert project.json("state", "list")["addresses"] == IMPORTED
    assert_plan_is_empty(project)


def test_objects_are_imported_by_id_beside_what_the_project_has(aws):
    mine = "# Ours\r\n" + SMALL.replace("    ", "", 1).replace("\n    ", "\r\n").replace("\r\nname", "name")
    mine = mine.replace("ssh_from:", "tags: { cost: research }, zones: [us-east-1b], ssh_from:")
    project = aws.project()
    (project / "ingot.yaml").write_bytes(mine.encode())
    project.apply("--cloud-only")
    theirs = HandMade(aws)
    machine = theirs.instance()
    attached, loose = theirs.volume(machine), theirs.volume()
    doomed = [{"DeviceName": "/dev/sdf", "Ebs": {"DeleteOnTermination": True}}]
    aws.ec2.modify_instance_attribute(InstanceId=machine, BlockDeviceMappings=doomed)
    assert "which is not in this project" in project.error("import", "work", attached, "--yes")
    project.run("import", "old", f"arn:aws:ec2:us-east-1:{aws.account}:instance/{machine}", "--yes")
    assert "DeleteOnTermination is turned off" in project.run("import", "work", attached, "--yes").stdout
    project.run("import", "storage.spare", loose.upper(), "--yes")
    aws.client("s3", "eu-west-1").create_bucket(
        Bucket="far.away", CreateBucketConfiguration={"LocationConstraint": "eu-west-1"}
    )
    assert project.json("import", "far", "s3://far.away/", "--yes")["imported"][0]["region"] == "eu-west-1"
    assert (project / "ingot.yaml").read_bytes().startswith(mine.encode())
    assert {"nodes.old", "storage.work/old", "storage.spare"} <= set(project.json("state", "list")["addresses"])
    assert_plan_is_empty(project)


def test_a_declared_address_adopts_the_object_and_says_what_would_change(aws):
    machine = HandMade(aws).instance("g5.2xlarge")
    project = aws.project()
    project.write(SMALL)
    before = (project / "ingot.yaml").read_text()
    printed = project.run("import", "nodes.gpu-1", machine, "--yes").stdout
    assert 'instance_type: "g5.2xlarge" -> "g5.xlarge"' in printed and "the next plan would replace it" in printed
    assert (project / "ingot.yaml").read_text() == before and not (project / "imported.yaml").exists()
    assert project.actions("--cloud-only")["nodes.gpu-1"] == "replace"


def test_what_cannot_be_imported_is_refused_with_the_cause(aws):
    first, project = applied(aws, SMALL), aws.project("other")
    project.write("name: other")
    machine = HandMade(aws).instance()
    [described] = [each for each in aws.instances() if each["InstanceId"] == machine]
    for arguments, cause in [
        (["x", first.record("gpu-0")["id"]], "is nodes.gpu-0 of another deployment, of the project `team`"),
        (["x", "i-0123456789abcdef0"], "has no such thing in us-east-1"),
        (["x", machine, "--region", "eu-west-1"], "has no such thing in eu-west-1"),
        (["x", "fs-0123456789abcdef0"], "has no such thing"),
        (["x", "no-such-bucket"], "there is no such bucket"),
        (["x", described["VpcId"]], "is not the id of anything that Ingot can import"),
        (["x", described["BlockDeviceMappings"][0]["Ebs"]["VolumeId"]], "it is the root disk"),
        (["a b", machine], "cannot be the name of a node"),
        (["storage.x", machine], "is a machine"),
        ([machine], "ingot import NAME ID"),
        ([TERRAFORM_STATE], "none of its objects could be imported"),
        (["ingot.yaml"], "is not a Terraform state"),
    ]:
        assert cause in project.error("import", *arguments, "--yes")
    assert writes(aws) == set() and (project / "ingot.yaml").read_text() == "name: other"


def test_what_lives_on_a_node_is_found_again_and_an_imported_one_is_left_as_it_is(backed_aws):
    aws, project = backed_aws, backed_aws.project()
    project.write("""
        name: team
        providers:
          aws: { region: us-east-1, ssh_from: [203.0.113.0/24] }
        storage:
          data: { provider: aws, kind: shared, mount: /data }
        nodes:
          cpu: { provider: aws, instance_type: m5.large, storage: [data], verify: off }
    """)
    project.apply()
    aws.machines.on(project.record("cpu-0")["id"], "echo kept > /data/work")
    machine = HandMade(aws).instance("m5.large")
    project.run("import", "old", machine, "--yes")
    aws.log.clear()
    assert project.changes() == {}

    shutil.rmtree(project / ".ingot")
    project.run("state", "recover", "--yes")
    assert {address: change["reason"] for address, change in project.changes().items()} == {
        "nodes.cpu-0.storage.data": "it is on the node already, and is only recorded"
    }
    project.apply()
    assert project.changes() == {} and writes(aws) == set()
    assert aws.machines.on(project.record("cpu-0")["id"], "cat /data/work") == "kept"
