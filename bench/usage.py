"""What a process has used, as Linux counts it."""

import os
from pathlib import Path


def peak_mib(pid: int) -> float:
    return _status_mib(pid, "VmHWM")


def resident_mib(pid: int) -> float:
    return _status_mib(pid, "VmRSS")


def cpu_seconds(pid: int) -> float:
    after_name = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    user, system = after_name[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def _status_mib(pid: int, field: str) -> float:
    return int(read_field(Path(f"/proc/{pid}/status"), field).split()[0]) / 1024


def read_field(path: Path, field: str) -> str:
    """From a file of `name: value` lines. Empty if it has no such line."""
    pairs = (line.partition(":") for line in path.read_text().splitlines())
    return next((value.strip() for name, _, value in pairs if name.strip() == field), "")
