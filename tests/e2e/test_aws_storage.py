"""EBS, EFS and S3 as `storage`, against the stand-in for AWS. Where they are mounted, sandboxes are the instances."""

import json
import os
import random
import shutil
import subprocess
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from fake_aws import cloud_init
from fake_aws.cloud import FOREVER, OTHER_ACCOUNT
from fake_aws.namespace import HOST_ADDRESS
from harness import BUILD, wait_until

DISK = "provider: aws, kind: disk, mount: /data"
SHARED = "provider: aws, kind: shared, mount: /data"
BUCKET = "provider: aws, kind: bucket, mount: /data"


def describe(project, entry, group="names: [a]", aws="", more="", top=""):
    """With no `entry` there is no storage, and with no `group` no node."""
    used = "storage: [data], " if entry and group and "storage" not in group else ""
    nodes = f"n: {{ provider: aws, instance_type: m5.large, verify: off, {used}{group} }}, {more}" if group else ""
    project.write(f"""
        name: lab
        providers: {{ aws: {{ region: us-east-1, ssh_from: [203.0.113.0/24], {aws} }} }}
        storage: {{ {f"data: {{ {entry} }}" if entry else ""} }}
        nodes: {{ {nodes} }}
        {top}
    """)


def apply(project, *arguments, **options):
    return project.apply("--cloud-only", *arguments, **options)


def destroy(project, *arguments, **options):
    return project.run("destroy", "--yes", "--cloud-only", *arguments, **options)


def reasons(project):
    return {address: change["reason"] for address, change in project.changes("--cloud-only").items()}


def refusal(project, *arguments):
    done = project.run(*(arguments or ["apply", "--yes", "--cloud-only"]), code=1)
    return done.stdout + done.stderr


def volumes(aws):
    """By address."""
    found = aws.ec2.describe_volumes(Filters=[{"Name": "tag:ingot-address", "Values": ["storage.*"]}])["Volumes"]
    return {tags_of(each)["ingot-address"]: each for each in found}


def tags_of(described):
    return {tag["Key"]: tag["Value"] for tag in described["Tags"]}


def instance_of(project, node="a"):
    return project.record(f"nodes.{node}")["id"]


def test_each_node_has_a_disk_that_outlives_it(aws):
    project = aws.project()
    describe(project, f"{DISK}, size: 20GB, iops: 4000, throughput: 250", "names: [a, b]")
    aws.capacity["us-east-1a"] = 0
    apply(project)
    made = volumes(aws)
    assert sorted(made) == ["storage.data/a", "storage.data/b"]
    disk = made["storage.data/a"]
    assert [disk[key] for key in ["Encrypted", "VolumeType", "Size", "Iops", "Throughput"]] == [
        True,
        "gp3",
        20,
        4000,
        250,
    ]
    assert reasons(project) == {}

    def is_back():
        now = volumes(aws)["storage.data/a"]
        return (now["VolumeId"], now["Attachments"][0]["InstanceId"]) == (disk["VolumeId"], instance_of(project))

    del aws.capacity["us-east-1a"]
    aws.ec2.terminate_instances(InstanceIds=[instance_of(project)])
    assert project.actions("--cloud-only")["storage.data/a"] == "update"
    apply(project)
    assert is_back()

    destroy(project)
    assert {kind: len(objects) for kind, objects in aws.inventory().items()} == {"volumes": 2}
    apply(project)
    assert is_back()

    aws.ec2.detach_volume(VolumeId=disk["VolumeId"])
    assert reasons(project) == {"storage.data/a": "instance changed outside Ingot"}
    apply(project)
    assert is_back()

    describe(project, f"{DISK}, size: 20GB, iops: 4000, throughput: 250")
    assert "--allow-data-loss storage.data/b" in refusal(
        project, "apply", "--yes", "--cloud-only", "--allow-data-loss=b"
    )
    aws.log.clear()
    apply(project, "--allow-data-loss=b", "--allow-data-loss=storage.data/b")
    assert list(volumes(aws)) == ["storage.data/a"]
    # The node that had it mounted went first, so there was nothing to detach.
    assert aws.requests("DetachVolume") == []

    destroy(project, "--allow-data-loss=storage.data")
    assert aws.inventory() == {}


