"""The code, the hardware and the versions that figures are measured with."""

import os
import platform
import subprocess
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from bench.databases import Databases
from bench.node import GRAPHILE_VERSION, node_version
from bench.results import Source
from bench.systems import GRAPHILE, PYTHON_PEERS
from bench.usage import read_field
from bench.worker import ROOT

_SETTINGS = ("fsync", "synchronous_commit", "full_page_writes", "shared_buffers")


def describe_run(databases: Databases, systems: Sequence[str]) -> Source:
    time = f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"
    return Source(_commit(), _machine(databases, systems), time)


def _commit() -> str:
    if not (ROOT / ".git").exists():
        return "unknown"
    commit, edits = (
        subprocess.check_output(["git", *command.split()], cwd=ROOT, text=True).strip()
        for command in ("rev-parse --short HEAD", "status --porcelain src")
    )
    return f"{commit} with edits" if edits else commit


def _machine(databases: Databases, systems: Sequence[str]) -> str:
    processor = read_field(Path("/proc/cpuinfo"), "model name") or platform.machine()
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    settings = ", ".join(f"`{name}` {databases.setting(name)}" for name in _SETTINGS)
    versions = [f"Python {platform.python_version()}"]
    versions += [f"{name} {version(name)}" for name in PYTHON_PEERS if name in systems]
    if GRAPHILE in systems:
        versions.append(f"{GRAPHILE} {GRAPHILE_VERSION} on Node.js {node_version()}")
    return (
        f"{len(os.sched_getaffinity(0))} cores ({processor}) and {memory:.0f} GiB, on Linux. "
        f"PostgreSQL {databases.setting('server_version').split()[0]} with {settings}. "
        f"{', '.join(versions)}."
    )
