import io
import os
import pwd
import socket
import stat
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tocsin.command_executor.config import read_config
from tocsin.files.definitions import read_definitions
from tocsin.files.kinds.behaviors import BEHAVIORS
from tocsin.importers.crontab import split_input
from tocsin.importers.programs import main_program

ME = pwd.getpwuid(os.geteuid()).pw_name
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")

CRONTAB = """\
# m h dom mon dow command
MAILTO=ops@example.com
GREETING = " héllo "
*/5 *\t* * *\tcd /srv && ./poll.sh # not a comment
CRON_TZ=Europe/Paris
GREETING=$HOME again
  0 2 1,15 * mon  /usr/local/bin/backup.sh $(date +\\%F)
@reboot /bin/start
@daily mail -s café joe%Joe,%%Hello
0 0 31 2 * never
"""


@pytest.fixture
def imported(tocsin, write):
    """Imports files, and returns each job's schedule and command merged, by id."""

    def imported(*arguments):
        tocsin("import", "crontab", *arguments, "--out", "out", "--force", "--zone", "UTC")
        schedules = YAML(typ="safe").load(Path("out/schedules.yaml"))["schedules"]
        commands = YAML(typ="safe").load(Path("out/commands.yaml"))["commands"]
        return {one["schedule_id"]: one | commands[one["behavior_id"]] for one in schedules}

    return imported


def column(jobs, name):
    return [job.get(name) for job in jobs.values()]


def test_jobs_keep_their_times_commands_input_and_the_variables_above_them(imported, write):
    jobs = imported(write("jobs.txt", CRONTAB))
    assert column(jobs, "cron") == ["*/5 * * * *", "0 2 1,15 * mon", "@daily"]
    assert column(jobs, "time_zone") == ["UTC", "Europe/Paris", "Europe/Paris"]
    assert column(jobs, "run") == [
        "cd /srv && ./poll.sh # not a comment",
        "/usr/local/bin/backup.sh $(date +%F)",
        "mail -s café joe",
    ]
    assert column(jobs, "stdin") == [None, None, "Joe,\n\nHello\n"]
    assert [env["GREETING"] for env in column(jobs, "env")] == [" héllo ", *["$HOME again"] * 2]
    assert column(jobs, "user") == [ME] * 3


def test_jobs_are_not_retried_cut_short_or_skipped_for_overlap(imported, write):
    jobs = imported(write("jobs.txt", CRONTAB))
    assert set(column(jobs, "overlap")) == {"ALLOW"}
    behaviors = read_definitions([Path("out/schedules.yaml")]).of(BEHAVIORS)
    assert behaviors.keys() == jobs.keys()
    for behavior in (one.message for one in behaviors.values()):
        assert behavior.retry_policy.HasField("max_retries")
        assert behavior.retry_policy.max_retries == 0
        assert behavior.timeout.ToTimedelta().days == 365


def test_what_cannot_carry_over_is_reported_by_line(tocsin, write):
    ran = tocsin("import", "crontab", write("jobs.txt", CRONTAB), "--out", "out", "--json")
    mailto, zone, reboot, percent, never = ran.json["remarks"]
    assert mailto.startswith("jobs.txt:2: MAILTO needs a mail server")
    assert zone.startswith("jobs.txt:5: CRON_TZ puts the jobs below in Europe/Paris")
    assert reboot.startswith("jobs.txt:8: NOT IMPORTED: @reboot")
    assert percent.startswith("jobs.txt:9: the command ends at %")
    assert never.startswith("jobs.txt:10: NOT IMPORTED: '0 0 31 2 *' never fires")
    assert ran.json["left_out"] == 2
    assert ran.err.splitlines() == [mailto, zone, reboot, percent, never]
    assert f"# {reboot}\n" in Path("out/schedules.yaml").read_text()


def test_the_machines_zone_is_written_out(tocsin, write, monkeypatch):
    monkeypatch.setattr("tzlocal.get_localzone_name", lambda: "Asia/Tokyo")
    tocsin("import", "crontab", write("jobs.txt", "0 2 * * * date\n"), "--out", "out")
    assert "time_zone: Asia/Tokyo" in Path("out/schedules.yaml").read_text()


