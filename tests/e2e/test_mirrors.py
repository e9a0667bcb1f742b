"""`mirrors`, `proxy` and `ca_bundle`, and the way out through the controller, against servers that the tests start."""

import hashlib
import json
import random
import re
import shlex
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import quote

import pytest
from company_network import MIRROR_PASSWORD, PROXY_PASSWORD, Mirror, fetch_python, make_certificates, proxy
from harness import command_lines, wait_until
from standins import LIBRARIES, description

ADDRESS = "127.0.0.7"  # a proxy is never used for 127.0.0.1
PASSWORDS = [MIRROR_PASSWORD, quote(MIRROR_PASSWORD, safe=""), PROXY_PASSWORD]


@pytest.fixture(scope="module")
def company(tmp_path_factory):
    folder = tmp_path_factory.mktemp("company")
    make_certificates(folder, ADDRESS)
    runtime = fetch_python(folder / "first")
    with Mirror(ADDRESS, certificates=folder) as mirror, proxy(folder) as (proxy_host, proxy_log):
        mirror.copy_conda_packages(runtime)
        for package in [("pip", "99.0"), ("helper", "1.0"), ("extra", "1.0"), ("triton", "3.0.0")]:
            mirror.publish("pypi", *package)
        mirror.publish("pypi", "torch", "2.4.0")
        yield SimpleNamespace(mirror=mirror, proxy=proxy_host, proxy_log=proxy_log, ca=folder / "ca.pem")


def settings(project, company):
    """The start of a project that uses the company's mirrors. It leaves `mirrors` open for more."""
    project.env = {name: value for name, value in project.env.items() if not name.startswith(("UV_", "PIP_"))}
    project.env.update(MIRROR=MIRROR_PASSWORD, PROXY=PROXY_PASSWORD, MAMBA_REMOTE_MAX_RETRIES="0")
    project.write(company.ca.read_text(), "ca.pem")
    base = "https://ana:{{ secrets.mirror }}@" + company.mirror.host
    return f"""
        secrets: {{ mirror: {{ env: MIRROR }}, proxy: {{ env: PROXY }} }}
        vars: {{ ca: ca.pem, proxy: "", pytorch: "", packages: helper, relay: auto }}
        ca_bundle: "{{{{ ca }}}}"
        proxy:
          url: "{{{{ 'http://ana:' ~ secrets.proxy ~ '@' ~ proxy if proxy else '' }}}}"
          relay: "{{{{ relay }}}}"
        mirrors:
          pypi: "{base}/pypi"
          conda: "{base}/conda/"
    """.rstrip(" ")


def assert_no_password(project, *more):
    files = [project / "ingot.lock", *(project / ".ingot").glob("state.db*"), *more]
    for text in [project.transcript, *(file.read_bytes().decode(errors="replace") for file in files)]:
        assert not [password for password in PASSWORDS if password in text]


def test_mistakes_are_reported_at_their_places(project):
    project.write("not a certificate", "ca.pem")
    project.write("proxy: http://other:3128", "more.yaml")
    project.write("""
        include: more.yaml
        secrets: { key: { command: "touch was-read; echo x" } }
        mirrors:
          pip: https://mirror.test
          conda: mirror.test/conda
          pypi: https://ana:hunter2-in-plain@mirror.test
          efa: "https://{{ resources.a.path }}"
          nvidia: "https://a:{{ secrets.kye }}@mirror.test"
        proxy: { url: "http://a:{{ secrets.key }}@proxy.test:1", except: ["a b"], relay: sometimes }
        ca_bundle: ca.pem
        registries:
          nvcr.io: { user: $oauthtoken, password: hunter2-in-plain }
          https://docker.io: { mirror: mirror.test }
          quay.io: { user: ana }
    """)
    said = project.error("validate")
    assert sorted(re.findall(r"^\S+yaml:\d+:\d+: .*", said.replace("error: ", ""), re.M)) == sorted(
        [
            "ingot.yaml:4:3: unknown key `pip` in `mirrors`",
            "ingot.yaml:5:10: a mirror must be an http or https address",
            "ingot.yaml:6:9: the password of a mirror must come from a secret",
            "ingot.yaml:7:20: `mirrors.efa` cannot use `resources`",
            "ingot.yaml:8:33: there is no `kye` under `secrets`",
            "ingot.yaml:9:67: `a b` is not a host, a domain or a network",
            "ingot.yaml:9:82: `relay` must be one of auto, always, never, not `sometimes`",
            "ingot.yaml:10:12: ca.pem holds no certificate",
            "ingot.yaml:12:43: `password` must come from a secret",
            "ingot.yaml:13:3: `https://docker.io` is not a registry's host",
            "ingot.yaml:14:20: this registry has a `user` and no `password`",
            "more.yaml:1:8: `proxy` is set twice",
        ]
    )
    assert "hunter2" not in said

    project.write("""
        secrets: { key: { command: "touch was-read; echo socks5://hunter2" } }
        proxy: "{{ secrets.key }}"
        stacks: { env: { python: 3.12 } }
        nodes: { here: { provider: local, stack: env } }
    """)
    project.run("validate")
    assert not (project / "was-read").exists()
    said = project.error("lock")
    assert "ingot.yaml:2:8: the proxy must be an http or https address" in said and "hunter2" not in said


