"""EC2 nodes and the pieces that support them, against the stand-in for AWS."""

import base64
import json
import re
import shlex
import subprocess
import sys

import pytest
import yaml
from fake_aws.cloud import FOREVER, OTHER_ACCOUNT
from fake_aws.messages import AwsError
from fake_aws.permissions import ALLOWED
from harness import ROOT

CLOUD = "--cloud-only"
OFFICE = "203.0.113.0/24"
ZONES = ["us-east-1a", "us-east-1b", "us-east-1c"]


def declare(project, settings=None, team=None, groups=None, **group):
    """One group `gpu`, unless `groups` names others."""
    if "gpus" not in group:
        group.setdefault("instance_type", "g5.xlarge")
    groups = {"gpu": group} if groups is None else groups
    document = {
        "name": "lab",
        "providers": {"aws": {"ssh_from": [OFFICE], **(settings or {})}},
        "team": {person: {"ssh_keys": [project.aws.public_key(person)]} for person in team or []},
        "nodes": {name: {"provider": "aws", "verify": "off", **keys} for name, keys in groups.items()},
    }
    project.write(yaml.safe_dump(document))


def tags(described):
    return {tag["Key"]: tag["Value"] for tag in described.get("Tags", [])}


def nodes(aws):
    found = {tags(each)["ingot-address"].removeprefix("nodes."): each for each in aws.instances()}
    assert len(found) == len(aws.instances())
    return found


def ids(aws):
    return {name: each["InstanceId"] for name, each in nodes(aws).items()}


def zones(aws):
    return {each["Placement"]["AvailabilityZone"] for each in aws.instances()}


def root_volume(aws, instance):
    return aws.ec2.describe_volumes(VolumeIds=[instance["BlockDeviceMappings"][0]["Ebs"]["VolumeId"]])["Volumes"][0]


def user_data(request):
    return yaml.safe_load(base64.b64decode(request.params["UserData"]))


def security_group(aws, project, address):
    return aws.ec2.describe_security_groups(GroupIds=[project.record(address)["id"]])["SecurityGroups"][0]


def destroy(project):
    project.run("destroy", "--yes", CLOUD)
    assert project.aws.inventory() == {}


@pytest.fixture
def project(aws):
    return aws.project()


def test_a_group_is_launched_safely_in_one_call_and_leaves_nothing(aws, project):
    declare(project, {"tags": {"cost-center": "研发 a+b=1"}}, team=["ana", "ci"], count=3, gpus="a10g", disk="0.25 TiB")
    project.apply(CLOUD)

    [launch] = aws.requests("RunInstances")
    assert (launch.params["MinCount"], launch.params["MaxCount"]) == (3, 3)
    assert launch.params["InstanceInitiatedShutdownBehavior"] == "stop"
    assert [key.split()[1] for key in user_data(launch)["ssh_authorized_keys"]] == [
        aws.public_key(person).split()[1] for person in ("ana", "ci")
    ]
    assert 'Unattended-Upgrade "0"' in user_data(launch)["write_files"][0]["content"]
    assert len(aws.requests("CreateTags")) == 3
    assert ids(aws) == {name: project.record(name)["id"] for name in ("gpu-0", "gpu-1", "gpu-2")}
    for name, instance in nodes(aws).items():
        assert (instance["InstanceType"], instance["ImageId"]) == ("g5.xlarge", aws.image("22.04-amd64"))
        assert instance["MetadataOptions"]["HttpTokens"] == "required"
        assert tags(instance)["Name"] == f"lab/{name}"
        assert not [key for key in tags(instance) if "roster" in key]
        volume = root_volume(aws, instance)
        assert (volume["Size"], volume["VolumeType"], volume["Encrypted"]) == (256, "gp3", True)
        assert tags(volume)["cost-center"] == tags(instance)["cost-center"] == "研发 a+b=1"
    assert len(zones(aws)) == 1

    [ssh] = security_group(aws, project, "aws.gpu.firewall")["IpPermissions"]
    assert (ssh["FromPort"], ssh["ToPort"], [each["CidrIp"] for each in ssh["IpRanges"]]) == (22, 22, [OFFICE])
    role = aws.iam.get_role_policy(RoleName=project.record("aws.gpu.role")["id"], PolicyName="ingot")
    [stop] = role["PolicyDocument"]["Statement"]
    assert stop["Action"] == ["ec2:StopInstances"]
    assert stop["Condition"] == {"StringLike": {"aws:userid": "*:${ec2:InstanceID}"}}

    assert project.changes(CLOUD) == {}
    destroy(project)


