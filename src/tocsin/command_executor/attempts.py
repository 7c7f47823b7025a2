"""The kit's handlers: one starts a command, and one follows it to its outcome."""

import errno
import json
import os
import time
from typing import Any

from tocsin.client.kit.outcomes import Failure
from tocsin.client.kit.run import ExternalWork, Run
from tocsin.command_executor.config import Command
from tocsin.command_executor.launching import launch_of
from tocsin.command_executor.output_file import OutputFile
from tocsin.command_executor.spool import AttemptFolder, Spool
from tocsin.command_executor.supervisor import RESULT_BYTES, Ending
from tocsin.domain.errors import Invalid
from tocsin.domain.limits import ERROR_BYTES

_OUTPUT_BYTES_IN_RESULT = 8192
_OUTPUT_BYTES_IN_ERROR = ERROR_BYTES - 200
_LONGEST_DROPPED_LINE = 200
_SECONDS_BETWEEN_READS = 0.2


def run_command(spool: Spool, command: Command, run: Run) -> dict[str, Any]:
    try:
        folder = spool.add(run.request, launch_of(command, run))
    except Invalid as error:
        raise Failure(str(error), permanent=True) from None
    except OSError as error:
        raise Failure(f"cannot start the command: {error}") from None
    run.external = ExternalWork(on_reported=folder.remove)
    return follow_command(folder, run.external, run)


def follow_command(folder: AttemptFolder, work: ExternalWork, run: Run) -> dict[str, Any]:
    """Blocks until the command's shell ends. What that left in the background goes on."""
    while True:
        try:
            return _follow(folder, work, run)
        except OSError as error:
            # The command is going on, so this executor's shortage of files must not fail it.
            if error.errno not in (errno.EMFILE, errno.ENFILE):
                message = f"cannot follow the command: {error}"
                raise Failure(message, outcome_unknown=True) from None
        time.sleep(_SECONDS_BETWEEN_READS)


def _follow(folder: AttemptFolder, work: ExternalWork, run: Run) -> dict[str, Any]:
    with folder.output() as output:
        offset, is_over = 0, False
        while not is_over:
            is_over = folder.wait(_SECONDS_BETWEEN_READS, stop=run.cancelled)
            for data, start in output.read_from(offset):
                run.write(data, start)
                offset = start + len(data)
        ending = folder.ending()
        if ending and not (ending["cause"] == "stopped" and run.cancelled):
            work.end = time.monotonic() - max(0, time.time() - ending["time"])
        if failure := _failure(ending, _last(output, _OUTPUT_BYTES_IN_ERROR).strip()):
            raise failure
        plain = {"exit_status": 0, "output": _last(output, _OUTPUT_BYTES_IN_RESULT)}
    try:
        return _json_object(written) if (written := folder.result()).strip() else plain
    except (ValueError, RecursionError) as error:
        # The work is done: a failure now would have it done again.
        return plain | {"note": f"dropped what it wrote to $TOCSIN_RESULT_FILE: {error}"}


def _failure(ending: Ending | None, output: str) -> Failure | None:
    said = f": {output}" if output else ""
    match ending:
        case {"cause": "exited", "status": 0}:
            return None
        case {"cause": "exited", "status": int(status)}:
            how = f"exit status {status}" if status > 0 else f"ended by signal {-status}"
            return Failure(how + said)
        case {"cause": "too large"}:
            message = "the arguments are too large for a command's environment: Linux takes 128 KiB"
            return Failure(message, permanent=True)
        case {"cause": "not started", "status": int(number)}:
            return Failure(f"cannot start the command: {os.strerror(number)}")
        case {"cause": "timed out"}:
            return Failure(f"the command timed out{said}", outcome_unknown=True)
        case {"cause": "stopped"}:
            return Failure(f"the command was stopped{said}", outcome_unknown=True)
    message = "the command's end was not recorded: the machine or its supervisor went down"
    return Failure(message + said, outcome_unknown=True)


def _json_object(written: bytes) -> dict[str, Any]:
    if len(written) > RESULT_BYTES:
        raise ValueError("it is over 256 KiB")
    if not isinstance(value := json.loads(written), dict):
        raise ValueError("it is not a JSON object")
    return value


def _last(output: OutputFile, size: int) -> str:
    """At most `size` bytes of UTF-8, and a mark if there was more."""
    text = output.last(2 * size).decode(errors="replace").replace("\0", "\ufffd")
    if len(text.encode()) <= size:
        return text
    kept = text.encode()[-size:].decode(errors="ignore")
    broken_line = kept.find("\n", 0, _LONGEST_DROPPED_LINE)
    return "…" + kept[max(broken_line, 0) :]