def test_a_stack_comes_from_the_mirrors_through_the_proxy(project, company, tmp_path):
    mirror = company.mirror
    for index, flat in [("pytorch/cu124", False), ("folder/cu124", True)]:
        mirror.publish(index, "torch", "2.4.0+cu124", "helper", "triton", flat=flat)
        mirror.publish(index, "triton", "3.0.0", "extra", flat=flat)
        mirror.publish(index, "helper", "9.0", flat=flat)
    text = settings(project, company)
    project.write(f"""{text}
          pytorch: "https://ana:{{{{ secrets.mirror }}}}@{mirror.host}/{{{{ pytorch }}}}"
        stacks: {{ env: {{ python: 3.12, pytorch: 2.4.0, cuda: 12.4 }} }}
        nodes: {{ here: {{ provider: local, stack: env, verify: off }} }}
    """)
    # Only a node with GPUs gets a PyTorch other than the package index's.
    (tmp_path / "machine.json").write_text(description(1))
    project.env.update(LD_LIBRARY_PATH=str(LIBRARIES), STANDIN_MACHINE=str(tmp_path / "machine.json"))
    # The user's own settings lead nowhere, and lose.
    project.write(f"channel_alias: https://{mirror.host}/lost\nproxy_servers:\n  https: http://{mirror.host}", "rc")
    lost = f"http://{mirror.host}/lost"
    project.env.update(XDG_CACHE_HOME=str(tmp_path), CONDARC=str(project / "rc"), PIP_INDEX_URL=lost, https_proxy=lost)
    through = ["--var", f"proxy={company.proxy}", "--var", "pytorch=pytorch"]

    assert "certificate" in project.error("lock", *through, "--var", "ca=")
    project.error("lock", *through, PROXY="wrong-password")
    assert mirror.asked == []
    project.run("plan", *through, "--out", "saved")
    lock = (project / "ingot.lock").read_text()
    assert 'torch: { version: "2.4.0+cu124"' in lock and 'helper: { version: "1.0"' in lock and "extra:" in lock
    assert "://" not in lock and ADDRESS not in lock
    assert f"CONNECT {mirror.host}" in company.proxy_log.read_text()

    project.write(company.ca.read_text() * 2, "ca.pem")
    assert "files have changed" in project.error("apply", "saved")

    # The same lock serves another mirror, if its files are the same.
    through[-1] = "pytorch=folder"
    mirror.publish("folder/cu124", "triton", "3.0.0", "pip", flat=True)
    assert "Hash mismatch" in project.error("apply", "--yes", "--locked", *through)
    mirror.publish("folder/cu124", "triton", "3.0.0", "extra", flat=True)
    project.apply("--locked", *through)
    site = next(Path(project.record("nodes.here-0.stack.env")["path"]).glob("lib/*/site-packages"))
    assert {"torch-2.4.0+cu124.dist-info", "helper-1.0.dist-info"} <= {path.name for path in site.iterdir()}
    assert not [path for path in mirror.asked if "helper-9.0" in path or "lost" in path]
    records = [*(project / ".ingot").rglob("conda-meta/*"), *(project / ".ingot").rglob("build.json")]
    assert_no_password(project, project / "saved", *records, *tmp_path.rglob("urls.txt"))


# A container with no systemd, proxy, certificates or cached downloads, whose sshd forwards nothing.
CONTAINER = """
    for folder in /run /etc/ssl/certs /var/cache/ingot; do mount -t tmpfs -o mode=755 none $folder; done
    mount --bind /dev/null /etc/environment
    mkdir /run/sshd
    touch /tmp/started
    exec env -i /usr/sbin/sshd -D -p 2222 -o AllowTcpForwarding=no -o UsePAM=yes
"""


