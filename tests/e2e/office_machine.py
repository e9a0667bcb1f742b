"""A real sshd on loopback that lets in anyone with its key."""

import getpass
import os
import shutil
import socket
import subprocess
from pathlib import Path

from harness import wait_until


class OfficeMachine:
    def __init__(self, folder):
        self.key, self.known_hosts, host_key, log = (folder / name for name in ["key", "hosts", "host_key", "log"])
        for key in [self.key, host_key]:
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.known_hosts.write_text(f"[127.0.0.1]:{self.port} {Path(f'{host_key}.pub').read_text()}")
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        settings = {
            "ListenAddress": f"127.0.0.1:{self.port}",
            "HostKey": host_key,
            "AuthorizedKeysFile": f"{self.key}.pub",
            "SetEnv": f"HOME={folder}",
            "StrictModes": "no",
            "UsePAM": "no",
            "PidFile": "none",
            "MaxStartups": 100,
        }
        options = [f"-o{name}={value}" for name, value in settings.items()]
        self.process = subprocess.Popen([shutil.which("sshd"), "-D", "-f", "/dev/null", "-E", log, *options])
        wait_until(lambda: self.process.poll() is not None or (log.exists() and "listening" in log.read_text()))
        assert self.process.poll() is None, log.read_text()

    def state(self, path, more=""):
        url = f"ssh://{getpass.getuser()}@127.0.0.1:{self.port}{path}"
        return f'{{ url: "{url}", key: {self.key}, known_hosts: {self.known_hosts}, {more} }}'

    def close(self):
        self.process.kill()
        self.process.wait()