def test_a_disk_grows_and_never_shrinks_or_moves(aws):
    project = aws.project()
    describe(project, f"{DISK}, size: 20GB, zone: us-east-1b", None)
    apply(project)
    made = volumes(aws)["storage.data"]["VolumeId"]

    describe(project, f"{DISK}, size: 1.5TB, zone: us-east-1b, iops: 6000", None, aws="tags: { team: vision }")
    aws.fail("ModifyVolume", "lost_reply")
    apply(project)
    disk = volumes(aws)["storage.data"]
    assert (disk["VolumeId"], disk["Size"], disk["Iops"], tags_of(disk)["team"]) == (made, 1536, 6000, "vision")
    assert reasons(project) == {}

    refused = {
        "size: 1TB, zone: us-east-1b": "has 1536 GiB, and a disk cannot shrink",
        "size: 1.5TB, zone: us-east-1c": "is in us-east-1b, and cannot move to us-east-1c",
        "size: 1.5TB, zone: us-east-1b, throughput: 1900": "can have a `throughput` of 125 to 1500",
        "size: 1.5TB, zone: eu-west-1a, aws: { region: eu-west-1 }": "--allow-data-loss storage.data",
    }
    for settings, message in refused.items():
        describe(project, f"{DISK}, {settings}", None)
        assert message in refusal(project)
    assert volumes(aws)["storage.data"]["Size"] == 1536


def test_a_disk_is_never_taken_from_a_machine_that_may_have_it_mounted(aws):
    project = aws.project()
    describe(project, f"{DISK}, size: 5GB, nodes: [a]", "names: [a], storage: []")
    apply(project)
    disk = volumes(aws)["storage.data/a"]
    stranger = aws.ec2.run_instances(
        ImageId=aws.image(), MinCount=1, MaxCount=1, Placement={"AvailabilityZone": disk["AvailabilityZone"]}
    )["Instances"][0]["InstanceId"]
    aws.ec2.detach_volume(VolumeId=disk["VolumeId"])
    aws.ec2.attach_volume(VolumeId=disk["VolumeId"], InstanceId=stranger, Device="/dev/sdf")
    assert f"is attached to {stranger}, which may have it mounted" in refusal(project)

    aws.ec2.detach_volume(VolumeId=disk["VolumeId"])
    apply(project)
    describe(project, None)
    removal = ["apply", "--yes", "--cloud-only", "--allow-data-loss=storage.data"]
    assert "run this again with --interrupt" in refusal(project, *removal)
    assert aws.requests("DetachVolume") == []
    project.run(*removal, "--interrupt")
    assert volumes(aws) == {}


def test_a_file_system_is_reached_by_its_users_alone_and_outlives_the_network(aws):
    project = aws.project()
    describe(project, SHARED, more="other: { provider: aws, instance_type: m5.large }")
    apply(project)
    [system] = aws.efs.describe_file_systems()["FileSystems"]
    name = system["FileSystemId"]
    assert (system["Encrypted"], system["ThroughputMode"]) == (True, "elastic")

    def policies():
        return aws.efs.describe_lifecycle_configuration(FileSystemId=name)["LifecyclePolicies"]

    def targets():
        return {
            each["AvailabilityZoneName"]: each
            for each in aws.efs.describe_mount_targets(FileSystemId=name)["MountTargets"]
        }

    assert {"TransitionToIA": "AFTER_30_DAYS"} in policies()
    zone = project.record("nodes.a")["zone"]
    [group] = aws.efs.describe_mount_target_security_groups(MountTargetId=targets()[zone]["MountTargetId"])[
        "SecurityGroups"
    ]
    [rule] = aws.ec2.describe_security_groups(GroupIds=[group])["SecurityGroups"][0]["IpPermissions"]
    assert (rule["FromPort"], rule["ToPort"], rule["IpRanges"]) == (2049, 2049, [])
    assert [pair["GroupId"] for pair in rule["UserIdGroupPairs"]] == [project.record("aws.n.firewall")["id"]]
    assert reasons(project) == {}

    aws.efs.delete_mount_target(MountTargetId=targets()[zone]["MountTargetId"])
    aws.efs.put_lifecycle_configuration(FileSystemId=name, LifecyclePolicies=[])
    assert reasons(project) == {
        "storage.data": "its `cold_after` is never, not 30d",
        "storage.data.targets": f"the mount target in {zone} is gone",
    }
    describe(project, f"{SHARED}, cold_after: 1 day", more="other: { provider: aws, instance_type: m5.large }")
    apply(project)
    assert zone in targets() and {"TransitionToIA": "AFTER_1_DAY"} in policies()

    destroy(project)
    assert {kind: list(objects) for kind, objects in aws.inventory().items()} == {"file systems": [name]}
    apply(project)
    assert project.record("nodes.a")["zone"] in targets()
    destroy(project, "--allow-data-loss=storage.data")
    assert aws.inventory() == {}