def test_reading_takes_as_many_requests_for_many_nodes_as_for_few(aws, project):
    counts = []
    for count in (2, 30):
        declare(project, count=count)
        project.apply(CLOUD)
        aws.log.clear()
        assert project.changes(CLOUD) == {}
        counts.append(len(aws.requests("ec2:* iam:* sts:*")))
    assert counts[0] == counts[1] <= 14


def test_a_group_too_large_for_one_roster_is_launched_in_parts_in_one_zone(aws, project):
    names = [f"{'n' * 58}{number}" for number in range(50)]
    declare(project, names=names)
    project.apply(CLOUD)
    assert len(aws.requests("RunInstances")) == 2
    assert sorted(ids(aws)) == sorted(names)
    assert len(zones(aws)) == 1


@pytest.mark.parametrize(
    ("settings", "group", "said"),
    [
        ({"ssh_from": None}, {}, "`ssh_from` is missing"),
        ({"ssh_from": ["office"]}, {}, "`office` is not an address or a range"),
        ({"region": "Virginia"}, {}, "`Virginia` is not a region"),
        ({"zones": ["eu-west-1a"]}, {}, "the zone eu-west-1a is not in us-east-1"),
        ({"subnets": ["subnet-0a"]}, {}, "`subnets` needs `vpc`"),
        ({"tags": {"ingot-owner": "me"}}, {}, "the tag `ingot-owner` is reserved"),
        ({"tags": {"team": "r&d"}}, {}, "AWS does not allow the tag `team: r&d`"),
        ({}, {"gpus": "A100:3"}, "it has A100-80GB:8, A100:8"),
        ({}, {"instance_type": "p4d.24xlarg"}, "did you mean `p4d.24xlarge`"),
        ({}, {"disk": "big"}, "`big` is not a size"),
        ({}, {"os": "rocky-9"}, "no default image of rocky-9"),
        ({}, {"ssh": {"proxy_command": "nc %x"}}, "whose only tokens are"),
        ({"capacity_reservation": "cr-0a"}, {"spot": True}, "spot nodes cannot use a capacity reservation"),
    ],
)
def test_a_fault_in_the_file_is_found_with_no_network(aws, project, settings, group, said):
    declare(project, settings, **group)
    error = project.error("validate")
    assert said in error
    assert "ingot.yaml:" in error
    assert aws.log == []


def test_gpus_choose_the_smallest_type_and_settings_have_one_spelling(aws, project):
    wanted = {"T4": "g4dn.xlarge", "t4:4": "g4dn.12xlarge", "8xA100": "p4d.24xlarge", "A100-40GB:8": "p4d.24xlarge"}
    wanted["A100-80GB:8"] = "p4de.24xlarge"
    groups = {f"g{number}": {"gpus": gpus} for number, gpus in enumerate(wanted)}
    declare(project, {"ssh_from": ["203.0.113.7/24", "198.51.100.1", OFFICE]}, groups=groups)
    project.apply(CLOUD)
    assert [nodes(aws)[f"{name}-0"]["InstanceType"] for name in groups] == list(wanted.values())
    declare(project, {"ssh_from": ["198.51.100.1/32", OFFICE], "region": "US-EAST-1"}, groups=groups)
    assert project.changes(CLOUD) == {}


