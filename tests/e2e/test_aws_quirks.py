"""What AWS's documentation and its users tell of, and an emulator alone would never do."""

import re
from fnmatch import fnmatchcase

from fake_aws import emulator
from fake_aws.permissions import POLICY
from test_aws_nodes import CLOUD, declare, destroy, root_volume, tags
from test_aws_storage import BUCKET, SHARED, describe

STATEMENTS = {statement["Sid"]: statement for statement in POLICY["Statement"]}


def test_the_example_meets_the_policys_conditions_while_all_lags(aws):
    def needs_owner_tag(request):
        return f"ec2:{request.operation}" in STATEMENTS["ChangeWhatIngotTagged"]["Action"]

    def check(request):
        named = {name: value for name, value in request.params.items() if name.endswith(("Id", "Ids"))}
        for name in re.findall(r"[a-z]+-[0-9a-f]{8,}", str(named)):
            has_tag[name] = "ingot-owner" in emulator.ec2(request).tags[name]

    has_tag = {}
    aws.before(needs_owner_tag, check, times=1000)
    aws.lag, aws.constrained_zones, aws.quotas["L-0263D0A3"] = 2, {"us-east-1f"}, 5
    project = aws.project()
    project.run("init", "--example", "training-cluster")
    project.apply(CLOUD)
    assert len(aws.ec2.describe_addresses()["Addresses"]) == 4
    assert project.changes(CLOUD) == {}
    assert "exceeds the quota for Elastic IPs" in project.error("plan", CLOUD, "--var", "size=6")
    project.run("destroy", "--yes", CLOUD)
    assert sorted(aws.inventory()) == ["buckets", "file systems"]
    assert "InvalidNetworkInterfaceID.NotFound" in [request.error for request in aws.requests("ReleaseAddress")]
    assert {name.partition("-")[0] for name in has_tag} == {"i", "vpc", "igw", "subnet", "sg", "eipalloc"}
    assert all(has_tag.values())


def test_the_policy_covers_a_bucket_whose_name_is_made_up(aws):
    project = aws.project()
    describe(project, BUCKET, group="")
    project.apply(CLOUD)
    arn = project.record("storage.data")["arn"]
    assert any(fnmatchcase(arn, pattern) for pattern in STATEMENTS["Buckets"]["Resource"])


def test_tags_that_differ_only_in_case_suit_iam(aws):
    project = aws.project()
    declare(project, {"tags": {"name": "mine"}})
    project.apply(CLOUD)
    assert tags(aws.iam.get_role(RoleName=project.record("aws.gpu.role")["id"])["Role"])["name"] == "mine"
    assert project.changes(CLOUD) == {}


def test_a_network_card_with_one_slot_gets_its_adapter_there(aws):
    aws.region = "us-east-2"
    project = aws.project()
    declare(project, {"efa": True}, instance_type="hpc6id.32xlarge")
    project.apply(CLOUD)
    [launch] = aws.requests("RunInstances")
    assert [(each.get("NetworkCardIndex", 0), each["DeviceIndex"]) for each in launch.params["NetworkInterfaces"]] == [
        (0, 0),
        (1, 0),
    ]
    destroy(project)


def test_a_disk_has_grown_only_when_its_modification_says_so(aws):
    project = aws.project()
    declare(project)
    project.apply(CLOUD)
    aws.lag, aws.volume_changes_fail = 2, True
    declare(project, disk="200GB")
    done = project.run("apply", "--yes", CLOUD, code=1)
    assert "An internal error has occurred" in done.stdout + done.stderr
    aws.volume_changes_fail = False
    project.apply(CLOUD)
    [change] = aws.ec2.describe_volumes_modifications()["VolumesModifications"]
    assert (change["ModificationState"], root_volume(aws, aws.instances()[0])["Size"]) == ("completed", 200)


def test_mount_targets_outlast_the_nodes_that_have_them_mounted(backed_aws):
    aws, living = backed_aws, []
    project = aws.project()
    describe(project, SHARED)
    project.apply()
    aws.lag = 4
    aws.before("DeleteMountTarget", lambda request: living.append(len(aws.instances())))
    project.run("destroy", "--yes")
    assert living == [0]