def test_existing_storage_is_used_and_never_changed(aws):
    subnet = aws.ec2.describe_subnets()["Subnets"][0]
    name = aws.efs.create_file_system(CreationToken="theirs")["FileSystemId"]
    aws.efs.create_mount_target(FileSystemId=name, SubnetId=subnet["SubnetId"])
    aws.s3.create_bucket(Bucket="theirs")
    before = aws.inventory()
    project = aws.project()

    for entry, message in {
        f"{SHARED}, id: fs-0123456789abcdef0": "there is no file system fs-0123456789abcdef0 in us-east-1",
        f"{BUCKET}, id: nobodys": "there is no bucket nobodys",
        f"{SHARED}, id: {name}": f"has its mount targets in {subnet['VpcId']}",
    }.items():
        describe(project, entry)
        assert message in refusal(project, "plan", "--cloud-only")

    for entry in [f"{SHARED}, id: {name}", f"{BUCKET}, id: s3://theirs/"]:
        describe(project, entry, aws=f"vpc: {subnet['VpcId']}, subnets: [{subnet['SubnetId']}]")
        apply(project)
        assert reasons(project) == {}
        destroy(project, "--allow-data-loss=storage.data")
        assert aws.inventory() == before
    assert aws.requests("efs:Create* efs:Put* efs:Delete* efs:Tag* s3:Put* s3:Delete*") == []


def test_a_bucket_is_private_and_is_emptied_only_when_named(aws):
    project = aws.project()
    describe(project, BUCKET, None, aws="tags: { note: 'a + b', old: x }")
    apply(project)
    name = project.record("storage.data")["bucket"]
    assert name.startswith("ingot-lab-data-")

    def is_private():
        return all(aws.s3.get_public_access_block(Bucket=name)["PublicAccessBlockConfiguration"].values())

    assert is_private() and "AES256" in str(aws.s3.get_bucket_encryption(Bucket=name))
    assert reasons(project) == {}
    aws.s3.delete_public_access_block(Bucket=name)
    assert reasons(project) == {"storage.data": "public access is no longer blocked"}
    describe(project, f"{BUCKET}, name: {name}", None, aws="tags: { note: 'a + b' }")
    apply(project)
    tags = aws.inventory()["buckets"][name]
    assert is_private() and tags["note"] == "a + b" and "old" not in tags

    describe(project, f"{BUCKET}, name: another", None)
    assert "a bucket cannot be renamed" in refusal(project)

    aws.s3.put_bucket_versioning(Bucket=name, VersioningConfiguration={"Status": "Enabled"})
    for key in ["a b+c%20", "<x>&amp;", "模型/ü.pt", "twice", "twice", " edge "]:
        aws.s3.put_object(Bucket=name, Key=key, Body=b"data")
    aws.s3.delete_object(Bucket=name, Key="twice")
    destroy(project)
    assert len(aws.s3.list_object_versions(Bucket=name)["Versions"]) == 6
    aws.page_size = 2
    destroy(project, "--allow-data-loss=storage.data")
    assert aws.inventory() == {}


