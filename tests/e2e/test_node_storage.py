"""Storage on nodes: mounts, what sandboxes share, and exports. Sandboxes are the machines."""

import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import Project, wait_until

AWKWARD = '/mnt/it\'s "100%" $HOME \\d;#'
MOUNT = "nodes.a.storage.data"


def shared(mount="/data", used="[data]", names="[a]", entry="data"):
    return f"""
        storage: {{ {entry}: {{ provider: sandbox, kind: shared, mount: '{mount.replace("'", "''")}' }} }}
        nodes: {{ n: {{ provider: sandbox, names: {names}, storage: {used}, verify: off }} }}
    """


def fails(project, node, command):
    return project.on(node, f"({command}) >/dev/null 2>&1 && echo no || echo yes") == "yes"


def test_sandboxes_share_a_folder_that_outlives_them(sandboxed):
    path = shlex.quote(AWKWARD)
    sandboxed.write(shared(AWKWARD, names="[a, b]"))
    sandboxed.apply()
    sandboxed.on("a", f"echo one > {path}/file")
    assert sandboxed.on("b", f"cat {path}/file") == "one"

    sandboxed.run("reboot", "b")
    assert sandboxed.changes() == {}
    assert sandboxed.on("b", f"cat {path}/file; systemctl is-system-running --wait") == "one\nrunning"

    assert "storage.data" in sandboxed.run("destroy", "--yes").stdout
    assert sandboxed.sandboxes() == []
    sandboxed.apply()
    assert sandboxed.on("b", f"cat {path}/file") == "one"

    folder = Path(sandboxed.record("storage.data")["folder"])
    sandboxed.run("destroy", "--yes", "--allow-data-loss", "storage.data")
    assert not folder.exists()


def test_a_mount_that_is_gone_or_wrong_is_drift(sandboxed):
    sandboxed.write(shared())
    sandboxed.apply()
    sandboxed.on("a", "echo kept > /data/file")

    damage = {
        "umount /data": "/data is not mounted",
        "mount -t tmpfs other /data": "/data has other (tmpfs) mounted in place of the storage",
        "mount -o remount,bind,ro /data": "/data has become read-only",
        "systemctl disable ingot-mount-data": "/data would not be mounted as it is now after a reboot",
    }
    for command, reason in damage.items():
        sandboxed.on("a", f"sudo {command}")
        assert {address: change["reason"] for address, change in sandboxed.changes().items()} == {MOUNT: reason}
        if command.startswith("umount"):
            assert fails(sandboxed, "a", "touch /data/checkpoint")
        sandboxed.apply()
        assert sandboxed.on("a", "touch /data/new && cat /data/file") == "kept"
    assert sandboxed.changes() == {}

    sandboxed.on("a", "sudo mount -t tmpfs other /data && touch /data/only-here")
    assert "other (tmpfs) is already mounted at /data" in sandboxed.error("apply", "--yes")
    assert sandboxed.on("a", "ls /data") == "only-here"


def test_a_mount_hides_no_files_and_follows_no_planted_link(sandboxed):
    sandboxed.write(shared(used="[]"))
    sandboxed.apply()
    sandboxed.on("a", "sudo mkdir /data && sudo touch /data/results && ln -s /etc planted && ln -s /srv direct")

    refusals = {
        "/data": "/data holds files that a mount would hide: results",
        "/home/ops/planted/new": "refusing to follow the link /home/ops/planted",
        "/home/ops/direct": "/home/ops/direct is a link",
    }
    for mount, message in refusals.items():
        sandboxed.write(shared(mount))
        done = sandboxed.run("apply", "--yes", code=1)
        assert message in done.stdout + done.stderr
    assert sandboxed.on("a", "ls /data; test ! -e /etc/new") == "results"


