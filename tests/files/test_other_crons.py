"""Crontabs that were written for cronie, BusyBox, the BSDs and supercronic."""

from pathlib import Path

import pytest
from ruamel.yaml import YAML

INPUTS = Path(__file__).with_name("inputs")


@pytest.fixture
def imported(tocsin, write):
    """Imports a sample or a text, and returns its jobs and the remarks on its first line."""

    def imported(source, flags=("--user", "root")):
        is_sample = isinstance(source, Path)
        path = write(source, (INPUTS / source).read_bytes()) if is_sample else write("tab", source)
        ran = tocsin("import", "crontab", path, *flags, "--out", "out", "--zone", "UTC", "--json")
        schedules = YAML(typ="safe").load(Path("out/schedules.yaml"))["schedules"]
        commands = YAML(typ="safe").load(Path("out/commands.yaml"))["commands"]
        remarks = [remark for remark in ran.json["remarks"] if remark.startswith(f"{path}:1: ")]
        return [one | commands[one["behavior_id"]] for one in schedules], "\n".join(remarks)

    return imported


@pytest.mark.parametrize(
    ("source", "cron", "run", "remark"),
    [
        (
            Path("seven-fields.crontab"),
            "0 0 9 * * MON-FRI *",
            "/bin/echo weekdays at nine",
            "the seconds first and the year last: At 09:00 on Monday to Friday",
        ),
        (Path("seconds.crontab"), "*/10 * * * * * *", "/bin/echo often", "Every 10 seconds"),
        ("0 0 9 * * 1-5 * date +%F", "0 0 9 * * MON-FRI *", "date +%F", "as supercronic reads"),
        ("30 9 * * 0 2030-2031 ./x", "0 30 9 * * SUN 2030-2031", "./x", "with the year last"),
        (Path("mail-flag.crontab"), "0 3 * * *", "/bin/echo nightly", "-n, which asks for mail"),
        ("@daily -q\t-n ./x -n", "@daily", "./x -n", "-q, which keeps"),
        (Path("big-step.crontab"), "*/60 * * * *", "/bin/echo cron runs this hourly", "Every hour"),
        ("0 3 */45 * * ./x", "0 3 */31 * *", "./x", "At 03:00 on the 1st of the month"),
        (Path("nbsp-in-command.crontab"), "0 4 * * *", "/bin/echo\xa0pasted", "no-break space"),
        ("@daily ./x\u200b", "@daily", "./x\u200b", "zero width space (U+200B)"),
        (Path("backslashes.crontab"), "0 4 * * *", r"/bin/echo 'a\b'", "supercronic keep both"),
        ("0 22-2 * * * ./x", "0 22-2 * * *", "./x", "22-2 wraps around in Tocsin and BusyBox"),
        ("0 2 * * sat-sun ./x", "0 2 * * sat-sun", "./x", "matches nothing in Debian's cron"),
        ("0 2 * * 5#3 ./x", "0 2 * * 5#3", "./x", "Debian's cron ignores the count"),
        ("5/15 * * * * ./x", "5/15 * * * *", "./x", "Debian's cron refuses 5/15"),
        ("0 2 L * * ./x", "0 2 L * *", "./x", "Debian's cron refuses L"),
        ("0 6 */2 * MON ./x", "0 6 */2 * MON", "./x", "BusyBox takes either"),
        ("CRON_TZ=Asia/Tokyo\n@daily ./x", "@daily", "./x", "Debian's cron ignores it"),
        ("~ * * * * ./random\n@daily ./x", "@daily", "./x", "NOT IMPORTED: '~' asks for a random"),
    ],
    ids=lambda value: ascii(str(value)[:24]),
)
def test_a_line_that_crons_read_differently_gets_a_remark(imported, source, cron, run, remark):
    (job, *_), remarks = imported(source)
    assert (job["cron"], job["run"], job["overlap"]) == (cron, run, "ALLOW")
    assert remark in remarks


@pytest.mark.parametrize(
    ("source", "cron", "run"),
    [
        (Path("latin1-comment.crontab"), "0 4 * * *", "/bin/echo backup"),
        ("@every_minute ./x", "* * * * *", "./x"),
        ("*/15 1-5/2 * jul 5-7 7z a b", "*/15 1-5/2 * jul 5-7", "7z a b"),
        ("0 4 * * * monitor 5", "0 4 * * *", "monitor 5"),
        (r"0 4 * * * date +\%F", "0 4 * * *", "date +%F"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_line_with_one_meaning_gets_none(imported, source, cron, run):
    (job,), remarks = imported(source)
    assert (job["cron"], job["run"], remarks) == (cron, run, "")


def test_a_dash_before_the_times_changes_nothing(imported):
    (quiet, other), remarks = imported(Path("cron.d/leading-dash"), flags=())
    assert (quiet["cron"], quiet["run"], remarks) == ("*/10 * * * *", "/bin/echo quiet", "")
    assert other["run"] == "/bin/echo other"


def test_flags_follow_the_user_and_s_forbids_overlap(imported):
    (job,), _ = imported("0 3 * * * root -ns ./x", flags=())
    assert (job["user"], job["run"], job["overlap"]) == ("root", "./x", "SKIP")


def test_a_program_named_like_a_weekday_is_no_time_field(imported, write, monkeypatch):
    write("bin/mon", "").chmod(0o755)
    monkeypatch.setenv("PATH", "bin")
    (job,), _ = imported("0 3 * * * mon status")
    assert (job["cron"], job["run"]) == ("0 3 * * *", "mon status")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"0 0 9 * * MON-FRI ./x", "the sixth is ambiguous"),
        (b"0 0 9 * * 1,3 ./x", "the sixth is ambiguous"),
        (b"0 0 9 * * friday ./x", "the sixth is ambiguous"),
        (b"0 0 9 ? * 6#3 ./x", "the sixth is ambiguous"),
        (b"0 0 0 9 * * * * ./x", "more than seven time fields"),
        (b"@daily 0 4 * * * ./x", "@daily takes no time fields"),
        (b"0 0 9 * * * *", "this has no command"),
        (b"0 4 * * * -x ./x", "the flags are -n, -q and -s"),
        (b"0 4 * * * echo caf\xe9", "this is not UTF-8"),
    ],
)
def test_what_would_become_a_wrong_command_stops_the_import(tocsin, write, line, cause):
    path = write("tab", b"@daily date\n" + line)
    ran = tocsin("import", "crontab", path, "--user", "root", "--out", "out", code=2)
    assert ran.err.splitlines()[-1].startswith("tocsin: tab:2: ")
    assert cause in ran.err
    assert not Path("out").exists()
