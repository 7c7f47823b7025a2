"""Reads a mapping in a file into a message of the API, led by the message's descriptor."""

from functools import cache, partial
from typing import Any

from google.protobuf.message_factory import GetMessageClass

from tocsin.descriptors import Kind, info, is_list, kind_of, settable, short_names
from tocsin.domain.errors import Invalid
from tocsin.domain.spans import parse_span
from tocsin.domain.webhook_headers import is_credential
from tocsin.domain.webhook_url import HIDDEN, parts_of
from tocsin.files.node import Node
from tocsin.files.secrets import HEADER, URL_SECRETS, Secret, masked_parts
from tocsin.files.source import suggestion
from tocsin.structs import to_struct
from tocsin.v1.behavior_pb2 import WebhookExecutor
from tocsin.wording.typed_times import parse_exact_time

Secrets = dict[str, Secret]
"""By the name of the field that each is for: `secret`, `client_key`, a URL's part or a header."""


def fill(message: Any, node: Node) -> Secrets:
    """Sets the fields that `node` has. Those that are secrets are returned, not yet read."""
    message.SetInParent()
    secrets: Secrets = {}
    entries = node.entries()
    if isinstance(message, WebhookExecutor):
        secrets = _url_secrets(node)
        entries = {name: value for name, value in entries.items() if name not in URL_SECRETS}
    taken: dict[object, Node] = {}
    for name, value in entries.items():
        field = _field(message.DESCRIPTOR, name, value)
        if value.is_null:
            continue
        if (rival := taken.setdefault(field.containing_oneof or field, value)) is not value:
            raise value.problem(f"this cannot be set together with {rival.place.field}")
        if info(field).write_only:
            secrets[field.name] = Secret.named_by(value)
        elif isinstance(message, WebhookExecutor) and field.name == "headers":
            secrets |= _fill_headers(message, value)
        elif kind_of(field) is Kind.MESSAGE and not is_list(field):
            secrets |= fill(getattr(message, field.name), value)
        elif is_list(field):
            getattr(message, field.name).extend(_value(field, item) for item in value.items())
        elif field.message_type:
            message.MergeFrom(type(message)(**{field.name: _value(field, value)}))
        else:
            setattr(message, field.name, _value(field, value))
    return secrets


def _value(field: Any, node: Node) -> object:
    match kind_of(field):
        case Kind.TEXT | Kind.DATE:
            return node.text()
        case Kind.BOOL:
            return node.flag()
        case Kind.COUNT:
            return node.integer()
        case Kind.NUMBER:
            return node.number()
        case Kind.ENUM:
            return node.read(partial(_enum_number, field.enum_type))
        case Kind.SPAN:
            return node.read(parse_span)
        case Kind.TIME:
            return node.read(parse_exact_time)
        case Kind.JSON:
            return to_struct(node.data())
        case Kind.MAP:
            return {key: value.text() for key, value in node.entries().items()}
        case Kind.MESSAGE:
            item = GetMessageClass(field.message_type)()
            fill(item, node)
            return item


def _field(descriptor: Any, name: str, node: Node) -> Any:
    field = _spellings(descriptor).get(name)
    if field is None:
        raise node.problem(f"there is no such field: {suggestion(name, settable(descriptor))}")
    if field.name not in settable(descriptor):
        raise node.problem("the server sets this field: remove it")
    return field


@cache
def _spellings(descriptor: Any) -> dict[str, Any]:
    """Protobuf's JSON allows both `max_delay` and `maxDelay`, and other tools write the second."""
    return {name: field for field in descriptor.fields for name in (field.name, field.json_name)}


def _enum_number(enum: Any, text: str) -> int:
    numbers = {value.name: value.number for value in enum.values} | short_names(enum)
    name = text.strip().upper().replace("-", "_")
    if name not in numbers:
        raise Invalid(f"{text!r} is not known: {suggestion(text, short_names(enum))}")
    return int(numbers[name])


def _fill_headers(webhook: WebhookExecutor, headers: Node) -> Secrets:
    secrets = {}
    for name, value in headers.entries().items():
        if value.is_mapping and not is_credential(name):
            raise value.problem("a header of this name is not kept secret: use secret_header")
        webhook.headers[name] = HIDDEN if value.is_mapping else value.text()
        if value.is_mapping:
            secrets[HEADER + name] = Secret.named_by(value)
    return secrets


def _url_secrets(webhook: Node) -> Secrets:
    url = webhook.need("url")
    if parts_of(url.text()).password not in ("", HIDDEN):
        raise url.problem(f"write {HIDDEN} for the password, and add `password: {{env: NAME}}`")
    named = {name: node for name in URL_SECRETS if (node := webhook.find(name))}
    for name, node in named.items():
        if name not in masked_parts(url.text()):
            example = f"https://user:{HIDDEN}@host/{HIDDEN}?token={HIDDEN}"
            raise node.problem(f"the url has no place for it, as in {example}")
    return {name: Secret.named_by(node) for name, node in named.items()}
