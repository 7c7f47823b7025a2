"""The hardware and the versions that figures were measured with."""

import os
import platform
from importlib.metadata import distributions
from pathlib import Path

from bench.databases import Databases
from bench.systems import PEERS, TOCSIN
from bench.usage import read_field

_SETTINGS = ("fsync", "synchronous_commit", "full_page_writes", "shared_buffers")


def describe_machine(databases: Databases) -> str:
    processor = read_field(Path("/proc/cpuinfo"), "model name") or platform.machine()
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    settings = ", ".join(f"`{name}` {databases.setting(name)}" for name in _SETTINGS)
    installed = {package.name.lower(): package.version for package in distributions()}
    versions = [
        f"{name} {installed[name.lower()]}"
        for name in (TOCSIN, *PEERS)
        if name.lower() in installed
    ]
    return (
        f"{len(os.sched_getaffinity(0))} cores ({processor}) and {memory:.0f} GiB, on Linux. "
        f"PostgreSQL {databases.setting('server_version').split()[0]} with {settings}. "
        f"Python {platform.python_version()}, {', '.join(versions)}."
    )
