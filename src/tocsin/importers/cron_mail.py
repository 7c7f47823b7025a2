"""Turns a crontab's `MAILTO` into an alert, and the behavior that sends its mail."""

import hashlib
import socket
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from tocsin.delivery.email_addresses import address_of
from tocsin.domain.errors import Invalid
from tocsin.importers.crontab import CronSetting

PASSWORD_VARIABLE = "TOCSIN_SMTP_PASSWORD"


@dataclass(frozen=True)
class Mailing:
    """The jobs of one executor that share their sender and their recipients."""

    executor: str
    sender: str
    recipients: tuple[str, ...]

    @property
    def name(self) -> str:
        identity = repr((self.executor, self.sender, self.recipients)).encode()
        return f"mail-{hashlib.sha256(identity).hexdigest()[:6]}"

    @property
    def labels(self) -> dict[str, str]:
        return {"executor": self.executor, "alert": self.name}

    def behavior(self, smtp_url: str) -> dict[str, Any]:
        email = {"smtp_url": smtp_url, "from_address": self.sender}
        login = {"secret": {"env": PASSWORD_VARIABLE}} if logs_in(smtp_url) else {}
        return {
            "behavior_id": self.name,
            "email": email | {"to_addresses": [*self.recipients]},
        } | login

    def alert(self) -> dict[str, Any]:
        selector = {"labels": self.labels}
        return {"alert_id": self.name, "behavior_id": self.name, "selector": selector}


def logs_in(smtp_url: str) -> bool:
    return bool(urlsplit(smtp_url).username)


def mailing_of(executor: str, settings: Mapping[str, CronSetting]) -> Mailing | None:
    """That of the jobs below these settings. An empty `MAILTO` asks for no mail."""
    if not (recipients := addresses_in(settings.get("MAILTO"))):
        return None
    sender = (addresses_in(settings.get("MAILFROM")) or recipients)[0]
    return Mailing(executor, sender, recipients)


def addresses_in(setting: CronSetting | None) -> tuple[str, ...]:
    """A bare name is a mailbox on this machine, as it is for `sendmail`."""
    if setting is None:
        return ()
    names = filter(None, map(str.strip, setting.value.split(",")))
    found = (name if "@" in name else f"{name}@{socket.gethostname()}" for name in names)
    addresses = tuple(dict.fromkeys(found))
    try:
        for address in addresses:
            address_of(address, setting.name)
    except Invalid as error:
        raise setting.place.problem(error) from None
    return addresses
