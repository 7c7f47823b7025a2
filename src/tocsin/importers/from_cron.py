"""Turns the jobs of crontabs into behaviors, schedules and the executor's commands."""

import hashlib
import re
import secrets
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tzlocal

from tocsin.domain.errors import Checks, Invalid
from tocsin.domain.zones import load_zone
from tocsin.files.source import Place
from tocsin.files.writing import to_yaml
from tocsin.importers.accounts import is_account
from tocsin.importers.cron_mail import Mailing, mailing_of
from tocsin.importers.cron_timing import read_timing
from tocsin.importers.crontab import (
    CronEntry,
    CronSetting,
    has_double_backslash,
    read_crontab,
    split_flags,
    split_input,
)
from tocsin.importers.output import Imported, create_private, write_all
from tocsin.importers.owners import is_in_cron_d, owner_of
from tocsin.importers.programs import main_program

_SECRET_FILE = "executor.secret"

# Cron never retries or stops a job, starts it even while its last run goes on, and makes up
# five minutes at most.
_BEHAVIOR_AS_IN_CRON = {"timeout": "365d", "retry_policy": {"max_retries": 0}}
_SCHEDULE_AS_IN_CRON = {"overlap": "ALLOW", "max_delay": "5m"}

_NO_EFFECT = {
    "RANDOM_DELAY": "it does not carry over; give the schedules a `jitter`",
    "START_HOURS_RANGE": "it does not carry over",
    "LOGNAME": "it is always the job's user, as in cron",
}
_MAIL_AS_ALERT = (
    "MAILTO becomes an alert, which mails failures, missed runs and recoveries. "
    "The output of a job that succeeds is not mailed: `tocsin execution logs` shows it"
)
_MAIL_NEEDS_SERVER = (
    "MAILTO needs a mail server to become an alert: add --smtp smtp://USER@HOST, "
    "or --smtp smtp+insecure://localhost if the server's machine relays mail"
)
_FLAGS = {
    "n": "-n, which asks for mail only on failure, has no effect: alerts mail nothing else",
    "q": "-q, which keeps the job out of cron's log, has no effect: every run is recorded",
    "s": "-s, which asks for one run at a time, becomes `overlap: SKIP`",
}


