"""`tocsin serve`. Its flags are the fields of `Settings`, so the two cannot drift apart."""

import inspect
import sys
from dataclasses import Field, fields
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, get_args

from cyclopts import Parameter
from docstring_parser import parse_from_object

from tocsin.cli.values import PATH, SPAN, filled, read_with
from tocsin.settings import Settings


def serve(**given: Any) -> None:
    """Run a server, until SIGTERM or Ctrl-C.

    With no flags it listens on loopback and keeps its data in a private PostgreSQL. To scale,
    start more replicas on the same `--database-url`.
    """
    settings = Settings(**given)

    # structlog loads rich whenever it can, which costs a server megabytes for nothing.
    sys.modules.setdefault("rich", None)  # type: ignore[arg-type]
    import tocsin.app  # Slow to import, and `--help` should not wait for it.

    tocsin.app.serve(settings)


def _flag(setting: Field[Any], meaning: str | None) -> inspect.Parameter:
    kinds = get_args(setting.type) or (setting.type,)
    options = [Parameter(env_var=f"TOCSIN_{setting.name.upper()}", help=meaning)]
    if timedelta in kinds:
        options.append(SPAN)
    elif Path in kinds:
        options.append(PATH)
    elif str in kinds:
        options.append(read_with(filled))
    return inspect.Parameter(
        setting.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=setting.default,
        annotation=Annotated[setting.type, *options],
    )


_meanings = {field.arg_name: field.description for field in parse_from_object(Settings).params}
_flags = [_flag(setting, _meanings[setting.name]) for setting in fields(Settings)]
serve.__signature__ = inspect.Signature(_flags)  # type: ignore[attr-defined]
serve.__annotations__ = {flag.name: flag.annotation for flag in _flags}
