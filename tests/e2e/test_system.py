"""The bundled roles, on sandboxes that are dressed as GPU machines, against a repository laid out as NVIDIA's."""

import hashlib
import subprocess

import pytest
from harness import ROOT
from nvidia_repository import EFA, KERNELS, Repository, archive, program
from standins import LIBRARIES, description
from test_nodes import machine_for_ssh

SYSTEM = "nodes.gpu.system"
ONLY_SYSTEM = ["--target", SYSTEM]
H100, B200 = "2330", "2901"
BOOT_UNIT = """
[Unit]
DefaultDependencies=no
After=local-fs.target
Before=sysinit.target
[Service]
Type=oneshot
ExecStart=/usr/sbin/standin boot
[Install]
WantedBy=sysinit.target
"""
# An image stack needs no Python, and with this in the lock no registry either.
IMAGE = "example.org/train:1"
IMAGE_LOCK = f'format: 2\nimages:\n  "{IMAGE}": {{ digest: "sha256:{"0" * 64}" }}\n'


def pci(*devices):
    return {
        f"etc/standin/sys/bus/pci/devices/0000:{slot:02x}:00.0/{name}": f"{value}\n"
        for slot, device in enumerate(devices)
        for name, value in device.items()
    }


def gpu(device):
    return {"vendor": "0x10de", "class": "0x030200", "device": f"0x{device}"}


SWITCH = {"vendor": "0x10de", "class": "0x068000", "device": "0x22a3"}
BRIDGE = {"vendor": "0x15b3", "class": "0x020700", "vpd": "SMDL=SW_MNG"}


class Node:
    """A sandbox, and a project that has it as a machine of its own."""

    def __init__(self, sandboxes, machine, repository):
        self.sandboxes, self.repository = sandboxes, repository
        self.login = sandboxes.login("n-0")
        self.project, self.host, self.ssh = machine
        self.project.env |= {"ANSIBLE_STRATEGY": "none", "ANSIBLE_RUN_TAGS": "none"}
        self.put({"etc/apt/keyrings/distribution.gpg": repository.gpg("--export")})
        source = f"deb [signed-by=/etc/apt/keyrings/distribution.gpg] {repository.url}/distribution/ /\n"
        self("sudo mv /etc/apt/sources.list /etc/apt/debian.list")
        self.put({"etc/apt/sources.list": source})

    def __call__(self, command):
        return self.sandboxes.on("n-0", command)

    def put(self, files):
        subprocess.run([*self.login, "sudo tar -xz --no-overwrite-dir -C /"], input=archive(files), check=True)

    def dress(self, *devices, system="debian 12", **every):
        name, release = system.split()
        self.put(
            {
                **pci(*devices),
                "etc/standin/gpus.json": description(count=2, every=every),
                "etc/standin/library": (LIBRARIES / "libnvidia-ml.so.1").read_bytes(),
                "etc/systemd/system/standin.service": BOOT_UNIT,
                "etc/os-release": f'ID={name}\nVERSION_ID="{release}"\n',
                "usr/sbin/standin": (ROOT / "tests/e2e/gpu_machine.sh").read_text(),
            }
        )
        self.add_kernel(KERNELS[0])
        self("cd /usr/sbin && sudo ln -s standin modprobe && sudo ln -s standin rmmod")
        self("sudo systemctl -q enable standin && sudo standin boot")

    def add_kernel(self, name):
        self.put({f"boot/vmlinuz-{name}": "", f"usr/lib/modules/{name}/modules.builtin": ""})

    def use(self, stack, ssh=""):
        self.project.write(f"""
            mirrors: {{ nvidia: "{self.repository.url}", efa: "{self.repository.url}" }}
            stacks: {{ s: {{ {stack} }} }}
            nodes:
              all:
                provider: ssh
                names: [gpu]
                hosts: {self.host}
                ssh: {{ {self.ssh}, {ssh} }}
                stack: s
                verify: quick
        """)
        if IMAGE in stack and not (self.project / "ingot.lock").exists():
            self.project.write(IMAGE_LOCK, "ingot.lock")

    def change(self):
        return self.project.changes(*ONLY_SYSTEM).get(SYSTEM)

    def apply(self, *arguments, **options):
        return self.project.run("apply", "--yes", *ONLY_SYSTEM, *arguments, **options)

    def mend(self, command, reason):
        self(f"sudo sh -ec '{command}'")
        change = self.change()
        assert reason in " ".join([change["reason"], *change.get("details", [])])
        self.apply()
        assert self.change() is None

    def versions(self):
        return self.project.record(SYSTEM)["versions"]

    def boots(self):
        return int(self("wc -l </etc/standin/boots"))


