"""Real PostgreSQL, real servers and a scriptable executor, for tests, the chaos run and benchmarks.

Only `tools` needs pytest. The fixtures that wrap the rest are in `tests/conftest.py`.
"""

from tests.support.api import Api
from tests.support.executor import Call, Executor, accept, block, fail, succeed
from tests.support.ports import free_port
from tests.support.postgres import Postgres, sql
from tests.support.server import Server, ServerExited, clean_environment
from tests.support.waiting import PATIENCE, eventually
from tocsin.client.forks import turn_off_grpc_handlers

# Root starts PostgreSQL as another user. gRPC's handlers can crash the child of that fork.
turn_off_grpc_handlers()

__all__ = [
    "PATIENCE",
    "Api",
    "Call",
    "Executor",
    "Postgres",
    "Server",
    "ServerExited",
    "accept",
    "block",
    "clean_environment",
    "eventually",
    "fail",
    "free_port",
    "sql",
    "succeed",
]
