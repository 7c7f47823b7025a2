"""A real nginx in front of executors, with every proxy setting at its default."""

import signal
import socket
import subprocess
import tempfile
from pathlib import Path

from tests.support.ports import free_port
from tests.support.tools import require
from tests.support.waiting import PATIENCE, eventually

_CONFIGURATION = """
daemon off;
pid nginx.pid;
error_log error.log;
events {{ worker_connections 768; }}
http {{
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    upstream executors {{ {servers} }}
    server {{
        listen {address} {protocol};
        location / {{ {passing}://executors; {directives} }}
    }}
}}
"""


class Nginx:
    """Passes what comes to `address` on to `upstreams`, each a `host:port`.

        with Nginx(executor.address) as proxy:
            ...  # Register `proxy.address` as the behavior's `grpc.address`.

    It uses `grpc_pass`, or with `grpc=False` it uses `proxy_pass` and serves `url`. `directives` go
    in the location, such as "grpc_read_timeout 2s;" for a test that cannot wait a minute.
    """

    def __init__(self, *upstreams, grpc=True, directives=""):
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.url = f"http://{self.address}"
        self._upstreams, self._grpc, self._directives = upstreams, grpc, directives
        self._process = None

    def __enter__(self):
        self._temporary = tempfile.TemporaryDirectory(prefix="tocsin-nginx-")
        self._folder = Path(self._temporary.name)
        # Under root the workers are another user, who must reach the folders for large bodies.
        self._folder.chmod(0o755)
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self._temporary.cleanup()

    @property
    def errors(self):
        """Its error log."""
        return (self._folder / "error.log").read_text()

    def start(self):
        """Listens again, on the same port."""
        self._configure()
        command = [require("nginx"), "-p", self._folder, "-c", "nginx.conf", "-e", "error.log"]
        self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL)
        eventually(self._listens, what="nginx to listen")

    def reload(self, *upstreams):
        """Replaces its workers gracefully, and its upstreams if any are given. It does not wait."""
        self._upstreams = upstreams or self._upstreams
        self._configure()
        self._process.send_signal(signal.SIGHUP)

    def stop(self):
        """Closes the port, and cuts the calls that are open."""
        self._process.terminate()
        self._process.wait(PATIENCE)

    def _configure(self):
        text = _CONFIGURATION.format(
            servers=" ".join(f"server {upstream};" for upstream in self._upstreams),
            address=self.address,
            protocol="http2" if self._grpc else "",
            passing="grpc_pass grpc" if self._grpc else "proxy_pass http",
            directives=self._directives,
        )
        (self._folder / "nginx.conf").write_text(text)

    def _listens(self):
        if self._process.poll() is not None:
            raise RuntimeError(f"nginx exited:\n{self.errors}")
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
