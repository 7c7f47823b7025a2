"""Carries a behavior's write-only values between the names in a file and the API."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Collection
from copy import deepcopy
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from tocsin.domain.errors import Invalid
from tocsin.domain.webhook_headers import is_credential
from tocsin.domain.webhook_url import parts_of, query_with_kept_values, with_parts
from tocsin.files.kinds.kind import FileEntry
from tocsin.files.secrets import HEADER, masked_parts, variable_for
from tocsin.files.writing import to_entry
from tocsin.v1.behavior_pb2 import Behavior


def with_secrets(
    entry: FileEntry[Behavior], stored: Behavior | None, remark: Callable[[str], None]
) -> FileEntry[Behavior]:
    """One that cannot be read is left out if the server has it, since the server then keeps it."""
    behavior = deepcopy(entry.message)
    for name, secret in entry.secrets.items():
        try:
            value = secret.reveal()
        except Invalid as lack:
            if not (stored and name in _held_by(stored)):
                raise
            remark(f"{lack}, so the server keeps the one that it has")
            continue
        try:
            _put(behavior, name, value)
        except Invalid:
            raise secret.place.problem("this lacks a value that the url has *** for") from None
    return replace(entry, message=behavior)


def entries_naming_secrets(behaviors: Collection[Behavior]) -> list[dict[str, Any]]:
    """Entries for a file, with a variable of its own in place of each stored secret."""
    uses = Counter(variable_for(behavior.behavior_id) for behavior in behaviors)
    entries = []
    for behavior in behaviors:
        entry = to_entry(behavior)
        executor = entry[behavior.WhichOneof("executor") or ""]
        holders = {"secret": entry, "client_key": executor.get("tls")}
        stem = variable_for(behavior.behavior_id)
        if uses[stem] > 1:
            stem += f"_{hashlib.sha256(behavior.behavior_id.encode()).hexdigest()[:6].upper()}"
        for name in _held_by(behavior):
            holder = executor["headers"] if name.startswith(HEADER) else holders.get(name, executor)
            suffix = re.sub(r"\W", "_", name).upper()
            holder[name.removeprefix(HEADER)] = {"env": f"{stem}_{suffix}"}
        entries.append(entry)
    return entries


def _held_by(stored: Behavior) -> list[str]:
    executors = (stored.grpc, stored.webhook, stored.email)
    held = {
        "secret": stored.has_secret,
        "client_key": any(executor.tls.client_certificate for executor in executors),
        **{HEADER + name: is_credential(name) for name in stored.webhook.headers},
    }
    return [name for name in held if held[name]] + masked_parts(stored.webhook.url)


def _put(behavior: Behavior, name: str, value: str) -> None:
    url = behavior.webhook.url
    if name == "secret":
        behavior.secret = value
    elif name == "password":
        behavior.webhook.url = with_parts(url, password=quote(value, safe=""))
    elif name == "path":
        behavior.webhook.url = with_parts(url, path=f"/{value.removeprefix('/')}")
    elif name == "query":
        query = query_with_kept_values(parts_of(url).query, value.removeprefix("?"))
        behavior.webhook.url = with_parts(url, query=query)
    elif name.startswith(HEADER):
        behavior.webhook.headers[name.removeprefix(HEADER)] = value
    else:
        getattr(behavior, behavior.WhichOneof("executor") or "").tls.client_key = value