@pytest.fixture
def node(sandboxed, tmp_path):
    machine = machine_for_ssh(sandboxed)
    bridge = sandboxed.on("n-0", "echo $SSH_CLIENT").split()[0]
    with Repository(tmp_path, bridge) as repository:
        yield Node(sandboxed, machine, repository)


def tasks(change):
    return "\n".join(f"{task['task']}: {task['summary']}" for task in change["tasks"])


def test_a_bare_debian_machine_follows_the_lock_and_each_drift_is_mended(node):
    node.dress(gpu(H100), gpu(H100), SWITCH)
    node.add_kernel(KERNELS[1])
    node.use("driver: 550.54.15, activate: true")
    change = node.change()
    assert "nvidia-kernel-dkms=550.54.15-*, libcuda1=550.54.15-*" in tasks(change)
    assert [task["task"] for task in change["tasks"] if task["reboots"]] == ["Reboot to unload nouveau"]
    assert node("ls /etc/ingot /etc/apt/sources.list.d/* 2>/dev/null; true") == ""
    key = hashlib.sha256((node.repository.nvidia("debian12") / "3bf863cc.pub").read_bytes()).hexdigest()
    assert key in (node.project / "ingot.lock").read_text()

    node.project.apply()
    assert node.boots() == 2
    assert node.versions() == dict.fromkeys(["driver", "module", "fabric-manager"], "550.54.15")
    assert node.project.changes() == {}
    assert node(f"cat /lib/modules/{KERNELS[1]}/updates/dkms/nvidia.ko").startswith("550.54.15")
    assert {"libnvidia-ptxjitcompiler1", "nvidia-fabricmanager-550"} < set(node("apt-mark showhold").split())
    assert "Inst" not in node("apt-get -s dist-upgrade")

    # A toolkit goes in beside a job, and a driver waits for it.
    python = node("command -v python")
    node(f"sudo systemd-run -q --uid=ops -u job {python} -c 'import time; time.sleep(999)'")
    extras = """toolkit: [12.4.1, 12.6.3], gcc: 11, cudnn: 9.1.0, nccl: 2.20.5, nsight: true,
                nccl_settings: { NCCL_DEBUG: WARN }, env: { NOTE: "it's $(id) `id`" }""".replace("\n", "")
    node.use(f"driver: 550.54.15, {extras}")
    node.apply()
    wanted = {"toolkits": "12.4.1, 12.6.3", "cudnn": "9.1.0.70", "nccl": "2.20.5"}
    assert wanted.items() < node.versions().items()
    show = 'echo "$(nvcc) $(/usr/local/cuda/bin/nvcc) $(command -v ncu) $CUDAHOSTCXX $NOTE"'
    shown = "12.4.1 12.4.1 /usr/local/cuda-12.4/bin/ncu /usr/bin/g++-11 it's $(id) `id`"
    assert node(show) == node(f"env -i sh -lc '{show}'") == shown
    assert "\nNCCL_DEBUG=WARN\n" in node("cat /etc/nccl.conf")

    node.use(f"driver: 580.95.05, {extras}")
    assert "python (pid" in node.apply(code=2).stderr
    assert node("nvidia-smi") == "550.54.15"
    node.apply("--interrupt")
    assert node.versions()["module"] == node.versions()["fabric-manager"] == "580.95.05"
    assert node.boots() == 2
    node("sudo systemctl stop job")

    node.mend("apt-mark unhold libcuda1", "not held against upgrades: libcuda1")
    node.mend("apt-get -y purge cuda-nvcc-12-6", "the CUDA toolkit 12.6.3 is missing")
    node.mend("rm /usr/local/cuda-12.4/bin/nvcc", "the files of the CUDA toolkit 12.4.1 are missing")
    node.add_kernel(KERNELS[2])
    node.mend("true", f"the kernel that boots next, {KERNELS[2]}, has no module")
    by_hand = " ".join(
        f"{name}=550.90.07-1" for name in ["libnvidia-ml1", "nvidia-smi", "libcuda1", "libnvidia-ptxjitcompiler1"]
    )
    node.mend(
        f"apt-get -y --allow-downgrades --allow-change-held-packages install {by_hand} nvidia-driver-cuda-",
        "the driver is 550.90.07, and the lock has 580.95.05",
    )
    assert node.boots() == 2
    stale = "echo 550.90.07 >/sys/module/nvidia/version; standin refresh; touch /etc/standin/pinned"
    node.mend(stale, "the loaded module is 550.90.07, but the driver's library is 580.95.05")
    assert node.boots() == 3

    node.project.run("destroy", "--yes")
    assert (
        node('nvidia-smi; echo "$CUDA_HOME$NOTE"; grep -rl ingot /etc/profile.d /etc/bash.bashrc /etc/nccl.conf; true')
        == "580.95.05"
    )


