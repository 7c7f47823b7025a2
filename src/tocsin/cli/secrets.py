"""Secrets come from a variable or a file. A flag's value would show in `ps` and in history."""

import os
from pathlib import Path

from tocsin.domain.errors import Invalid
from tocsin.files.source import read_text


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
