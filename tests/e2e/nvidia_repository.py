"""A signed repository laid out as NVIDIA's, with its names, versions and dependencies, and tiny stand-ins inside.

The few packages that a distribution would have, such as kernel headers, are in a repository of their own beside it.
"""

import functools
import hashlib
import http.server
import io
import os
import subprocess
import tarfile
import threading
from dataclasses import dataclass, field

KERNELS = [os.uname().release, "99.1.0-1", "99.2.0-1"]
DRIVERS = ["550.54.15", "550.90.07", "580.95.05"]
TOOLKITS = ["12.4.1", "12.6.3"]
EFA = "aws-efa-installer-1.50.0.tar.gz"
FABRIC_UNIT = """
[Service]
ExecStartPre=/usr/bin/grep -qx {0} /sys/module/nvidia/version
ExecStart=/usr/bin/sleep infinity
[Install]
WantedBy=multi-user.target
"""


@dataclass
class Package:
    name: str
    version: str = "1.0-1"
    exactly: tuple = ()  # dependencies at its own version
    needs: tuple = ()
    only: str = ""  # what it provides, and so excludes
    files: dict = field(default_factory=dict)
    script: str = ""


def program(text):
    return f"#!/bin/sh\n{text}\n"


def driver_packages(system, version):
    branch, release = int(version[:3]), "0ubuntu1" if system == "ubuntu2204" else "1"
    package = functools.partial(Package, version=f"{version}-{release}")
    library = {"script": f"standin add_library {version}"}
    smi = {"files": {"usr/bin/nvidia-smi": program(f"echo {version}")}}

    def modules(proprietary, open_one, common):
        for name, flavor in [(proprietary, "x86_64"), (open_one, "open")]:
            script = f"standin add_source {version} {flavor}"
            yield package(name, exactly=[common], needs=["dkms"], only="nvidia-dkms-kernel", script=script)
        yield package(common, only="nvidia-kernel-common")

    fabric = f"nvidia-fabricmanager-{branch}"
    if system == "ubuntu2204":
        yield from modules(f"nvidia-dkms-{branch}", f"nvidia-dkms-{branch}-open", f"nvidia-kernel-common-{branch}")
        yield package(f"libnvidia-compute-{branch}", only="libnvidia-ml1", **library)
        yield package(f"nvidia-utils-{branch}", exactly=[f"libnvidia-compute-{branch}"], only="nvidia-smi", **smi)
        yield package(f"nvidia-compute-utils-{branch}", exactly=[f"libnvidia-compute-{branch}"])
    elif system == "debian12":
        yield from modules("nvidia-kernel-dkms", "nvidia-kernel-open-dkms", "nvidia-kernel-support")
        yield package("libnvidia-ml1", **library)
        yield package("libnvidia-ptxjitcompiler1")
        yield package("libcuda1", exactly=["libnvidia-ptxjitcompiler1"])
        name = "nvidia-smi" if branch < 560 else "nvidia-driver-cuda"
        yield package(name, exactly=["libnvidia-ml1", "libcuda1"], only="nvidia-smi-program", **smi)
    else:
        yield from modules("kmod-nvidia-latest-dkms", "kmod-nvidia-open-dkms", "nvidia-kmod-common")
        nvml = "nvidia-driver-NVML" if branch < 560 else "libnvidia-ml"
        yield package(nvml, **library)
        yield package("nvidia-driver-cuda-libs", exactly=[] if branch < 560 else [nvml])
        yield package("nvidia-driver-cuda", exactly=["nvidia-driver-cuda-libs"], **smi)
        fabric = "nvidia-fabric-manager"
    files = {
        "usr/bin/nv-fabricmanager": program(f"echo Fabric Manager version is : {version}"),
        "usr/lib/systemd/system/nvidia-fabricmanager.service": FABRIC_UNIT.format(version),
    }
    yield Package(
        "nvidia-fabricmanager" if branch >= 580 else fabric, f"{version}-1", only="fabricmanager", files=files
    )


