"""What an import writes, and its account of what did not carry over."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tocsin.domain.errors import Invalid
from tocsin.files.source import Place
from tocsin.files.writing import to_yaml


@dataclass
class Imported:
    on_remark: Callable[[str], None]
    """Told at once, since a remark may explain why the import then fails."""
    behaviors: list[dict[str, Any]] = field(default_factory=list)
    schedules: list[dict[str, Any]] = field(default_factory=list)
    alerts: list[dict[str, Any]] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    left_out: int = 0

    def remark(self, subject: Place | str, text: str) -> None:
        self.remarks.append(f"{subject}: {text}")
        self.on_remark(self.remarks[-1])

    def leave_out(self, place: Place, cause: object) -> None:
        self.left_out += 1
        self.remark(place, f"NOT IMPORTED: {cause}")

    def as_yaml(self) -> str:
        """The remarks head the file too, where whoever reviews it will see them."""
        if not (self.behaviors or self.schedules):
            raise Invalid("there is nothing to import, so nothing was written")
        lists = {"behaviors": self.behaviors, "schedules": self.schedules, "alerts": self.alerts}
        return to_yaml({key: items for key, items in lists.items() if items}, self.remarks)


def write_all(out: Path, texts: Mapping[str, str], *, force: bool) -> list[Path]:
    """Writes every file, or none if that would lose what is there."""
    for name, text in texts.items():
        path = out / name
        if not force and os.path.lexists(path) and path.read_bytes() != text.encode():
            raise Invalid(f"{path} exists: pass --force to replace it, or choose another --out")
    out.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        (out / name).unlink(missing_ok=True)
        create_private(out / name, text)
    return [out / name for name in texts]


def create_private(path: Path, text: str) -> None:
    """Crontabs and exports are often private, and hold passwords. It never follows a link."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    with os.fdopen(descriptor, "wb") as file:
        file.write(text.encode())
