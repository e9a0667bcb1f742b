"""What a test holds: one fresh AWS, with its settings, faults and log."""

import math
import os
import shutil
import signal
import subprocess
import threading
from functools import cache

import boto3
import botocore.config
from harness import Project, wait_until

from . import (
    buckets,
    emulator,
    faults,
    file_systems,
    images,
    instances,
    inventory,
    networks,
    paging,
    roles,
    tokens,
    volumes,
)
from .lag import Delays
from .machines import NoMachines
from .permissions import beyond_the_policy
from .signatures import Key

# Importing these registers their handlers.
HANDLERS = [buckets, file_systems, networks, paging, roles, tokens, volumes]

ACCOUNT, OTHER_ACCOUNT = "123456789012", "210987654321"
TESTER_KEYS = {account: Key.new(account) for account in (ACCOUNT, OTHER_ACCOUNT)}
FOREVER = float("inf")


def _is_inherited(name):
    return not name.startswith(("AWS_", "SSH_", "XDG_", "RCLONE_", "MOTO_")) and not name.lower().endswith("_proxy")


@cache
def _client(url, service, region, account):
    key = TESTER_KEYS[account]
    settings = botocore.config.Config(proxies={}, retries={"total_max_attempts": 1}, read_timeout=600)
    return boto3.client(
        service, region, endpoint_url=url, aws_access_key_id=key.id, aws_secret_access_key=key.secret, config=settings
    )


class CloudProject(Project):
    def __init__(self, aws, name, env):
        super().__init__(aws.folder / name)
        self.aws, self.env = aws, env

    def start(self, *arguments, **env):
        return super().start(*arguments, **{**self.aws.lag_env(), **env})


