"""What pages say of how things stand. These need no browser."""

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.support import accept, block, eventually, fail, free_port, succeed
from tocsin.v1.cluster_pb2 import HoldDispatchRequest
from tocsin.v1.execution_pb2 import CancelExecutionRequest, HeartbeatExecutionRequest
from tocsin.v1.schedule_pb2 import ApplySchedulesRequest, DeactivateScheduleRequest
from tocsin.web.schedule_form import texts_of
from tocsin.wording.logs import excerpt

HOUR = timedelta(hours=1)
IN_AN_HOUR = {"retry_delay": HOUR}


def now():
    return datetime.now(UTC)


def moments(page):
    return [datetime.fromisoformat(it) for it in re.findall('datetime="([^"]+)"', page)]


def test_the_overview_counts_every_failing_schedule_and_hides_no_rare_failure(site):
    names = [f"noisy-{number}" for number in range(8)]
    for name in (*names, "once-a-night", "one-off", "stopped"):
        site.executor.script(name, then=fail())
    for name in (*names, "once-a-night", "stopped"):
        site.create(name, at=now(), retry_policy=IN_AN_HOUR)
    site.create("one-off", at=now(), retry_policy={"max_retries": 0})
    for name in (*names, "once-a-night", "stopped"):
        site.wait_for(name, "RETRYING")
    for name in ("once-a-night", "stopped", *names, *names):
        site.run(name)
    site.wait_for("one-off", "FAILED")
    site.api.schedules.DeactivateSchedule(DeactivateScheduleRequest(schedule_id="stopped"))
    overview = site.read("/")
    assert "9 schedules failing" in overview and "All 9" in overview
    assert "once-a-night failed" in overview and "failed 2 times" in overview
    assert "And 3 more" in overview and "And 3 more" not in site.read("/", all=1)
    failing = site.read("/schedules", state="failing")
    assert "once-a-night" in failing and "one-off" not in failing and "stopped" not in failing
    stated = [site.get(name) for name in ("once-a-night", "one-off", "stopped")]
    assert [(it.failing, it.needs_attention) for it in stated] == [(1, 1), (1, 0), (1, 0)]
    assert "It was failing when it stopped" in site.read("/schedule", id="stopped")


def test_an_executor_keeps_its_card_when_its_run_has_been_skipped(site):
    site.register("absent", f"127.0.0.1:{free_port()}")
    site.create("stranded", behavior_id="absent", at=now(), max_delay=timedelta(seconds=4))
    site.wait_for("stranded", "SKIPPED")
    assert "absent 1 schedule missed a run" in site.read("/")
    assert re.search("Unreachable absent .* Reachable job", site.read("/behaviors"))
    page = site.follow("/schedule/trigger", id="stranded")
    assert "Run requested" in page and "Run started" not in page


def test_a_hold_has_true_totals_also_in_its_question(site):
    due = [{"schedule_id": f"held-{n}", "behavior_id": "job", "at": now()} for n in range(300)]
    site.api.cluster.HoldDispatch(HoldDispatchRequest(hold_id="h", selector={"id_prefix": "held-"}))
    site.api.schedules.ApplySchedules(ApplySchedulesRequest(schedules=due))
    page = site.read("/hold", id="h")
    assert "A release now would start 300 runs" in page and "That would start 300 runs" in page
    site.api.cluster.HoldDispatch(
        HoldDispatchRequest(hold_id="t", selector={"schedule_id": "held"})
    )
    assert "covers no schedule" in site.read("/hold", id="t") and "covers no" not in page
    site.create("held-later", cron="@yearly")
    later = site.read("/schedule", id="held-later")
    assert later.count("00:00 held") == 5 and "starts with held-, until it is released" in later
    eventually(lambda: " on hold " in site.read("/schedules", search="held-299"))
    assert "held-299" in site.read("/executions", state="waiting", search="held-299")
    assert "No executions" in site.read("/executions", state="waiting", search="held-later")
    assert "Delete 301 schedules?" in site.read("/schedules/bulk", action="delete", search="held-")


def test_skip_spares_a_run_that_has_begun_and_a_cancelled_attempt_has_not_failed(site):
    site.executor.script("begun", block())
    run_id = site.create("begun", at=now()).future.execution_id
    (call,) = site.executor.wait_for_calls(schedule_id="begun")
    refused = site.submit("/execution/skip", {"id": run_id})
    assert (refused.status, "it has started" in refused.text, call.cancelled) == (400, True, False)
    assert "Not possible just now" in refused.text
    assert "Attempt 1 running" in site.read("/execution", id=run_id)
    assert re.search("Under way .* Running begun", site.read("/executions"))
    site.api.executions.CancelExecution(CancelExecutionRequest(execution_id=run_id))
    assert "Attempt 1 cancelled" in site.read("/execution", id=run_id)


def test_a_notice_says_what_happened(site):
    site.create("past", at=now() - HOUR, state="SCHEDULE_STATE_DEACTIVATED")
    assert "no due time is left" in site.follow("/schedule/reactivate", id="past")
    assert "Nothing was changed" in site.follow("/schedule/edit?id=past")
    assert "Schedule deleted" in site.follow("/schedule/delete", id="past")
    assert "no longer exists" in site.follow("/schedule/delete", id="past")
    form = {"display_name": "Twice", "shown.display_name": "", "etag": site.create("twice").etag}
    assert all("Changes saved." in site.follow("/schedule/edit?id=twice", **form) for _ in "12")


