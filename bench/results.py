"""The figures of all runs so far, kept in one JSON file."""

from pathlib import Path
from statistics import median

import msgspec

from bench.figures import Figures


class Result(msgspec.Struct):
    """Of one workload. `rows` holds, for each row and figure, the value in each round."""

    setup: str
    machine: str
    rows: dict[str, dict[str, list[float]]] = {}

    def add(self, row: str, figures: Figures) -> None:
        for name, value in figures.items():
            self.rows.setdefault(row, {}).setdefault(name, []).append(value)

    def median(self, row: str, figure: str) -> float:
        return median(self.rows[row][figure])


Results = dict[str, Result]


def load(path: Path) -> Results:
    return msgspec.json.decode(path.read_bytes(), type=Results) if path.exists() else {}


def save(path: Path, results: Results) -> None:
    path.write_bytes(msgspec.json.format(msgspec.json.encode(results)))


def begin(earlier: Result | None, setup: str, machine: str, left_out: set[str]) -> Result:
    """A new result, with the earlier rows of systems that are `left_out`, if they still compare."""
    if earlier is None or (earlier.setup, earlier.machine) != (setup, machine):
        return Result(setup, machine)
    return Result(
        setup, machine, {row: earlier.rows[row] for row in earlier.rows if row in left_out}
    )
