"""Turns VCF Automation's scheduled behaviors and webhook behaviors into Tocsin's."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

from tocsin import vcf
from tocsin.domain.cron import parse_cron
from tocsin.domain.errors import Checks, Invalid
from tocsin.domain.spans import format_span
from tocsin.domain.webhook_url import masked
from tocsin.files.node import Node
from tocsin.files.parsing import parse
from tocsin.files.secrets import masked_parts, variable_for
from tocsin.importers.output import Imported
from tocsin.structs import from_struct, to_struct

_IDENTIFYING = ("cron", "time_zone", "behavior_id", "entity_id", "arguments")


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
    schedule = vcf.schedule_of(body)
    if "arguments" in schedule:
        schedule["arguments"] = from_struct(to_struct(schedule["arguments"]))
    _write_spans(schedule["retry_policy"])
    try:
        parse_cron(schedule["cron"])
    except Invalid as error:
        imported.leave_out(body.need("configuration", "config", "cronExpression").place, error)
        return None
    for value in vcf.not_carried_over(body):
        imported.remark(value.place, "this does not carry over")
    return _names(record, schedule) | schedule


def _names(record: Node, schedule: dict[str, Any]) -> dict[str, str]:
    """A request body has no id, so it gets one that the same body will get again."""
    if given := record.find("id"):
        names = {"schedule_id": given.text().strip()}
    else:
        work = {name: value for name, value in schedule.items() if name in _IDENTIFYING}
        digest = hashlib.sha256(json.dumps(work, sort_keys=True).encode()).hexdigest()
        names = {"schedule_id": f"{vcf.name_in(schedule['behavior_id'])}-{digest[:10]}"}
    if name := record.find("name"):
        names["display_name"] = name.text()
    return names


def _write_spans(fields: dict[str, Any]) -> None:
    fields |= {name: format_span(it) for name, it in fields.items() if isinstance(it, timedelta)}


def _webhook(
    record: Node, used: set[str], earlier: dict[str, dict[str, Any]], imported: Imported
) -> dict[str, Any] | None:
    execution = record.need("execution")
    if not (behavior := vcf.webhook_of(record)):
        kind = execution.need("type")
        imported.leave_out(kind.place, f"a {kind.text()} behavior needs an executor of your own")
        return None
    name = _behavior_id(record, used)
    stem = variable_for(vcf.name_in(name))
    if any(one != name and variable_for(vcf.name_in(one)) == stem for one in earlier):
        stem = variable_for(name)
    _write_spans(behavior)
    webhook = behavior["webhook"]
    webhook["url"] = masked(webhook["url"], secret_path=False)
    imported.remark(execution.place, f"set {stem}_SECRET to its _internal_key before you apply")
    for part in masked_parts(webhook["url"]):
        variable = f"{stem}_{part.upper()}"
        webhook[part] = {"env": variable}
        imported.remark(execution.place, f"set {variable} to the {part} in its href")
    for value in vcf.not_carried_over(record):
        imported.remark(value.place, "this does not carry over: the default payload is sent")
    return {"behavior_id": name, "webhook": webhook, "secret": {"env": f"{stem}_SECRET"}} | behavior


def _behavior_id(record: Node, used: set[str]) -> str:
    """A request body has only a name, while schedules use the URN that VCF made from it."""
    if given := record.find("id"):
        return given.text().strip()
    name = record.need("name")
    urns = sorted(urn for urn in used if vcf.name_in(urn) == name.text().strip())
    if len(urns) > 1:
        raise name.problem(f"this could be {' or '.join(urns)}: add the right one as its `id`")
    return urns[0] if urns else name.text().strip()