class FakeAws:
    def __init__(self, server, folder):
        self.url, self.folder = server.url, folder
        self.account, self.region = ACCOUNT, "us-east-1"

        self.lag = 0  # for how many looks a new object is unseen, and then for how many it is still changing
        self.lag_seconds = 0.5  # the longest that it is unseen, however few the looks
        self.page_size = None
        self.capacity = {}  # the instances that a zone can run at once
        self.quotas = {}  # vCPUs or addresses, by quota code
        self.constrained_zones = set()  # listed, but they take no subnet
        self.volume_changes_fail = False
        self.image_releases = 1
        self.consoles = {}  # what an instance prints, in place of its host key
        self.checking = True

        self.log, self.violations = [], []
        self.connections, self.in_flight = 0, set()
        self.lock, self.s3_lock = threading.RLock(), threading.RLock()
        self.records, self.real_addresses = {}, {}
        self.faults, self.delays, self.machines = faults.Faults(), Delays(self), NoMachines()
        self.keys = {key.id: key for key in TESTER_KEYS.values()}
        self.tester_keys = set(self.keys)
        self._people = {}
        emulator.reset()
        server.aws = self

    def close(self):
        self.faults.clear()
        with self.lock:
            self.machines.close()
        self.violations += beyond_the_policy(self.log)
        assert not self.violations, "\n".join(dict.fromkeys(self.violations))

    def new_key(self, account=ACCOUNT, temporary=False):
        key = Key.new(account, temporary)
        self.keys[key.id] = key
        return key

    def env(self, person="ana", account=ACCOUNT):
        """The whole environment of someone with an AWS key, and a home with an SSH key in it."""
        home = self.folder / "homes" / person
        if not home.exists():
            (home / ".ssh").mkdir(parents=True, mode=0o700)
            command = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", person, "-f", home / ".ssh/id_ed25519"]
            subprocess.run(command, check=True)
            # OpenSSH takes the home from the account database, whatever $HOME says.
            settings = f"IdentityFile {home}/.ssh/id_ed25519\nUserKnownHostsFile {home}/.ssh/known_hosts\n"
            (home / "ssh_config").write_text(settings)
            (home / "bin").mkdir()
            (home / "bin/ssh").write_text(f'#!/bin/sh\nexec {shutil.which("ssh")} -F {home}/ssh_config "$@"\n')
            (home / "bin/ssh").chmod(0o755)
        if (person, account) not in self._people:
            self._people[person, account] = self.new_key(account)
        return {
            **{name: value for name, value in os.environ.items() if _is_inherited(name)},
            **self._people[person, account].env,
            "HOME": str(home),
            "PATH": f"{home}/bin:{os.environ['PATH']}",
            "AWS_ENDPOINT_URL": self.url,
            "AWS_REGION": self.region,
            "AWS_EC2_METADATA_DISABLED": "true",
            **self.lag_env(),
        }

    def lag_env(self):
        return {"INGOT_CLOUD_LAG": str(math.ceil(2 * self.lag_seconds) if self.lag else 0)}

    def public_key(self, person="ana"):
        self.env(person)
        return (self.folder / "homes" / person / ".ssh/id_ed25519.pub").read_text().strip()

    def project(self, name="project", person="ana", account=ACCOUNT):
        return CloudProject(self, name, self.env(person, account))

    def client(self, service, region=None, account=ACCOUNT):
        """boto3's. Its requests meet no fault or lag, and are not logged."""
        return _client(self.url, service, region or self.region, account)

    ec2 = property(lambda self: self.client("ec2"))
    efs = property(lambda self: self.client("efs"))
    iam = property(lambda self: self.client("iam"))
    s3 = property(lambda self: self.client("s3"))

    def requests(self, pattern="*"):
        return [request for request in self.log if request.matches(pattern)]

    def inventory(self):
        with self.lock, self.s3_lock:
            return inventory.inventory(self)

    def instances(self):
        """Those that are not terminated, as boto3 describes them."""
        listed = [each for group in self.ec2.describe_instances()["Reservations"] for each in group["Instances"]]
        return [each for each in listed if each["State"]["Name"] != "terminated"]

    def image(self, part_of_name="ubuntu-noble-24.04-amd64"):
        """The id of the newest."""
        series = next(each for each in images.SERIES if part_of_name in each.name)
        return images.image_id(self.region, series, self.image_releases - 1)

    def settle(self):
        """Ends the lag of all that has been done so far."""
        with self.lock:
            self.delays.settle()

    def reclaim(self, instance_id):
        with self.lock:
            instances.reclaim(self, emulator.ec2(self).get_instance(instance_id))

    def forget_terminated(self):
        """As EC2 does after about an hour."""
        with self.lock:
            for reservation in emulator.ec2(self).reservations.values():
                reservation.instances[:] = [each for each in reservation.instances if each.state != "terminated"]

    def fail(self, pattern, kind, skip=0, times=1):
        """`kind` is an AwsError, or one of the names in faults.BEFORE and faults.AFTER."""
        return self.faults.fail(pattern, kind, skip, times)

    def chaos(self, seed, rate=0.1, pattern="*", kinds=faults.KINDS):
        return self.faults.chaos(seed, rate, pattern, kinds)

    def before(self, pattern, action, skip=0, times=1):
        """Calls `action(request)`, which may block, raise AwsError or use the clients."""
        return self.faults.add("before", pattern, action, skip, times)

    def after(self, pattern, action, skip=0, times=1):
        """The same, once the request has taken effect and before its reply is sent."""
        return self.faults.add("after", pattern, action, skip, times)

    def calm(self):
        """Removes every fault and hook."""
        self.faults.clear()

    def crash(self, project, *arguments, **options):
        """Whether `run_until` killed the command. If not, it must have succeeded."""
        done = self.run_until(project, *arguments, **options)
        assert done.returncode in (0, -signal.SIGKILL), f"{done.args} failed:\n{done.stdout}{done.stderr}"
        return done.returncode != 0

    def run_until(self, project, *arguments, at="*", skip=0, when="after", **env):
        """Runs ingot and kills it at a request, `before` or `after` that takes effect."""
        started, running = threading.Event(), []

        def kill(request):
            started.wait()
            running[0].kill()
            request.fault = f"killed {when}"
            raise faults.Hangup

        hook = self.faults.add(when, at, kill, skip)
        running.append(project.start(*arguments, **env))
        started.set()
        done = project.finish(running[0], code=None)
        hook.cancel()
        wait_until(lambda: not self.in_flight)
        return done