def test_the_preview_of_a_new_schedule_has_the_jitter_that_it_will_have(site):
    form = {"timing": "cron", "cron": "0 0 1 1 *", "jitter": "20h", "behavior_id": "job"}
    form["nonce"] = "jittered"
    previewed = moments(site.submit("/schedules/preview", form).text)
    site.submit("/schedules/new", form)
    assert previewed == [time.ToDatetime(UTC) for time in site.get("jittered").upcoming_times]
    interval = site.submit("/schedules/preview", {**form, "timing": "every", "every": "2d"}).text
    assert "counts from the moment you save, and each start comes up to 20h later" in interval


@pytest.mark.parametrize("typed", [{"max_runs": "3"}, {"jitter": "1h"}, {"end_time": "in 80h"}])
def test_the_preview_of_an_edit_knows_the_phase_the_runs_and_what_was_skipped(site, typed):
    name = site.create("", at=now()).schedule_id
    site.wait_for(name, "SUCCEEDED")
    site.update(name, every=24 * HOUR)
    site.submit("/execution/skip", {"id": site.get(name).future.execution_id})
    shown = texts_of(site.get(name))
    form = shown | typed | {f"shown.{key}": text for key, text in shown.items()}
    previewed = moments(site.submit(f"/schedules/preview?id={name}", form).text)
    site.submit(f"/schedule/edit?id={name}", form)
    assert previewed == [time.ToDatetime(UTC) for time in site.get(name).upcoming_times] != []


def test_why_reads_its_time_in_the_zone_that_it_names(site):
    due = site.create("tokyo", cron="0 2 * * *", time_zone="Asia/Tokyo").future.due_time
    for zone in ("", "Asia/Tokyo", "America/Lima"):
        wall = due.ToDatetime(UTC).astimezone(ZoneInfo(zone or "Asia/Tokyo"))
        page = site.read("/schedule", id="tokyo", why=f"{wall:%Y-%m-%dT%H:%M}", zone=zone)
        assert re.search("02:00:00 JST, your .* 17:00:00 UTC It has not started", page)


def test_an_error_keeps_its_cause_and_a_result_its_lines(site):
    progress = "".join(f"\x1b[32mcopied part {number}\x1b[0m\n" for number in range(50))
    failure = fail(f"exit status 1: {progress}sync: stopped\n\x1b[31mno space left\x1b[0m")
    site.executor.script("copy", failure, succeed(output="one\ntwo"))
    site.create("copy", at=now(), retry_policy=IN_AN_HOUR)
    run_id = site.wait_for("copy", "RETRYING").execution_id
    for path in ("/schedules?search=copy", "/schedule?id=copy", "/", f"/execution?id={run_id}"):
        page = site.request(path).text
        assert "exit status 1" in page and "sync: stopped\nno space left" in page, path
        assert "[31m" not in page, path
    assert ">one\ntwo</dd>" in site.request(f"/execution?id={site.run('copy').execution_id}").text


def test_an_excerpt_is_short_and_has_both_ends():
    assert excerpt("refused") == "refused"
    cut = excerpt("HTTP 500: " + "x" * 2000 + " disk full")
    assert cut.startswith("HTTP 500") and cut.endswith("disk full") and len(cut) < 400
    trace = f"Traceback:\n  File a.py\n    {'call() ' * 20}\nForbidden: {'x' * 200} refused"
    first, last = excerpt(trace, 3, 100).split("\n")
    assert (first, last[:10], last[-7:]) == ("Traceback: …", "Forbidden:", "refused")


def test_executions_are_found_by_part_of_an_id_and_by_period(site):
    site.create("orders-backup")
    midnight = now().replace(hour=0, minute=0, second=0, microsecond=0)
    old = site.run("orders-backup", due_time=midnight - 2 * HOUR).execution_id
    new = site.run("orders-backup").execution_id
    site.update("orders-backup", every=25 * HOUR)
    page = site.request("/executions?search=ORDERS").text
    assert re.findall('<tr data-key="([^"]+)"', page) == [new, old]
    link = re.search('href="([^"]+)">Yesterday</a>', page)[1].replace("&amp;", "&")
    assert re.findall('<tr data-key="([^"]+)"', site.request(link).text) == [old]


def test_a_run_shows_its_progress_and_the_end_of_its_log_as_text(site):
    site.create("chatty")
    site.executor.script("chatty", accept())
    execution_id = site.trigger("chatty").execution_id
    (call,) = site.executor.wait_for_calls(execution_id=execution_id)
    report = HeartbeatExecutionRequest(
        attempt_token=call.request.attempt_token,
        log="the start" + "." * 30_000 + "\x1b[1m<script>\n",
        progress={"fraction": 0.4, "message": "<b>"},
    )
    site.api.executions.HeartbeatExecution(report)
    page = site.request(f"/execution?id={execution_id}").text
    assert "40%, &lt;b&gt;" in page and "..&lt;script&gt;" in page and "the start" not in page
    whole = site.request(f"/execution/log?id={execution_id}")
    assert (whole.headers.get_content_type(), whole.text[:9]) == ("text/plain", "the start")


def test_a_long_history_has_each_change_once_and_restores_what_was_deleted(site):
    site.create("often", labels={"n": "0"})
    for number in range(1, 22):
        site.update("often", labels={"n": str(number)})
    site.submit("/schedule/delete", {"id": "often"})
    first = site.request("/schedule/history?id=often").text
    second = site.request(
        re.search('rel="next" href="([^"]+)"', first)[1].replace("&amp;", "&")
    ).text
    assert re.findall("<del>(.*)</del>", first + second) == [str(n) for n in reversed(range(21))]
    etag = re.search('name="etag" value="([^"]*)"', first)[1]
    assert "n=4" in site.follow("/schedule/rollback", id="often", number=5, etag=etag)
