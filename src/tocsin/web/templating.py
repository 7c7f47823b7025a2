"""Fills the templates. Jinja is loaded by the first visitor, since most replicas have none."""

import uuid
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from tocsin.domain.access import SYSTEM
from tocsin.domain.spans import roughly
from tocsin.v1.access_pb2 import AccessLevel
from tocsin.v1.execution_pb2 import WaitCause
from tocsin.v1.options_pb2 import Section
from tocsin.v1.schedule_pb2 import AfterOutcome
from tocsin.web import charts, schedule_form, wording
from tocsin.wording.behaviors import behavior_facts, executor_of
from tocsin.wording.enums import word
from tocsin.wording.inputs import other_facts, other_inputs
from tocsin.wording.logs import excerpt, format_progress, plain
from tocsin.wording.retries import describe_retries
from tocsin.wording.revisions import describe_change, differences, revision_differences
from tocsin.wording.selectors import covered_by, selected
from tocsin.wording.values import counted, format_duration, format_labels, format_struct

if TYPE_CHECKING:
    from jinja2 import Environment


def link(path: str, /, **query: str) -> str:
    filled = urlencode({name: value for name, value in query.items() if value})
    return f"{path}?{filled}" if filled else path


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("tocsin.web"),
        autoescape=True,
        auto_reload=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        link=link,
        new_id=uuid.uuid4,
        roughly=roughly,
        counted=counted,
        covered_by=covered_by,
        selected=selected,
        describe_change=describe_change,
        differences=differences,
        revision_differences=revision_differences,
        plain=plain,
        excerpt=excerpt,
        format_progress=format_progress,
        format_labels=format_labels,
        behavior_facts=behavior_facts,
        executor_of=executor_of,
        other_facts=other_facts,
        AfterOutcome=AfterOutcome,
        describe_retries=describe_retries,
        format_duration=format_duration,
        format_struct=format_struct,
        words=wording,
        charts=charts,
        schedule_form=schedule_form,
        other_inputs=other_inputs,
        Section=Section,
        word=word,
        AccessLevel=AccessLevel,
        WaitCause=WaitCause,
        SYSTEM=SYSTEM,
    )
    return environment
