"""Runs the built `ingot` on a project folder, as a user would."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
import textwrap
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("INGOT_BUILD", ROOT / "build"))
INGOT = BUILD / "bin" / "ingot"


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def command_lines():
    """Those of every process, in sandboxes too."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found.append(path.read_bytes().replace(b"\0", b" ").decode(errors="replace"))
        except OSError:
            continue
    return found


class Project:
    def __init__(self, folder, **env):
        self.folder = folder
        self.env = {**os.environ, **env}
        self.transcript = ""
        folder.mkdir(parents=True, exist_ok=True)

    def __truediv__(self, name):
        return self.folder / name

    def write(self, text, name="ingot.yaml"):
        (self / name).parent.mkdir(parents=True, exist_ok=True)
        (self / name).write_text(textwrap.dedent(text).lstrip("\n"))

    def start(self, *arguments, **env):
        return subprocess.Popen(
            [INGOT, *arguments],
            cwd=self.folder,
            env={**self.env, **env},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def finish(self, process, code=0):
        try:
            out, err = process.communicate(timeout=1200)
        finally:
            process.kill()
        self.transcript += out + err
        assert code is None or process.returncode == code, f"{process.args} gave {process.returncode}:\n{out}\n{err}"
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def run(self, *arguments, code=0, **env):
        return self.finish(self.start(*arguments, **env), code)

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def apply(self, *arguments, **options):
        return self.json("apply", "--yes", *arguments, **options)

    def changes(self, *arguments, **options):
        return {change["address"]: change for change in self.json("plan", *arguments, **options)["changes"]}

    def actions(self, *arguments, **options):
        return {address: change["action"] for address, change in self.changes(*arguments, **options).items()}

    def error(self, *arguments, **env):
        return self.run(*arguments, code=1, **env).stderr

    def files(self):
        return {path.name: path.read_text() for path in (self / "out").glob("*")}

    def record(self, address):
        return self.json("state", "show", address)["outputs"]

    def sandboxes(self):
        return sorted(path.name for path in Path(self.env["INGOT_SANDBOX_DIR"]).glob("containers/*.d"))

    def login(self, node):
        return shlex.split(self.record(node)["login"])

    def on(self, node, command):
        line = [*self.login(node), command]
        done = subprocess.run(line, stdin=subprocess.DEVNULL, capture_output=True, text=True, env=self.env)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()


@contextmanager
def sandbox_project():
    """A project whose sandboxes are in a folder of their own, and are removed whatever its user did."""
    folder = Path(tempfile.mkdtemp(dir="/var/tmp"))
    project = Project(folder / "project", INGOT_SANDBOX_DIR=str(folder / "sandboxes"))
    try:
        yield project
    finally:
        project.write("name: empty")
        project.run("destroy", "--yes", "--interrupt")
        assert project.sandboxes() == []
        shutil.rmtree(folder)


def statuses(document):
    return {node["name"]: {check["name"]: check["status"] for check in node["checks"]} for node in document["nodes"]}
