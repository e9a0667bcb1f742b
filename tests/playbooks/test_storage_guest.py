"""Storage where it needs a kernel of its own: NFS, NVMe serial numbers, partitions, striping and the boot."""

import json
import os
import subprocess

import pytest
from guests import guest
from harness import BUILD, Project, wait_until

PACKAGES = ["nfs-kernel-server", "mdadm", "cloud-guest-utils", "fdisk"]
# qemu gives all its NVMe disks one model, so the local ones are SCSI.
SCRATCH = {"kind": "scratch", "path": "/scratch", "model": "Local", "opens": True}
BLANK = {"kind": "disk", "path": "/blank", "serial": "vol-0aaa", "opens": True}
PARTITIONED = {"kind": "disk", "path": "/parted", "serial": "vol-0bbb", "opens": True}


def devices(folder):
    kinds = ["nvme,serial=vol0bbb", "nvme,serial=vol0aaa", "scsi-hd,product=Local", "scsi-hd,product=Local"]
    arguments = ["-device", "virtio-scsi-pci"]
    for number, kind in enumerate(kinds):
        (folder / f"disk{number}").touch()
        os.truncate(folder / f"disk{number}", 256 << 20)
        arguments += ["-drive", f"file={folder}/disk{number},format=raw,if=none,id=d{number}"]
        arguments += ["-device", f"{kind},drive=d{number}"]
    return arguments


def ask_agent(node, operation, **arguments):
    message = json.dumps({"op": operation, "args": {"project": "disks", **arguments}}).encode()
    with subprocess.Popen(node.ssh("sudo", "/home/ops/agent", "system"), stdin=-1, stdout=-1) as agent:
        agent.stdin.write(b"%08x%08x%s" % (len(message), 0, message))
        agent.stdin.flush()
        while agent.stdout.readline() not in (b"ingot:ready\n", b""):
            pass
        while "progress" in (reply := json.loads(agent.stdout.read(int(agent.stdout.read(16)[:8], 16)))):
            pass
    assert "error" not in reply, reply
    return reply["result"]["changes"]


def reboot(node):
    def boot_id():
        command = ["timeout", "30", *node.ssh("cat", "/proc/sys/kernel/random/boot_id")]
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).stdout

    before = boot_id()
    node.as_root("systemd-run --on-active=1 --timer-property=AccuracySec=1 systemctl reboot")
    while boot_id() in (before, b""):
        pass
    assert node.as_root("systemctl is-system-running --wait || systemctl --failed").strip() == "running"


def test_nfs_disks_and_scratch_space_come_back_after_a_reboot(request, tmp_path):
    if not request.config.getoption("--qemu"):
        pytest.skip("needs --qemu")
    with guest([PACKAGES], devices(tmp_path)) as [node]:
        # The one guest is both the server and a client.
        office = Project(tmp_path / "office")
        ssh = f"{{ key: {node.key}, known_hosts: {node.known_hosts}, config: /dev/null, timeout: 2m }}"
        group = f"provider: ssh, hosts: ['ops@127.0.0.1:{node.port}'], ssh: {ssh}, verify: off"
        office.write(f"""
            storage: {{ data: {{ provider: ssh, kind: shared, host: server, path: "/srv/it's so", mount: /my data }} }}
            nodes:
              one: {{ {group}, names: [server] }}
              two: {{ {group}, names: [client], storage: [data] }}
        """)
        office.apply()
        assert node.as_root("findmnt -n -o FSTYPE '/my data'").strip() == "nfs4"

        with (BUILD / "bin/ingot-agent").open("rb") as agent:
            subprocess.run(node.ssh("sh", "-c", "cat > agent && chmod +x agent"), stdin=agent, check=True)
        node.as_root("""
            disk=$(readlink -f /dev/disk/by-id/nvme-*vol0bbb)
            echo ,32M | sfdisk -q $disk && udevadm settle && mkfs.ext4 -q ${disk}p1
        """)
        assert ask_agent(node, "apply:format", serial=PARTITIONED["serial"]) == []
        assert len(ask_agent(node, "apply:format", serial=BLANK["serial"])) == 1
        for mount in [BLANK, PARTITIONED, SCRATCH]:
            ask_agent(node, "apply:mount", mount=mount)
        sizes = node.as_root("df --output=size -m /parted /scratch").split()[1:]
        assert int(sizes[0]) > 200 and int(sizes[1]) > 400
        folders = "'/my data' /blank /parted /scratch"
        node.as_root(f'for folder in {folders}; do sudo -u ops touch "$folder/kept" || exit; done')

        def kept():
            wait_until(
                lambda: not any(ask_agent(node, "inspect:mount", mount=m) for m in [BLANK, PARTITIONED, SCRATCH])
            )
            wait_until(lambda: office.changes() == {})
            return node.as_root(f"find {folders} -name kept").splitlines()

        reboot(node)
        assert kept() == ["/my data/kept", "/blank/kept", "/parted/kept", "/scratch/kept"]

        # As after a stop, which wipes the local disks.
        node.as_root("umount /scratch && mdadm --stop --scan && wipefs -aq /dev/sda /dev/sdb")
        assert "Operation not permitted" in node.as_root("touch /scratch/root || true")
        reboot(node)
        assert kept() == ["/my data/kept", "/blank/kept", "/parted/kept"]

        node.as_root("exportfs -ua")
        assert "is not exported to 10.0.2.15" in office.changes()["storage.data"]["reason"]
        office.apply()
        office.run("destroy", "--yes")
        assert node.as_root("exportfs; test ! -e '/my data' && ls /srv/it*").strip() == "kept"