def nvidia_packages(system):
    dev = "devel" if system == "rhel9" else "dev"
    for version in DRIVERS:
        yield from driver_packages(system, version)
    for version in TOOLKITS:
        suffix, folder = version[:4].replace(".", "-"), f"usr/local/cuda-{version[:4]}"
        nvcc = {f"{folder}/bin/nvcc": program(f"echo {version}")}
        alternative = f"update-alternatives --install /usr/local/cuda cuda /{folder} {suffix.replace('-', '')}"
        yield Package(f"cuda-nvcc-{suffix}", f"{version[:4]}.131-1", files=nvcc, script=alternative)
        yield Package(f"cuda-nvml-{dev}-{suffix}", f"{version[:4]}.127-1")
        yield Package(f"cuda-compiler-{suffix}", f"{version}-1", needs=[f"cuda-nvcc-{suffix}"])
        for name in ["command-line-tools", "libraries", f"libraries-{dev}"]:
            yield Package(f"cuda-{name}-{suffix}", f"{version}-1")
        for name, tool in [("systems", "nsys"), ("compute", "ncu")]:
            yield Package(f"cuda-nsight-{name}-{suffix}", f"{version}-1", files={f"{folder}/bin/{tool}": program(":")})
    for version in ["9.1.0.70-1", "9.5.1.17-1"]:
        yield Package("libcudnn9-cuda-12", version)
        yield Package(f"libcudnn9-{dev}-cuda-12", version, exactly=["libcudnn9-cuda-12"])
    nccl = "libnccl" if system == "rhel9" else "libnccl2"
    for version in ["2.20.5-1+cuda11.0", "2.20.5-1+cuda12.4", "2.21.5-1+cuda12.4"]:
        yield Package(nccl, version)
        yield Package(f"libnccl-{dev}", version, exactly=[nccl])
    cdi = 'for last; do :; done; echo "hostPath: /usr/lib/libcuda.so.$(cat /sys/module/nvidia/version)" >"${last#*=}"'
    tools = {"usr/bin/nvidia-ctk": program(cdi), "usr/bin/nvidia-container-runtime-hook": program(":")}
    yield Package("nvidia-container-toolkit", "1.17.8-1", files=tools)
    yield Package("nvlsm", "2025.03.1-1")


def distribution_packages(system):
    yield Package("dkms", script="ln -sf standin /usr/sbin/dkms")
    # Not every name of the running kernel can be an RPM version.
    for kernel in KERNELS[system == "rhel9" :]:
        files = {f"usr/lib/modules/{kernel}/build/Makefile": "\n"}
        if system == "rhel9":
            yield Package(f"kernel-devel-{KERNELS.index(kernel)}", only=f"kernel-devel-uname-r = {kernel}", files=files)
        else:
            yield Package(f"linux-headers-{kernel}", files=files)
    names = (
        ["gcc-c++", "python3-dnf-plugin-versionlock", "infiniband-diags"]
        if system == "rhel9"
        else ["g++", "g++-11", "gcc-12"]
    )
    yield from map(Package, names)
    yield Package("podman", files={"usr/bin/podman": program(":")})


