"""The processes of a run, and what starts and ends them."""

import tempfile
from collections import deque
from contextlib import ExitStack
from pathlib import Path
from subprocess import TimeoutExpired

from cryptography.fernet import Fernet

from tests.chaos.database import Database
from tests.chaos.evidence import Exit
from tests.chaos.executor_process import ExecutorProcess
from tests.chaos.workload import (
    BEHAVIORS,
    CALLED,
    EXECUTORS,
    LEASES,
    RECEIVERS,
    REPLICAS,
    ROUTES,
    SECRET,
    WORKERS,
)
from tests.faults.driving import now
from tests.faults.proxy import Proxy
from tests.support import Server, ServerExited, eventually
from tests.support.nginx import Nginx
from tocsin.domain.spans import format_span
from tocsin.v1.behavior_pb2 import RegisterBehaviorRequest


class Stage(ExitStack):
    """Each replica reaches PostgreSQL through a proxy of its own."""

    def open(self):
        folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="tocsin-chaos-")))
        self.database = self.enter_context(Database())
        self.database.open()
        self.proxies = {name: self.enter_context(Proxy(self.database.url)) for name in REPLICAS}
        flags = {"shutdown_grace": "1s", "secret_key": Fernet.generate_key().decode()}
        self.replicas = {
            name: Server(database_url=proxy.url, lease=format_span(LEASES[name]), **flags)
            for name, proxy in self.proxies.items()
        }
        addresses = deque(replica.flags["listen"] for replica in self.replicas.values())
        self.executors = {}
        for name in EXECUTORS:
            # The two workers thus poll different replicas.
            addresses.rotate()
            self.executors[name] = ExecutorProcess(name, folder, list(addresses))
        self.members = self.replicas | self.executors
        self.exits = []
        for member in self.members.values():
            self.callback(member.close)
        for name in REPLICAS + CALLED:
            self.members[name].spawn()
        self.nginxes = {route.name: self._open_nginx(route) for route in ROUTES if route.proxied}
        for replica in self.replicas.values():
            replica.wait_until_serving()
        # A worker that finds a behavior missing would not ask for it again for some seconds.
        self._register_behaviors()
        for name in WORKERS:
            self.members[name].spawn()
        for executor in self.executors.values():
            executor.wait_until_serving()

    def start(self, name):
        """Tries again as a supervisor would: a replica does not start without its database."""
        member = self.members[name]

        def started():
            since = now()
            member.spawn()
            try:
                member.wait_until_serving()
            except ServerExited:
                self._note_exit(name, "starting", since)
                raise AssertionError(member.output[-1:]) from None
            return True

        eventually(started, what=f"{name} to start")

    def revive(self, name):
        """Notes it if it has ended by itself, and starts it again."""
        if self.members[name].process.poll() is not None:
            self._note_exit(name, "serving", now())
            self.start(name)

    def await_stop(self, name):
        """After SIGTERM."""
        since = now()
        try:
            self.members[name].wait()
        except TimeoutExpired:
            self.members[name].kill()
        self._note_exit(name, "stopping", since)

    def stop_all(self):
        for name in self.members:
            self.revive(name)
        for member in self.members.values():
            member.process.terminate()
        for name in self.members:
            self.await_stop(name)

    def _register_behaviors(self):
        service = self.replicas[REPLICAS[0]].api.behaviors
        for behavior in BEHAVIORS + RECEIVERS:
            definition = self._reach(behavior.route) | behavior.message()
            service.RegisterBehavior(RegisterBehaviorRequest(behavior=definition))

    def _reach(self, route):
        if route.protocol == "poll":
            return {"worker": {}}
        entrance = self.nginxes[route.name] if route.proxied else self.executors[route.executors[0]]
        if route.protocol == "webhook":
            return {"webhook": {"url": f"http://{entrance.address}/"}, "secret": SECRET}
        grpc = {"address": entrance.address, "batch": route.protocol == "batch"}
        return {"grpc": grpc, "secret": SECRET}

    def _open_nginx(self, route):
        # By default nginx shuns an executor for 10 s, by when the next fault would have come.
        upstreams = [f"{self.executors[name].address} fail_timeout=1s" for name in route.executors]
        return self.enter_context(Nginx(*upstreams, grpc=route.protocol != "webhook"))

    def _note_exit(self, name, doing, since):
        self.exits.append(Exit(name, self.members[name].wait(), doing, since, now()))