def test_a_mount_in_use_is_not_moved_or_removed(sandboxed):
    sandboxed.write(shared())
    sandboxed.apply()
    sandboxed.on("a", "echo kept > /data/file; cd /data; setsid sleep 600 >/dev/null 2>&1 &")

    for edit in [shared("/elsewhere"), shared(used="[]")]:
        sandboxed.write(edit)
        assert "in use by sleep (pid" in sandboxed.changes()[MOUNT]["waiting"]
        sandboxed.apply(code=2)
        assert sandboxed.on("a", "cat /data/file") == "kept"

    # Another entry that takes the path waits too, and so does the deletion of the old one.
    sandboxed.write(shared(entry="other", used="[other]"))
    sandboxed.apply("--allow-data-loss", "storage.data", code=2)
    sandboxed.apply("--allow-data-loss", "storage.data", "--cloud-only", code=2)
    assert sandboxed.on("a", "cat /data/file") == "kept"

    sandboxed.write(shared("/elsewhere"))
    sandboxed.apply("--interrupt", "--allow-data-loss", "storage.other")
    assert sandboxed.on("a", "test ! -e /data && ! pgrep -x sleep && cat /elsewhere/file") == "kept"

    sandboxed.write(shared(used="[]"))
    sandboxed.apply()
    assert sandboxed.on("a", "test ! -e /elsewhere && sudo find /etc -name '*ingot-mount*' -o -path '*/mounts/*'") == ""
    assert Path(sandboxed.record("storage.data")["folder"], "file").read_text() == "kept\n"


def test_a_mount_that_fails_at_boot_holds_nothing_up_and_is_tried_again(sandboxed):
    sandboxed.write(shared())
    sandboxed.apply()
    folder = Path(sandboxed.record("storage.data")["folder"])
    folder.rename(folder.with_suffix(".away"))
    sandboxed.run("reboot", "a")
    assert sandboxed.on("a", "systemctl is-system-running --wait") == "running"
    wait_until(lambda: sandboxed.on("a", "systemctl show --value -p SubState ingot-mount-data") == "auto-restart")
    assert fails(sandboxed, "a", "touch /data/checkpoint")
    folder.with_suffix(".away").rename(folder)
    wait_until(lambda: not fails(sandboxed, "a", "touch /data/checkpoint"))
    assert (folder / "checkpoint").exists()


def test_a_rehearsal_gives_each_kind_a_folder(sandboxed):
    sandboxed.write("""
        providers: { aws: { region: us-east-1, ssh_from: [203.0.113.0/24] } }
        storage:
          data: { provider: aws, kind: shared, mount: /data }
          work: { provider: aws, kind: disk, size: 10GB, mount: /work }
          runs: { provider: aws, kind: bucket, mount: /runs }
        nodes:
          n: { provider: aws, names: [a, b], instance_type: m5.large, storage: [data, work, runs], verify: off }
        outputs: { bucket: "{{ storage.runs.bucket }}" }
    """)
    sandboxed.env["AWS_ENDPOINT_URL"] = "http://127.0.0.1:9"
    sandboxed.env["AWS_EC2_METADATA_DISABLED"] = "true"

    def on(node, command):
        login = shlex.split(sandboxed.json("state", "show", node, "--rehearse")["outputs"]["login"])
        return subprocess.run([*login, command], capture_output=True, text=True, check=True).stdout.split()

    try:
        sandboxed.apply("--rehearse")
        on("a", "touch /data/one /work/two /runs/three")
        assert on("b", "find /data /work /runs -type f") == ["/data/one", "/runs/three"]
        assert sandboxed.changes("--rehearse") == {}
    finally:
        sandboxed.run("destroy", "--rehearse", "--yes")
    assert not list(Path(sandboxed.env["INGOT_SANDBOX_DIR"]).glob("storage/*"))


