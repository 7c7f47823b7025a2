"""An agent and a server on two hosts, which are network namespaces of the test's own."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

from tests.files.commands import ADMIN, Machine
from tests.support import clean_environment, eventually, sql
from tests.support.tools import require

LISTENING = "0A"


class Host:
    """It lasts while its `cat` has input, so it cannot outlive the test."""

    def __init__(self, stack, *unshare):
        command = [*unshare, "--net", "sh", "-c", "echo; exec cat"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        holder = stack.enter_context(subprocess.Popen(command, **pipes))
        assert holder.stdout.readline(), "this machine allows no network namespaces"
        self.pid = holder.pid
        user = ["--user", "--preserve-credentials"] if os.geteuid() else []
        self.enter = [require("nsenter"), f"--target={self.pid}", "--net", *user]

    def ip(self, *lines):
        command = [*self.enter, require("ip"), "-batch", "-"]
        subprocess.run(command, input="\n".join(lines), text=True, check=True)

    def socket_states(self):
        tables = (Path(f"/proc/{self.pid}/net/{name}") for name in ("tcp", "tcp6"))
        lines = [line for it in tables if it.exists() for line in it.read_text().splitlines()[1:]]
        return {line.split()[3] for line in lines}


def test_a_job_survives_restarts_of_the_server_and_the_agent(tmp_path, database_url, start_server):
    with ExitStack() as stack:
        centre = Host(stack, require("unshare"), *(["--map-root-user"] if os.geteuid() else []))
        edge = Host(stack, *centre.enter, require("unshare"))
        centre.ip(f"link add wire type veth peer name wire netns {edge.pid}", "link set lo up")
        centre.ip("address add 192.0.2.1/30 dev wire", "link set wire up")
        edge.ip("address add 192.0.2.2/30 dev wire", "link set wire up")
        # A socket in the file system is the way to PostgreSQL from another network.
        ((sockets,),), url = (
            sql(database_url, "SHOW unix_socket_directories"),
            urlsplit(database_url),
        )
        server = start_server(
            database_url=f"postgresql://tocsin@{url.path}?host={sockets}&port={url.port}",
            listen="192.0.2.1:7420",
            admin_token=ADMIN,
            launcher=centre.enter,
        )

        def tocsin(*arguments):
            variables = clean_environment(TOCSIN_SERVER=server.address, TOCSIN_TOKEN=ADMIN)
            command = [*centre.enter, sys.executable, "-m", "tocsin", *arguments]
            return subprocess.check_output(command, env=variables, text=True)

        tocsin("behavior", "register", "backup", "--worker")
        tocsin("grant", "set", "edge", "execute", "--behavior", "backup", "--entity", "edge")
        token = tocsin("token", "create", "edge").strip()
        machine = stack.enter_context(Machine(tmp_path, server, "edge"))
        steps = (f"echo {n} | tee -a steps; wait_for {n}" for n in range(4))
        machine.write(backup="; ".join(steps) + "; seq 10000")

        def start_agent():
            return machine.start("--entity", "edge", launcher=edge.enter, TOCSIN_TOKEN=token)

        def step(number):
            machine.signal(str(number - 1))
            eventually(lambda: len(machine.read("steps")) > number)

        agent = start_agent()
        tocsin("behavior", "invoke", "backup", "--entity", "edge")
        step(0)
        assert edge.socket_states()
        assert LISTENING not in edge.socket_states()
        server.kill()
        step(1)
        agent.kill()
        step(2)
        server.start()
        start_agent()
        step(3)
        machine.signal("3")
        eventually(lambda: not machine.spooled())

        (execution,) = json.loads(tocsin("execution", "list", "--json"))
        assert execution["state"].endswith("SUCCEEDED")
        assert len(execution["attempts"]) == 1
        assert machine.read("steps") == ["0", "1", "2", "3"]
        log = tocsin("execution", "logs", execution["execution_id"])
        assert log.split() == [*map(str, range(4)), *map(str, range(1, 10_001))]