def test_what_cannot_be_launched_stops_the_plan_before_anything_is_made(aws, project):
    aws.quotas["L-417A185B"] = 192
    two_groups = {"a": {"gpus": "A100:8", "count": 2}, "b": {"gpus": "A100:8"}}
    for settings, group, said in [
        ({}, {"instance_type": "m5.larg"}, "did you mean `m5.large`"),
        ({"region": "sa-east-1"}, {"instance_type": "p3dn.24xlarge"}, "is not offered in sa-east-1"),
        ({"zones": ["us-east-1e"]}, {}, "g5.xlarge cannot be launched in us-east-1e"),
        ({"image": "ami-0123456789abcdef0"}, {}, "is not available in us-east-1"),
        ({"image": aws.image("24.04-arm64")}, {}, "is for arm64, which g5.xlarge is not"),
        ({"image": aws.image("Deep Learning")}, {"disk": 50}, "set `disk` to at least 75GB"),
        ({"efa": True}, {}, "g5.xlarge takes no EFA"),
        ({}, {"gpus": "A100-20GB:8"}, "have 40 GB, not 20"),
        ({}, {"groups": two_groups}, "on-demand P instances in us-east-1: it is 192 vCPUs, 0 are in use"),
        ({"vpc": "vpc-0a", "subnets": ["subnet-0a"]}, {}, "there is no subnet subnet-0a in vpc-0a"),
    ]:
        declare(project, settings, **group)
        assert said in project.error("apply", "--yes", CLOUD)
    assert aws.requests("Create* Run* Import*") == []


def test_the_quota_counts_what_runs_and_one_that_cannot_be_read_is_a_warning(aws, project):
    aws.quotas.update({"L-DB2E81BA": 8, "L-3819A6DF": 0})
    declare(project, count=2)
    project.apply(CLOUD)
    declare(project, count=3)
    assert "it is 8 vCPUs, 8 are in use, and each g5.xlarge takes 4" in project.error("plan", CLOUD)
    declare(project, count=2, spot=True)
    assert "spot G and VT instances" in project.error("plan", CLOUD)
    declare(project, count=4)
    aws.fail("GetServiceQuota", "denied", times=FOREVER)
    assert project.run("plan", CLOUD).stderr.count("was not checked") == 1


def test_a_new_image_changes_no_plan_and_new_nodes_get_the_groups(aws, project):
    declare(project, spot=True)
    project.apply(CLOUD)
    pinned = aws.image("22.04-amd64")
    aws.image_releases += 1
    assert project.changes(CLOUD) == {}
    aws.reclaim(ids(aws)["gpu-0"])
    declare(project, spot=True, count=2)
    project.apply(CLOUD)
    assert [each["ImageId"] for each in aws.instances()] == [pinned, pinned]

    (project / ".ingot").rename(project / "lost")
    project.run("state", "recover", "--yes")
    assert project.changes(CLOUD) == {}
    declare(project, {"image": pinned}, spot=True, count=2)
    assert "replace" not in project.actions(CLOUD).values()
    declare(project, spot=True, count=2, os="ubuntu-24.04")
    assert project.actions(CLOUD)["nodes.gpu-0"] == "replace"


def test_no_capacity_moves_the_whole_group_on_and_then_it_stays_together(aws, project):
    aws.capacity.update({"us-east-1a": 1, "us-east-1b": 3})
    declare(project, {"zones": ZONES}, count=2)
    project.apply(CLOUD)
    assert [each.params["Placement"]["AvailabilityZone"] for each in aws.requests("RunInstances")] == ZONES[:2]
    before = ids(aws)

    declare(project, {"zones": ZONES}, count=4)
    error = project.run("apply", "--yes", CLOUD, code=1)
    assert "no capacity for 2 x g5.xlarge in us-east-1b" in error.stdout + error.stderr
    assert len(aws.requests("RunInstances")) == 3
    assert ids(aws) == before

    aws.capacity.clear()
    project.apply(CLOUD)
    assert (len(ids(aws)), zones(aws)) == (4, {"us-east-1b"})


@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize("then", ["same", "fewer", "other zone", "other type", "destroy"])
def test_a_launch_cut_off_while_listings_lag_leaves_no_twin_and_no_orphan(aws, project, when, then):
    declare(project, count=0)
    project.apply(CLOUD)
    aws.lag = 2
    declare(project, {"zones": ZONES[:1]}, count=3)
    assert aws.crash(project, "apply", "--yes", CLOUD, at="RunInstances", when=when)
    launched = {each["InstanceId"] for each in aws.instances()}
    if then == "destroy":
        return destroy(project)
    count, kind = 2 if then == "fewer" else 3, "g5.2xlarge" if then == "other type" else "g5.xlarge"
    declare(project, {"zones": ZONES[1:] if then == "other zone" else ZONES[:1]}, count=count, instance_type=kind)
    project.apply(CLOUD)
    aws.settle()
    assert ids(aws) == {f"gpu-{n}": project.record(f"gpu-{n}")["id"] for n in range(count)}
    assert {each["InstanceType"] for each in aws.instances()} == {kind}
    assert when == "before" or set(ids(aws).values()) <= launched
    assert project.changes(CLOUD) == {}


