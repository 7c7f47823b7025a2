"""The pages on commands and on settings, from the same source as `--help`."""

import inspect
from collections.abc import Iterable, Iterator

from cyclopts import App
from cyclopts.argument import Argument
from docstring_parser import parse_from_object

from scripts.reference.markdown import link, table
from tocsin.cli import main
from tocsin.cli.exits import Exit
from tocsin.cli.remote import SHARED_OPTIONS

CLI_INTRO = """\
`tocsin COMMAND --help` shows the same text. `python -m tocsin` is the same command.

## Times and spans

A span is written `10s`, `5m`, `1h30m`, `30d` or `2 hours`. A time is written like one of these:

| written | means |
|---|---|
| `2026-03-01 02:00`, `yesterday 02:00`, `tomorrow 2am` | that time in the schedule's zone, or \
in the local one where there is no schedule |
| `2026-03-01T02:00:00+01:00`, `2026-03-01 02:00 Europe/Paris` | that time in the zone it names |
| `now`, `2h ago`, `in 10m` | counted from now |
| `02:00`, `monday 02:00`, `2h` | the nearest one: past for `why`, `--since`, `--until`, \
`--from`, `--to` and `--due-time`, else to come |
| `2026-03-01`, `yesterday` | the start of that day, or its end for `--to`, `--until` and `--end` |
| either of those two in `tocsin hold` | the next one to come, and the start of a day |

A date such as `03/01/2026` is refused, and so is a time that the clocks skip or repeat.

## Output

Results go to standard output; remarks, progress and errors go to standard error. In a pipe each
row of a list is one line, with no colour. `--json` prints the [API's messages](api.md) under their
field names, with whole numbers as integers. A list is one array."""

SETTINGS_INTRO = """\
Each is a flag of `tocsin serve` and an environment variable. The flag wins. An empty value is
refused. Spans are written `10s`, `5m`, `30d`."""

_SHARED_GROUPS = ("Timing", "Late runs", "Retries", SHARED_OPTIONS.name)


def cli_page() -> Iterator[str]:
    yield from ("# The command line", CLI_INTRO, "## Exit codes")
    meanings = {code.arg_name: code.description or "" for code in parse_from_object(Exit).params}
    yield table(("code", "meaning"), ((str(code.value), meanings[code.name]) for code in Exit))

    yield "## Commands"
    shared: dict[str, dict[str, Argument]] = {group: {} for group in _SHARED_GROUPS}
    for name, command in _commands():
        flags = [] if name == "serve" else _flags(command)
        yield from _section(name, command, flags)
        for flag in flags:
            if group := _shared_group(flag):
                shared[group][flag.name] = flag

    yield "## Shared flags"
    for group, members in shared.items():
        yield f"### {group}"
        if group == SHARED_OPTIONS.name:
            yield "Every command that talks to a server takes these."
        yield _flag_table(members.values())


def settings_page() -> Iterator[str]:
    yield from ("# Server settings", SETTINGS_INTRO)
    rows = (
        (f"`{flag.name}`", _variable(flag), _default(flag), _meaning(flag))
        for flag in _flags(main.load("serve"))
    )
    yield table(("flag", "variable", "default", "meaning"), rows)


def _commands() -> Iterator[tuple[str, App]]:
    for name in _names(main.app):
        command = main.load(name)
        if command.default_command:
            yield name, command
        yield from ((f"{name} {inner}", command[inner]) for inner in _names(command))


def _names(app: App) -> list[str]:
    return [name for name in app if not name.startswith("-")]


def _section(name: str, command: App, flags: list[Argument]) -> Iterator[str]:
    positionals = [flag for flag in flags if flag.field_info.is_positional]
    usage = [_spelling(flag) if flag.required else f"[{_spelling(flag)}]" for flag in positionals]
    yield f"### `tocsin {' '.join([name, *usage])}`"
    yield command.help.strip()
    if name == "serve":
        yield "Its flags are the [settings](settings.md)."
    yield _flag_table(flag for flag in flags if flag.parameter.help and not _shared_group(flag))
    groups = {*map(_shared_group, flags)} - {SHARED_OPTIONS.name}
    if links := [link(group) for group in _SHARED_GROUPS if group in groups]:
        yield f"More flags: {', '.join(links)}."


def _flags(command: App) -> list[Argument]:
    arguments = command.assemble_argument_collection(
        default_parameter=main.app.default_parameter, parse_docstring=True
    )
    return [argument for argument in arguments if argument.show]


def _shared_group(flag: Argument) -> str | None:
    names = (getattr(group, "name", group) for group in flag.parameter.group or ())
    return next((name for name in names if name in _SHARED_GROUPS), None)


def _flag_table(flags: Iterable[Argument]) -> str:
    def row(flag: Argument) -> tuple[str, str]:
        required = "Required." if flag.required and not flag.field_info.is_positional else ""
        notes = [("Default", _default(flag)), ("Or set", _variable(flag))]
        extra = [f"{label} {value}." for label, value in notes if value]
        return f"`{_spelling(flag)}`", " ".join([_meaning(flag), required, *extra])

    return table(("option", "meaning"), map(row, flags))


def _spelling(flag: Argument) -> str:
    if flag.field_info.is_positional:
        return flag.field_info.name.upper()
    if flag.is_flag():
        return flag.name
    kind = "PATH" if "Path" in str(flag.hint) else "CHOICE" if flag.get_choices() else "VALUE"
    return f"{flag.name} {flag.parameter.metavar or kind}"


def _meaning(flag: Argument) -> str:
    choices = ", ".join(f"`{choice}`" for choice in flag.get_choices() or ())
    return f"{flag.parameter.help} {f'One of {choices}.' if choices else ''}"


def _default(flag: Argument) -> str:
    value, show = flag.field_info.default, flag.parameter.show_default
    if value is inspect.Parameter.empty or not value:
        return ""
    return f"`{show(value) if callable(show) else value}`"


def _variable(flag: Argument) -> str:
    return ", ".join(f"`{name}`" for name in flag.parameter.env_var or ())
