"""A company's network on loopback: mirrors with a password and a private CA, and a proxy with a password."""

import base64
import hashlib
import http.server
import json
import os
import re
import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote, unquote

from harness import Project, wait_until
from package_index import PackageIndex, QuietHandler, wheel

MIRROR_PASSWORD = "mirror p@ss/#7c1e"
PROXY_PASSWORD = "proxy-password-41b9"


def make_certificates(folder, address):
    """Writes ca.pem, and server.pem with its key."""
    request = "openssl req -x509 -newkey rsa:2048 -nodes -days 2"
    for arguments in [
        "-subj /CN=company -keyout ca.key -out ca.pem",
        "-subj /CN=mirror -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key"
        f" -addext subjectAltName=IP:{address} -addext basicConstraints=CA:FALSE",
    ]:
        subprocess.run(f"{request} {arguments}".split(), cwd=folder, check=True, capture_output=True)


def fetch_python(folder):
    """Has micromamba download Python 3.12, and gives the name, version and build of each package."""
    with PackageIndex() as index:
        project = Project(folder, UV_DEFAULT_INDEX=index.url)
        project.write("{ stacks: { env: { python: 3.12 } }, nodes: { here: { provider: local, stack: env } } }")
        project.run("lock")
    return re.findall(r'(\S+): { version: "(.+?)", build: "(.+?)"', (project / "ingot.lock").read_text())


class Handler(QuietHandler):
    def do_GET(self):
        mirror, path = self.server, unquote(self.path)
        mirror.asked.append(path)
        if (
            mirror.login
            and self.headers["Authorization"] != "Basic " + base64.b64encode(mirror.login.encode()).decode()
        ):
            return self.send_error(401)
        if path.endswith(".whl"):
            mirror.asked_for_wheel.set()
            mirror.open.wait()
        body = mirror.files.get(path) or mirror.listing(path)
        self.answer(body, "text/html" if path.endswith("/") else "application/octet-stream")


class Mirror(http.server.ThreadingHTTPServer):
    """Serves `files`, and a page of links for each folder. With certificates it takes TLS and a password."""

    request_queue_size = 128

    def __init__(self, address, port=0, certificates=None):
        super().__init__((address, port), Handler)
        self.host = f"{address}:{self.server_port}"
        self.login = certificates and f"ana:{MIRROR_PASSWORD}"
        self.files, self.asked = {}, []
        self.asked_for_wheel, self.open = threading.Event(), threading.Event()
        self.open.set()
        if certificates:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificates / "server.pem", certificates / "server.key")
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def listing(self, folder):
        return "\n".join(
            f'<a href="{quote(path)}#sha256={hashlib.sha256(content).hexdigest()}">{path.removeprefix(folder)}</a>'
            for path, content in self.files.items()
            if path.rpartition("/")[0] + "/" == folder
        ).encode()

    def publish(self, index, name, version, *needs, flat=False):
        folder = index if flat else f"{index}/{name}"
        self.files[f"/{folder}/{name}-{version}-py3-none-any.whl"] = wheel(name, version, needs)

    def copy_conda_packages(self, pins):
        """Makes /conda/conda-forge of the pinned packages, which micromamba has in its cache."""
        cache = Path(os.environ.get("XDG_CACHE_HOME", "~/.cache")).expanduser() / "ingot/conda"
        records = {"linux-64": {}, "linux-aarch64": {}, "noarch": {}}
        for name, version, build in pins:
            unpacked = next(cache.rglob(f"{name}-{version}-{build}/info")).parent
            record = json.loads((unpacked / "info/repodata_record.json").read_text())
            file = record["fn"]
            record["depends"] = json.loads((unpacked / "info/index.json").read_text()).get("depends", [])
            records[record["subdir"]][file] = {k: v for k, v in record.items() if k not in ("url", "channel", "fn")}
            self.files[f"/conda/conda-forge/{record['subdir']}/{file}"] = (unpacked.parent / file).read_bytes()
        for subdir, packages in records.items():
            repodata = {"info": {"subdir": subdir}, "packages": {}, "packages.conda": packages}
            self.files[f"/conda/conda-forge/{subdir}/repodata.json"] = json.dumps(repodata).encode()

    def handle_error(self, *arguments):
        """Some clients are meant to refuse the certificate, or to hang up."""

    def __exit__(self, *arguments):
        self.open.set()
        self.shutdown()
        super().__exit__(*arguments)


@contextmanager
def proxy(folder):
    """Gives HOST:PORT, and the file in which it logs each request."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    log = folder / "proxy.log"
    (folder / "proxy.conf").write_text(
        f"Listen 127.0.0.1\nPort {port}\nBasicAuth ana {PROXY_PASSWORD}\nLogLevel Info\n"
    )
    with open(log, "w") as output:
        process = subprocess.Popen(["tinyproxy", "-d", "-c", folder / "proxy.conf"], stdout=output)
    try:
        wait_until(lambda: "Accepting connections" in log.read_text())
        yield f"127.0.0.1:{port}", log
    finally:
        process.kill()
        process.wait()
