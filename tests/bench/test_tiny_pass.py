"""The benchmark still runs. Its figures mean nothing at this size."""

import subprocess
import sys

import pytest

from bench.figures import CALL_RATE, RATE, SLOWDOWN
from bench.results import load
from bench.worker import ROOT
from tests.support import sql


@pytest.mark.skipif(sys.platform != "linux", reason="the benchmark reads /proc")
def test_a_tiny_pass_measures_tocsin_and_drops_its_databases(postgres, tmp_path):
    path = tmp_path / "results.json"
    # `reads` is here because its seeding is the part that knows the schema.
    workloads = ["burst", "reads", "calls"]
    command = [sys.executable, "-m", "bench", *workloads, "--tiny"]
    options = [
        "--only=tocsin",
        "--rounds=1",
        f"--results={path}",
        f"--database-url={postgres.url()}",
    ]

    ended = subprocess.run([*command, *options], cwd=ROOT, capture_output=True, text=True)

    assert ended.returncode == 0, ended.stderr
    results = load(path)
    assert results["burst"].median("Tocsin", RATE) > 0
    assert results["calls"].median("complete", CALL_RATE) > 0
    assert results["reads"].median("why", SLOWDOWN) > 0
    assert "| executions of a rare entity" in ended.stdout
    assert not sql(postgres.url(), "SELECT FROM pg_database WHERE datname LIKE 'tocsin_bench%'")
