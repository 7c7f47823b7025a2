"""Fills the templates. Jinja is loaded by the first visitor, since most replicas have none."""

import uuid
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from tocsin.domain.spans import roughly
from tocsin.v1.access_pb2 import AccessLevel
from tocsin.v1.options_pb2 import Section
from tocsin.web import charts, schedule_form, wording
from tocsin.wording.enums import word
from tocsin.wording.inputs import other_inputs
from tocsin.wording.retries import describe_retries
from tocsin.wording.selectors import covered_by
from tocsin.wording.values import counted, format_duration, format_struct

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
    )
    return environment