def test_lost_replies_make_no_twin_of_anything(aws, project):
    declare(project, count=2, gpus="A100:8")
    for kind in ("Vpc", "Subnet", "InternetGateway", "SecurityGroup", "Role", "PlacementGroup"):
        aws.fail(f"Create{kind}", "lost_reply")
    for action in ("ImportKeyPair", "RunInstances", "AllocateAddress", "AuthorizeSecurityGroupIngress"):
        aws.fail(action, "lost_reply")
    project.apply(CLOUD)
    assert len(aws.instances()) == len(aws.ec2.describe_addresses()["Addresses"]) == 2
    assert project.changes(CLOUD) == {}
    destroy(project)


def test_a_record_outlives_whatever_is_no_proof_that_its_node_is_gone(aws, project):
    declare(project)
    project.apply(CLOUD)
    before = ids(aws)

    aws.fail("DescribeInstances", AwsError("UnauthorizedOperation", "no", 403), times=FOREVER)
    project.run("destroy", "--yes", CLOUD, code=1)
    aws.calm()
    stranger = project.run("apply", "--yes", CLOUD, code=1, **aws.env("ana", OTHER_ACCOUNT))
    assert f"the credentials are for {OTHER_ACCOUNT}" in stranger.stdout + stranger.stderr
    assert "add `region: us-east-1`" in project.error("plan", CLOUD, AWS_REGION="us-west-2")

    aws.ec2.delete_tags(Resources=[before["gpu-0"]], Tags=[{"Key": key} for key in tags(aws.instances()[0])])
    refused = project.run("destroy", "--yes", CLOUD, "--target", "nodes.gpu-0", code=1)
    assert "has lost its tag ingot-owner" in refused.stdout + refused.stderr
    project.apply(CLOUD)
    assert ids(aws) == before

    aws.fail("TerminateInstances", "denied")
    project.run("destroy", "--yes", CLOUD, code=1)
    assert project.record("gpu-0")["id"] == before["gpu-0"]
    # Missing from every listing, minutes after its launch.
    aws.reclaim(before["gpu-0"])
    aws.forget_terminated()
    assert project.actions(CLOUD, INGOT_CLOUD_LAG="30") == {"nodes.gpu-0": "update"}
    assert project.actions(CLOUD, INGOT_CLOUD_LAG="0") == {"nodes.gpu-0": "create"}


def test_scaling_down_removes_only_the_nodes_named_and_so_does_removing_the_provider(aws, project):
    declare(project, names=["a", "b", "c"])
    project.apply(CLOUD)
    before = ids(aws)
    declare(project, names=["a", "c"])
    assert project.actions(CLOUD) == {"nodes.b": "destroy"}
    project.run("apply", "--yes", CLOUD, code=1)
    project.apply(CLOUD, "--allow-data-loss", "nodes.b")
    assert ids(aws) == {name: before[name] for name in "ac"}

    project.write("name: lab")
    project.apply(CLOUD, "--allow-data-loss", "nodes.a", "--allow-data-loss", "nodes.c")
    assert aws.inventory() == {}


def test_a_resize_keeps_the_instance_through_crashes_and_lack_of_capacity(aws, project):
    def resize(kind, **options):
        declare(project, instance_type=kind, count=2)
        return project.run("apply", "--yes", CLOUD, "--interrupt", **options)

    def found():
        assert ids(aws) == before
        return [(each["InstanceType"], each["State"]["Name"]) for _, each in sorted(nodes(aws).items())]

    resize("g5.xlarge")
    before = ids(aws)
    project.run("stop", "gpu-1", "--interrupt")
    declare(project, instance_type="g5.2xlarge", count=2)
    project.run("apply", "--yes", CLOUD, code=2)
    assert found() == [("g5.xlarge", "running"), ("g5.2xlarge", "stopped")]

    for at in ("StopInstances", "ModifyInstanceAttribute"):
        assert aws.crash(project, "apply", "--yes", CLOUD, "--interrupt", at=at)
    resize("g5.2xlarge")
    assert found() == [("g5.2xlarge", "running"), ("g5.2xlarge", "stopped")]
    assert project.record("gpu-0")["public_ip"] == nodes(aws)["gpu-0"]["PublicIpAddress"]

    full = AwsError("InsufficientInstanceCapacity", "none", 500)
    aws.fail("StartInstances", full)
    failed = resize("g5.4xlarge", code=1)
    assert "it runs again as g5.2xlarge" in failed.stdout + failed.stderr
    aws.fail("StartInstances", full)
    assert "it stays stopped, with its disk" in project.error("start", "gpu-1")
    assert found() == [("g5.2xlarge", "running"), ("g5.4xlarge", "stopped")]
    project.run("start", "gpu-1")
    resize("g5.4xlarge")
    assert found() == [("g5.4xlarge", "running")] * 2
    assert project.changes(CLOUD) == {}


