"""The shipped units, as far as they can be checked where systemd is not running."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.tools import require
from tocsin.cli.main import app
from tocsin.settings import Settings
from tocsin.store.embedded.supervisor import SECONDS_TO_STOP

DEPLOY = Path(__file__).parents[2] / "deploy"
UNITS = ["tocsin.service", "tocsin-executor.service"]


def setting(unit, name):
    (value,) = re.findall(rf"^{name}=(.*)", (DEPLOY / unit).read_text(), re.M)
    return value


def test_systemd_has_no_complaint(tmp_path):
    program = shutil.which("tocsin", path=Path(sys.executable).parent)
    for unit in UNITS:
        text = (DEPLOY / unit).read_text().replace("/opt/tocsin/bin/tocsin", program)
        (tmp_path / unit).write_text(text)
    command = [require("systemd-analyze"), "verify", *(tmp_path / unit for unit in UNITS)]
    verified = subprocess.run(command, capture_output=True, text=True)
    complaints = [line for line in verified.stderr.splitlines() if "tocsin" in line]
    assert (verified.returncode, complaints) == (0, [])


@pytest.mark.parametrize("unit", UNITS)
def test_the_command_is_one_that_tocsin_takes(unit):
    _, *arguments = shlex.split(setting(unit, "ExecStart"))
    command, _, _ = app.parse_args(arguments)
    assert command.__name__ == arguments[0]


def test_the_server_and_its_database_have_time_to_stop():
    needed = Settings().shutdown_grace.total_seconds() + 10 + SECONDS_TO_STOP
    assert int(setting("tocsin.service", "TimeoutStopSec")) >= needed
