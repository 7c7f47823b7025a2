"""A TCP proxy on loopback that fails as networks do."""

import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit

from tests.support import free_port


class Connection:
    """One client and its server. Once silent it passes on nothing more, not even a close."""

    def __init__(self, client, server):
        self.client, self.server = client, server
        self.silent = False
        self.sent = []
        """Which of the markers of `Proxy.intercept` the client has sent."""
        self.on_reply = None

    def silence(self):
        self.silent = True

    def cut(self):
        for end in (self.client, self.server):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def silence_before_reply(self):
        self.on_reply = self.silence

    def cut_before_reply(self):
        self.on_reply = self.cut


class Proxy:
    """Stands in front of a database. `url` is the same database, through the proxy."""

    def __init__(self, database_url):
        parts, port = urlsplit(database_url), free_port()
        self.url = database_url.replace(f":{parts.port}/", f":{port}/")
        self.connections = []
        self._target = ("127.0.0.1", parts.port)
        self._listener = socket.create_server(("127.0.0.1", port))
        self._black_hole = False
        self._trap = None

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        with self._listener, suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self.cut()

    def cut(self):
        """Closes every connection. New ones work."""
        connections, self.connections = self.connections, []
        for connection in connections:
            connection.cut()

    def black_hole(self):
        """Silences every connection for good, and new ones until `restore`."""
        self._black_hole = True
        for connection in list(self.connections):
            connection.silence()

    def restore(self):
        self._black_hole = False

    def intercept(self, *markers, action):
        """Calls `action(connection)` once, when a client sends these bytes in this order.

        The last of them is passed on afterwards. Returns an event that is set by then.
        """
        sprung = threading.Event()
        self._trap = (list(markers), action, sprung)
        return sprung

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client):
        with client, suppress(OSError), socket.create_connection(self._target) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            connection = Connection(client, server)
            self.connections.append(connection)
            connection.silent |= self._black_hole
            replies = threading.Thread(
                target=self._pump, args=[connection, server, client], daemon=True
            )
            replies.start()
            self._pump(connection, client, server)
            replies.join()

    def _pump(self, connection, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                if source is connection.client:
                    self._check_trap(connection, data)
                elif connection.on_reply:
                    connection.on_reply()
                if not connection.silent:
                    sink.sendall(data)
        if not connection.silent:
            connection.cut()

    def _check_trap(self, connection, data):
        if trap := self._trap:
            markers, action, sprung = trap
            if markers[len(connection.sent)] in data:
                connection.sent.append(markers[len(connection.sent)])
            if connection.sent == markers:
                self._trap, connection.sent = None, []
                action(connection)
                sprung.set()