def test_a_bucket_that_ingot_did_not_make_is_never_adopted(aws):
    aws.s3.create_bucket(Bucket="same-account")
    aws.client("s3", account=OTHER_ACCOUNT).create_bucket(Bucket="other-account")
    project = aws.project()
    for name in ["same-account", "other-account"]:
        describe(project, f"{BUCKET}, name: {name}", None)
        assert f"there is already a bucket called {name}" in refusal(project)

    # It appears after a run was cut off on the way to making it.
    describe(project, f"{BUCKET}, name: late", None)
    assert aws.crash(project, "apply", "--yes", at="CreateBucket", when="before")
    aws.s3.create_bucket(Bucket="late")
    assert "there is already a bucket called late" in refusal(project)
    destroy(project, "--allow-data-loss=storage.data")

    # Or it takes the place of Ingot's.
    describe(project, f"{BUCKET}, name: reborn", None)
    apply(project)
    aws.s3.delete_bucket(Bucket="reborn")
    aws.s3.create_bucket(Bucket="reborn")
    assert "may be another bucket" in refusal(project, "destroy", "--yes", "--allow-data-loss=storage.data")
    assert aws.inventory() == {"buckets": {"same-account": {}, "late": {}, "reborn": {}}}


@pytest.mark.parametrize(
    ("entry", "group", "call", "kind"),
    [
        (f"{DISK}, size: 5GB", "names: [a]", "CreateVolume", "volumes"),
        (SHARED, None, "CreateFileSystem", "file systems"),
        (SHARED, "names: [a]", "CreateMountTarget", "file systems"),
        (BUCKET, None, "CreateBucket", "buckets"),
        (f"{BUCKET}, name: chosen", None, "CreateBucket", "buckets"),
    ],
)
@pytest.mark.parametrize("then", ["apply", "destroy"])
def test_a_crash_before_the_listing_shows_it_leaves_no_twin_and_no_orphan(aws, entry, group, call, kind, then):
    project = aws.project()
    describe(project, entry, group)
    aws.before(call, lambda request: setattr(aws, "lag", 1))
    assert aws.crash(project, "apply", "--yes", "--cloud-only", at=call)
    if then == "apply":
        apply(project)
        aws.settle()
        assert [tags.get("ingot-address", "")[:12] for tags in aws.inventory()[kind].values()].count(
            "storage.data"
        ) == 1
        assert reasons(project) == {}
    destroy(project, "--allow-data-loss=storage.data")
    aws.settle()
    assert aws.inventory() == {}


def test_lost_replies_make_no_twins_and_a_plan_asks_little(aws):
    project = aws.project()
    project.write(f"""
        providers: {{ aws: {{ region: us-east-1, ssh_from: [203.0.113.0/24] }} }}
        storage:
          one: {{ {DISK}1, size: 5GB }}
          two: {{ {DISK}2, size: 5GB }}
          data: {{ {SHARED} }}
          runs: {{ {BUCKET}3 }}
        nodes: {{ n: {{ provider: aws, instance_type: m5.large, count: 6, storage: [one, two, data, runs] }} }}
    """)
    for call in ["CreateVolume", "AttachVolume", "CreateFileSystem", "CreateMountTarget", "CreateBucket"]:
        aws.fail(call, "lost_reply")
    apply(project)
    assert [len(aws.inventory()[kind]) for kind in ["volumes", "file systems", "buckets"]] == [6 * 3, 1, 1]
    aws.log.clear()
    assert reasons(project) == {}
    assert len(aws.requests("DescribeVolumes efs:* s3:* GetResources")) <= 7

    shutil.rmtree(project / ".ingot")
    project.run("state", "recover", "--yes")
    assert reasons(project) == {}

    for call in ["DeleteVolume", "DeleteFileSystem", "DeleteMountTarget", "DeleteBucket"]:
        aws.fail(call, "lost_reply")
    destroy(project, *(f"--allow-data-loss=storage.{name}" for name in ["one", "two", "data", "runs"]))
    assert aws.inventory() == {}