def test_a_disk_grows_in_place_and_never_shrinks(aws, project):
    declare(project, disk="100GB")
    project.apply(CLOUD)
    volume = root_volume(aws, aws.instances()[0])["VolumeId"]
    declare(project, disk="200GB")
    assert aws.crash(project, "apply", "--yes", CLOUD, at="ModifyVolume")
    project.apply(CLOUD)
    grown = root_volume(aws, aws.instances()[0])
    assert (grown["VolumeId"], grown["Size"], len(aws.requests("ModifyVolume"))) == (volume, 200, 1)
    declare(project, disk="150GB")
    assert "has 200 GB, and cannot shrink to 150" in project.error("plan", CLOUD)


def test_spot_is_one_time_and_cannot_stop(aws, project):
    declare(project, spot=True)
    project.apply(CLOUD)
    [launch] = aws.requests("RunInstances")
    assert launch.params["InstanceMarketOptions"]["SpotOptions"]["SpotInstanceType"] == "one-time"
    assert "cannot be stopped" in project.error("stop", "gpu-0", "--interrupt")
    declare(project, spot=True, instance_type="g5.2xlarge")
    assert "cannot be resized" in project.error("plan", CLOUD)
    assert aws.instances()[0]["State"]["Name"] == "running"


def test_a_capacity_reservation_sets_the_zone_and_the_room(aws, project):
    reservation = aws.ec2.create_capacity_reservation(
        InstanceType="g5.xlarge", InstancePlatform="Linux/UNIX", AvailabilityZone="us-east-1c", InstanceCount=2
    )["CapacityReservation"]["CapacityReservationId"]
    declare(project, {"capacity_reservation": reservation}, count=3)
    assert "has room for only 2 more nodes" in project.error("plan", CLOUD)
    declare(project, {"capacity_reservation": reservation}, count=2)
    project.apply(CLOUD)
    assert [each["CapacityReservationId"] for each in aws.instances()] == [reservation] * 2
    assert zones(aws) == {"us-east-1c"}


def test_a_fast_group_has_efa_on_every_card_a_placement_group_and_addresses(aws, project):
    def addresses():
        return {each["PublicIp"] for each in aws.ec2.describe_addresses()["Addresses"]}

    declare(project, gpus="A100:8", count=3)
    project.apply(CLOUD)
    interfaces = aws.requests("RunInstances")[0].params["NetworkInterfaces"]
    assert [(each.get("NetworkCardIndex", 0), each["InterfaceType"]) for each in interfaces] == [
        (0, "efa"),
        *((card, "efa-only") for card in (1, 2, 3)),
    ]
    assert {each["Placement"]["GroupName"] for each in aws.instances()} == {project.record("aws.gpu.placement")["id"]}
    peers = security_group(aws, project, "aws.us-east-1.peers")
    for direction in ("IpPermissions", "IpPermissionsEgress"):
        assert [pair["GroupId"] for rule in peers[direction] for pair in rule["UserIdGroupPairs"]] == [peers["GroupId"]]
    assert addresses() == {project.record(f"gpu-{n}")["public_ip"] for n in range(3)}
    assert project.changes(CLOUD) == {}

    first = ids(aws)["gpu-0"]
    aws.ec2.terminate_instances(InstanceIds=[ids(aws)["gpu-2"]])
    declare(project, gpus="A100:8", count=1)
    project.apply(CLOUD, "--allow-data-loss", "nodes.gpu-1")
    assert addresses() == {project.record("gpu-0")["public_ip"]}
    declare(project, gpus="A100:8", count=2)
    assert project.actions(CLOUD) == {"nodes.gpu-1": "create"}
    project.apply(CLOUD)
    assert (ids(aws)["gpu-0"], project.record("gpu-1")["has_efa"]) == (first, True)
    destroy(project)


