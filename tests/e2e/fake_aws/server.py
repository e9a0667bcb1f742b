"""The HTTP side: connections that stay open, and the path of one request through checks, faults and handlers."""

import http.server
import socket
import threading
import time
import traceback
from contextlib import suppress

from moto.core.exceptions import ServiceException

from . import addresses, emulator, metadata, models, signatures
from .faults import Hangup
from .messages import AwsError, Request, Violation, run_chain


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        self.server.aws.connections += 1

    def serve(self):
        aws = self.server.aws
        body = self.read_body()
        if body is None:
            self.close_connection = True
            return
        request = Request(aws, self.command, self.path, self.headers, body, self.client_address[0])
        aws.in_flight.add(request)
        try:
            self.send(metadata.answer(request) if self.path.startswith("/latest/") else answer(request))
        except Hangup:
            self.close_connection = True
            with suppress(OSError):
                self.connection.shutdown(socket.SHUT_RDWR)
        finally:
            aws.in_flight.discard(request)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = serve

    def read_body(self):
        """None if the client died before it had sent it all."""
        if self.headers["Transfer-Encoding"] != "chunked":
            size = int(self.headers["Content-Length"] or 0)
            body = self.rfile.read(size)
            return body if len(body) == size else None
        chunks = []
        while size := int(self.rfile.readline().split(b";")[0], 16):
            chunks.append(self.rfile.read(size))
            self.rfile.readline()
        while self.rfile.readline().strip():
            pass
        return b"".join(chunks)

    def send(self, reply):
        headers = {"date": self.date_time_string(), **{name.lower(): value for name, value in reply.headers.items()}}
        body = b"" if self.command == "HEAD" or reply.status in (204, 304) else reply.body
        if self.command != "HEAD" or "content-length" not in headers:
            headers["content-length"] = len(body)
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        self.wfile.write(f"HTTP/1.1 {reply.status} {self.responses[reply.status][0]}\r\n{lines}\r\n".encode() + body)

    def log_message(self, *arguments):
        pass


def answer(request):
    aws = request.aws
    try:
        signatures.read_scope(request)
        request.by_tester = request.key_id in aws.tester_keys
        if not request.by_tester:
            aws.log.append(request)
        models.read(request)
        if aws.checking and not request.by_tester:
            models.check(request)
        signatures.authenticate(request)
        reply = perform(request) if request.by_tester else aws.faults.around(request, perform)
    except AwsError as error:
        reply = refusal(request, error)
    except Hangup:
        raise
    except Exception as problem:
        why = str(problem) if isinstance(problem, Violation) else traceback.format_exc()
        aws.violations.append(f"{request}: {why}")
        reply = refusal(request, AwsError("ValidationError", why))
    request.status = reply.status
    return reply


def perform(request):
    """One request at a time takes effect. S3 has its own turn, so that a slow launch does not hold up a lease."""
    with request.aws.s3_lock if request.service == "s3" else request.aws.lock:
        start = time.perf_counter()
        try:
            return addresses.rewritten(request, emulator.reply(request, run_chain(request, emulator.call)))
        except ServiceException as error:
            failure = emulator.as_aws_error(request, error)
        except AwsError as error:
            failure = error
        finally:
            request.seconds = time.perf_counter() - start
        reply = refusal(request, failure)
        request.aws.delays.after_refusal(request)
        return reply


def refusal(request, error):
    request.error = error.code
    return error.reply(request.protocol)


class Server(http.server.ThreadingHTTPServer):
    """Serves one FakeAws after another."""

    request_queue_size = 1024

    def __init__(self, address="127.0.0.1"):
        super().__init__((address, 0), Handler)
        self.url = f"http://{address}:{self.server_port}"
        self.aws = None
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def handle_error(self, *arguments):
        """Clients are killed in mid-request on purpose."""

    def __exit__(self, *arguments):
        self.shutdown()
        super().__exit__(*arguments)