def test_an_ubuntu_image_keeps_its_driver_until_that_does_not_fit(node):
    node.dress(gpu(H100), gpu(H100), SWITCH, system="ubuntu 22.04")
    source = f"deb [trusted=yes] {node.repository.url}/cuda/repos/ubuntu2204/x86_64/ /"
    docker = {"usr/bin/docker": program("cat /etc/running"), "etc/running": "web\n"}
    node.put({"etc/apt/sources.list.d/cuda.list": source, **docker})

    def install(version):
        names = ["nvidia-dkms-550", "nvidia-kernel-common-550", "libnvidia-compute-550", "nvidia-utils-550"]
        packages = " ".join(f"{name}={version}-0ubuntu1" for name in names)
        return f"apt-get -y install linux-headers-{KERNELS[0]} {packages}; rm -rf /sys/module/n*; modprobe nvidia"

    node(f"sudo sh -ec 'apt-get update; {install('550.54.15')}'")
    node.use(f"image: '{IMAGE}'")
    assert "Docker must restart to use GPUs, and runs web" in node.apply("--interrupt", code=2).stderr
    node.put({"etc/running": ""})
    assert "Driver" not in tasks(node.change())
    node.apply()
    assert node.versions() == {
        **dict.fromkeys(["driver", "module", "fabric-manager"], "550.54.15"),
        "container-toolkit": "1.17.8",
    }
    assert node("apt-mark showhold; ls /etc/apt/sources.list.d; systemctl is-active nvidia-fabricmanager").split() == [
        "cuda.list",
        "active",
    ]
    node.mend(install("550.90.07"), "the driver changed outside Ingot from 550.54.15 to 550.90.07")
    assert node.versions()["fabric-manager"] == "550.90.07"

    node.use(f"image: '{IMAGE}', driver: 580.95.05")
    secure_boot = "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
    for path, text, refusal in [
        (secure_boot, "\6\0\0\0\1", "Secure Boot would reject"),
        ("/usr/bin/nvidia-uninstall", "", "sudo nvidia-uninstall"),
    ]:
        subprocess.run([*node.login, f"sudo install -D /dev/stdin {path}"], input=text.encode(), check=True)
        assert refusal in node.project.error("plan", *ONLY_SYSTEM)
        node(f"sudo rm {path}")
    node.put(
        {f"boot/config-{KERNELS[0]}": '#\nCONFIG_CC_VERSION_TEXT="x86_64-linux-gnu-gcc-12 (Ubuntu 12.3.0) 12.3.0"\n'}
    )
    node.apply()
    assert node("dpkg-query -W -f '${db:Status-Status}' gcc-12") == "installed"
    assert node("nvidia-smi; cat /lib/modules/*/updates/dkms/nvidia.ko") == "580.95.05\n580.95.05 open"
    assert node.change() is None and node.boots() == 1