def test_a_node_that_started_alone_is_not_replaced_when_its_group_grows(aws, project):
    declare(project, gpus="A100:8")
    project.apply(CLOUD)
    assert not project.record("gpu-0")["has_efa"]
    declare(project, gpus="A100:8", count=2)
    assert project.actions(CLOUD) == {"nodes.gpu-1": "create"}
    assert "the new nodes of gpu get no EFA" in project.run("apply", "--yes", CLOUD).stderr
    assert not project.record("gpu-1")["has_efa"]


def test_changes_made_by_hand_are_drift_and_are_undone(aws, project):
    declare(project)
    project.apply(CLOUD)
    before, firewall = ids(aws), security_group(aws, project, "aws.gpu.firewall")
    role, network = project.record("aws.gpu.role")["id"], project.record("aws.us-east-1.network")
    for port in (22, 8888):
        rule = {"IpProtocol": "tcp", "FromPort": port, "ToPort": port, "IpRanges": [{"CidrIp": "0.0.0.0/0"}]}
        aws.ec2.authorize_security_group_ingress(GroupId=firewall["GroupId"], IpPermissions=[rule])
    aws.iam.delete_role_policy(RoleName=role, PolicyName="ingot")
    [routes] = aws.ec2.describe_route_tables(Filters=[{"Name": "vpc-id", "Values": [network["id"]]}])["RouteTables"]
    aws.ec2.delete_route(RouteTableId=routes["RouteTableId"], DestinationCidrBlock="0.0.0.0/0")
    aws.ec2.delete_subnet(SubnetId=network["subnets"][-1])
    aws.ec2.delete_key_pair(KeyName=project.record("aws.gpu.key")["id"])

    assert "inbound tcp 8888 with 0.0.0.0/0 was allowed outside Ingot" in project.run("plan", CLOUD).stdout
    project.apply(CLOUD)
    assert security_group(aws, project, "aws.gpu.firewall")["IpPermissions"] == firewall["IpPermissions"]
    assert aws.iam.list_role_policies(RoleName=role)["PolicyNames"] == ["ingot"]
    assert len(project.record("aws.us-east-1.network")["subnets"]) == len(network["subnets"])
    assert (project.changes(CLOUD), ids(aws)) == ({}, before)
    destroy(project)


def test_tags_the_team_and_the_role_change_in_place(aws, project):
    declare(project, {"tags": {"a": "1", "b": "2"}}, team=["ben", "ana"])
    project.apply(CLOUD)
    before = ids(aws)
    aws.ec2.create_tags(Resources=[before["gpu-0"]], Tags=[{"Key": "theirs", "Value": "x"}])
    groups = {"gpu": {"instance_type": "g5.xlarge"}, "cpu": {"instance_type": "m7g.large", "aws": {"tags": {"c": "4"}}}}
    declare(project, {"tags": {"a": "3"}, "instance_profile": "none"}, team=["ana"], groups=groups)
    project.apply(CLOUD)

    instance = nodes(aws)["gpu-0"]
    assert (instance["InstanceId"], "IamInstanceProfile" in instance) == (before["gpu-0"], False)
    for described in (instance, root_volume(aws, instance), security_group(aws, project, "aws.us-east-1.peers")):
        assert [tags(described).get(key) for key in "abc"] == ["3", None, None]
    assert tags(instance)["theirs"] == "x"
    assert nodes(aws)["cpu-0"]["ImageId"] == aws.image("22.04-arm64")
    imported = [each.params["PublicKeyMaterial"] for each in aws.requests("ImportKeyPair")[1:]]
    assert {key.decode().split()[1] for key in imported} == {aws.public_key("ana").split()[1]}
    assert project.changes(CLOUD) == {}


