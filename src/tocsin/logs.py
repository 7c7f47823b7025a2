"""Structured logs on standard error: JSON for machines, text for a terminal."""

import logging
import os
import sys
from contextlib import suppress
from typing import Any, TextIO, cast

import structlog
from structlog.typing import Processor


class _StandardError:
    """Drops what cannot be written, since a server must drain even after its terminal has gone."""

    def write(self, text: str) -> None:
        data = text.encode(sys.stderr.encoding, "backslashreplace")
        with suppress(OSError):
            while data:
                data = data[os.write(sys.stderr.fileno(), data) :]

    def flush(self) -> None:
        """Nothing is buffered."""


def configure_logs(log_format: str) -> None:
    text = log_format == "text" or (log_format == "auto" and sys.stderr.isatty())
    # Either way a value is quoted, so that users' text can forge no line and move no cursor.
    renderer: Processor = (
        structlog.dev.ConsoleRenderer(
            colors=sys.stderr.isatty(),
            repr_native_str=True,
            sort_keys=False,
            exception_formatter=structlog.dev.plain_traceback,
        )
        if text
        else structlog.processors.JSONRenderer()
    )
    shared: list[Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
        _plain_times,
    ]
    structlog.configure(
        processors=[*shared, renderer],
        logger_factory=structlog.WriteLoggerFactory(cast(TextIO, _StandardError())),
        cache_logger_on_first_use=True,
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(processor=renderer, foreign_pre_chain=shared)
    )
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)


def _plain_times(logger: object, level: str, fields: Any) -> Any:
    return {k: v.isoformat() if hasattr(v, "isoformat") else v for k, v in fields.items()}
