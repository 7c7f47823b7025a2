"""Secrets, which a file or a flag names and never holds: Git and `ps` would show them."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from tocsin.domain import webhook_url
from tocsin.domain.errors import Invalid
from tocsin.files.node import Node
from tocsin.files.source import Place, read_text

URL_SECRETS = {
    "password": "Takes the place of `***` as the password in `url`.",
    "path": "Takes the place of `/***` as the path of `url`, under `secret_path`.",
    "query": "A query such as `token=abc`, whose values take the place of `***` in that of `url`.",
}
"""The keys that a webhook has only in files, each for one part of its URL."""
HEADER = "header "
"""With a header's name after it, this names the secret that is that header's value."""


@dataclass(frozen=True)
class Secret:
    place: Place
    source: str | Path
    """The name of a variable, or a file."""

    @classmethod
    def named_by(cls, node: Node) -> "Secret":
        named = node.fields(("env", "file")) if node.is_mapping else {}
        if len(named) != 1:
            raise node.problem("a secret is named, never written: use {env: NAME} or {file: PATH}")
        if "env" in named:
            return cls(node.place, named["env"].read(_variable_name))
        return cls(node.place, node.place.path.absolute().parent / named["file"].read(_path))

    def reveal(self) -> str:
        """Raises `Invalid` if there is none to be had."""
        try:
            if isinstance(self.source, Path):
                return secret_from_file(self.source)
            return secret_from_env(self.source)
        except Invalid as error:
            raise self.place.problem(error) from None


def secret_from_env(name: str) -> str:
    if secret := os.environ.get(name, "").strip():
        return secret
    # `--secret-env $SECRET` puts the secret itself here, which must not be echoed.
    which = name if name.isidentifier() and name.isupper() else "named for the secret"
    raise Invalid(f"the environment variable {which} is not set, or is empty")


def secret_from_file(path: Path) -> str:
    if not (secret := read_text(path).strip()):
        raise Invalid(f"{path} is empty")
    return secret


def masked_parts(url: str) -> list[str]:
    """Those of `URL_SECRETS` for which the URL has `***`."""
    parts = webhook_url.parts_of(url)
    masked = {
        "password": parts.password == webhook_url.HIDDEN,
        "path": parts.path == webhook_url.HIDDEN_PATH,
        "query": webhook_url.HIDDEN in (value for _, value in webhook_url.query_pairs(parts.query)),
    }
    return [name for name in masked if masked[name]]


def variable_for(name: str) -> str:
    """The prefix keeps a behavior named `jwt` from picking up someone else's `JWT_SECRET`."""
    return f"TOCSIN_{re.sub('[^A-Z0-9]+', '_', name.upper()).strip('_')}"


def _variable_name(text: str) -> str:
    # The text is not echoed, since it may be the secret itself.
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", text):
        raise Invalid("this must be the name of a variable, without $")
    return text


def _path(text: str) -> str:
    if "\0" in text:
        raise Invalid("a path cannot hold NUL")
    return os.path.expanduser(text)  # noqa: PTH111 (`Path.expanduser` raises for an unknown user)