def start_container(sandboxed, project):
    """Returns the settings of a node group that is that container."""
    sandboxed.write("nodes: { box: { provider: sandbox, verify: off } }")
    sandboxed.apply()
    sandboxed.on("nodes.box-0", f"sudo systemd-run unshare -mpf --mount-proc sh -ec {shlex.quote(CONTAINER)}")
    wait_until(lambda: sandboxed.on("nodes.box-0", "ss -Htl 'sport = 2222'"))
    disk = next(Path(sandboxed.env["INGOT_SANDBOX_DIR"]).rglob("known_hosts")).parent
    address, host_key = (disk / "known_hosts").read_text().split(" ", 1)
    project.write(f"[{address}]:2222 {host_key}", "known_hosts")
    login = sandboxed.login("nodes.box-0")
    ssh = {"key": login[login.index("-i") + 1], "known_hosts": "known_hosts"}
    return f'provider: ssh, hosts: ["ops@{address}:2222"], ssh: {json.dumps(ssh)}'


def test_a_container_with_no_way_out_downloads_through_the_controller(sandboxed, project, company):
    mirror = company.mirror
    with Mirror(ADDRESS) as plain, Mirror(ADDRESS, 80) as inner:
        group = start_container(sandboxed, project)
        project.write(f"""{settings(project, company)}
          efa: http://{plain.host}
        stacks: {{ env: {{ python: 3.12, packages: "{{{{ packages }}}}" }} }}
        nodes: {{ far: {{ {group}, names: far-0, stack: env, verify: off }} }}
        """)
        project.run("lock")
        plain.files["/blob"] = blob = random.Random(1).randbytes(9 << 20)

        def on_node(command):
            return sandboxed.on("nodes.box-0", command)

        def start_stalled_apply(*arguments):
            """Gives the process, and the proxy that uv was given."""
            mirror.open.clear()
            mirror.asked_for_wheel.clear()
            process = project.start("apply", "--yes", *arguments)
            wait_until(lambda: mirror.asked_for_wheel.is_set() or process.poll() is not None)
            assert process.poll() is None, project.finish(process)
            return process, on_node("sudo grep -z ^https_proxy= /proc/$(pgrep -x uv)/environ").strip("\0").split("=")[1]

        def status(relay, url, *flags):
            return on_node(
                f"curl -s --noproxy '' -x {relay} {' '.join(flags)} {url} -o /dev/null -w %{{http_code}} || :"
            )

        def finish(process):
            mirror.open.set()
            said = project.finish(process).stderr
            wait_until(lambda: on_node("pgrep -f '[a]gent-.* relay' || :") == "")
            return said

        process, relay = start_stalled_apply()
        token = re.fullmatch(r"http://ingot:(\w+)@127.0.0.1:\d+", relay)[1]
        assert not [line for line in command_lines() if any(word in line for word in [token, *PASSWORDS])]

        # Many at once, past one that is not read until the others are done.
        get = f"curl -s --noproxy '' -x {relay} http://{plain.host}/blob"
        digests = on_node(f"{get} | (for i in $(seq 12); do {get} | sha256sum & done; wait; sha256sum)")
        assert digests.split()[::2] == [hashlib.sha256(blob).hexdigest()] * 13

        assert status(relay.replace(f"ingot:{token}@", ""), f"http://{plain.host}/blob") == "407"
        assert status(relay.replace(token, "0" * len(token)), f"http://{plain.host}/blob") == "407"
        assert status(relay, f"http://{inner.host}/") == "403"
        assert status(relay, f"http://{inner.host}/", "--proxytunnel") == "000"
        assert status(relay, f"http://{company.proxy}/") == "403"
        said = finish(process)
        assert f"downloading from {ADDRESS} through this machine, over SSH" in said
        assert f"not relayed: {inner.host} is not a public address" in said
        assert project.changes() == {}

        # The node cannot reach the project's proxy either, so the controller uses it.
        more = ["--var", f"proxy={company.proxy}", "--var", "packages=extra"]
        project.run("lock", *more)
        before = len(company.proxy_log.read_text())
        process, relay = start_stalled_apply(*more, "--locked")
        assert status(relay, f"http://{plain.host}/blob") == "200"
        assert status(relay, f"http://{inner.host}/") == "403"
        finish(process)
        carried = company.proxy_log.read_text()[before:]
        assert f"CONNECT {mirror.host}" in carried and f"GET http://{plain.host}/blob" in carried
        assert inner.asked == []

    stack = project.record("nodes.far-0.stack.env")["path"]
    assert on_node(f"{stack}/bin/python -B -c 'import extra; print(extra.VERSION)'") == "1.0"
    mirror.publish("pypi", "last", "1.0")
    assert "over SSH" not in project.error("apply", "--yes", "--var", "packages=last", "--var", "relay=never")
    assert_no_password(project)
    words = " ".join(f"-e {shlex.quote(word)}" for word in [token, *PASSWORDS])
    assert on_node(f"sudo grep -rlF {words} /opt/ingot/stacks /tmp /etc/apt /root /home || :") == ""