def test_existing_objects_that_the_file_names_are_used_and_never_changed(aws, project):
    vpc = aws.ec2.create_vpc(CidrBlock="10.1.0.0/16")["Vpc"]["VpcId"]
    subnet = aws.ec2.create_subnet(VpcId=vpc, CidrBlock="10.1.0.0/24", AvailabilityZone=ZONES[1])["Subnet"]["SubnetId"]
    group = aws.ec2.create_security_group(GroupName="theirs", Description="theirs", VpcId=vpc)["GroupId"]
    aws.ec2.create_key_pair(KeyName="theirs")
    aws.iam.create_instance_profile(InstanceProfileName="theirs")
    theirs = aws.inventory()
    named = {"vpc": vpc, "subnets": subnet, "security_groups": group, "key_pair": "theirs", "ssh_from": None}
    declare(project, {**named, "instance_profile": "theirs", "image": aws.image(), "public_ip": False})
    assert project.actions(CLOUD) == {"nodes.gpu-0": "create"}
    project.apply(CLOUD)
    [instance] = aws.instances()
    assert (instance["SubnetId"], instance["KeyName"], instance.get("PublicIpAddress")) == (subnet, "theirs", None)
    assert project.changes(CLOUD) == {}
    project.run("destroy", "--yes", CLOUD)
    assert aws.inventory() == theirs


def test_the_china_partition(aws):
    aws.region = "cn-north-1"
    project = aws.project()
    declare(project, {"ssm": True}, gpus="T4", count=2)
    project.apply(CLOUD)
    assert [each["ImageId"] for each in aws.instances()] == [aws.image("22.04-amd64")] * 2
    [role] = aws.requests("CreateRole")
    assert json.loads(role.params["AssumeRolePolicyDocument"])["Statement"][0]["Principal"] == {
        "Service": "ec2.amazonaws.com.cn"
    }
    stop, ssm = json.loads(aws.requests("PutRolePolicy")[0].params["PolicyDocument"])["Statement"]
    assert stop["Resource"].startswith("arn:aws-cn:ec2:cn-north-1:")
    assert "ssmmessages:OpenDataChannel" in ssm["Action"]
    assert project.changes(CLOUD) == {}
    destroy(project)


def test_nobody_creates_a_node_that_they_could_not_log_in_to(aws, project):
    declare(project, team=["ben"])
    assert "none of your SSH keys is under `team`" in project.error("plan")
    declare(project)
    (aws.folder / "homes/ana/.ssh").rename(aws.folder / "elsewhere")
    assert "you have no SSH key" in project.error("plan", CLOUD)
    assert aws.inventory() == {}


def test_with_no_team_a_node_gets_its_creators_key_and_the_plan_is_the_same_for_all(aws, project):
    key = project / "mine.pem"
    subprocess.run(["ssh-keygen", "-q", "-t", "rsa", "-b", "2048", "-m", "PEM", "-N", "", "-f", key], check=True)
    public = (project / "mine.pem.pub").rename(project / "elsewhere").read_text().split()[1]
    declare(project, groups={"a": {"gpus": "T4"}, "b": {"gpus": "L4", "ssh": {"key": "mine.pem"}}})
    project.apply(CLOUD)
    given = {each.params["InstanceType"]: user_data(each) for each in aws.requests("RunInstances")}
    assert [line.split()[1] for line in given["g4dn.xlarge"]["ssh_authorized_keys"]] == [aws.public_key().split()[1]]
    assert [line.split()[1] for line in given["g6.xlarge"]["ssh_authorized_keys"]] == [public]
    assert project.changes(CLOUD, **aws.env("ben")) == {}


def test_the_settings_of_the_ssh_provider_are_not_a_cloud_groups(project):
    project.write("""
        name: lab
        providers: { ssh: { known_hosts: office_hosts }, aws: { ssh_from: [] } }
        nodes: { gpu: { provider: aws, gpus: L4 } }
    """)
    project.run("validate")


def test_the_policy_allows_nothing_that_is_not_needed():
    """That it allows enough, the stand-in checks in every test."""
    sources = [path for folder in ("aws", "state") for path in (ROOT / "providers" / folder).rglob("*.[ch]*")]
    spelt = set(re.findall(r'"(\w+)"', "".join(path.read_text() for path in sources)))
    unspelt = {action.split(":")[1] for action in ALLOWED if not action.startswith("s3:")} - spelt
    joined = "(Authorize|Revoke)SecurityGroup(E|In)gress|(Create|List|Tag|Untag)(Role|InstanceProfile)s?"
    # AWS asks for these on behalf of other calls.
    implied = "PassRole|CreateServiceLinkedRole|(Create|Delete|Describe)NetworkInterface.*|DescribeVpcAttribute"
    assert [name for name in unspelt if not re.fullmatch(f"{joined}|{implied}", name)] == []


