"""kill -9, faults and races during apply and destroy on AWS. Nothing may leak, double or be lost."""

import json
import os
import random
import signal
import threading
import time
from collections import Counter

import pytest
from fake_aws.filters import tag_dict
from harness import wait_until

CHAINS, CRASHES_IN_A_CHAIN = 10, 20
FIRST_SEED = int(os.environ.get("INGOT_TEST_SEED", 0))
ZONES = ["us-east-1a", "us-east-1b", "us-east-1c"]
STATE_BUCKET = "team-state"
GROUPS = {"gpu": ["a", "b", "c"], "cheap": ["s", "t"]}
STORAGE = {
    "work": {"kind": "disk", "size": "50GB"},
    "data": {"kind": "shared"},
    "sets": {"kind": "bucket"},
}


def address_of(tags):
    return tags.get("ingot-address", "")


def node_of(instance):
    """Until it is named, an instance carries the roster of its whole launch."""
    tags = tag_dict(instance["Tags"])
    roster = tags.get("ingot-roster-0", "").split("/")
    return address_of(tags) or "nodes." + roster[instance["AmiLaunchIndex"]].partition(":")[0]


class Chain:
    """One project, which goes from crash to crash with no repair in between."""

    def __init__(self, aws, seed):
        self.aws, self.dice, self.project = aws, random.Random(seed), aws.project()
        self.story = [f"seed {seed}"]
        self.crashes = 0
        # p4d nodes have a placement group, EFA and Elastic IPs.
        self.instance_type = ["p4d.24xlarge", "g5.xlarge"][seed % 2]
        self.has_team_state = seed % 5 != 4
        self.nodes = {group: names[:2] for group, names in GROUPS.items()}
        self.storage = list(STORAGE)
        self.office = "203.0.113.0/24"
        self.precious = {}  # the id of each volume, file system and bucket that must stay, by its address
        aws.lag, aws.page_size = int(seed % 3 == 0), [None, 3][seed % 4 == 1]
        aws.s3.create_bucket(Bucket=STATE_BUCKET)
        self.write()

    def write(self):
        groups = {
            "gpu": {"instance_type": self.instance_type, "storage": self.storage},
            "cheap": {"instance_type": "g4dn.xlarge", "spot": True},
        }
        file = {
            "name": "crashes",
            **({"state": f"s3://{STATE_BUCKET}/crashes"} if self.has_team_state else {}),
            "providers": {"aws": {"region": "us-east-1", "zones": ZONES, "ssh_from": [self.office]}},
            "storage": {name: {"provider": "aws", "mount": f"/{name}", **STORAGE[name]} for name in self.storage},
            "nodes": {
                group: {"provider": "aws", "names": names, **groups[group]}
                for group, names in self.nodes.items()
                if names
            },
        }
        self.project.write(json.dumps(file))

    def meddle(self):
        """What happens between two runs: an edit of the file, or a change in the cloud."""
        dice, aws = self.dice, self.aws
        change = dice.choice(["nodes", "nodes", "storage", "office", "size", "capacity", "capacity", "reclaim"])
        if change == "nodes":
            group = dice.choice(list(GROUPS))
            self.nodes[group] = sorted(dice.sample(GROUPS[group], dice.randint(group == "gpu", len(GROUPS[group]))))
        elif change == "storage":
            self.storage = sorted({*self.storage} ^ {dice.choice(list(STORAGE))})
        elif change == "office":
            self.office = f"203.0.113.{dice.randrange(256)}/32"
        elif change == "size" and self.instance_type.startswith("g5"):
            self.instance_type = dice.choice(["g5.xlarge", "g5.2xlarge"])
        elif change == "capacity":
            aws.capacity = {zone: dice.randint(0, 1) for zone in dice.sample(ZONES[:2], dice.randint(0, 2))}
        elif change == "reclaim":
            for instance in [each for each in aws.instances() if each.get("InstanceLifecycle") == "spot"][:1]:
                aws.reclaim(instance["InstanceId"])
            aws.settle()
        self.write()
        self.story.append(f"{change}: {self.instance_type} {self.nodes} {self.storage} {aws.capacity}")

    def command(self, goal):
        """`wipe` is a destroy that takes the storage too. An apply may lose only what the file no longer has."""
        kept = self.wanted_storage() if goal == "apply" else self.all_storage() if goal == "destroy" else set()
        losses = self.all_storage() - kept
        if goal == "apply":
            losses |= {
                f"nodes.{name}" for group, names in GROUPS.items() for name in names if name not in self.nodes[group]
            }
        self.precious = {address: found for address, found in self.precious.items() if address not in losses}
        self.losses = losses
        flags = [word for address in sorted(losses) for word in ("--allow-data-loss", address)]
        return ["apply" if goal == "apply" else "destroy", "--yes", "--cloud-only", "--interrupt", *flags]

    def all_storage(self):
        return {"storage.data", "storage.sets", *(f"storage.work/{name}" for name in GROUPS["gpu"])}

    def wanted_storage(self):
        disks = {f"storage.work/{name}" for name in self.nodes["gpu"] if "work" in self.storage}
        return disks | {f"storage.{name}" for name in self.storage if name != "work"}

    def run(self, goal, **kill):
        """Whether it ran to its end."""
        aws, first = self.aws, len(self.aws.log)
        aws.chaos(self.dice.random(), rate=self.dice.choice([0, 0, 0.05, 0.1]))
        done = aws.run_until(self.project, *self.command(goal), **kill or {"at": "Nothing"})
        aws.calm()
        told = [each for each in aws.log[first:] if each.fault or (each.writes and each.operation != "PutObject")]
        self.story.append(f"{goal} gave {done.returncode} after {told}")
        self.check_nothing_is_doubled_or_lost()
        self.crashes += done.returncode == -signal.SIGKILL
        # A node cannot leave the zone of its disk or of its group, so a full zone can stop an apply.
        if done.returncode == 1 and aws.capacity and "capacity" in done.stderr:
            aws.capacity = {}
            return False
        assert done.returncode in (0, -signal.SIGKILL), done.stdout + done.stderr
        if done.returncode == 0:
            self.check_nothing_is_astray(goal)
        return done.returncode == 0

    def crash(self, goal):
        moments = [
            (lambda request: request.writes and request.service != "s3", 12),
            (lambda request: request.writes and request.service != "s3", 4),
            (lambda request: request.writes, 25),
            ("RunInstances TerminateInstances CreateVolume AllocateAddress CreateFileSystem CreateBucket", 3),
            ("*", 60),
        ]
        at, most = self.dice.choice(moments)
        return self.run(
            goal, at=at, skip=self.dice.randrange(most), when=self.dice.choice(["before", "after", "after"])
        )

    def check_nothing_is_doubled_or_lost(self):
        held = self.aws.inventory()
        instances = self.aws.instances()
        held["instances"] = {each["InstanceId"]: {"ingot-address": node_of(each)} for each in instances}
        roots = {each["BlockDeviceMappings"][0]["Ebs"]["VolumeId"] for each in instances}
        held["volumes"] = {name: tags for name, tags in held.get("volumes", {}).items() if name not in roots}
        for kind in held.keys() - {"subnets", "interfaces", "mount targets", "instance profiles"}:
            twins = Counter(address_of(tags) for name, tags in held[kind].items() if name != STATE_BUCKET)
            assert "" not in twins and max(twins.values(), default=1) == 1, (kind, held[kind])
        kinds = ["volumes", "file systems", "buckets"]
        stored = {address_of(tags): name for kind in kinds for name, tags in held.get(kind, {}).items()}
        assert self.precious.items() <= stored.items()
        self.precious = {address: name for address, name in stored.items() if address not in self.losses}

    def check_nothing_is_astray(self, goal):
        self.aws.settle()
        held = self.aws.inventory()
        del held["buckets"][STATE_BUCKET]
        state = self.project.run("state", "pull").stdout
        addresses = {address_of(tags) for objects in held.values() for tags in objects.values()} - {""}
        assert not [address for address in addresses if f'"{address}"' not in state]
        for kind in ("instances", "vpcs", "file systems", "buckets", "security groups", "key pairs", "roles"):
            assert all(tags["ingot-key"] in state for tags in held.get(kind, {}).values()), (kind, held[kind])
        counts = {kind: len(objects) for kind, objects in held.items() if objects}
        if goal == "wipe":
            assert counts == {}
        elif goal == "destroy":
            assert counts.keys() <= {"volumes", "file systems", "buckets"}
        else:
            nodes = {f"nodes.{name}" for names in self.nodes.values() for name in names}
            assert set(map(address_of, held["instances"].values())) == nodes
            assert self.precious.keys() - {""} == self.wanted_storage()
            disks = [address for address in self.precious if "/" in address]
            assert counts["volumes"] == len(nodes) + len(disks)
            attached = {each["VolumeId"] for each in self.aws.ec2.describe_volumes()["Volumes"] if each["Attachments"]}
            assert attached == held["volumes"].keys()
            assert self.project.changes("--cloud-only") == {}

    def play(self):
        goal = "apply"
        while self.crashes < CRASHES_IN_A_CHAIN:
            has_ended = self.crash(goal)
            if has_ended or self.dice.random() < 0.15:
                goal = self.dice.choice(["apply", "destroy", "wipe"]) if goal == "apply" else "apply"
            if (has_ended and goal == "apply") or self.dice.random() < 0.3:
                self.meddle()
        self.aws.capacity = {}
        for goal in [*self.dice.choice([["apply"], ["apply"], ["destroy"], []]), "wipe"]:
            assert self.run(goal)


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + CHAINS))
def test_a_chain_of_crashes_leaves_no_orphan_and_no_twin(aws, seed):
    chain = Chain(aws, seed)
    try:
        chain.play()
    finally:
        print("\n".join(chain.story))


