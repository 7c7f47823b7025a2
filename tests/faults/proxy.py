"""A TCP proxy on loopback that fails as networks do."""

import re
import socket
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from tests.support import free_port


class Connection:
    """One client and its server. Once silent it passes on nothing more, not even a close."""

    def __init__(self, client, server):
        self.client, self.server = client, server
        self.silent = False
        self.on_reply = None
        self.transaction = bytearray()
        """What the client has sent since its last BEGIN."""

    def note_sent(self, data):
        if b"BEGIN ISOLATION" in data:
            self.transaction.clear()
        self.transaction += data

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
    """Stands in front of each host of a database. `url` is the same database, through the proxy."""

    def __init__(self, database_url):
        self.connections = []
        self.round_trip_seconds = 0
        self._listeners = {}
        self._black_hole = False
        self._trap = None
        self.url = re.sub(r"127\.0\.0\.1:(\d+)", self._listen_for, database_url)

    def __enter__(self):
        for port, listener in self._listeners.items():
            threading.Thread(target=self._accept, args=[listener, port], daemon=True).start()
        return self

    def __exit__(self, *_):
        for listener in self._listeners.values():
            with listener, suppress(OSError):
                listener.shutdown(socket.SHUT_RDWR)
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
        self._trap = (markers, Counter(), action, sprung)
        return sprung

    def _listen_for(self, host):
        port = free_port()
        self._listeners[int(host[1])] = socket.create_server(("127.0.0.1", port))
        return f"127.0.0.1:{port}"

    def _accept(self, listener, port):
        with suppress(OSError):
            while True:
                client, _ = listener.accept()
                threading.Thread(target=self._serve, args=[client, port], daemon=True).start()

    def _serve(self, client, port):
        with client, suppress(OSError), socket.create_connection(("127.0.0.1", port)) as server:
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
        def send_at(moment, data):
            time.sleep(max(0, moment - time.monotonic()))
            sink.sendall(data)

        with suppress(OSError), ThreadPoolExecutor(1) as delayed:
            while data := source.recv(65536):
                if source is connection.client:
                    connection.note_sent(data)
                    self._check_trap(connection, data)
                elif connection.on_reply:
                    connection.on_reply()
                if connection.silent:
                    continue
                if self.round_trip_seconds:
                    delayed.submit(send_at, time.monotonic() + self.round_trip_seconds / 2, data)
                else:
                    sink.sendall(data)
        if not connection.silent:
            connection.cut()

    def _check_trap(self, connection, data):
        if trap := self._trap:
            markers, seen, action, sprung = trap
            seen[connection] += markers[seen[connection]] in data
            if seen[connection] == len(markers):
                self._trap = None
                action(connection)
                sprung.set()