@pytest.mark.parametrize(
    ("text", "command", "stdin"),
    [
        (r"date +\%F", "date +%F", ""),
        ("cat%a%b%", "cat", "a\nb\n"),
        (r"echo 'a%b'", "echo 'a", "b'\n"),
        (r"a \\%b \% \\ \n", "a \\", "b % \\\\ \\n\n"),
        (r"find -exec rm {} \;", r"find -exec rm {} \;", ""),
        ("a%", "a", ""),
    ],
)
def test_percent_and_backslash_work_as_in_debian_cron(text, command, stdin):
    assert split_input(text) == (command, stdin)


@pytest.mark.parametrize(
    ("run", "name"),
    [
        ("cd /srv && nice -n 5 /usr/bin/python3 manage.py clear", "manage"),
        ("test -x /bin/x && perl -e 'sleep int(rand(9))' && certbot renew", "certbot"),
        ("export PASSWORD='a;secret'; KEY=secret flock /run/a.lock ./Dump_DB.sh", "dump-db"),
        ("sh -c 'mysql -psecret'", "job"),
        ("sleep $[(RANDOM%10)+10]; ./balance.sh", "balance"),
        ("sleep $(shuf -i 0-9 -n 1) && $(which php) artisan", "artisan"),
        ("KEY=`cat /run/key` ./sync.sh", "sync"),
        ("echo 'unclosed", "echo"),
    ],
)
def test_an_id_names_the_program_and_none_of_its_arguments(run, name):
    assert main_program(run) == name


@pytest.mark.parametrize(
    "saved",
    [
        CRONTAB.replace("\n", "\r\n"),
        CRONTAB.replace("\n", "\r"),
        "\ufeff" + CRONTAB,
        CRONTAB.replace("\n", " \t\n\n "),
        CRONTAB.rstrip(),
    ],
    ids=["crlf", "cr", "bom", "spaces", "no last newline"],
)
def test_the_way_a_crontab_was_saved_makes_no_difference(imported, write, saved):
    assert imported(write("saved.txt", saved.encode())) == imported(write("clean.txt", CRONTAB))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("0 2 * * /bin/backup", "neither NAME=value, nor five time fields and a command"),
        ("0 0 2 * * * /bin/backup", "more than five time fields"),
        ("0\xa02 * * * /bin/backup", "no-break space"),
        ("export A=b", "cron does not know `export`"),
        ('A="b" # why', "must end with it"),
        ("CRON_TZ=Europe/Pari", "did you mean 'Europe/Paris'"),
    ],
)
def test_a_broken_line_stops_the_import(tocsin, write, line, cause):
    path = write("jobs.txt", f"@daily date\n{line}\n@hourly date\n")
    ran = tocsin("import", "crontab", path, "--out", "out", code=2)
    assert ran.err.startswith("tocsin: jobs.txt:2: ")
    assert cause in ran.err
    assert not Path("out").exists()


def test_ids_survive_edits_around_a_job_and_are_unique(imported, write):
    (name,) = imported(write("jobs.txt", "0 2 * * * ./backup\n"))
    edited = imported(write("jobs.txt", "A=b\n@hourly date\n30 3 * * * ./backup\n"))
    assert edited[name]["cron"] == "30 3 * * *"
    twice = "0 2 * * * root ./backup\n" * 2
    files = [write(path, twice) for path in ("cron.d/a", "cron.d/b", "other/cron.d/a")]
    assert len(imported(*files)) == 6
    assert name not in imported("jobs.txt", "--address", "other-host:7430")


@pytest.mark.parametrize(
    ("path", "text", "flags", "user"),
    [
        ("etc/crontab", "@daily daemon ./x", [], "daemon"),
        ("etc/cron.d/app", "@daily mail\t./x", [], "mail"),
        ("copy.txt", "@daily nobody ./x", [], "nobody"),
        ("copy.txt", "@daily stranger ./x", ["--system"], "stranger"),
        ("var/spool/cron/crontabs/nobody", "@daily ./x", [], "nobody"),
        ("var/spool/cron/nobody", "@daily ./x", [], "nobody"),
        ("copy.txt", "@daily ./x", ["--user", "nobody"], "nobody"),
    ],
)
def test_a_job_keeps_its_user(imported, write, path, text, flags, user):
    (job,) = imported(write(path, text), *flags).values()
    assert (job["user"], job["run"]) == (user, "./x")