def test_logins_keys_and_host_keys_on_a_machine(backed_aws):
    aws, project = backed_aws, backed_aws.project()

    def logs_in(person):
        command = [*project.login("gpu-0"), "whoami"]
        key = aws.folder / "homes" / person / ".ssh/id_ed25519"
        command[1:1] = ["-F", "/dev/null", "-o", "BatchMode=yes", "-o", "IdentitiesOnly=yes", "-i", key]
        return subprocess.run(command, capture_output=True, text=True, cwd="/").stdout == "lab\n"

    def apply(team, *flags, ssh=None, **group):
        declare(project, team=team, **{"instance_type": "m5.large", **group}, ssh={"user": "lab", **(ssh or {})})
        return project.apply(*flags)

    apply(["ana", "ben"])
    before = ids(aws)
    assert [logs_in(person) for person in ("ana", "ben")] == [True, True]
    assert project.changes(**aws.env("ben")) == {}

    declare(project, team=["ci"], instance_type="m5.large", ssh={"user": "lab"})
    assert "could lock you out" in project.error("apply", "--yes")
    apply(["ana", "ci"])
    assert [logs_in(person) for person in ("ana", "ben", "ci")] == [True, False, True]

    cloud_init = "printf '#!/bin/sh\\necho $@ >>/var/asked' >/usr/bin/cloud-init; chmod +x /usr/bin/cloud-init"
    aws.machines.on(before["gpu-0"], f"{cloud_init}; install -m 666 /dev/null /var/asked")
    apply(["ana", "ci"], disk=120)
    assert "--name growpart" in aws.machines.on(before["gpu-0"], "cat /var/asked")
    apply(["ana", "ci"], disk=120, instance_type="m5.xlarge")
    assert (ids(aws), project.changes()) == (before, {})
    project.run("stop", "gpu")
    assert project.changes() == {}
    project.run("start", "gpu")
    assert logs_in("ana")

    project.run("reboot", "gpu")

    # It is its own jump host, whose key is checked as any host's is.
    node = project.record("gpu-0")
    (aws.folder / "homes/ana/.ssh/known_hosts").write_text(f"{node['public_ip']} {node['host_key']}\n")
    with (aws.folder / "homes/ana/ssh_config").open("a") as config:
        config.write(f"Host bastion\nHostName {node['public_ip']}\nUser lab\n")
    apply(["ana", "ci"], disk=120, instance_type="m5.xlarge", ssh={"jump": "bastion"})
    assert project.login("gpu-0")[1:3] == ["-J", "bastion"]

    project.write(RELAY, "relay.py")
    proxy = {"proxy_command": f"{shlex.quote(sys.executable)} {project / 'relay.py'} %h %p %i"}
    declare(project, team=["ana", "ci"], instance_type="m5.xlarge", disk=120, ssh={"user": "lab", **proxy})
    refused = project.run("plan", "--no-exec", code=1)
    assert "--no-exec does not run the `proxy_command`" in refused.stdout + refused.stderr
    assert not (project / "relayed").exists()
    project.apply()
    assert (project / "relayed").read_text() == before["gpu-0"]
    assert logs_in("ci")

    # As if another machine had taken over its address.
    aws.machines.on(before["gpu-0"], "rm /etc/ssh/ssh_host_*; ssh-keygen -A; systemctl reload ssh")
    impostor = project.run("plan", code=1)
    assert f"is not {before['gpu-0']}" in impostor.stdout + impostor.stderr
    assert not logs_in("ana")


RELAY = """
import os, select, socket, sys
open(os.path.dirname(__file__) + "/relayed", "w").write(sys.argv[3])
link = socket.create_connection((sys.argv[1], int(sys.argv[2])))
while data := os.read(source := select.select([0, link.fileno()], [], [])[0][0], 65536):
    link.sendall(data) if source == 0 else os.write(1, data)
"""
