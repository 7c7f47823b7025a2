"""What a servicer has for the length of one call."""

from dataclasses import dataclass

from tocsin.domain.access import Permit
from tocsin.engine.context import Context
from tocsin.engine.feed import Feed
from tocsin.engine.interruptions import Interruptions


@dataclass(frozen=True)
class Service:
    context: Context
    feed: Feed
    interruptions: Interruptions
    permit: Permit
