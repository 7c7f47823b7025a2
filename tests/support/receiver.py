"""An HTTP server that records its requests and answers as a test tells it to."""

import collections
import json
import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.ports import free_port
from tests.support.waiting import PATIENCE, eventually


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes
    connection: socket.socket
    time: float = field(default_factory=time.monotonic)
    abandoned: bool = False

    @property
    def json(self):
        return json.loads(self.body)


def reply(status=200, body=b"", **headers):
    """A `body` that is not bytes is sent as JSON."""
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    headers = {"content_length": len(body), **headers}
    lines = "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items())
    return lambda request: request.connection.sendall(
        f"HTTP/1.1 {status} Scripted\r\n{lines}\r\n".encode() + body
    )


def hang_up(request):
    """Closes the connection without a word."""


def stall(request):
    """Says nothing until the caller hangs up."""
    with suppress(ConnectionError):
        request.connection.recv(1)
    request.abandoned = True


class Receiver:
    """Serves `url` from threads of its own, over TLS if it is given an `ssl.SSLContext`.

        with Receiver() as receiver:
            receiver.script(reply(503), hang_up, then=reply(200, {"done": True}))
            ...
            first, second, third = receiver.wait_for_requests(3)

    An answer is a function of the `Request`. The connection is closed after it.
    """

    def __init__(self, tls=None):
        self.port = free_port()
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.port}"
        self.requests = []
        self.tls = tls
        self._server = None
        self.script()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def script(self, *answers, then=None):
        self._answers, self._then = collections.deque(answers), then or reply()

    def wait_for_requests(self, count=1):
        eventually(lambda: len(self.requests) >= count, what=f"{count} requests")
        return self.requests[:count]

    def start(self):
        """Listens again, on the same port."""
        self._server = _Server(("127.0.0.1", self.port), self._serve)
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        """Closes the port. Requests that are being answered go on."""
        server, self._server = self._server, None
        if server:
            server.shutdown()
            server.server_close()

    def _serve(self, connection, peer, server):
        connection.settimeout(PATIENCE)
        with suppress(OSError):
            if self.tls:
                connection = self.tls.wrap_socket(connection, server_side=True)
            with connection:
                _Handler(connection, peer, self)

    def answer(self, request):
        answer = self._answers.popleft() if self._answers else self._then
        self.requests.append(request)
        answer(request)


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.answer(Request(self.command, self.path, self.headers, body, self.connection))

    do_GET = do_HEAD = do_PUT = do_PATCH = do_DELETE = do_POST
