"""What runs an instance: nothing, or a sandbox that `ingot` makes in a project of its own."""

import base64
import ipaddress
import os
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import Project

from . import cloud_init, emulator
from .namespace import HOST_ADDRESS


def _user_data(request):
    return base64.b64decode(request.params.get("UserData", ""))


def _at_each_boot(name, command):
    """Lines that run it now as well."""
    unit = f"[Unit]\nDefaultDependencies=no\nBefore=sysinit.target\n[Service]\nType=oneshot\nExecStart={command}\n"
    return [
        command,
        cloud_init.write(f"/etc/systemd/system/{name}.service", unit),
        f"ln -sf ../{name}.service /etc/systemd/system/sysinit.target.wants/",
    ]


class NoMachines:
    def launch(self, request, instances):
        if not request.by_tester and request.aws.checking:
            cloud_init.settings_in(_user_data(request))

    def power(self, instance, command):
        pass

    def destroy(self, instance):
        pass

    def reserve(self, elastic_ip):
        pass

    def route(self, elastic_ip, instance):
        pass

    def host_key(self, instance):
        return None

    def instance_at(self, address):
        return None

    def close(self):
        pass


class Sandbox:
    def __init__(self, folder, name):
        self.project = Project(folder / name, INGOT_SANDBOX_DIR=str(folder / "sandboxes"))
        self.project.write(f"{{ name: {name}, nodes: {{ n: {{ provider: sandbox, verify: off }} }} }}")

    def create(self):
        self.project.apply("--cloud-only")
        self.address, self.login = self.project.record("n-0")["private_ip"], self.project.login("n-0")

    def as_root(self, script):
        done = subprocess.run([*self.login, "sudo sh -e"], input=script, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def destroy(self):
        self.project.run("destroy", "--yes", "--cloud-only", "--interrupt")


def build_image():
    """Needs Debian's archive the first time, so it runs outside the namespace."""
    folder = Path(tempfile.mkdtemp(dir="/var/tmp"))
    sandbox = Sandbox(folder, "first")
    try:
        sandbox.create()
    finally:
        sandbox.destroy()
        shutil.rmtree(folder)


class Sandboxes:
    def __init__(self, aws):
        self.aws = aws
        self.folder = Path(tempfile.mkdtemp(dir="/var/tmp"))
        cache = Path(os.environ.get("INGOT_SANDBOX_CACHE", "/var/cache/ingot/sandbox"))
        self.shares = cache / "downloads" / f"efs-{self.folder.name}"
        self.sandboxes, self.elastic_ips = {}, []
        self.image_script = ""  # run as root on each new machine, as if its image had been made so

    def on(self, instance_id, script):
        """Runs it as root, by a login that the instance's user knows nothing of."""
        return self.sandboxes[instance_id].as_root(script)

    def launch(self, request, instances):
        ec2 = emulator.ec2(request)
        pair = ec2.key_pairs.get(request.params.get("KeyName"))
        user = ec2.amis[request.params["ImageId"]].login_user
        lines = cloud_init.first_boot(_user_data(request), user, [pair.public_key] if pair else [])
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda instance: self._boot(instance, lines), instances))

    def _boot(self, instance, first_boot):
        sandbox = self.sandboxes[instance.id] = Sandbox(self.folder, instance.id)
        sandbox.instance, sandbox.address = instance, None
        sandbox.create()
        lines = [f"address={sandbox.address}", *self._way_to_aws(sandbox), *self._nfs(), self.image_script]
        script = "\n".join([*lines, *first_boot, "cat /etc/ssh/ssh_host_ed25519_key.pub"])
        printed = sandbox.as_root(f"{cloud_init.write('/run/first-boot', script)}; sh -e /run/first-boot </dev/null")
        sandbox.host_key = " ".join(printed.splitlines()[-1].split()[:2])
        self._give_addresses(instance)

    def _nfs(self):
        """A sandbox cannot mount NFS, so a file system is a folder that they all see, named by its mount target."""
        helper = f"#!/bin/sh -e\nfolder=/var/cache/ingot/{self.shares.name}/${{1%%:*}}\n"
        helper += 'mkdir -p "$folder"\nmount --bind "$folder" "$2"\n'
        return [cloud_init.write("/sbin/mount.nfs4", helper), "chmod +x /sbin/mount.nfs4"]

    def _way_to_aws(self, sandbox):
        bridge = ipaddress.ip_network(f"{sandbox.address}/22", strict=False)[1]
        metadata = f"AWS_EC2_METADATA_SERVICE_ENDPOINT={self.aws.url}"
        return [
            *_at_each_boot("route-to-aws", f"/bin/ip route replace {HOST_ADDRESS} via {bridge}"),
            # These machines have no way out, and so no use for the sandboxes' proxy.
            "rm /etc/systemd/system.conf.d/ingot-proxy.conf /etc/apt/apt.conf.d/90ingot-proxy",
            cloud_init.write("/etc/environment", f"{metadata}\n"),
            cloud_init.write("/etc/systemd/system.conf.d/aws.conf", f"[Manager]\nDefaultEnvironment={metadata}\n"),
            "systemctl daemon-reexec",
        ]

    def _give_addresses(self, instance):
        for invented in {instance.private_ip, instance.public_ip} - {None, *self.elastic_ips}:
            self.aws.real_addresses[invented] = self.sandboxes[instance.id].address

    def reserve(self, elastic_ip):
        """It is told to the client before it has a machine, so it needs an address of its own."""
        self.elastic_ips.append(elastic_ip)
        self.aws.real_addresses[elastic_ip] = f"198.51.100.{len(self.elastic_ips)}"

    def route(self, elastic_ip, instance):
        sandbox, address = self.sandboxes[instance.id], self.aws.real_addresses[elastic_ip]
        sandbox.as_root("\n".join(_at_each_boot("elastic-ip", f"/bin/ip address replace {address}/32 dev lo")))
        subprocess.run(["ip", "route", "replace", address, "via", sandbox.address], check=True)

    def power(self, instance, command):
        sandbox = self.sandboxes[instance.id]
        sandbox.project.run(command, "n-0", *(["--interrupt"] if command != "start" else []))
        self._give_addresses(instance)

    def destroy(self, instance):
        self.sandboxes.pop(instance.id).destroy()

    def host_key(self, instance):
        return instance.id in self.sandboxes and self.sandboxes[instance.id].host_key

    def instance_at(self, address):
        return next((each.instance for each in list(self.sandboxes.values()) if each.address == address), None)

    def close(self):
        with ThreadPoolExecutor() as pool:
            list(pool.map(Sandbox.destroy, self.sandboxes.values()))
        shutil.rmtree(self.folder)
        shutil.rmtree(self.shares, ignore_errors=True)
