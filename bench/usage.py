"""What a process has used, as Linux counts it."""

import time
from pathlib import Path


def peak_mib(pid: int) -> float:
    return _status_mib(pid, "VmHWM")


def resident_mib(pid: int) -> float:
    return _status_mib(pid, "VmRSS")


def cpu_seconds(pid: int) -> float:
    """From the clock that `clock_getcpuclockid` names, since /proc counts in hundredths."""
    return time.clock_gettime(~pid << 3 | 2)


def _status_mib(pid: int, field: str) -> float:
    return int(read_field(Path(f"/proc/{pid}/status"), field).split()[0]) / 1024


def read_field(path: Path, field: str) -> str:
    """From a file of `name: value` lines. Empty if it has no such line."""
    pairs = (line.partition(":") for line in path.read_text().splitlines())
    return next((value.strip() for name, _, value in pairs if name.strip() == field), "")