def office_beside(sandboxed, names):
    """A second project, and the settings of its `ssh` group, which reach new sandboxes."""
    sandboxed.write(f"nodes: {{ n: {{ provider: sandbox, names: {names}, verify: off }} }}")
    sandboxed.apply()
    office, groups = Project(sandboxed.folder.parent / "office"), {}
    for name in names:
        login = sandboxed.login(name)
        shutil.copy(login[login.index("-i") + 1], office / f"{name}.key")
        shutil.copy(login[login.index("-o") + 1].split()[1], office / f"{name}.hosts")
        ssh = f"{{ key: {name}.key, known_hosts: {name}.hosts, config: /dev/null }}"
        groups[name] = f"provider: ssh, names: [{name}], hosts: [{login[-1]}], ssh: {ssh}, verify: off"
    return office, groups


def test_the_host_of_an_export_sees_it_at_the_mount_point_and_keeps_the_files(sandboxed):
    office, groups = office_beside(sandboxed, ["a", "b"])

    def write(settings, used="[data]"):
        office.write(f"""
            storage: {{ data: {{ provider: ssh, kind: shared, mount: /data, {settings} }} }}
            nodes: {{ one: {{ {groups["a"]}, storage: {used} }}, two: {{ {groups["b"]} }} }}
        """)

    write("")
    office.apply()
    assert sandboxed.on("a", "echo kept > /data/file; cat /srv/ingot/data/file; test ! -e /etc/exports.d") == "kept"
    assert office.changes() == {}

    write("host: b", used="[]")
    assert "its files are at a:/srv/ingot/data, but its host would now be b" in office.error("plan")

    office.run("destroy", "--yes")
    assert sandboxed.on("a", "test ! -e /data && cat /srv/ingot/data/file") == "kept"

    sandboxed.on("a", "sudo mv /srv/ingot/data /data")
    write("path: /data/")
    office.apply()
    assert office.changes() == {}
    office.run("destroy", "--yes")
    assert sandboxed.on("a", "cat /data/file") == "kept"


def test_an_export_installs_its_server_and_says_when_the_kernel_has_none(sandboxed):
    if "nfsd" in Path("/proc/filesystems").read_text():
        pytest.skip("this kernel has NFS")
    office, groups = office_beside(sandboxed, ["a", "b"])
    office.write(f"""
        storage: {{ data: {{ provider: ssh, kind: shared, mount: /data, host: a, path: /srv/my data }} }}
        nodes: {{ one: {{ {groups["a"]} }}, two: {{ {groups["b"]}, storage: [data] }} }}
    """)
    done = office.run("apply", "--yes", code=1)
    assert "the node's kernel has none" in done.stdout + done.stderr
    client = sandboxed.record("b")["private_ip"]
    exported = sandboxed.on("a", "test -x /usr/sbin/exportfs && grep -hv '^#' /etc/exports.d/*")
    assert exported == f"/srv/my\\040data {client}(rw,sync,no_subtree_check,root_squash)"
    office.run("destroy", "--yes")
    assert sandboxed.on("a", "ls /etc/exports.d") == ""


@pytest.mark.parametrize(
    ("entry", "group", "message"),
    [
        ("provider: ssh, kind: shared, host: rak1", "ssh", "did you mean `rack1`"),
        ("provider: ssh, kind: shared, path: srv", "ssh", "`path` must be an absolute path"),
        ("provider: ssh, kind: shared, path: /data/real", "ssh", "/data/real and /data overlap"),
        ("provider: ssh, kind: disk", "ssh", "has no storage of the kind `disk`"),
        ("provider: ssh, kind: shared", "sandbox", "the group `n` is from sandbox, and cannot mount"),
        ("provider: sandbox, kind: shared", "ssh", "the group `n` is from ssh, and cannot mount"),
    ],
)
def test_storage_that_cannot_work_is_refused_at_load(project, entry, group, message):
    hosts = "hosts: [ops@rack1]" if group == "ssh" else "count: 1"
    project.write(f"""
        storage: {{ data: {{ {entry}, mount: /data }} }}
        nodes: {{ n: {{ provider: {group}, {hosts}, storage: [data] }} }}
    """)
    error = project.error("validate")
    assert "ingot.yaml:1:" in error and message in error