@pytest.mark.parametrize(
    ("entry", "group", "message"),
    [
        (DISK, "names: [a]", "`size` is missing"),
        (f"{DISK}, size: big", "names: [a]", "`big` is not a size"),
        (f"{DISK}, size: 70TB", "names: [a]", "a disk has 1 to 65536 GiB"),
        (f"{DISK}, size: 5GB, zone: us-east-1a", "names: [a]", "a disk is in the zone of its node"),
        (f"{DISK}, size: 5GB, nodes: [b]", "names: [a]", "there is no node `b`"),
        (f"{DISK}, size: 5GB", "aws: { region: eu-west-1 }", "out of reach of the group `n` in eu-west-1"),
        (f"{SHARED}, aws: {{ region: eu-west-1 }}", "names: [a]", "is in eu-west-1, out of reach"),
        (f"{SHARED}, cold_after: 3d", "names: [a]", "EFS takes 1d, 7d"),
        (f"{SHARED}, id: fs-0123abcd, cold_after: 7d", "names: [a]", "`cold_after` cannot go with `id`"),
        (f"{BUCKET}, name: My_Bucket", "names: [a]", "cannot be a bucket's name"),
        (BUCKET, "aws: { instance_profile: none }", "has no instance role"),
    ],
)
def test_aws_storage_that_cannot_work_is_refused_at_load(project, entry, group, message):
    describe(project, entry, group)
    error = project.error("validate")
    assert "ingot.yaml:" in error and message in error


def test_aws_storage_is_refused_on_other_machines(project):
    describe(project, SHARED, more="office: { provider: ssh, hosts: [rack1], storage: [data] }")
    assert "the group `office` is from ssh, and cannot mount shared storage from aws" in project.error("validate")


# Shows each FILE.img as a disk whose serial number is its name, as Nitro shows a volume. A device lasts for as long as
# this holds it open, and takes the file's size when that grows.
PLUG = """#!/bin/bash -e
mknod /dev/loop-control c 10 237
mount -t tmpfs tmpfs /sys/class/block
while sleep 0.1; do
  for file in $1/*.img; do
    [[ -e $file ]] || continue
    serial=$(basename $file .img)
    if [[ ! -e /run/$serial ]]; then
      for number in {0..63}; do [[ -e /dev/loop$number ]] || mknod /dev/loop$number b 7 $number; done
      device=$(losetup --find --show $file)
      exec {holder}<$device
      losetup --detach $device
      echo $device > /run/$serial
      mkdir -p /sys/class/block/${device#/dev/}/device
      ln -s /sys/devices/virtual/block/${device#/dev/}/size /sys/class/block/${device#/dev/}/
      echo "$2" > /sys/class/block/${device#/dev/}/device/model
      echo "$serial    " > /sys/class/block/${device#/dev/}/device/serial
    fi
    device=$(</run/$serial)
    (( $(blockdev --getsize64 $device) == $(stat -c %s $file) )) || losetup --set-capacity $device
  done
done
"""


def with_disks(aws, model="Amazon Elastic Block Store"):
    """Returns the folder whose files are the disks of every instance. Volumes appear in it, and grow."""
    folder = aws.machines.shares / "disks"
    folder.mkdir(parents=True)
    command = f'/sbin/plug /var/cache/ingot/{folder.parent.name}/disks "{model}"'
    aws.machines.image_script = "\n".join(
        [
            cloud_init.write("/sbin/plug", PLUG),
            # Growing a mounted ext4 takes a capability that a container may lack. The guest's test does it for real.
            cloud_init.write("/sbin/resize2fs", "#!/bin/sh\nblockdev --getsize64 $1 > /run/grown\n"),
            cloud_init.write(
                "/etc/systemd/system/plug.service",
                f"[Service]\nExecStart={command}\n[Install]\nWantedBy=multi-user.target\n",
            ),
            "chmod +x /sbin/plug; systemctl enable --quiet --now plug",
        ]
    )

    def show(request):
        [disk] = aws.ec2.describe_volumes(VolumeIds=[request.params["VolumeId"]])["Volumes"]
        new_disk(folder / f"{disk['VolumeId'].replace('-', '')}.img", disk["Size"] << 30)

    aws.after("AttachVolume ModifyVolume", show, times=100)
    return folder