def test_a_rocky_machine_with_blackwell_gpus_gets_the_open_driver_through_dnf(node):
    node("sudo mv /etc/apt/debian.list /etc/apt/sources.list")
    install = (ROOT / "tests/playbooks/install.sh").read_bytes()
    subprocess.run(
        [*node.login, "sudo bash -s dnf rpm createrepo-c gnupg"], input=install, check=True, capture_output=True
    )
    node.repository.add_rpms(node.login)
    url = node.repository.url
    baseos = f"[baseos]\nbaseurl={url}/baseos\ngpgkey={url}/cuda/repos/rhel9/x86_64/D42D0685.pub\n"
    node.put({"etc/yum.repos.d/baseos.repo": baseos, "etc/dnf/vars/releasever": "9\n"})
    node.dress(*[gpu(B200)] * 8, BRIDGE, system="rocky 9.4", name="NVIDIA B200", capability=100)
    node.put({f"usr/lib/modules/{KERNELS[0]}/build/Makefile": ""})
    node.add_kernel(KERNELS[1])
    node("sudo rmdir /sys/module/nouveau; sudo -H rpm --initdb")
    node.use(f"image: '{IMAGE}', driver: 580.95.05, efa: true")
    assert "kmod-nvidia-open-dkms-580.95.05-*" in tasks(node.change())
    node.apply()
    parts = dict.fromkeys(["driver", "module", "fabric-manager"], "580.95.05")
    assert node.versions() == {**parts, "efa": "1.50.0", "container-toolkit": "1.17.8"}
    assert node.change() is None and node.boots() == 1
    assert "libcuda.so.580.95.05" in node("cat /etc/cdi/nvidia.yaml")
    assert "nvlsm" in node("sudo -H rpm -qa")
    assert "libnvidia-ml-580.95.05-*.*" in node("cat /etc/dnf/plugins/versionlock.list")
    node.mend("rm /etc/dnf/plugins/versionlock.list", "the hold against upgrades")


def test_a_container_and_a_login_without_root_get_what_can_be_had(node):
    node.put({"usr/bin/podman": program(":")})
    stack = f"image: '{IMAGE}', env: {{ HF_HOME: /data/hf }}"
    node.use(f"{stack}, toolkit: [12.4.1]", ssh="sudo: false")
    assert "lacks the CUDA toolkit 12.4.1, and Ingot has no root" in node.project.error("plan", *ONLY_SYSTEM)
    node.use(stack, ssh="sudo: false")
    node.apply()
    assert node("echo $HF_HOME; ls /etc/profile.d") == "/data/hf"
    node.project.run("destroy", "--yes")
    assert node("echo $HF_HOME; grep -s ingot .bashrc .profile; true") == ""

    node.use(f"{stack}, toolkit: [12.4.1], efa: true")
    node.project.run("plan", *ONLY_SYSTEM)
    for file in [node.repository.nvidia("debian12") / "3bf863cc.pub", node.repository.root / EFA]:
        locked = file.read_bytes()
        file.write_bytes(locked + b"\n")
        refused = node.apply(code=1)
        assert "check it against the lock" in refused.stdout + refused.stderr
        file.write_bytes(locked)
    node.apply()
    assert node.versions() == {"toolkits": "12.4.1", "efa": "1.50.0"}
