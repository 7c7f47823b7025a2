"""Prints the logs of attempts as they come."""

from collections.abc import Callable

from tocsin.cli.terminal import note
from tocsin.client.connection import Connection
from tocsin.v1.execution_pb2 import StreamLogRequest
from tocsin.wording.logs import PlainLog


async def print_log(
    connection: Connection,
    request: StreamLogRequest,
    before_first: Callable[[], None] = lambda: None,
) -> bool:
    """Says whether there was anything to print."""
    plain, shown, first = PlainLog(), 0, 0
    try:
        async for message in connection.log(request):
            first = first or message.attempt
            if not message.text:
                continue
            if not shown:
                before_first()
            if message.attempt not in (shown, first):
                print(plain.finish(), end="", flush=True)
                note((f"Attempt {message.attempt}:", "bold"))
            shown = message.attempt
            print(plain.add(message.text), end="", flush=True)
    finally:
        print(plain.finish(), end="", flush=True)
    return bool(shown)
