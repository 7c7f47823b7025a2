"""The one place where an error becomes a line on standard error and an exit code."""

import os
import sys
from collections.abc import Callable
from enum import IntEnum

from cyclopts import CycloptsError, UnknownCommandError, UnusedCliTokensError

from tocsin.domain.errors import StartupError, TocsinError
from tocsin.wording.printable import printable

_MOST_LISTED = 20


class Exit(IntEnum):
    OK = 0
    """It was done."""
    FAILED = 1
    """A run did not succeed, or `diff` found drift."""
    INVALID = 2
    """The command line, a value or a file is wrong."""
    NOT_FOUND = 3
    """It does not exist, or you may not see it."""
    CONFLICT = 4
    """The id is taken, someone else edited it first, or its state does not allow this."""
    DENIED = 5
    """The token is missing, is not valid, or does not allow this."""
    UNAVAILABLE = 6
    """The server could not be reached or did not answer in time. Trying again may work."""
    CANNOT_START = 7
    """A server or an executor cannot start as it is set up."""
    BUG = 70
    """A fault in Tocsin. Set `TOCSIN_TRACEBACK=1` to see where."""
    INTERRUPTED = 130
    """Ctrl-C."""
    CLOSED_PIPE = 141
    """Whatever was reading the output stopped, as `head` does."""


class Stop(TocsinError):
    """Ends a command with this message and exit code."""

    def __init__(self, message: str, code: Exit) -> None:
        super().__init__(message)
        self.code = code


def run_to_exit_code(command: Callable[[], int | None]) -> int:
    try:
        code = command() or Exit.OK
        sys.stdout.flush()
    except (Exception, KeyboardInterrupt, BaseExceptionGroup) as error:
        if os.environ.get("TOCSIN_TRACEBACK"):
            raise
        code, message = _judge(error)
        if code is Exit.CLOSED_PIPE:
            # Python flushes once more as it exits, and would complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, TocsinError) and error.parts[1:]:
            for part in error.parts[:_MOST_LISTED]:
                print(printable(str(part)), file=sys.stderr)
            count = f"over {_MOST_LISTED}" if error.parts[_MOST_LISTED:] else len(error.parts)
            message = f"{count} problems, listed above"
        if message:
            print(f"tocsin: {printable(message)}", file=sys.stderr)
    return code


def _judge(error: BaseException) -> tuple[Exit, str]:
    match error:
        case BaseExceptionGroup():
            return _judge(error.exceptions[0])
        case KeyboardInterrupt():
            return Exit.INTERRUPTED, ""
        case BrokenPipeError():
            return Exit.CLOSED_PIPE, ""
        case Stop():
            return error.code, str(error)
        case StartupError():
            return Exit.CANNOT_START, str(error)
        case TocsinError():
            return Exit.INVALID, str(error)
        case UnusedCliTokensError(unused_tokens=[first, *_]):
            return Exit.INVALID, f"did not expect {first!r}: a value with spaces needs quotes"
        case UnknownCommandError(unused_tokens=[first, *_]) if first.startswith("-"):
            return Exit.INVALID, f"{first.partition('=')[0]} goes after the command's name"
        case UnknownCommandError(unused_tokens=["help", *_]):
            return Exit.INVALID, "for help, add --help to any command, or run `tocsin --help`"
        case CycloptsError():
            return Exit.INVALID, " ".join(str(error).split())
        case UnicodeEncodeError():
            return Exit.INVALID, f"{error.object[:80]!a} cannot be written as {error.encoding}"
        case OSError(filename=filename, strerror=str(cause)):
            return Exit.INVALID, f"{filename}: {cause}" if filename else cause
    return Exit.BUG, f"unexpected {error!r}; set TOCSIN_TRACEBACK=1 to see where it came from"
