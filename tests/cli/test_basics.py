"""What needs no server: help, settings, errors and previews."""

import os
import subprocess
import sys

import pytest

from tests.support import clean_environment, free_port

SLOW_IMPORTS = ("grpc", "google.protobuf", "asyncpg", "aiohttp", "ruamel")


def modules_loaded_by(*arguments):
    loaded = "(name for name, module in sys.modules.items() if module)"
    report = f"import atexit, sys; atexit.register(lambda: print(*{loaded}, file=sys.stderr))"
    command = [sys.executable, "-c", f"{report}; import tocsin.__main__", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, env=clean_environment())
    return set(done.stderr.splitlines()[-1].split())


def test_help_loads_no_command():
    loaded = modules_loaded_by("--help")
    assert "tocsin.cli.main" in loaded
    assert loaded.isdisjoint(SLOW_IMPORTS)


def test_a_server_carries_nothing_of_the_other_commands():
    loaded = modules_loaded_by("serve", "--database-url", f"postgresql://127.0.0.1:{free_port()}/x")
    assert "tocsin.app" in loaded
    assert loaded.isdisjoint(["rich", "ruamel", "tocsin.cli.terminal", "tocsin.cli.remote"])


def test_version(tocsin):
    assert tocsin("--version").out.startswith("tocsin 0.")


def test_help_shows_no_secret(tocsin, monkeypatch):
    for name in ("ADMIN_TOKEN", "DATABASE_URL", "SECRET_KEY", "METRICS_TOKEN", "TOKEN"):
        monkeypatch.setenv(f"TOCSIN_{name}", "hunter2")
    for command in ("serve", "status"):
        shown = tocsin(command, "--help").out
        assert "TOKEN" in shown
        assert "hunter2" not in shown


@pytest.mark.parametrize(
    ("arguments", "variables", "code", "cause"),
    [
        (["serve", "--lease", "5"], {}, 2, "--lease: '5' is not a span"),
        (["serve"], {"TOCSIN_RETENTION": "1y"}, 2, "TOCSIN_RETENTION: '1y' is not a span"),
        (["serve"], {"TOCSIN_DATABASE_URL": ""}, 2, "TOCSIN_DATABASE_URL: the value is empty"),
        (["serve", "--lease", "1ms"], {"TOCSIN_LEASE": "5s"}, 7, "--lease must be at least 1s"),
        (["shedule"], {}, 2, 'Did you mean "schedule"'),
        (["--server", "nowhere", "status"], {}, 2, "--server goes after the command"),
        (["schedule", "--token=hunter2", "list"], {}, 2, "tocsin: --token goes after"),
        (["help"], {}, 2, "add --help"),
        (["status", "--server", "nowhere"], {}, 2, "write host:port"),
        (["status", "--ca-cert", "/no/such.pem"], {}, 2, "/no/such.pem"),
        (["preview"], {}, 2, "say when"),
        (["preview", "0 0 30 2 *"], {}, 2, "never"),
        (["preview", "@daily", "--every", "1h"], {}, 2, "only one of"),
        (["preview", "@daily", "--zone", "Paris"], {}, 2, "Europe/Paris"),
        (["preview", "@daily", "--count", "99999999999"], {}, 2, "--count"),
        (["preview", "@daily\udcff"], {}, 2, "utf-8"),
        (["preview", "\x1b[2J\n"], {}, 2, "cron"),
    ],
)
def test_a_mistake_gets_one_line(tocsin, monkeypatch, arguments, variables, code, cause):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    output = tocsin(*arguments, code=code)
    assert cause in output.err
    assert output.err.removesuffix("\n").isprintable()
    assert not output.out


def test_a_server_that_is_down(tocsin):
    address = f"127.0.0.1:{free_port()}"
    assert (
        f"cannot reach the server at {address}" in tocsin("status", "--server", address, code=6).err
    )


def test_a_closed_pipe_is_no_error_to_report(spawn):
    reader, writer = os.pipe()
    os.close(reader)
    process = spawn("preview", "@daily", stdout=writer)
    os.close(writer)
    assert process.communicate()[1] == ""
    assert process.returncode == 141


def test_preview_crosses_a_change_of_the_clocks(tocsin):
    flags = ["--zone", "Europe/Paris", "--after", "2026-03-20", "--count", 2]
    shown = tocsin("preview", "0 0 9 * * MON", *flags).out
    assert "Monday" in shown
    assert "Mon 2026-03-23 09:00:00 CET" in shown
    assert "Mon 2026-03-30 09:00:00 CEST" in shown


def test_preview_of_retries(tocsin):
    flags = ["--every", "10 minutes", "--start", "2026-03-01 13:00", "--after", "2026-03-01 12:00"]
    reply = tocsin("preview", *flags, "--backoff", "QUADRATIC", "--failing", 5, "--json").json
    times = [time[11:16] for time in reply["times"][:7]]
    assert times == ["13:00", "13:01", "13:06", "13:14", "13:24", "13:34", "13:44"]


def test_completion_works_in_bash(tocsin):
    script = tocsin("completion", "bash").out
    press_tab = (
        "COMP_WORDS=(tocsin schedule backfill --ke); COMP_CWORD=3;"
        "$(complete -p tocsin | sed 's/.*-F //; s/ .*//'); echo ${COMPREPLY[*]}"
    )
    done = subprocess.run(["bash"], input=f"{script}\n{press_tab}", capture_output=True, text=True)
    assert done.stdout.split() == ["--keep-going"]
