"""The parts of a webhook's URL that are secret: a password, the query's values and maybe the path.

They are cut out and put back as text, since a URL library would rewrite what it parses.
"""

import re
from collections import defaultdict, deque
from urllib.parse import unquote

from msgspec import Struct

from tocsin.domain.errors import Invalid

HIDDEN = "***"
HIDDEN_PATH = f"/{HIDDEN}"

_URL = re.compile(
    r"(?P<start>[^/?#]*//)?(?:(?P<user>[^/?#:]*)(?::(?P<password>[^/?#]*))?@)?(?P<host>[^/?#]*)"
    r"(?P<path>[^?#]*)(?:\?(?P<query>[^#]*))?(?P<fragment>.*)",
    re.DOTALL,
)


class UrlParts(Struct, frozen=True):
    """Each is empty if the URL has none."""

    password: str = ""
    """Decoded. The others are as written."""
    path: str = ""
    query: str = ""


def parts_of(url: str) -> UrlParts:
    found = _match(url)
    return UrlParts(unquote(found["password"] or ""), found["path"], found["query"] or "")


def with_parts(url: str, **parts: str) -> str:
    """Replaces its `password`, `path` or `query`, each of which it must have."""
    for name, text in parts.items():
        start, end = _match(url).span(name)
        url = url[:start] + text + url[end:]
    return url


def masked(url: str, *, secret_path: bool) -> str:
    """As it may be shown and stored."""
    parts = parts_of(url)
    if parts.password:
        url = with_parts(url, password=HIDDEN)
    if parts.query:
        pairs = query_pairs(parts.query)
        url = with_parts(url, query="&".join(name + (value and HIDDEN) for name, value in pairs))
    return with_parts(url, path=HIDDEN_PATH) if secret_path else url


def query_pairs(query: str) -> list[tuple[str, str]]:
    """A name includes its `=`. An item without one is all value, since it may be a token."""
    items = (item.partition("=") for item in query.split("&"))
    return [(name + equals, value) if equals else ("", name) for name, equals, value in items]


def query_with_kept_values(sent: str, stored: str) -> str:
    """Each `***` stands for the stored value of that name."""
    values: defaultdict[str, deque[str]] = defaultdict(deque)
    for name, value in query_pairs(stored):
        values[name].append(value)
    items = []
    for name, value in query_pairs(sent):
        kept = values[name].popleft() if values[name] else None
        if value == HIDDEN and kept is None:
            raise Invalid(
                f"webhook.url has {name}{HIDDEN} in its query, and none is stored: send it",
                field="webhook.url",
            )
        items.append(f"{name}{kept if value == HIDDEN else value}")
    return "&".join(items)


def _match(url: str) -> re.Match[str]:
    found = _URL.fullmatch(url)
    assert found
    return found
