"""`tocsin import crontab` and `tocsin import vcf`."""

import shlex
import socket
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from tocsin.cli.json_output import print_json
from tocsin.cli.table import Row, table
from tocsin.cli.terminal import note, say
from tocsin.cli.values import Json, Text, filled, read_with
from tocsin.client.replicas import split_address
from tocsin.command_executor.config import DEFAULT_LISTEN, entity_id
from tocsin.delivery.email_addresses import server_of
from tocsin.domain.behavior import EmailExecutor
from tocsin.domain.errors import Invalid
from tocsin.domain.zones import load_zone
from tocsin.importers.cron_mail import PASSWORD_VARIABLE, logs_in
from tocsin.importers.from_cron import CronImport, has_secret
from tocsin.importers.from_vcf import import_vcf
from tocsin.importers.output import Imported, write_all
from tocsin.wording.values import counted

app = App(name="import", help="Convert crontabs or VCF Automation schedules.")


def _address(text: str) -> str:
    try:
        split_address(text)
    except ValueError as error:
        raise Invalid(str(error)) from None
    return text


def _smtp_url(text: str) -> str:
    server_of(EmailExecutor(smtp_url=text, from_address=""))
    return text


@app.command
def crontab(
    *files: Path,
    out: Path,
    user: Annotated[Text, read_with(filled)] = None,
    system: bool = False,
    zone: Annotated[Text, read_with(lambda name: load_zone(name).key)] = None,
    entity: Annotated[Text, read_with(entity_id)] = None,
    address: Annotated[Text, read_with(_address), Parameter(metavar="HOST:PORT")] = None,
    smtp: Annotated[Text, read_with(_smtp_url), Parameter(metavar="URL")] = None,
    force: bool = False,
    json: Json = False,
) -> None:
    """Write `schedules.yaml` for `apply`, and `commands.yaml` for `executor`.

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
    entity
        The name by which the server reaches the agent. Default: this machine's.
    address
        Have the executor listen here, with a secret, instead of connecting out as an agent.
        Default: 127.0.0.1:7430 if the folder has such a secret from an earlier import.
    smtp
        A mail server, such as `smtp://user@host`. With it, each `MAILTO` becomes an alert.
    force
        Replace the two YAML files if they exist. A secret is kept.
    """
    if user and system:
        raise Invalid("--user and --system exclude each other: a system crontab names its users")
    if entity and address:
        raise Invalid("--entity and --address exclude each other: only an agent has an entity")
    # The jobs' ids depend on the executor, so importing again must not change its kind unasked.
    if not (entity or address) and has_secret(out):
        address = DEFAULT_LISTEN
    entity = entity or socket.gethostname()
    imported = CronImport(note, address=address, entity=entity, time_zone=zone, smtp_url=smtp)
    imported.add_files(files, user=user, system=system)
    paths = imported.write(out, force=force)
    if not json:
        _show_jobs(imported)
    _report(imported, paths, json)
    if not json:
        say("  ", shlex.join(["tocsin", "executor", "--commands", str(paths[1])]))
        if smtp and imported.alerts and logs_in(smtp):
            say(f"The first needs the mail server's password in {PASSWORD_VARIABLE}.")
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
    """
    imported = import_vcf(files, note)
    _report(imported, write_all(out, {"schedules.yaml": imported.as_yaml()}, force=force), json)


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
    if imported.alerts:
        counts["alerts"] = len(imported.alerts)
    if json:
        account = {"left_out": imported.left_out, "remarks": imported.remarks}
        print_json({"files": list(map(str, paths)), **counts, **account})
        return
    *others, last = (counted(count, name[:-1]) for name, count in counts.items())
    say(f"Imported {', '.join(others)} and {last} into {', '.join(map(str, paths))}.")
    if imported.left_out:
        say((f"Not imported: {imported.left_out:,}, for the reasons above.", "bold yellow"))
    say("After a review, run:")
    say("  ", shlex.join(["tocsin", "apply", str(paths[0])]))
