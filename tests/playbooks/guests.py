"""A node with a kernel of its own: a sandbox's disk, booted by qemu under software emulation."""

import fcntl
import hashlib
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from harness import BUILD, ROOT
from nodes import HERE, Node, free_port, run_script, sandboxes

BOOT_PACKAGES = ["linux-image-cloud-amd64", "kmod", "udev", "e2fsprogs"]
BOOT_SECONDS = 600


def build_image(folder, package_sets):
    with sandboxes(1, [BOOT_PACKAGES, *package_sets]) as [node]:
        shutil.copy(node.key, folder / "key")
        (folder / "host_key").write_text(node.known_hosts.read_text().split(maxsplit=1)[1])
        run_script(["bash", HERE / "guest_image.sh", *node.ssh()[:-1]], folder)


def image(package_sets):
    recipes = [HERE / "guest_image.sh", ROOT / "providers/containers/build_image.sh"]
    recipe = repr([BOOT_PACKAGES, package_sets, *(path.read_text() for path in recipes)])
    folder = BUILD / "guests" / hashlib.sha256(recipe.encode()).hexdigest()[:16]
    folder.parent.mkdir(mode=0o700, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            draft = folder.with_suffix(".part")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            build_image(draft, package_sets)
            draft.rename(folder)
    return folder


def qemu_command(port, console):
    """The guest's writes last until qemu ends, so through a reboot. It can open no connection."""
    return [
        *["qemu-system-x86_64", "-accel", "tcg", "-m", "1024", "-nodefaults", "-display", "none"],
        *["-serial", f"file:{console}", "-kernel", "vmlinuz", "-initrd", "initrd.img"],
        *["-append", "root=/dev/vda rw console=ttyS0 net.ifnames=0 mitigations=off fsck.mode=skip quiet"],
        *["-drive", "file=disk,format=raw,if=virtio,snapshot=on", "-device", "virtio-rng-pci"],
        *["-nic", f"user,model=virtio-net-pci,restrict=on,hostfwd=tcp:127.0.0.1:{port}-:22"],
    ]


def wait_for_boot(node, qemu, console):
    deadline = time.monotonic() + BOOT_SECONDS
    command = ["timeout", "20", *node.ssh("systemctl", "is-system-running", "--wait")]
    while subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode not in (0, 1):
        assert qemu.poll() is None and time.monotonic() < deadline, f"the guest did not boot:\n{console.read_text()}"
        time.sleep(1)


@contextmanager
def guest(package_sets, devices=()):
    assert shutil.which("qemu-system-x86_64"), "install qemu-system-x86"
    folder = image(package_sets)
    with tempfile.TemporaryDirectory() as scratch:
        node = Node("node1", "127.0.0.1", folder / "key", Path(scratch, "known_hosts"), free_port())
        node.known_hosts.write_text(f"[{node.address}]:{node.port} {(folder / 'host_key').read_text()}")
        console = Path(scratch, "console")
        console.touch()
        command = [*qemu_command(node.port, console), *devices]
        with subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL) as qemu:
            try:
                wait_for_boot(node, qemu, console)
                yield [node]
            finally:
                qemu.kill()
