import re
import shlex

from tests.support import succeed
from tests.support.manual import blocks
from tocsin.v1.schedule_pb2 import Schedule
from tocsin.wording.revisions import differences


def without_times(text):
    return re.sub(r"  \w{3} \d{4}-.*", "", text)


def test_the_manuals_page(tocsin, executor, name):
    output = {}
    for line in "".join(blocks("docs/how-to/history.md", "sh")).replace("hello", name).splitlines():
        output[line.removeprefix("tocsin ")] = tocsin(*shlex.split(line)[1:]).out
    (shown,) = blocks("docs/how-to/history.md", "text")
    shown = shown.replace("hello", name).replace("admin", "anonymous")
    assert without_times(output["schedule history report"]) == without_times(shown)
    assert output["schedule rollback report 1 --dry-run"].startswith("Would roll back report")
    for command in ("schedule rollback report 1", "audit report --diff"):
        assert "  - cron: 0 3 * * *\n  + cron: 0 2 * * *\n" in output[command]
    assert output["audit --since 1h"].count("changed arguments, cron") == 2
    assert len(tocsin("audit", "report", "--limit", "0", "--json").json) == 3
    assert tocsin("schedule", "rollback", "report", 1).out.startswith("No change")
    assert "its latest is 3" in tocsin("schedule", "rollback", "report", 9, code=3).err


def test_a_deleted_schedule_keeps_its_history_and_can_come_back(tocsin, create, name):
    create("--every=1h", "--arg", "note=\x1b[2J")
    for command in ("deactivate", "reactivate", "delete"):
        tocsin("schedule", command, name)
    latest = tocsin("schedule", "history", name, "--limit", 3)
    assert without_times(latest.out).splitlines() == [
        "Revision 4  anonymous deleted",
        "Revision 3  anonymous reactivated",
        "Revision 2  anonymous deactivated",
    ]
    assert "earlier revisions" in latest.err
    assert "\x1b" not in tocsin("schedule", "history", name).out
    assert tocsin("schedule", "rollback", name, 3).out.startswith(f"Restored {name}")


def test_watch_selects_by_label_and_shows_results(tocsin, create, executor, name, spawn):
    executor.script(name, succeed(rows=3))
    create("--every=1h", f"--label=team={name}")
    watch = spawn("watch", f"--label=team={name}", "--result", "--state=succeeded")
    assert "Watching" in watch.stderr.readline()
    tocsin("behavior", "invoke", name, "--wait")
    executor.script(name, succeed(rows=4))
    tocsin("schedule", "trigger", name)
    assert watch.stdout.readline().endswith(': {"rows": 4}\n')


def test_no_difference_in_arguments_is_hidden():
    before = Schedule(arguments={"a": {"b": 1}, "flag": True, "same": [1]})
    after = Schedule(arguments={"a.b": 1, "a": {}, "flag": "true", "same": [1]})
    assert set(differences(before, after)) == {
        ("arguments.a.b", "1", None),
        ('arguments["a.b"]', None, "1"),
        ("arguments.a", None, "{}"),
        ("arguments.flag", "true", '"true"'),
    }
