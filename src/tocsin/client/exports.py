"""What `tocsin.client` offers, besides the enums, records and keywords that the protos give."""

from tocsin.client.arguments import Arguments
from tocsin.client.client import Client
from tocsin.client.connection import Connection
from tocsin.client.errors import CallError, FieldViolation
from tocsin.client.kit.executor import Executor
from tocsin.client.kit.fake_run import FakeRun
from tocsin.client.kit.outcomes import Failure
from tocsin.client.kit.run import Run
from tocsin.client.kit.worker import Worker
from tocsin.client.sync.client import SyncClient
from tocsin.client.sync.connection import SyncConnection
from tocsin.client.sync.watch import SyncWatch
from tocsin.client.tls import Tls
from tocsin.client.watch import Watch

__all__ = [
    "Arguments",
    "CallError",
    "Client",
    "Connection",
    "Executor",
    "Failure",
    "FakeRun",
    "FieldViolation",
    "Run",
    "SyncClient",
    "SyncConnection",
    "SyncWatch",
    "Tls",
    "Watch",
    "Worker",
]