@dataclass
class CronImport(Imported):
    address: str | None = None
    """Where the executor listens. Without one it is an agent, which serves `entity`."""
    entity: str = ""
    time_zone: str | None = None
    smtp_url: str | None = None
    commands: dict[str, dict[str, Any]] = field(default_factory=dict)
    places: dict[str, Place] = field(default_factory=dict)
    _mailings: set[Mailing] = field(default_factory=set)
    _uses: Counter[str] = field(default_factory=Counter)

    def add_files(self, paths: Iterable[Path], *, user: str | None, system: bool) -> None:
        with Checks() as check:
            for path in dict.fromkeys(paths):
                with check.gathered():
                    self._add_file(path, user, system)

    def write(self, out: Path, *, force: bool) -> list[Path]:
        """Returns the file for `apply`, the one for `executor`, and that of any secret."""
        config: dict[str, Any] = {"entity": self.entity}
        if self.address:
            config = {"listen": self.address, "secret": {"file": _SECRET_FILE}}
        commands = to_yaml(config | {"commands": self.commands})
        paths = write_all(
            out, {"schedules.yaml": self.as_yaml(), "commands.yaml": commands}, force=force
        )
        if not self.address:
            return paths
        _make_secret(out)
        return [*paths, out / _SECRET_FILE]

    def _add_file(self, path: Path, user: str | None, system: bool) -> None:
        if is_in_cron_d(path) and not system and not re.fullmatch(r"[\w-]+", path.name, re.ASCII):
            cause = "Debian's cron skips a file with such a name; --system takes it all the same"
            self.leave_out(Place(path, 1), cause)
            return
        lines = read_crontab(path)
        jobs = [line for line in lines if isinstance(line, CronEntry)]
        owner = None if system or not jobs else user or owner_of(path, jobs)
        settings: dict[str, CronSetting] = {}
        with Checks() as check:
            for line in lines:
                with check.gathered():
                    if isinstance(line, CronEntry):
                        self._add_job(line, owner, settings)
                    else:
                        self._remark_on(line)
                        settings[line.name] = line

    def _remark_on(self, setting: CronSetting) -> None:
        if setting.name in _NO_EFFECT and setting.value:
            self.remark(setting.place, f"{setting.name} has no effect: {_NO_EFFECT[setting.name]}")
        elif setting.name == "MAILTO" and setting.value:
            self.remark(setting.place, _MAIL_AS_ALERT if self.smtp_url else _MAIL_NEEDS_SERVER)
        elif setting.name == "TZ":
            self.remark(setting.place, "TZ reaches the commands, but CRON_TZ sets when they run")
        elif setting.name == "CRON_TZ" and setting.value:
            cause = f"CRON_TZ puts the jobs below in {self._zone(setting)}, as in cronie"
            self.remark(setting.place, f"{cause}; Debian's cron ignores it and uses the machine's")
        self._remark_on_spaces(setting.place, setting.name + setting.value)

    def _remark_on_spaces(self, place: Place, text: str) -> None:
        for odd in sorted({c for c in text if unicodedata.category(c) in ("Zs", "Cf")} - {" "}):
            cause = f"this has a {unicodedata.name(odd).lower()} (U+{ord(odd):04X})"
            self.remark(
                place, f"{cause}, which is part of a word here as it was in cron: retype it"
            )

    def _command(self, job: CronEntry, text: str) -> tuple[str, str]:
        """What the shell gets, and its standard input."""
        self._remark_on_spaces(job.place, text)
        if job.is_supercronics:
            return text, ""
        run, stdin = split_input(text)
        if stdin:
            cause = "the command ends at % and the rest is its input, as in Debian's cron"
            others = "BusyBox and supercronic pass it on"
            self.remark(job.place, f"{cause} ({others}); write \\% for a percent sign")
        if has_double_backslash(text):
            cause = "\\\\ becomes one backslash, as in Debian's and FreeBSD's cron"
            self.remark(job.place, f"{cause}; cronie, BusyBox and supercronic keep both")
        return run, stdin

    def _add_job(self, job: CronEntry, owner: str | None, settings: dict[str, CronSetting]) -> None:
        user, rest = (owner, job.rest) if owner else _split_user(job)
        if job.timing == "@reboot":
            self.leave_out(job.place, "@reboot is no time: leave it in cron, or make it a service")
            return
        try:
            timing = read_timing(job.timing)
        except Invalid as error:
            self.leave_out(job.place, error)
            return
        flags, text = split_flags(rest)
        if text.startswith("-"):
            raise job.place.problem("a command cannot start with -: the flags are -n, -q and -s")
        for remark in (*timing.remarks, *(_FLAGS[flag] for flag in sorted(flags))):
            self.remark(job.place, remark)
        run, stdin = self._command(job, text)
        if not run.strip():
            raise job.place.problem("this has no command")
        if not is_account(user):
            self.remark(job.place, f"this machine has no user {user!r}, which the executor needs")
        zone = self._zone(settings.get("CRON_TZ"))
        crontab = owner or job.place.path.name
        name = self._name(crontab, user, run, stdin)
        env = {key: one.value for key, one in settings.items() if key not in ("CRON_TZ", "LOGNAME")}
        command = {"run": run, "user": user, "stdin": stdin, "env": env}
        self.commands[name] = {key: value for key, value in command.items() if value}
        self.places[name] = job.place
        reach: dict[str, Any] = {"worker": {}}
        if self.address:
            reach = {"grpc": {"address": self.address}, "secret": {"file": _SECRET_FILE}}
        self.behaviors.append({"behavior_id": name, **reach, **_BEHAVIOR_AS_IN_CRON})
        self.schedules.append(
            {"schedule_id": name, "cron": timing.cron, "time_zone": zone, "behavior_id": name}
            | ({} if self.address else {"entity_id": self.entity})
            | {**_SCHEDULE_AS_IN_CRON, "labels": self._labels(settings)}
            | ({"overlap": "SKIP"} if "s" in flags else {})
        )

    def _labels(self, settings: dict[str, CronSetting]) -> dict[str, str]:
        """A job's labels. The first job under each `MAILTO` adds the alert that selects them."""
        executor = self.address or self.entity
        if not (self.smtp_url and (mailing := mailing_of(executor, settings))):
            return {"executor": executor}
        if mailing not in self._mailings:
            self._mailings.add(mailing)
            self.behaviors.append(mailing.behavior(self.smtp_url))
            self.alerts.append(mailing.alert())
        return mailing.labels

    def _name(self, crontab: str, user: str, run: str, stdin: str) -> str:
        """The same job keeps its id, and so its history, when its line or its times change.

        The address or the entity keeps apart the same job on two machines that share a server.
        """
        identity = repr((self.address or self.entity, crontab, user, run, stdin)).encode()
        name = f"{main_program(run)}-{hashlib.sha256(identity).hexdigest()[:6]}"
        self._uses[name] += 1
        return name if self._uses[name] == 1 else f"{name}-{self._uses[name]}"

    def _zone(self, setting: CronSetting | None) -> str:
        if setting and setting.value:
            try:
                return load_zone(setting.value).key
            except Invalid as error:
                raise setting.place.problem(f"CRON_TZ: {error}") from None
        self.time_zone = self.time_zone or _machine_zone()
        return self.time_zone


def has_secret(out: Path) -> bool:
    """Says that an earlier import into this folder was for an executor that listens."""
    return (out / _SECRET_FILE).exists()


def _make_secret(out: Path) -> None:
    """One that exists is kept: a server and a running executor may hold it."""
    ignore = out / ".gitignore"
    rules = ignore.read_bytes() if ignore.exists() else b""
    if _SECRET_FILE.encode() not in rules.split():
        with ignore.open("a") as file:
            file.write(f"\n{_SECRET_FILE}\n" if rules[-1:].strip() else f"{_SECRET_FILE}\n")
    if not has_secret(out):
        create_private(out / _SECRET_FILE, f"{secrets.token_urlsafe(32)}\n")


def _machine_zone() -> str:
    try:
        return load_zone(tzlocal.get_localzone_name() or "").key
    except (Invalid, LookupError, ValueError):
        raise Invalid("this machine's time zone has no IANA name: pass --zone") from None


def _split_user(job: CronEntry) -> tuple[str, str]:
    if found := re.fullmatch(r"(\w[\w.@$-]*)[ \t]+(.+)", job.rest):
        return found[1], found[2]
    raise job.place.problem("a system crontab needs a user, then a command, after the times")
