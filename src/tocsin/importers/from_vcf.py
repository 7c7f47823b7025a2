"""Turns VCF Automation's scheduled behaviors and webhook behaviors into Tocsin's."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

from tocsin.domain.cron import parse_cron
from tocsin.domain.errors import Checks, Invalid
from tocsin.domain.spans import format_span
from tocsin.domain.webhook_url import masked
from tocsin.files.node import Node
from tocsin.files.parsing import parse
from tocsin.files.secrets import masked_parts, variable_for
from tocsin.files.source import suggestion
from tocsin.importers.output import Imported
from tocsin.structs import from_struct, to_struct

_STATES = ("ACTIVE", "RETRY", "DEACTIVATED")
_CARRIED_OVER = {
    ("configuration",): {"config", "retryConfig"},
    ("configuration", "config"): {"cronExpression", "behaviorId", "entityId"},
    ("configuration", "retryConfig"): {"maxRetries", "retryDelay"},
}


def import_vcf(paths: Sequence[Path], on_remark: Callable[[str], None]) -> Imported:
    imported = Imported(on_remark)
    behaviors: list[Node] = []
    schedules: dict[str, dict[str, Any]] = {}
    with Checks() as check:
        for path in paths:
            records: list[Node] = []
            with check.gathered():
                records = [record for root in parse(path) for record in _records(root, imported)]
            for record in records:
                with check.gathered():
                    if record.find("execution"):
                        behaviors.append(record)
                    elif schedule := _schedule(record, imported):
                        _add_once(schedules, schedule, "schedule_id", record)
        imported.schedules = list(schedules.values())
        used = {schedule["behavior_id"] for schedule in imported.schedules}
        webhooks: dict[str, dict[str, Any]] = {}
        for record in behaviors:
            with check.gathered():
                if webhook := _webhook(record, used, webhooks, imported):
                    _add_once(webhooks, webhook, "behavior_id", record)
        imported.behaviors = list(webhooks.values())
    for name in sorted(used - webhooks.keys()):
        imported.remark(name, "it is not among the webhooks imported: register it before you apply")
    return imported


def _records(node: Node, imported: Imported) -> Iterator[Node]:
    """The records of a list, a page or a list of pages; or the one that `node` is."""
    for item in node.items() if node.is_list else [node]:
        if not (values := item.find("values")):
            yield item
            continue
        yield from values.items()
        if (pages := item.find("pageCount")) and pages.integer() > 1:
            imported.remark(pages.place, f"this is one page of {pages.integer()}: import them all")


def _add_once(known: dict[str, Any], entry: dict[str, Any], id_field: str, record: Node) -> None:
    if known.setdefault(entry[id_field], entry) != entry:
        raise record.problem(f"{entry[id_field]!r} came earlier, with another definition")


def _schedule(record: Node, imported: Imported) -> dict[str, Any] | None:
    body = record.find("entity") or record
    if not body.find("configuration"):
        raise body.problem("this has neither a schedule's `configuration` nor an `execution`")
    config = body.need("configuration", "config")
    cron = config.need("cronExpression")
    schedule: dict[str, Any] = {
        "cron": " ".join(cron.text().split()),
        "time_zone": "UTC",
        "behavior_id": config.need("behaviorId").text().strip(),
    }
    if (entity := config.find("entityId")) and entity.text().strip():
        schedule["entity_id"] = entity.text().strip()
    if arguments := body.find("arguments"):
        schedule["arguments"] = from_struct(to_struct(arguments.data()))
    names = _names(record, schedule)
    schedule["retry_policy"] = _retry_policy(body)
    if (state := body.find("state", "executionState")) and state.read(_state) == "DEACTIVATED":
        schedule["state"] = "DEACTIVATED"
    try:
        parse_cron(schedule["cron"])
    except Invalid as error:
        imported.leave_out(cron.place, error)
        return None
    for path, known in _CARRIED_OVER.items():
        for key, value in section.entries().items() if (section := body.find(*path)) else ():
            if key not in known and not value.is_null:
                imported.remark(value.place, "this does not carry over")
    return names | schedule | {"labels": {"source": "vcf"}}


def _names(record: Node, schedule: dict[str, Any]) -> dict[str, str]:
    """A request body has no id, so it gets one that the same body will get again."""
    if given := record.find("id"):
        names = {"schedule_id": given.text().strip()}
    else:
        digest = hashlib.sha256(json.dumps(schedule, sort_keys=True).encode()).hexdigest()
        names = {"schedule_id": f"{_name_in(schedule['behavior_id'])}-{digest[:10]}"}
    if name := record.find("name"):
        names["display_name"] = name.text()
    return names


def _retry_policy(body: Node) -> dict[str, Any]:
    policy: dict[str, Any] = {}
    retries = body.find("configuration", "retryConfig", "maxRetries")
    if retries := retries or body.find("state", "maxRetries"):
        policy["max_retries"] = _not_negative(retries)
    if delay := body.find("configuration", "retryConfig", "retryDelay"):
        policy["retry_delay"] = format_span(timedelta(seconds=_not_negative(delay)))
    else:
        policy["backoff"] = "FIXED"  # VCF retries at once, and the default here is to wait.
    return policy


def _state(text: str) -> str:
    if (state := text.strip().upper()) not in _STATES:
        raise Invalid(f"{text!r} is not known: {suggestion(text, _STATES)}")
    return state


def _not_negative(node: Node) -> int:
    if node.integer() < 0:
        raise node.problem("this cannot be negative")
    return node.integer()


def _name_in(behavior_id: str) -> str:
    """The name in `urn:vcloud:behavior-interface:NAME:vendor:nss:version`, or the whole id."""
    found = re.match(r"urn:vcloud:behavior-[a-z]+:([^:]+)", behavior_id)
    return found[1] if found else behavior_id


def _webhook(
    record: Node, used: set[str], earlier: dict[str, dict[str, Any]], imported: Imported
) -> dict[str, Any] | None:
    execution = record.need("execution")
    kind = execution.need("type")
    if kind.text().strip().lower() != "webhook":
        imported.leave_out(kind.place, f"a {kind.text()} behavior needs an executor of your own")
        return None
    name = _behavior_id(record, used)
    stem = variable_for(_name_in(name))
    if any(one != name and variable_for(_name_in(one)) == stem for one in earlier):
        stem = variable_for(name)
    url = execution.need("href").text().strip()
    webhook: dict[str, Any] = {"url": masked(url, secret_path=False), "format": "VCF"}
    behavior: dict[str, Any] = {
        "behavior_id": name,
        "webhook": webhook,
        "secret": {"env": f"{stem}_SECRET"},
        "idempotent": True,  # VCF demands it of every behavior.
    }
    imported.remark(execution.place, f"set {stem}_SECRET to its _internal_key before you apply")
    for part in masked_parts(webhook["url"]):
        variable = f"{stem}_{part.upper()}"
        webhook[part] = {"env": variable}
        imported.remark(execution.place, f"set {variable} to the {part} in its href")
    properties = execution.find("execution_properties")
    for key, value in properties.entries().items() if properties else ():
        if key == "invocation_timeout":
            behavior["timeout"] = format_span(timedelta(seconds=_not_negative(value)))
        else:
            imported.remark(value.place, "this does not carry over: the default payload is sent")
    return behavior


def _behavior_id(record: Node, used: set[str]) -> str:
    """A request body has only a name, while schedules use the URN that VCF made from it."""
    if given := record.find("id"):
        return given.text().strip()
    name = record.need("name")
    urns = sorted(urn for urn in used if _name_in(urn) == name.text().strip())
    if len(urns) > 1:
        raise name.problem(f"this could be {' or '.join(urns)}: add the right one as its `id`")
    return urns[0] if urns else name.text().strip()
