"""A real `tocsin serve` process."""

import json
import os
import signal
import subprocess
import sys
import threading

from tests.support.api import Api
from tests.support.forked import Forked
from tests.support.ports import free_port
from tests.support.waiting import PATIENCE, eventually


def clean_environment(**variables):
    """This process's environment, without whatever would configure Tocsin, plus `variables`."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("TOCSIN_", "OTEL_"))}
    return inherited | variables


class ServerExited(Exception):
    """The process ended while a log line was awaited. The message holds all that it wrote."""


class Server:
    """One replica, on free loopback ports that it keeps when started again.

        with Server(database_url=url, lease="2s", hold=True) as server:
            server.api.cluster.GetStatus(GetStatusRequest())

    Keyword arguments are the flags of `tocsin serve`; True is a bare flag and None is left out.
    `env` adds variables. `launcher` is a command to run it under, such as `["faketime", …]`.
    With `quick` it is `Forked`, unless it needs an interpreter of its own.

    `address` and `http_address` are `host:port`, and `http_url` is `http://host:port`. `api` has
    the stubs, with the admin token if there is one. Over all its starts, `output` holds each line
    that it wrote, and `logs` the ones that are JSON, parsed.
    """

    def __init__(self, *, env=None, launcher=(), quick=False, **flags):
        self.flags = {
            "listen": f"127.0.0.1:{free_port()}",
            "http_listen": f"127.0.0.1:{free_port()}",
            **flags,
        }
        self.env = env or {}
        self.database_url = flags.get("database_url")
        self.output = []
        self.logs = []
        self.process = None
        self._launcher = launcher
        self._quick = quick
        self._apis = []

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_):
        self.close()

    def start(self, **changed_flags):
        """Starts it, and waits until it serves. Raises `ServerExited` if it does not."""
        return self.spawn(**changed_flags).wait_until_serving()

    def spawn(self, **changed_flags):
        """Starts it without waiting, for replicas that start at once or a start that must fail."""
        self.flags |= changed_flags
        self._logs_before_start = len(self.logs)
        arguments = ["serve"] + [
            f"--{name.replace('_', '-')}{'' if value is True else f'={value}'}"
            for name, value in self.flags.items()
            if value is not None and value is not False
        ]
        if self._quick and self.database_url and not (self.env or self._launcher):
            self.process = Forked(arguments, clean_environment())
        else:
            self.process = subprocess.Popen(
                [*self._launcher, sys.executable, "-m", "tocsin", *arguments],
                env=clean_environment(**self.env),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
            )
        self._reader = threading.Thread(target=self._read, args=[self.process.stdout], daemon=True)
        self._reader.start()
        return self

    def wait_until_serving(self):
        serving = self.wait_for_log("serving", since=self._logs_before_start)
        self.address = self.flags["listen"] = serving["listen"]
        self.http_address = self.flags["http_listen"] = serving["http_listen"]
        self.http_url = f"http://{self.http_address}"
        # A channel that saw the server go would fail its next call while it backs off.
        self.api = self.connect(self.flags.get("admin_token") or self.env.get("TOCSIN_ADMIN_TOKEN"))
        return self

    def connect(self, token=None, credentials=None):
        """An `Api` with another token, or none. It is closed with the server."""
        self._apis.append(Api(self.address, token, credentials))
        return self._apis[-1]

    def over(self, transport):
        """This server, with `api` and `connect` speaking "grpc" or "http"."""
        return _OverHttp(self) if transport == "http" else self

    def find_logs(self, event, *, since=0, **fields):
        """The log lines with this event and these fields, from index `since` of `logs` on."""
        wanted = {"event": event, **fields}.items()
        return [line for line in self.logs[since:] if wanted <= line.items()]

    def wait_for_log(self, event, *, since=0, timeout=PATIENCE, **fields):
        """The first such line, once there is one."""

        def logged():
            ended = not self._reader.is_alive()
            found = self.find_logs(event, since=since, **fields)
            if ended and not found:
                raise ServerExited(f"exit status {self.wait()}:\n{''.join(self.output)}")
            return found

        return eventually(logged, timeout=timeout, what=f"the log line {event!r} {fields}")[0]

    def wait(self):
        """Waits for it to end, and returns its exit status."""
        status = self.process.wait(PATIENCE)
        self._reader.join(PATIENCE)
        return status

    def stop(self):
        """SIGTERM. Returns its exit status once it has drained."""
        self.process.terminate()
        self.thaw()
        return self.wait()

    def kill(self):
        """SIGKILL."""
        self.process.kill()
        self.wait()

    def restart(self, **changed_flags):
        """Stops it if it still runs, and starts it on the same ports and database."""
        self.stop()
        return self.start(**changed_flags)

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def close(self):
        for api in self._apis:
            api.close()
        if self.process:
            self.kill()

    def _read(self, pipe):
        with pipe:
            for line in pipe:
                self.output.append(line)
                try:
                    parsed = json.loads(line)
                except ValueError:
                    continue
                if isinstance(parsed, dict):
                    self.logs.append(parsed)


class _OverHttp:
    def __init__(self, server):
        self._server = server
        self.api = self.connect(server.flags.get("admin_token"))

    def __getattr__(self, name):
        return getattr(self._server, name)

    def connect(self, token=None):
        return Api(self.http_address, token, over_http=True)