def archive(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        folders = {path[:at] for path in files for at, letter in enumerate(path) if letter == "/"}
        for path in sorted({*folders, *files}):
            content = files.get(path, "")
            content = content if isinstance(content, bytes) else content.encode()
            entry = tarfile.TarInfo(f"./{path}")
            entry.type, entry.size = tarfile.REGTYPE if path in files else tarfile.DIRTYPE, len(content)
            entry.mode = 0o755 if path in folders or content.startswith(b"#!") else 0o644
            tar.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def write_deb(folder, package):
    """Returns its paragraph for the index."""
    depends = [*package.needs, *(f"{name} (= {package.version})" for name in package.exactly)]
    fields = {"Package": package.name, "Version": package.version, "Architecture": "amd64", "Maintainer": "test"}
    fields |= {"Depends": ", ".join(depends), "Description": "a stand-in"}
    fields |= dict.fromkeys(["Provides", "Conflicts", "Replaces"], package.only)
    control = "".join(f"{name}: {value}\n" for name, value in fields.items() if value)
    members = {
        "debian-binary": b"2.0\n",
        "control.tar.gz": archive({"control": control, "postinst": program(package.script)}),
        "data.tar.gz": archive(package.files),
    }
    deb = b"!<arch>\n"
    for name, content in members.items():
        deb += (
            f"{name:16}{0:<12}{0:<6}{0:<6}{644:<8}{len(content):<10}`\n".encode() + content + b"\n" * (len(content) % 2)
        )
    name = f"{package.name}_{package.version}_amd64.deb"
    (folder / name).write_bytes(deb)
    return f"{control}Filename: ./{name}\nSize: {len(deb)}\nSHA256: {hashlib.sha256(deb).hexdigest()}\n\n"


def rpm_spec(packages):
    """One spec for packages of different names."""
    spec = "Name: all\nVersion: 1\nRelease: 1\nSummary: none\nLicense: MIT\nAutoReqProv: no\n%description\n"
    install = "%install\n"
    for package in packages:
        version, release = package.version.split("-")
        epoch = 3 if version in DRIVERS and "fabric" not in package.name else 0
        requires = [*package.needs, *(f"{name} = {epoch}:{version}" for name in package.exactly)]
        spec += f"%package -n {package.name}\nEpoch: {epoch}\nVersion: {version}\nRelease: {release}\nSummary: none\n"
        spec += "AutoReqProv: no\n" + "".join(f"Requires: {one}\n" for one in requires)
        spec += f"Provides: {package.only}\n" * bool(package.only)
        spec += f"Conflicts: {package.only}\n" * bool(package.only and "=" not in package.only)
        spec += f"%description -n {package.name}\n"
        if package.script:
            spec += f"%post -n {package.name} -p <lua>\nos.execute('PATH=/usr/sbin:/usr/bin {package.script}')\n"
        spec += f"%files -n {package.name}\n" + "".join(f"/{path}\n" for path in package.files)
        for path, text in package.files.items():
            install += f"install -D /dev/stdin %{{buildroot}}/{path} <<'END'\n{text}\nEND\n"
    return spec + install


def rpm_specs(packages):
    batches = []
    for package in packages:
        batch = next((one for one in batches if not any(clashes(package, other) for other in one)), None)
        batch.append(package) if batch else batches.append([package])
    return [rpm_spec(batch) for batch in batches]


def clashes(one, other):
    return one.name == other.name or one.files.keys() & other.files.keys()


class Handler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


def efa_installer():
    script = "mkdir -p /opt/amazon; echo '# EFA installer version: 1.50.0' >/opt/amazon/efa_installed_packages"
    return archive({"aws-efa-installer/efa_installer.sh": program(script)})


class Repository(http.server.ThreadingHTTPServer):
    def __init__(self, folder, address):
        self.root = folder / "www"
        self.home = folder / "gnupg"
        super().__init__((address, 0), functools.partial(Handler, directory=self.root))
        self.url = f"http://{address}:{self.server_port}"
        self.home.mkdir(mode=0o700)
        self.gpg("--passphrase", "", "--quick-generate-key", "signer", "rsa2048", "sign", "never")
        for system in ["debian12", "ubuntu2204"]:
            self.add_debs(self.nvidia(system), "NVIDIA CUDA", nvidia_packages(system))
            (self.nvidia(system) / "3bf863cc.pub").write_bytes(self.gpg("--armor", "--export"))
        self.add_debs(self.root / "distribution", "Distribution", distribution_packages("debian12"))
        (self.root / EFA).write_bytes(efa_installer())
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def nvidia(self, system):
        return self.root / "cuda/repos" / system / "x86_64"

    def gpg(self, *arguments, text=None):
        command = ["gpg", "--homedir", self.home, "--quiet", "--batch", *arguments]
        return subprocess.run(command, input=text, capture_output=True, check=True).stdout

    def add_debs(self, folder, label, packages):
        folder.mkdir(parents=True)
        index = "".join(write_deb(folder, package) for package in packages).encode()
        (folder / "Packages").write_bytes(index)
        release = f"Label: {label}\nDate: Mon, 01 Jan 2024 00:00:00 UTC\n"
        release += f"SHA256:\n {hashlib.sha256(index).hexdigest()} {len(index)} Packages\n"
        (folder / "InRelease").write_bytes(self.gpg("--clearsign", text=release.encode()))

    def add_rpms(self, login):
        """Builds them on a machine that has rpm's tools."""
        files = {"key": self.gpg("--export-secret-keys")}
        for folder, packages in [("cuda/repos/rhel9/x86_64", nvidia_packages), ("baseos", distribution_packages)]:
            files |= {f"www/{folder}/{index}.spec": spec for index, spec in enumerate(rpm_specs(packages("rhel9")))}
        script = """
            set -e; cd "$(mktemp -d)"; tar -xz; export GNUPGHOME=$PWD; gpg -q --import key; cd www
            for folder in cuda/repos/rhel9/x86_64 baseos; do
              rpmbuild --quiet -bb --define "_rpmdir $PWD/$folder" --define '_rpmfilename %%{NVRA}.rpm' \
                --define '__os_install_post %nil' $folder/*.spec
              rpmsign --define '_gpg_name signer' --define '__gpg /usr/bin/gpg' --addsign $folder/*.rpm
              createrepo_c --quiet $folder
            done >&2
            gpgconf --kill all; tar -c .
        """
        built = subprocess.run([*login, script], input=archive(files), capture_output=True)
        assert built.returncode == 0, built.stderr.decode()[-500:]
        subprocess.run(["tar", "-x", "-C", self.root], input=built.stdout, check=True)
        (self.nvidia("rhel9") / "D42D0685.pub").write_bytes(self.gpg("--armor", "--export"))

    def __exit__(self, *arguments):
        self.shutdown()
        subprocess.run(["gpgconf", "--homedir", self.home, "--kill", "all"], check=True)
        super().__exit__(*arguments)
