"""Times Ingot beside OpenTofu on one AWS cluster, against the tests' stand-in for AWS. Prints Markdown tables."""

from __future__ import annotations

import argparse
import statistics
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests/e2e"))

import boto3
from botocore.config import Config
from fake_aws.cloud import FakeAws
from fake_aws.namespace import Namespace
from fake_aws.server import Server

from engine import measure

WORKLOAD = Path(__file__).parent / "workloads/aws"
STATE_BUCKET = "bench-state"


@dataclass
class Step:
    seconds: float
    mebibytes: float
    requests: float
    seconds_in_moto: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s | {self.seconds_in_moto:.2f} s | {self.requests:,.0f} | {self.mebibytes:.0f} MiB"


@dataclass
class Tool:
    name: str
    create: list[str]
    plan: list[str]
    prepare: Callable[[Path, dict[str, str]], object]


def median(steps: list[Step]) -> Step:
    return Step(*(statistics.median(values) for values in zip(*(vars(step).values() for step in steps), strict=True)))


def fresh_aws(server: Any, work: Path) -> Any:
    aws = FakeAws(server, Path(tempfile.mkdtemp(dir=work)))
    aws.checking = False
    aws.s3.create_bucket(Bucket=STATE_BUCKET)
    return aws


def timed(aws: Any, command: list[str], folder: Path, env: dict[str, str]) -> Step:
    aws.log.clear()
    cost = measure(command, folder, env, keep_output=True)
    return Step(cost.seconds, cost.mebibytes, len(aws.log), sum(request.seconds for request in aws.log))


def create_then_plan(tool: Tool, aws: Any, nodes: int, plans: int) -> tuple[Step, Step]:
    project = aws.project()
    for file in WORKLOAD.iterdir():
        project.write(file.read_text().replace("NODES", str(nodes)), file.name)
    project.write(aws.public_key(), "key.pub")
    env = {name: value for name, value in project.env.items() if not name.startswith("TF_")}
    # Ingot waits for lagging listings only after a failure, so it runs with its default.
    del env["INGOT_CLOUD_LAG"]
    tool.prepare(project.folder, env)
    created = timed(aws, tool.create, project.folder, env)
    made = {kind: len(objects) for kind, objects in aws.inventory().items()}
    if [made.get(kind) for kind in ("instances", "volumes", "vpcs", "file systems")] != [nodes, nodes, 1, 1]:
        raise SystemExit(f"{tool.name} made {made}")
    planned = median([timed(aws, tool.plan, project.folder, env) for _ in range(plans)])
    aws.close()
    return created, planned


def floor(aws: Any, nodes: int) -> tuple[float, float]:
    """moto's time for one launch of all the nodes, and for one listing each of instances and volumes."""
    key = aws.new_key()
    credentials = {"aws_access_key_id": key.id, "aws_secret_access_key": key.secret}
    ec2 = boto3.client("ec2", aws.region, endpoint_url=aws.url, config=Config(proxies={}), **credentials)
    ec2.describe_images()
    disk = {"DeviceName": "/dev/sda1", "Ebs": {"VolumeSize": 200, "VolumeType": "gp3", "Encrypted": True}}
    ec2.run_instances(
        ImageId=aws.image(), InstanceType="g5.xlarge", MinCount=nodes, MaxCount=nodes, BlockDeviceMappings=[disk]
    )
    ec2.describe_instances()
    ec2.describe_volumes()
    launch, *listings = (request.seconds for request in aws.log[1:])
    return launch, sum(listings)


def ingot(program: Path) -> Tool:
    command = str(program.resolve())
    create, plan = [command, "apply", "--yes"], [command, "plan", "--detailed-exitcode"]
    return Tool("Ingot", [*create, "--cloud-only"], [*plan, "--cloud-only"], lambda folder, env: None)


def tofu(prefix: Path) -> Tool:
    command = str(prefix.resolve() / "bin/tofu")
    init = [command, "init", f"-plugin-dir={prefix.resolve() / 'plugins'}"]
    create, plan = [command, "apply", "-auto-approve"], [command, "plan", "-detailed-exitcode"]
    wide = "-parallelism=100"
    return Tool("OpenTofu", [*create, wide], [*plan, wide], lambda folder, env: measure(init, folder, env, True))


def compare(tools: list[Tool], server: Any, work: Path, nodes: int, runs: int) -> None:
    results = {}
    for tool in tools:
        pairs = [create_then_plan(tool, fresh_aws(server, work), nodes, 3) for _ in range(runs)]
        results[tool.name] = [median(list(steps)) for steps in zip(*pairs, strict=True)]
    floors = floor(fresh_aws(server, work), nodes)
    print(f"\n| {nodes:,} nodes | Tool | Time | Of that, in moto | Requests | Peak memory | Times Ingot's |")
    print("|---|---|---|---|---|---|---|")
    for index, title in enumerate(["Create", "No-change plan"]):
        for name, steps in results.items():
            print(
                f"| {title} | {name} | {steps[index]} | {steps[index].seconds / results['Ingot'][index].seconds:.1f} |"
            )
        print(f"| {title} | moto's floor | | {floors[index]:.2f} s | {index + 1} | | |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ingot", type=Path, required=True)
    parser.add_argument("--peers", type=Path, help="a conda prefix with OpenTofu and its AWS provider")
    parser.add_argument("--nodes", type=int, default=100)
    parser.add_argument("--large", type=int, default=1000, help="the nodes for Ingot alone; 0 leaves that out")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    namespace = Namespace()
    if not namespace.isolated:
        raise SystemExit("this needs root, to run in a network namespace with no route out")
    ours = ingot(arguments.ingot)
    with namespace.entered(), Server() as server, tempfile.TemporaryDirectory(dir="/var/tmp") as work:
        # moto loads each service on first use, which neither tool should pay for.
        create_then_plan(ours, fresh_aws(server, Path(work)), 2, 1)
        peers = [tofu(arguments.peers)] if arguments.peers else []
        compare([ours, *peers], server, Path(work), arguments.nodes, arguments.runs)
        if arguments.large:
            compare([ours], server, Path(work), arguments.large, 1)


if __name__ == "__main__":
    main()