def new_disk(path, size):
    """One that is new starts with noise, as an encrypted one does."""
    if not path.exists():
        draft = path.with_suffix(".draft")
        draft.write_bytes(random.Random(1).randbytes(1 << 20))
        os.truncate(draft, size)
        draft.rename(path)
    os.truncate(path, size)


def test_a_disk_is_formatted_once_and_keeps_its_files_through_everything(backed_aws):
    aws, folder = backed_aws, with_disks(backed_aws)
    project = aws.project()
    describe(project, f"{DISK}, size: 1GB")
    assert aws.crash(project, "apply", "--yes", at="DeleteTags", when="before")
    assert aws.machines.on(instance_of(project), "mountpoint -q /data || echo bare") == "bare"
    assert "formatting" not in project.run("apply", "--yes").stderr
    assert "ingot-blank" not in tags_of(volumes(aws)["storage.data/a"])
    project.on("a", "echo kept > /data/file && sync")

    describe(project, f"{DISK}, size: 2GB")
    project.on("a", "cd /data; setsid sleep 600 >/dev/null 2>&1 &")
    project.apply()
    assert project.on("a", "pgrep -fx 'sleep 600' >/dev/null && cat /run/grown") == str(2 << 30)

    project.run("reboot", "a", "--interrupt")
    assert project.changes() == {}
    assert project.on("a", "cat /data/file") == "kept"

    aws.ec2.terminate_instances(InstanceIds=[instance_of(project)])
    project.apply("--repair")
    assert project.on("a", "cat /data/file") == "kept"

    # With its signature damaged it looks blank to a probe, on a node that has never seen it.
    project.run("destroy", "--yes")
    [image] = folder.iterdir()
    with image.open("r+b") as file:
        file.write(bytes(4096))
    assert "shows no file system, and is not known to be blank" in refusal(project, "apply", "--yes")
    project.on("a", f"sudo e2fsck -y -b 32768 $(cat /run/{image.stem}) >/dev/null; true")
    project.apply()
    assert project.on("a", "cat /data/file") == "kept"

    describe(project, None)
    project.on("a", "sudo mount --bind /data /mnt")
    removal = ["apply", "--yes", "--allow-data-loss=storage.data"]
    assert "is still mounted elsewhere on the node" in refusal(project, *removal)
    assert aws.requests("DetachVolume") == []
    project.on("a", "sudo umount /mnt")
    project.run(*removal)
    assert volumes(aws) == {}


def test_a_new_disk_that_has_anything_on_it_is_not_formatted(backed_aws):
    aws, folder = backed_aws, with_disks(backed_aws)
    project = aws.project()
    describe(project, f"{DISK}, size: 1GB")
    apply(project)
    [image] = folder.iterdir()
    subprocess.run(["mkswap", "--quiet", image], check=True)
    assert "holds `swap`, which is no file system" in refusal(project, "apply", "--yes")


def test_scratch_space_is_kept_over_a_reboot_and_made_again_after_a_stop(backed_aws):
    aws, folder = backed_aws, with_disks(backed_aws, "Amazon EC2 NVMe Instance Storage")
    local = folder / "AWS1234.img"
    new_disk(local, 64 << 20)
    subprocess.run(["mkfs.ext4", "-q", local], check=True)
    project = aws.project()
    describe(project, None)
    apply(project)
    wait_until(lambda: aws.machines.on(instance_of(project), "cat /sys/class/block/*/device/serial || true"))
    assert "is already used for something else" in project.run("plan").stderr
    assert project.changes() == {}

    aws.machines.on(instance_of(project), "wipefs -aq $(cat /run/AWS1234)")
    project.apply()
    project.on("a", "touch /scratch/cache")
    project.run("reboot", "a")
    wait_until(lambda: "cache" in project.on("a", "ls /scratch || true"))

    project.run("stop", "a")
    local.unlink()
    new_disk(local, 64 << 20)
    project.run("start", "a")
    wait_until(lambda: project.on("a", "touch /scratch/new && ls /scratch || true") == "lost+found\nnew")
    assert project.changes() == {}


