"""The latest figures of each workload, kept in a JSON file."""

from pathlib import Path
from statistics import median

import msgspec

from bench.figures import Figures


class Source(msgspec.Struct, frozen=True):
    """One run of the benchmark."""

    commit: str
    machine: str
    time: str = ""


class Result(msgspec.Struct):
    """Of one workload. `rows` holds, for each row and figure, the value in each round."""

    setup: str
    source: Source
    rows: dict[str, dict[str, list[float]]] = {}
    readings: dict[str, float] = {}
    """By the name of each of its targets that its run could judge."""

    def add(self, row: str, figures: Figures) -> None:
        for name, value in figures.items():
            self.rows.setdefault(row, {}).setdefault(name, []).append(round(value, 4))

    def median(self, row: str, figure: str) -> float:
        return median(self.rows[row][figure])


Results = dict[str, Result]


def load(path: Path) -> Results:
    return msgspec.json.decode(path.read_bytes(), type=Results) if path.exists() else {}


def save(path: Path, newer: Results) -> None:
    """Replaces those workloads, and keeps the others. Each has a line, for the sake of diffs."""
    lines = (msgspec.json.encode({name: it})[1:-1] for name, it in (load(path) | newer).items())
    path.write_bytes(b"{\n" + b",\n".join(lines) + b"\n}\n")