def test_of_eight_applies_at_once_one_wins(aws):
    aws.s3.create_bucket(Bucket=STATE_BUCKET)
    projects = [aws.project(f"clone-{number}") for number in range(8)]
    for project in projects:
        project.write(f"""
            name: race
            state: s3://{STATE_BUCKET}/race
            providers: {{ aws: {{ region: us-east-1, ssh_from: [203.0.113.0/24] }} }}
            nodes: {{ gpu: {{ provider: aws, count: 4, instance_type: g5.xlarge }} }}
        """)
    # All eight bid for the lease in the same instant, and the winner launches nothing until the rest have given up.
    bids, processes = threading.Barrier(8), []
    aws.before(
        lambda request: request.writes and request.params.get("Key") == "race/state.json",
        lambda _: bids.wait(120),
        times=8,
    )
    aws.before("RunInstances", lambda _: wait_until(lambda: sum(each.poll() is None for each in processes) == 1))
    processes += [project.start("apply", "--yes", "--cloud-only") for project in projects]
    results = [project.finish(process, code=None) for project, process in zip(projects, processes, strict=True)]
    assert sorted(result.returncode for result in results) == [0] + [1] * 7
    assert all("in use by" in result.stderr for result in results if result.returncode)
    held = aws.inventory()
    assert sorted(map(address_of, held["instances"].values())) == [f"nodes.gpu-{number}" for number in range(4)]
    assert len(held["vpcs"]) == len(held["key pairs"]) == len(held["roles"]) == 1
    assert projects[0].changes("--cloud-only") == projects[7].changes("--cloud-only") == {}


