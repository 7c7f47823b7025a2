"""The table of commands. Each is named by its import path, so `--help` loads none of them."""

import os
import re
import sys
from inspect import getdoc
from io import TextIOWrapper
from typing import NoReturn

from cyclopts import App, Group, Parameter

from tocsin.cli.exits import run_to_exit_code
from tocsin.client.forks import turn_off_grpc_handlers

_COMMANDS = {
    "Start here": {
        "demo": ("demo.command:demo", "See Tocsin run, retry and recover, in half a minute."),
        "serve": ("serve:serve", "Run a server."),
        "preview": ("preview:preview", "Say when a schedule would run. Needs no server."),
    },
    "Define and run": {
        "behavior": ("behaviors:app", "Register and invoke the things that can be run."),
        "schedule": ("schedules.commands:app", "Create, list, change and trigger schedules."),
        "calendar": ("calendars:app", "Keep holidays and other dates on which nothing runs."),
        "execution": ("executions:app", "List runs, wait for them and cancel them."),
        "executor": ("executor:executor", "Run the commands in a file for a server."),
    },
    "Keep schedules in files": {
        "apply": ("files.commands:apply", "Make the server match the files."),
        "diff": ("files.commands:diff", "Show where the server differs from the files."),
        "export": ("files.commands:export", "Write the server's definitions as a file."),
        "import": ("imports:app", "Convert crontabs or VCF Automation schedules."),
    },
    "Operate": {
        "status": ("status:status", "Say how things stand, and what needs attention."),
        "worker": ("workers:app", "List the workers that ask for runs."),
        "alert": ("alerts:app", "Be told when schedules fail, miss runs or recover."),
        "watch": ("watch:watch", "Follow runs as they happen."),
        "why": ("why:why", "Say what a schedule did at some time, or why it did nothing."),
        "audit": ("audit:audit", "List who changed what, and when."),
        "hold": ("hold:hold", "Stop scheduled runs from starting: all, or some."),
        "forecast": ("forecast:forecast", "Say what would run and what would be skipped."),
        "release": ("hold:release", "End a hold."),
    },
    "Set up": {
        "token": ("tokens:app", "Create and revoke API tokens."),
        "namespace": ("namespaces:app", "Give a team a part of its own."),
        "grant": ("grants:app", "Say who may use a schedule, a behavior or a namespace."),
        "upgrade-postgres": (
            "upgrade_postgres:upgrade_postgres",
            "Move the private database to a newer PostgreSQL.",
        ),
        "completion": ("completion:completion", "Print a script that makes Tab complete."),
    },
}


def _version() -> str:
    from importlib.metadata import version

    return f"tocsin {version('tocsin')}"


app = App(
    name="tocsin",
    help="A scheduler service that accounts for every due time.",
    version=_version,
    help_format="plaintext",  # Loading the Markdown renderer would double the time of `--help`.
    default_parameter=Parameter(
        negative=(), json_dict=False, json_list=False, show_default=lambda value: value or None
    ),
    print_error=False,
    exit_on_error=False,
    suppress_keyboard_interrupt=False,
    result_action="return_value",
)
for title, commands in _COMMANDS.items():
    group = Group.create_ordered(title)
    for place, (name, (path, summary)) in enumerate(commands.items()):
        app.command(f"tocsin.cli.{path}", name=name, help=summary, group=group, sort_key=place)
app["--help"].group = app["--version"].group = group


def load(name: str) -> App:
    """Swaps the summaries for docstrings, with lines joined so that help can wrap them to fit."""
    top = app[name]
    for command in (top, *top.subapps):
        if command.default_command:
            prose = getdoc(command.default_command) or ""
            command.help = re.sub(r"(?<!\n)\n(?!\n)", " ", prose.partition("\nParameters\n")[0])
    return top


def _run() -> int | None:
    # gRPC would print its own account of an error that the command reports anyway.
    os.environ.setdefault("GRPC_VERBOSITY", "ERROR")
    turn_off_grpc_handlers()
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if sys.argv[1:] and sys.argv[1] in app and not sys.argv[1].startswith("-"):
        load(sys.argv[1])
    code: int | None = app(sys.argv[1:])
    return code


def main() -> NoReturn:
    sys.exit(run_to_exit_code(_run))