def bucket_programs():
    """A conda channel with rclone in it, and FUSE's helper unpacked. Both are fetched once."""
    folder = BUILD / "bucket-programs"
    if not (folder / "conda-forge/noarch/repodata.json").exists():
        shutil.rmtree(folder, ignore_errors=True)
        channel = folder / "conda-forge/linux-64"
        channel.mkdir(parents=True)
        run = partial(subprocess.run, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        run("apt-get download fuse3 && dpkg-deb -x fuse3_*.deb fuse3", shell=True)
        fetch = ["create", "-y", "--download-only", "-p", folder / "unused", "-c", "conda-forge", "rclone=1.73.3"]
        run([BUILD / "libexec/ingot/micromamba", *fetch], env={**os.environ, "CONDA_PKGS_DIRS": str(folder / "pkgs")})
        [package] = (folder / "pkgs").rglob("rclone-*.conda")
        record = json.loads((package.with_suffix("") / "info/repodata_record.json").read_text())
        package.rename(channel / package.name)
        shutil.rmtree(folder / "pkgs")
        record = {key: value for key, value in record.items() if key not in ("url", "channel", "fn")}
        (channel / "repodata.json").write_text(json.dumps({"packages.conda": {package.name: record}}))
        (folder / "conda-forge/noarch").mkdir()
        (folder / "conda-forge/noarch/repodata.json").write_text("{}")
    return folder


def test_a_bucket_is_mounted_with_the_instance_role(backed_aws, aws_server):
    aws = backed_aws
    with aws_server.namespace.left():
        programs = bucket_programs()
    with ThreadingHTTPServer((HOST_ADDRESS, 0), partial(SimpleHTTPRequestHandler, directory=programs)) as mirror:
        Thread(target=mirror.serve_forever, daemon=True).start()
        url = f"http://{HOST_ADDRESS}:{mirror.server_port}"
        aws.machines.image_script = f"""
            curl -fso /bin/fusermount3 {url}/fuse3/bin/fusermount3 && chmod +x /bin/fusermount3
            echo c /dev/fuse 0666 - - - 10:229 > /etc/tmpfiles.d/fuse.conf && systemd-tmpfiles --create --prefix=/dev
        """
        project = aws.project()
        describe(project, f"{BUCKET}, name: runs", top=f"mirrors: {{ conda: '{url}' }}")
        apply(project)
        aws.s3.put_object(Bucket="runs", Key="in/data set.txt", Body=b"from the cloud")
        project.apply()
        mirror.shutdown()

    def uploaded():
        return "out/model" in [each["Key"] for each in aws.s3.list_objects_v2(Bucket="runs")["Contents"]]

    assert (
        project.on("a", "cat '/data/in/data set.txt' && mkdir /data/out && echo weights > /data/out/model")
        == "from the cloud"
    )
    wait_until(uploaded)
    assert project.on("a", f"sudo grep -rl {project.env['AWS_ACCESS_KEY_ID']} /etc /run/ingot-mounts || true") == ""
    assert project.changes() == {}

    refusing = aws.fail("s3:PutObject", "denied", times=FOREVER)
    project.on("a", "echo more > /data/out/late")
    assert "the upload of 1 file" in project.run("destroy", "--yes", code=2).stderr and aws.instances()
    refusing.cancel()
    project.run("reboot", "a", "--interrupt")
    wait_until(lambda: aws.s3.list_objects_v2(Bucket="runs", Prefix="out/late")["KeyCount"])
    assert project.changes() == {}
    project.on("a", "sudo pkill -KILL -x rclone")
    wait_until(lambda: project.on("a", "cat /data/out/model || true") == "weights")

    describe(project, f"{BUCKET}, name: runs", "names: [a], storage: []")
    project.apply()
    assert project.on("a", "test ! -e /data && ! pgrep -x rclone") == "" and uploaded()
