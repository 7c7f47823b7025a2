"""The headers of a PLAIN webhook that are secret, which is told from their names."""

import re
from collections.abc import Mapping

from tocsin.domain.errors import Invalid
from tocsin.domain.webhook_url import HIDDEN

_CREDENTIAL = re.compile(
    "auth|bearer|cookie|credential|jwt|key|pass|secret|session|signature|token", re.IGNORECASE
)


def is_credential(name: str) -> bool:
    return bool(_CREDENTIAL.search(name))


def credentials_in(headers: Mapping[str, str]) -> dict[str, str]:
    """By their names in lower case."""
    return {name.lower(): value for name, value in headers.items() if is_credential(name)}


def masked(headers: Mapping[str, str]) -> dict[str, str]:
    """As they may be shown and stored."""
    return {name: HIDDEN if is_credential(name) else headers[name] for name in sorted(headers)}


def with_kept_values(sent: Mapping[str, str], stored: Mapping[str, str]) -> dict[str, str]:
    """Each `***` stands for the stored value of that name."""
    for name, value in sent.items():
        if value == HIDDEN and name not in stored:
            raise Invalid(
                f"webhook.headers has {HIDDEN} for {name}, and none is stored: send it",
                field="webhook.headers",
            )
    return {name: stored[name] if value == HIDDEN else value for name, value in sent.items()}