def test_a_users_crontab_cannot_name_another_user(imported, write):
    (job,) = imported(write("var/spool/cron/crontabs/nobody", "@daily root ./x")).values()
    assert (job["user"], job["run"]) == ("nobody", "root ./x")


def test_a_file_that_may_be_of_either_kind_is_not_guessed_at(tocsin, write):
    path = write("copy.txt", "@daily ./x\n@daily stranger cd /srv; ./y\n")
    ran = tocsin("import", "crontab", path, "--out", "out", code=2)
    assert "copy.txt:2: 'stranger' may be a user: pass --system" in ran.err


def test_a_leftover_in_cron_d_is_skipped_as_cron_skips_it(imported, write):
    files = [write(f"cron.d/{name}", "@daily root ./x") for name in ("app", "app.dpkg-old")]
    assert len(imported(*files)) == 1
    assert "app.dpkg-old:1: NOT IMPORTED" in Path("out/schedules.yaml").read_text()


@as_root
def test_root_does_not_take_over_the_jobs_in_a_users_file(imported, tocsin, write):
    path = write("jobs.txt", "@daily ./x")
    os.chown(path, pwd.getpwnam("nobody").pw_uid, -1)
    assert column(imported(path), "user") == ["nobody"]
    write("jobs.txt", "@daily root ./x")
    assert "does not belong to root" in tocsin("import", "crontab", path, "--out", "o", code=2).err


@as_root
def test_root_must_say_whose_a_pipe_or_a_copy_is(tocsin, write, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"@daily ./x")))
    for path in ("-", write("nobody.cron", "@daily ./x")):
        assert "--user NAME" in tocsin("import", "crontab", path, "--out", "out", code=2).err


def test_the_jobs_are_for_this_machines_agent_which_needs_no_secret(imported, write):
    jobs, host = imported(write("jobs.txt", "@daily date")), socket.gethostname()
    assert (column(jobs, "entity_id"), column(jobs, "labels")) == ([host], [{"executor": host}])
    assert read_config(Path("out/commands.yaml")).entity == host
    (behavior,) = read_definitions([Path("out/schedules.yaml")]).of(BEHAVIORS).values()
    assert behavior.message.HasField("worker")
    assert {path.name for path in Path("out").iterdir()} == {"schedules.yaml", "commands.yaml"}
    assert imported("jobs.txt", "--entity", "another-host").keys() != jobs.keys()


def test_the_secret_is_private_ignored_and_found_from_anywhere(tocsin, write, monkeypatch):
    write("out/.gitignore", "*.bak")
    jobs = write("jobs.txt", "@daily date")
    tocsin("import", "crontab", jobs, "--out", "out", "--address", "127.0.0.1:7430")
    out = Path("out").absolute()
    monkeypatch.chdir("/")
    secret = (out / "executor.secret").read_text().strip()
    (behavior,) = read_definitions([out / "schedules.yaml"]).of(BEHAVIORS).values()
    assert behavior.secrets["secret"].reveal() == secret
    assert read_config(out / "commands.yaml").secret.reveal() == secret
    assert stat.S_IMODE((out / "executor.secret").stat().st_mode) == 0o600
    assert (out / ".gitignore").read_text().split() == ["*.bak", "executor.secret"]


def test_importing_again_loses_neither_edits_nor_the_secret(tocsin, write):
    command = ("import", "crontab", write("jobs.txt", "@daily date"), "--out", "out")
    tocsin(*command, "--address", "127.0.0.1:7430")
    first = {path: path.read_text() for path in Path("out").iterdir()}
    tocsin(*command)
    write("out/commands.yaml", "# reviewed")
    assert "commands.yaml exists: pass --force" in tocsin(*command, code=2).err
    assert Path("out/commands.yaml").read_text() == "# reviewed"
    tocsin(*command, "--force")
    assert {path: path.read_text() for path in Path("out").iterdir()} == first