def test_a_server_error_does_not_end_the_wait_for_a_new_instance_profile(aws):
    project = aws.project()
    project.write("""
        providers: { aws: { region: us-east-1, ssh_from: [203.0.113.0/24] } }
        nodes: { gpu: { provider: aws, count: 2, instance_type: g5.xlarge } }
    """)
    aws.lag, aws.lag_seconds = 1, 30
    aws.fail("RunInstances", "server_error")
    project.apply("--cloud-only")
    launches = aws.requests("RunInstances")
    assert [launch.error for launch in launches] == ["InternalError", "InvalidParameterValue", ""]
    assert len({launch.params["ClientToken"] for launch in launches}) == 1
    assert len(aws.instances()) == 2


def test_storage_whose_deletion_was_cut_off_does_not_hold_up_a_destroy(aws):
    project = aws.project()
    project.write("""
        providers: { aws: { region: us-east-1, ssh_from: [203.0.113.0/24] } }
        storage: { data: { provider: aws, kind: shared, mount: /data } }
        nodes: { gpu: { provider: aws, instance_type: g5.xlarge } }
    """)
    project.apply("--cloud-only")
    wipe = ["destroy", "--yes", "--cloud-only", "--allow-data-loss", "storage.data"]
    assert aws.crash(project, *wipe, "--target", "storage.data", at="DeleteFileSystem", when="before")
    assert "Kept, and still billed: storage.data" in project.run("destroy", "--yes", "--cloud-only").stdout
    assert list(aws.inventory()) == ["file systems"]
    kept = aws.inventory()["file systems"]
    project.apply("--cloud-only")
    assert aws.inventory()["file systems"] == kept
    project.run(*wipe)
    assert aws.inventory() == {}


def test_mount_targets_are_finished_in_a_later_second_than_they_were_begun(aws):
    project = aws.project()
    project.write("""
        providers: { aws: { region: us-east-1, ssh_from: [203.0.113.0/24] } }
        storage: { data: { provider: aws, kind: shared, mount: /data } }
        nodes: { gpu: { provider: aws, instance_type: g5.xlarge, storage: [data] } }
    """)
    assert aws.crash(
        project,
        "apply",
        "--yes",
        "--cloud-only",
        at=lambda request: "ingot-nfs-" in request.params.get("GroupName", ""),
        when="before",
    )
    begun = project.record("storage.data.targets")["created"]
    wait_until(lambda: time.time() > begun + 1)
    project.apply("--cloud-only")
    assert project.changes("--cloud-only") == {}
