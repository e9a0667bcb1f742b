"""Runs the AWS client through its driver, against a server whose answers the test writes."""

import json
import os
import socket
import subprocess
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from harness import BUILD

DROP = "close the connection with no answer"


@dataclass
class Seen:
    method: str
    target: str
    headers: object
    body: bytes
    port: int

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def params(self):
        return dict(parse_qsl(urlsplit(self.target).query or self.body.decode(), keep_blank_values=True))

    @property
    def scope(self):
        """The key, date, region and service that it was signed with."""
        return self.headers.get("Authorization", "=").split("=")[1].split("/")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        seen = Seen(self.command, self.path, self.headers, body, self.client_address[1])
        self.server.seen.append(seen)
        answer = self.server.answer(seen)
        if answer is DROP:
            self.close_connection = True
            return
        status, text, *more = answer
        data = (text if isinstance(text, str) else json.dumps(text)).encode()
        self.send_response_only(status)
        for name, value in {"Date": self.date_time_string(), "Content-Length": len(data), **dict(*more)}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    do_GET = do_PUT = do_POST = do_HEAD = do_DELETE = answer


class Server(ThreadingHTTPServer):
    """`answer(seen)` gives (status, body), (status, body, headers) or DROP."""

    request_queue_size = 128

    def __init__(self, answer=None, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.answer, self.seen = answer, []
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def script(self, *answers):
        """The last is repeated."""
        left = list(answers)
        self.answer = lambda _: left.pop(0) if len(left) > 1 else left[0]

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def refusing_socket():
    """It holds a port of loopback, and does not listen."""
    held = socket.socket()
    held.bind(("127.0.0.1", 0))
    return held


def clean_environment(home):
    kept = {name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ}
    return {**kept, "HOME": str(home), "AWS_EC2_METADATA_DISABLED": "true"}


def drive(env, *calls, threads=1):
    order = json.dumps({"threads": threads, "calls": calls})
    driver = BUILD / "tests/aws_api_driver"
    return json.loads(subprocess.run([driver], input=order, env=env, text=True, stdout=subprocess.PIPE).stdout)


def error_xml(code, message="no"):
    return f"<Response><Errors><Error><Code>{code}</Code><Message>{message}</Message></Error></Errors></Response>"
