import subprocess
import sys
from datetime import datetime, timedelta
from importlib.resources import files

import pytest

from tocsin.domain.errors import Invalid
from tocsin.domain.zones import load_zone


@pytest.mark.parametrize(
    ("name", "hours"),
    [
        ("UTC", 0),
        ("Europe/Paris", 2),
        ("Asia/Calcutta", 5.5),
        ("Etc/GMT+2", -2),
        ("US/Pacific", -7),
    ],
)
def test_a_zone_loads_by_its_name(name, hours):
    zone = load_zone(name)
    assert zone.key == name
    assert datetime(2024, 7, 1, tzinfo=zone).utcoffset() == timedelta(hours=hours)


def test_the_zone_files_of_the_machine_are_ignored(tmp_path):
    (tmp_path / "UTC").write_bytes(files("tzdata").joinpath("zoneinfo/Asia/Tokyo").read_bytes())
    program = (
        "from tocsin.domain.zones import load_zone; from zoneinfo import ZoneInfo;"
        "from datetime import datetime;"
        "print(*(read('UTC').tzname(datetime(2024, 1, 1)) for read in (ZoneInfo, load_zone)))"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", program], env={"PYTHONTZPATH": str(tmp_path)}, text=True
    )
    assert output.split() == ["JST", "UTC"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("utc", "UTC"),
        (" europe/paris\n", "Europe/Paris"),
        ("Europe/Pariss", "Europe/Paris"),
        ("new york", "America/New_York"),
        ("Asia/Sydney", "Australia/Sydney"),
    ],
)
def test_a_mistyped_zone_is_refused_with_the_nearest(typed, meant):
    with pytest.raises(Invalid, match=f"did you mean '{meant}'"):
        load_zone(typed)


@pytest.mark.parametrize(
    "typed",
    ["", "PST", "UTC+2", "+02:00", "America/Boston", "Europe", "../zones", "\0", "x" * 100_000],
    ids=lambda typed: ascii(typed[:20]),
)
def test_no_guess_is_made_that_could_be_another_offset(typed):
    with pytest.raises(Invalid, match="name a place") as refusal:
        load_zone(typed)
    assert len(str(refusal.value)) < 200
