"""A machine with a commands file, on which executors come and go."""

import json
import subprocess
from contextlib import ExitStack

from tests.files.processes import running
from tests.support import eventually, free_port
from tests.support.waiting import PATIENCE
from tocsin.v1.behavior_pb2 import RegisterBehaviorRequest
from tocsin.v1.execution_pb2 import InvokeBehaviorRequest, StreamLogRequest, WaitExecutionRequest

ADMIN = "an-admin-token-for-these-tests"
SECRET = "the-executors-secret"

# It also ends by itself, so that a failing test leaves nothing behind.
WAIT = "wait_for() { for _ in $(seq 1200); do [ -e $1 ] && return; sleep .1; done; exit 9; }; "


def has_ended(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] in ("", "Z")


class Machine(ExitStack):
    """Commands run in `folder`, and can `wait_for FILE`. With `entity`, executors are agents."""

    def __init__(self, folder, server, entity=None):
        super().__init__()
        self.folder, self.server, self.entity = folder, server, entity
        self.address = f"127.0.0.1:{free_port()}"
        self.file = folder / "commands.json"

    def write(self, **runs):
        head = {} if self.entity else {"listen": self.address, "secret": {"env": "KEY"}}
        commands = {name: {"run": WAIT + run, "directory": "."} for name, run in runs.items()}
        self.file.write_text(json.dumps(head | {"commands": commands}))
        self.file.chmod(0o644)

    def register(self, name, **options):
        reach = {"grpc": {"address": self.address}, "secret": SECRET}
        behavior = {"behavior_id": name, **({"worker": {}} if self.entity else reach), **options}
        self.server.api.behaviors.RegisterBehavior(RegisterBehaviorRequest(behavior=behavior))

    def start(self, *flags, **options):
        command = ("executor", "--commands", self.file, "--server", self.server.address)
        variables = {"KEY": SECRET, "XDG_STATE_HOME": str(self.folder / "state")}
        process = self.enter_context(
            running(*command, "--grace", "0s", *flags, **variables, **options)
        )
        process.wait_for("working on" if self.entity else "serving")
        return process

    def invoke(self, name, entity=None):
        request = InvokeBehaviorRequest(behavior_id=name, entity_id=entity or self.entity)
        return self.server.api.executions.InvokeBehavior(request).execution.execution_id

    def outcome(self, execution_id):
        request = WaitExecutionRequest(execution_id=execution_id)
        return self.server.api.executions.WaitExecution(request, timeout=PATIENCE).execution

    def log(self, execution_id):
        pieces = self.server.api.executions.StreamLog(StreamLogRequest(execution_id=execution_id))
        return "".join(piece.text for piece in pieces)

    def read(self, name):
        """The words in a file, once a command has written some."""
        path = self.folder / name
        return eventually(lambda: path.exists() and path.read_text().split(), what=name)

    def signal(self, name):
        (self.folder / name).touch()

    def spooled(self):
        return list(self.folder.glob("state/tocsin/spool/*/*"))
