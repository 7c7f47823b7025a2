import pytest

from tests.support import fail


@pytest.fixture
def put(tocsin, executor, name):
    """Puts the alert `name`, which notifies the behavior `name`."""
    return lambda *flags, **options: tocsin(
        "alert", "put", name, "--notify", name, *flags, **options
    )


def test_flags_define_an_alert_as_a_whole(tocsin, put, name):
    which = ("--schedule=a1", "--id-prefix=a", "--behavior=b", "--entity=c", "--label=team=db")
    flags = (*which, "--on=failed", "--on=slow", "--slow-after=2h")
    assert put(*flags, "--dry-run").out.startswith(f"Would create {name}\n")
    tocsin("alert", "get", name, code=3)

    assert put(*flags).out.startswith(f"Created {name}\n")
    assert put(*flags).out.startswith(f"No change to {name}\n")
    shown = tocsin("alert", "get", name).out
    watched = (
        "schedules named a1, whose id starts with a, of the behavior b, on c, labelled team=db"
    )
    for text in (watched, "failed, slow", "2h"):
        assert text in shown
    assert watched in tocsin("alert", "list").out

    replaced = put().out
    assert replaced.startswith(f"Changed selector, conditions, slow_after of {name}\n")
    assert "all schedules" in replaced
    tocsin("alert", "delete", name)
    assert name not in tocsin("alert", "list").out


def test_it_points_out_a_selector_that_matches_nothing(put, create, name):
    create("--every=1d")
    assert not put("--schedule", name).err
    assert not put("--id-prefix", name[:5]).err
    assert "No schedule matches" in put("--schedule", name[:5]).err
    assert "No schedule matches" in put("--id-prefix", name[5:]).err


def test_a_refusal_names_its_cause_and_stores_nothing(tocsin, put, name):
    assert "--notify" in tocsin("alert", "put", name, code=2).err
    assert "'nobody'" in tocsin("alert", "put", name, "--notify=nobody", code=3).err
    assert "slow_after is required" in put("--on=slow", code=2).err
    assert "--id-prefix: the value is empty" in put("--id-prefix=", code=2).err
    for command in ("get", "test", "history", "delete"):
        assert f"there is no alert {name!r}" in tocsin("alert", command, name, code=3).err


def test_a_sample_that_is_refused_fails_the_command(tocsin, put, executor, name):
    put()
    assert "has sent nothing" in tocsin("alert", "history", name).err
    executor.script(name, fail("no such channel"))
    assert "no such channel" in tocsin("alert", "test", name, code=1).out
    assert "This is a test" in tocsin("alert", "test", name).out

    _, delivered, refused = tocsin("alert", "history", name).out.splitlines()
    assert "succeeded" in delivered
    assert "no such channel" in refused
    assert len(tocsin("alert", "history", name, "--limit=1", "--json").json) == 1
