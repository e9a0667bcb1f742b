"""The stand-in for AWS does what the other tests rely on. The client here is boto3."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError


def user(aws, service="ec2", key=None, region="us-east-1"):
    key = key or aws.new_key()
    settings = Config(proxies={}, retries={"total_max_attempts": 1}, parameter_validation=False)
    credentials = {"aws_access_key_id": key.id, "aws_secret_access_key": key.secret, "aws_session_token": key.token}
    return boto3.client(service, region, endpoint_url=aws.url, config=settings, **credentials)


def refusal(call, **params):
    with pytest.raises(ClientError) as caught:
        call(**params)
    return caught.value.response["Error"]["Code"]


def launch_params(aws, zone="us-east-1a", count=1, **more):
    placement = {"AvailabilityZone": zone, **more.pop("Placement", {})}
    usual = {"ImageId": aws.image(), "InstanceType": "p4d.24xlarge", "Placement": placement}
    return {**usual, "MinCount": count, "MaxCount": count, **more}


def states(ec2, **params):
    pages = ec2.get_paginator("describe_instances").paginate(**params)
    return list(pages.search("Reservations[].Instances[].State.Name"))


def test_what_the_models_forbid_is_a_violation(aws):
    ec2, efs, s3 = user(aws), user(aws, "efs"), user(aws, "s3")
    forged = aws.new_key()
    forger = user(aws, key=forged)
    forged.secret = "another"
    for call, params, complaint in [
        (ec2.run_instances, {"MinCount": 1}, "missing parameter MaxCount"),
        (ec2.run_instances, {"MinCount": "one", "MaxCount": 1}, "cannot be parsed"),
        (ec2.create_volume, {"VolumeType": "gp9"}, "not one of"),
        (ec2.describe_vpcs, {"MaxResults": 5000}, "outside 5 to 1000"),
        (ec2.describe_vpcs, {"Filters": [{"Name": "colour", "Values": ["red"]}]}, "no filter `colour`"),
        (efs.create_file_system, {"Tags": [{"Key": "a*b", "Value": ""}]}, "does not match"),
        (s3.put_bucket_versioning, {"Bucket": "abc", "VersioningConfiguration": {"Status": "On"}}, "not one of"),
        (forger.describe_vpcs, {}, "the signature is not botocore's"),
    ]:
        with suppress(ClientError):
            call(**params)
        assert complaint in "".join(aws.violations)
        aws.violations.clear()
    ec2.meta.events.register("before-call.*.*", lambda params, **_: params["body"].update({"Colour.1": "red"}))
    refusal(ec2.describe_vpcs)
    assert "unknown parameter Colour" in aws.violations.pop()


def test_a_token_holds_in_one_zone_and_survives_a_lost_reply(aws):
    ec2 = user(aws)
    aws.fail("RunInstances", "lost_reply")
    with pytest.raises(BotoCoreError):
        ec2.run_instances(**launch_params(aws, ClientToken="t"))
    again = ec2.run_instances(**launch_params(aws, ClientToken="t"))["Instances"]
    assert [each["InstanceId"] for each in aws.instances()] == [again[0]["InstanceId"]]
    assert refusal(ec2.run_instances, **launch_params(aws, count=2, ClientToken="t")) == "IdempotentParameterMismatch"
    ec2.run_instances(**launch_params(aws, "us-east-1b", ClientToken="t"))
    assert states(ec2, Filters=[{"Name": "client-token", "Values": ["t"]}]) == ["running"] * 2
    assert all(
        each[name].startswith("127.") for each in aws.instances() for name in ("PublicIpAddress", "PublicDnsName")
    )


def test_new_objects_lag_and_what_is_in_use_stays(aws):
    ec2 = user(aws)
    group = ec2.create_security_group(GroupName="g", Description="g")["GroupId"]
    ec2.create_placement_group(GroupName="close", Strategy="cluster")
    aws.lag, aws.lag_seconds = 2, 60
    params = launch_params(aws, SecurityGroupIds=[group], Placement={"GroupName": "close"})
    ids = [ec2.run_instances(**params)["Instances"][0]["InstanceId"]]
    assert refusal(ec2.describe_instances, InstanceIds=ids) == "InvalidInstanceID.NotFound"
    assert [states(ec2) for _ in range(4)] == [[], ["pending"], ["pending"], ["running"]]
    assert aws.instances()[0]["Placement"]["GroupName"] == "close"
    ec2.terminate_instances(InstanceIds=ids)
    assert refusal(ec2.delete_security_group, GroupId=group) == "DependencyViolation"
    assert refusal(ec2.delete_placement_group, GroupName="close") == "InvalidPlacementGroup.InUse"
    assert states(ec2) == ["terminated"]
    ec2.delete_security_group(GroupId=group)
    ec2.delete_placement_group(GroupName="close")
    assert aws.inventory() == {}


def test_launches_are_refused_as_on_aws(aws):
    ec2 = user(aws)
    aws.capacity["us-east-1a"], aws.quotas["L-417A185B"], aws.lag = 1, 192, 1
    user(aws, "iam").create_instance_profile(InstanceProfileName="new")
    for params, code in [
        ({"count": 2}, "InsufficientInstanceCapacity"),
        ({"count": 3, "zone": "us-east-1b"}, "VcpuLimitExceeded"),
        ({"InstanceType": "p4d.huge"}, "InvalidParameterValue"),
        ({"ImageId": "ami-12345678"}, "InvalidAMIID.NotFound"),
        ({"IamInstanceProfile": {"Name": "new"}}, "InvalidParameterValue"),
    ]:
        assert refusal(ec2.run_instances, **launch_params(aws, **params)) == code
    ec2.run_instances(**launch_params(aws, "us-east-1b", 2, IamInstanceProfile={"Name": "new"}))
    assert all(each["IamInstanceProfile"]["Arn"].endswith("/new") for each in aws.instances())
    volume = aws.ec2.create_volume(AvailabilityZone="us-east-1a", Size=1)["VolumeId"]
    aws.settle()
    attachment = {"VolumeId": volume, "InstanceId": aws.instances()[0]["InstanceId"], "Device": "/dev/sdf"}
    assert refusal(ec2.attach_volume, **attachment) == "InvalidVolume.ZoneMismatch"
    quota = user(aws, "service-quotas").get_service_quota(ServiceCode="ec2", QuotaCode="L-417A185B")
    assert quota["Quota"]["Value"] == 192


def test_listings_are_paged(aws):
    aws.page_size = 2
    aws.s3.create_bucket(Bucket="bucket")
    for name in "abcde":
        aws.ec2.create_volume(AvailabilityZone="us-east-1a", Size=1)
        aws.efs.create_file_system(CreationToken=name)
        aws.iam.create_instance_profile(InstanceProfileName=name)
        aws.s3.put_object(Bucket="bucket", Key=f"{name} +/é")
    for service, operation, name, params in [
        ("ec2", "describe_volumes", "Volumes", {}),
        ("efs", "describe_file_systems", "FileSystems", {}),
        ("iam", "list_instance_profiles", "InstanceProfiles", {}),
        ("s3", "list_objects_v2", "Contents", {"Bucket": "bucket"}),
    ]:
        pages = user(aws, service).get_paginator(operation).paginate(**params)
        assert [len(page[name]) for page in pages] == [2, 2, 1]


def test_a_file_system_has_one_token_and_one_mount_target_in_a_zone(aws):
    efs = user(aws, "efs")
    name = efs.create_file_system(CreationToken="t")["FileSystemId"]
    assert refusal(efs.create_file_system, CreationToken="t") == "FileSystemAlreadyExists"
    target = {"FileSystemId": name, "SubnetId": aws.ec2.describe_subnets()["Subnets"][0]["SubnetId"]}
    made = efs.create_mount_target(**target)
    assert made["IpAddress"].startswith("127.")
    assert refusal(efs.create_mount_target, **target) == "MountTargetConflict"
    assert refusal(aws.ec2.delete_subnet, SubnetId=target["SubnetId"]) == "DependencyViolation"
    assert refusal(efs.delete_file_system, FileSystemId=name) == "FileSystemInUse"
    efs.delete_mount_target(MountTargetId=made["MountTargetId"])
    efs.delete_file_system(FileSystemId=name)
    assert aws.inventory() == {}


def test_one_conditional_write_wins_and_other_accounts_are_shut_out(aws):
    s3 = user(aws, "s3")
    s3.create_bucket(Bucket="bucket", CreateBucketConfiguration={"Tags": [{"Key": "a", "Value": "b"}]})
    assert aws.inventory() == {"buckets": {"bucket": {"a": "b"}}}
    with ThreadPoolExecutor(8) as pool:
        writes = [
            pool.submit(s3.put_object, Bucket="bucket", Key="a b/é+", Body=b"x", IfNoneMatch="*") for _ in range(8)
        ]
    assert sum(write.exception() is None for write in writes) == 1
    assert s3.head_object(Bucket="bucket", Key="a b/é+")["ContentLength"] == 1
    stranger = aws.new_key("210987654321", temporary=True)
    assert user(aws, "sts", stranger).get_caller_identity()["Account"] == "210987654321"
    assert refusal(user(aws, "s3", stranger).get_object, Bucket="bucket", Key="a b/é+") == "AccessDenied"


@pytest.mark.parametrize("region", ["us-east-1", "cn-north-1"])
def test_a_newer_image_can_be_published(aws, region):
    aws.region = region
    name = "/aws/service/canonical/ubuntu/server/24.04/stable/current/amd64/hvm/ebs-gp3/ami-id"
    old = aws.image()
    aws.image_releases += 1
    assert user(aws, "ssm", region=region).get_parameter(Name=name)["Parameter"]["Value"] == aws.image() != old
    found = user(aws, region=region).describe_images(Filters=[{"Name": "name", "Values": ["*noble-24.04-amd64*"]}])
    assert {image["ImageId"] for image in found["Images"]} == {old, aws.image()}


def test_a_backed_instance_takes_its_keys_and_shows_its_host_key(backed_aws, tmp_path):
    aws, ec2 = backed_aws, user(backed_aws)
    ec2.import_key_pair(KeyName="ana", PublicKeyMaterial=aws.public_key("ana"))
    user_data = f"#cloud-config\nssh_authorized_keys: [{aws.public_key('ben')}]\n"
    instance = ec2.run_instances(**launch_params(aws, KeyName="ana", UserData=user_data))["Instances"][0]
    ids = [instance["InstanceId"]]
    host_key = ec2.get_console_output(InstanceId=ids[0])["Output"].splitlines()[2]

    def logs_in(person):
        address = aws.instances()[0]["PublicIpAddress"]
        (tmp_path / "known").write_text(f"{address} {host_key}\n")
        options = ["-F", "/dev/null", "-o", "BatchMode=yes", "-o", f"UserKnownHostsFile={tmp_path}/known"]
        key = aws.env(person)["HOME"] + "/.ssh/id_ed25519"
        command = f"sudo curl -sfXPUT -H X-aws-ec2-metadata-token-ttl-seconds:9 {aws.url}/latest/api/token"
        done = subprocess.run(
            ["ssh", *options, "-i", key, f"ubuntu@{address}", command], capture_output=True, text=True
        )
        return done.stdout == ids[0]

    assert (logs_in("ana"), logs_in("ben"), logs_in("eve")) == (True, True, False)
    ec2.stop_instances(InstanceIds=ids)
    ec2.start_instances(InstanceIds=ids)
    assert logs_in("ana")
    ec2.terminate_instances(InstanceIds=ids)
    assert list(aws.inventory()) == ["key pairs"]
