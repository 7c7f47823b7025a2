"""`tocsin import crontab` and `tocsin import vcf`."""

import secrets
import shlex
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from tocsin.cli.json_output import print_json
from tocsin.cli.table import Row, table
from tocsin.cli.terminal import say
from tocsin.cli.values import Json, Text, filled, read_with
from tocsin.client.replicas import split_address
from tocsin.command_executor.config import DEFAULT_LISTEN
from tocsin.domain.errors import Invalid
from tocsin.domain.zones import load_zone
from tocsin.files.source import Problems
from tocsin.files.writing import to_yaml
from tocsin.importers.from_cron import SECRET_FILE, CronImport
from tocsin.importers.from_vcf import import_vcf
from tocsin.importers.output import Imported, create_private, write_all
from tocsin.wording.values import counted

app = App(name="import", help="Convert crontabs or VCF Automation schedules.")


def _address(text: str) -> str:
    try:
        split_address(text)
    except ValueError as error:
        raise Invalid(str(error)) from None
    return text


@app.command
def crontab(
    *files: Path,
    out: Path,
    user: Annotated[Text, read_with(filled)] = None,
    system: bool = False,
    zone: Annotated[Text, read_with(lambda name: load_zone(name).key)] = None,
    address: Annotated[str, read_with(_address), Parameter(metavar="HOST:PORT")] = DEFAULT_LISTEN,
    force: bool = False,
    json: Json = False,
) -> None:
    """Write `schedules.yaml` for `apply`, `commands.yaml` for `executor`, and their secret.

    Parameters
    ----------
    files
        Crontabs of users or of the system. `-` is standard input.
    out
        The folder to write to.
    user
        They are this user's crontabs. Default: the owner of each file.
    system
        They have a user column, as `/etc/crontab` has. Default: each file's place and content tell.
    zone
        The zone of jobs without `CRON_TZ`. Default: this machine's.
    address
        Where the executor listens and the server calls it.
    force
        Replace the two YAML files if they exist. The secret is kept.
    json
        Print JSON.
    """
    if user and system:
        raise Invalid("--user and --system exclude each other: a system crontab names its users")
    imported = CronImport(address=address, time_zone=zone)
    with Problems() as problems:
        for path in dict.fromkeys(files):
            with problems.gathered():
                imported.add_file(path, user=user, system=system)
    commands = {"listen": address, "secret": {"file": SECRET_FILE}, "commands": imported.commands}
    texts = {"schedules.yaml": imported.as_yaml(), "commands.yaml": to_yaml(commands)}
    write_all(out, texts, force=force)
    _make_secret(out)
    if not json:
        _show_jobs(imported)
    _report(imported, [out / name for name in (*texts, SECRET_FILE)], json)
    if not json:
        say("  ", shlex.join(["tocsin", "executor", "--commands", str(out / "commands.yaml")]))
        say("Then take these jobs out of cron, or they will run twice.")


@app.command
def vcf(*files: Path, out: Path, force: bool = False, json: Json = False) -> None:
    """Write `schedules.yaml` for `apply` from VCF Automation's schedules and webhook behaviors.

    Parameters
    ----------
    files
        JSON: request bodies, stored entities, or lists or pages of them. `-` is standard input.
    out
        The folder to write to.
    force
        Replace the file if it exists.
    json
        Print JSON.
    """
    imported = import_vcf(files)
    write_all(out, {"schedules.yaml": imported.as_yaml()}, force=force)
    _report(imported, [out / "schedules.yaml"], json)


def _make_secret(out: Path) -> None:
    """One that exists is kept: a server and a running executor may hold it."""
    ignore = out / ".gitignore"
    rules = ignore.read_bytes() if ignore.exists() else b""
    if SECRET_FILE.encode() not in rules.split():
        with ignore.open("a") as file:
            file.write(f"\n{SECRET_FILE}\n" if rules[-1:].strip() else f"{SECRET_FILE}\n")
    if not (out / SECRET_FILE).exists():
        create_private(out / SECRET_FILE, f"{secrets.token_urlsafe(32)}\n")


def _show_jobs(imported: CronImport) -> None:
    rows = []
    for schedule in imported.schedules:
        name = schedule["schedule_id"]
        cells = [name, schedule["cron"], schedule["time_zone"], imported.commands[name]["user"]]
        rows.append(Row([*cells, str(imported.places[name])]))
    table(["ID", "CRON", "ZONE", "USER", "FROM"], rows)
    say()


def _report(imported: Imported, paths: list[Path], json: bool) -> None:
    counts = {"schedules": len(imported.schedules), "behaviors": len(imported.behaviors)}
    if json:
        account = {"left_out": imported.left_out, "remarks": imported.remarks}
        print_json({"files": list(map(str, paths)), **counts, **account})
        return
    schedules, behaviors = (counted(count, name[:-1]) for name, count in counts.items())
    say(f"Imported {schedules} and {behaviors} into {', '.join(map(str, paths))}.")
    if imported.left_out:
        say((f"Not imported: {imported.left_out:,}, for the reasons above.", "bold yellow"))
    say("After a review, run:")
    say("  ", shlex.join(["tocsin", "apply", str(paths[0])]))
