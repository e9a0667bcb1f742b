"""The vendors' images, and the public SSM parameters that name the newest of each."""

import hashlib
from dataclasses import dataclass
from datetime import datetime, timedelta

from moto.ec2.models.amis import Ami
from moto.utilities.utils import get_partition

from . import emulator
from .messages import AwsError, Reply, handles

CANONICAL = {"aws": "099720109477", "aws-cn": "837727238323", "aws-us-gov": "513442679011"}
DEBIAN = {"aws": "136693071363"}
AMAZON = {"aws": "898082745236"}
FIRST_RELEASE = datetime(2026, 1, 1)


@dataclass(frozen=True)
class Series:
    name: str  # with the day of release left out
    owners: dict
    architecture: str
    user: str
    parameters: list
    root_device: str = "/dev/sda1"
    root_size: int = 8


def _all_series():
    for cpu, architecture in [("amd64", "x86_64"), ("arm64", "arm64")]:
        for version, word, disk in [("22.04", "jammy", "gp2"), ("24.04", "noble", "gp3"), ("26.04", "resolute", "gp3")]:
            folder = "hvm-ssd" if disk == "gp2" else "hvm-ssd-gp3"
            parameters = [
                f"/aws/service/canonical/ubuntu/server/{release}/stable/current/{cpu}/hvm/ebs-{disk}/ami-id"
                for release in (version, word)
            ]
            name = f"ubuntu/images/{folder}/ubuntu-{word}-{version}-{cpu}-server-{{}}"
            yield Series(name, CANONICAL, architecture, "ubuntu", parameters)
        for version in ("12", "13"):
            parameters = [f"/aws/service/debian/release/{version}/latest/{cpu}"]
            yield Series(f"debian-{version}-{cpu}-{{}}-1", DEBIAN, architecture, "admin", parameters, "/dev/xvda")
        parameters = [f"/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-{architecture}"]
        name = f"al2023-ami-2023.9.{{}}.0-kernel-6.1-{architecture}"
        yield Series(name, AMAZON, architecture, "ec2-user", parameters, "/dev/xvda")
    for version in ("22.04", "24.04"):
        name = f"Deep Learning Base OSS Nvidia Driver GPU AMI (Ubuntu {version}) {{}}"
        parameters = [f"/aws/service/deeplearning/ami/x86_64/base-oss-nvidia-driver-gpu-ubuntu-{version}/latest/ami-id"]
        yield Series(name, AMAZON, "x86_64", "ubuntu", parameters, root_size=75)


SERIES = list(_all_series())
Ami.root_size, Ami.login_user = 8, "ubuntu"


class VendorImage(Ami):
    @property
    def block_device_mappings(self):
        disk = {"SnapshotId": self.ebs_snapshot.id, "VolumeSize": self.root_size, "DeleteOnTermination": True}
        return [{"DeviceName": self.root_device_name, "Ebs": {**disk, "VolumeType": "gp3"}}]


def image_id(region, series, release):
    return "ami-" + hashlib.sha256(f"{region} {series.name} {release}".encode()).hexdigest()[:17]


def _series_in(region):
    return [series for series in SERIES if get_partition(region) in series.owners]


@handles("ec2:DescribeImages ec2:RunInstances", rank=100)
def publish_images(request, proceed):
    ec2, published = emulator.ec2(request), request.kept("releases")
    for release in set(range(request.aws.image_releases)) - published.keys():
        day = published[release] = FIRST_RELEASE + timedelta(days=release)
        for series in _series_in(request.region):
            image = VendorImage(
                ec2,
                image_id(request.region, series, release),
                name=series.name.format(f"{day:%Y%m%d}"),
                owner_id=series.owners[get_partition(request.region)],
                owner_alias="amazon",
                public=True,
                virtualization_type="hvm",
                architecture=series.architecture,
                creation_date=day,
                root_device_type="ebs",
                root_device_name=series.root_device,
                region_name=request.region + "a",
            )
            image.root_size, image.login_user, image.ena_support = series.root_size, series.user, True
            ec2.amis[image.id] = image
    return proceed()


@handles("ssm:GetParameter ssm:GetParameters")
def name_newest_images(request, proceed):
    names = request.params.get("Names") or [request.params["Name"]]
    if not names[0].startswith("/aws/service/"):
        return proceed()
    newest = request.aws.image_releases - 1
    found = {
        name: {"Name": name, "Type": "String", "Value": image_id(request.region, series, newest), "Version": newest + 1}
        for series in _series_in(request.region)
        for name in series.parameters
        if name in names
    }
    if request.operation == "GetParameters":
        return Reply.of_json({"Parameters": [*found.values()], "InvalidParameters": [*set(names) - found.keys()]})
    if not found:
        raise AwsError("ParameterNotFound")
    return Reply.of_json({"Parameter": found[names[0]]})
