"""Copies what a handler logs to its attempt's log."""

import logging
from contextvars import ContextVar

from tocsin.client.kit.outcomes import log
from tocsin.client.kit.run import Run

FORMAT = "%(asctime)s %(levelname)s %(message)s"

current_run: ContextVar[Run | None] = ContextVar("current_run", default=None)


class _ToCurrentRun(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Of the kit's own lines, only a handler's traceback says more than its outcome does.
        if (run := current_run.get()) and (record.name != log.name or record.exc_info):
            try:
                run.write(self.format(record) + "\n")
            except Exception:
                self.handleError(record)


_HANDLER = _ToCurrentRun()
_HANDLER.setFormatter(logging.Formatter(FORMAT))


def capture_logs() -> None:
    """Python drops INFO by default. It is let through, but not to the root's other handlers."""
    root = logging.getLogger()
    if not root.handlers and logging.lastResort:
        root.addHandler(logging.lastResort)
    if root.level == logging.WARNING:
        root.setLevel(logging.INFO)
        for handler in set(root.handlers) - {_HANDLER}:
            handler.addFilter(_passes_by_default)
    root.addHandler(_HANDLER)


def _passes_by_default(record: logging.LogRecord) -> bool:
    logger = logging.getLogger(record.name)
    while logger.parent and not logger.level:
        logger = logger.parent
    return bool(logger.parent) or logger.level != logging.INFO or record.levelno >= logging.WARNING
