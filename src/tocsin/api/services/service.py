"""What a servicer has for the length of one call."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from tocsin.domain.access import Caller, Permit
from tocsin.engine.context import Context
from tocsin.engine.feed import Feed
from tocsin.engine.interruptions import Interruptions
from tocsin.engine.operations.workers import Workers
from tocsin.engine.routes import Router


@dataclass(frozen=True)
class Service:
    context: Context
    feed: Feed
    interruptions: Interruptions
    workers: Workers
    router: Router
    permit: Permit
    reauthenticate: Callable[[], Awaitable[Caller]]
    """Raises if the caller's token has stopped working since the call began."""
