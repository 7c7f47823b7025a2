"""What people do with the dashboard, in a real browser."""

import os
import re
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from playwright.sync_api import expect

from tests.support import accept, block, clean_environment, eventually, fail, free_port
from tests.web.accessibility import assert_accessible
from tests.web.site import ADMIN_TOKEN, Site
from tocsin.v1.access_pb2 import RevokeTokenRequest
from tocsin.v1.alert_pb2 import PutAlertRequest
from tocsin.v1.cluster_pb2 import HoldDispatchRequest
from tocsin.v1.execution_pb2 import HeartbeatExecutionRequest
from tocsin.v1.schedule_pb2 import (
    ApplySchedulesRequest,
    BulkChangeSchedulesRequest,
    ListSchedulesRequest,
)

SECOND = timedelta(seconds=1)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def double_click(page, name):
    page.get_by_role("button", name=name, exact=True).dblclick(delay=20)


def confirm(page, name):
    """As those do who click everything twice."""
    double_click(page, name)
    with page.expect_navigation():
        double_click(page.get_by_role("dialog"), name)


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def card(page, title):
    return page.locator(".card", has=page.get_by_role("heading", name=title, exact=True))


def test_from_an_empty_server_to_a_first_job_and_to_trouble(page, start_server, executor, tmp_path):
    server = start_server()
    page.goto(server.http_url)
    *steps, last = page.locator("#first-job").inner_text().splitlines()
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    environment = clean_environment(PATH=path, TMPDIR=str(tmp_path), XDG_STATE_HOME=str(tmp_path))
    script = "\n".join([*steps, f"exec {last}"])
    with subprocess.Popen(["sh", "-ec", script], env=environment) as agent:
        try:
            expect(page.locator("h1")).to_contain_text("Nothing failed or was missed")
        finally:
            server.api.schedules.BulkChangeSchedules(
                BulkChangeSchedulesRequest(action="BULK_ACTION_DELETE", search="hello")
            )
            agent.terminate()

    site = Site(server, executor)
    site.api.cluster.HoldDispatch(HoldDispatchRequest(note="moving the database"))
    site.register("absent", f"127.0.0.1:{free_port()}")
    executor.script("broken", then=fail("the disk is full"))
    now = datetime.now(UTC)
    site.create("broken", at=now, retry_policy={"retry_delay": timedelta(hours=1)})
    site.create("stranded", at=now, behavior_id="absent")
    site.create("late", every=SECOND, max_delay=SECOND)
    site.wait_for("late", "SKIPPED")
    page.reload()
    expect(page.get_by_label("Hold")).to_contain_text("moving the database")
    expect(page.get_by_label("Hold")).to_contain_text("A release now would start 3 runs")
    expect(card(page, "Skipped and failed runs")).to_contain_text("Outdated")

    page.get_by_role("link", name="Review").click()
    press(page, "Release")
    site.create("meanwhile", at=now)
    expect(page.get_by_role("dialog")).to_contain_text("would start 4 runs")
    press(page.get_by_role("dialog"), "Release")
    expect(card(page, "Failing schedules")).to_contain_text("the disk is full")
    expect(card(page, "Failing schedules")).to_contain_text(re.compile("Next try to(day|morrow)"))
    expect(card(page, "Unreachable executors")).to_contain_text("absent")
    expect(page.locator("h1")).to_contain_text("failing, 1 executor unreachable")
    expect(page.get_by_label("Hold")).to_have_count(0)


def test_create_with_a_preview(page, site):
    site.register("patient", retry_policy={"backoff": "BACKOFF_QUADRATIC"})
    page.goto(site.url("/schedules/new"))
    page.get_by_label("Id", exact=True).fill("created")
    page.get_by_label("Behavior").fill("patient")
    page.get_by_label("Arguments").fill('{"days": 30}')
    page.get_by_label("Time zone").fill("Asia/Tokyo")
    page.get_by_label("Cron expression").fill("0 0 2 30 2 *")
    expect(page.locator("#preview .wrong")).to_contain_text("cron")
    press(page, "Create schedule")
    expect(page.get_by_role("alert")).to_contain_text("cron")

    page.get_by_label("Cron expression").fill("0 0 2 1 1 *")
    page.get_by_role("heading", name="Retries").click()
    page.get_by_label("Max retries").fill("7")
    expect(page.get_by_label("Backoff")).to_contain_text("Quadratic, as the behavior")
    expect(page.locator("#preview tr", has_text="Retry 2")).to_contain_text("5m")
    first = page.locator("#preview tbody tr").first.get_by_role("cell")
    expect(first).to_contain_text(["02:00", "18:00"])

    double_click(page, "Create schedule")
    expect(page.get_by_role("status")).to_have_text("Schedule created.")
    created = site.get("created")
    assert (created.cron, created.time_zone) == ("0 0 2 1 1 *", "Asia/Tokyo")
    policy = created.effective_retry_policy
    assert (created.arguments["days"], policy.max_retries, policy.factor) == (30, 7, 10)


def test_an_edit_keeps_what_it_did_not_touch_and_what_others_did(page, site):
    before = site.create(
        "edited",
        display_name="two\nlines",
        every=timedelta(days=1, microseconds=1500),
        start_time=datetime.now(UTC) - timedelta(hours=1),
        labels={"a=b": " c\r\n"},
        arguments={"n": 0.1, "text": "\n<&>\r"},
        retry_policy={"max_retries": 0},
    )
    page.goto(site.url("/schedule/edit", id="edited"))
    page.get_by_label("Max retry delay").fill("5m")
    labels = page.get_by_label("Labels")
    labels.fill(labels.input_value() + "\nmine=1\nboth=mine")
    site.update("edited", entity_id="theirs", labels={**before.labels, "their": "2", "both": "x"})
    press(page, "Save changes")
    expect(page.get_by_role("alert").get_by_role("cell")).to_have_text(
        ["Labels › both", '"x"', '"mine"']
    )
    expect(page.get_by_label("Entity")).to_have_value("theirs")
    assert not site.get("edited").retry_policy.HasField("max_retry_delay")

    double_click(page, "Save changes")
    expect(page.get_by_role("status")).to_have_text("Changes saved.")
    after = site.get("edited")
    before.labels.update(mine="1", their="2", both="mine")
    before.retry_policy.max_retry_delay.FromSeconds(300)
    for field in ("display_name", "every", "start_time", "labels", "arguments", "retry_policy"):
        assert getattr(after, field) == getattr(before, field)
    assert (after.entity_id, after.future.execution_id) == ("theirs", before.future.execution_id)


def test_the_buttons_of_a_schedule(page, site):
    first = site.create("buttons").future
    site.executor.script("buttons", block())
    page.goto(site.url("/schedule", id="buttons"))

    confirm(page, "Trigger")
    (call,) = site.executor.wait_for_calls(schedule_id="buttons")
    confirm(page, "Cancel run")
    eventually(lambda: call.cancelled)

    confirm(page, "Skip next")
    assert site.get("buttons").future.due_time.seconds == first.due_time.seconds + 86_400

    confirm(page, "Deactivate")
    expect(page.locator(".title")).to_contain_text("Deactivated")
    press(page, "Reactivate")
    expect(page.locator(".title")).to_contain_text("Active")

    page.get_by_label("At this time").fill("2020-01-01T02:00")
    press(page, "Explain")
    expect(page.locator(".answer")).to_contain_text("created")

    assert "zone=UTC" in page.url

    confirm(page, "Delete")
    expect(page.get_by_role("status")).to_contain_text("Schedule deleted")
    assert len(site.executor.find_calls(schedule_id="buttons")) == 1
    page.goto(site.url("/schedule", id="buttons"))
    expect(page.get_by_role("status")).to_contain_text("was deleted")
    expect(page.get_by_role("table")).to_contain_text("Cancelled")


def test_follow_a_chain_to_a_history_and_roll_back(page, site):
    site.create("dump", arguments={"days": 30})
    site.create("upload", after={"schedule_id": "dump", "outcome": "AFTER_OUTCOME_FAILURE"})
    site.update("dump", arguments={"days": 3})
    page.goto(site.url("/schedule", id="upload"))
    expect(page.locator(".chain li li")).to_contain_text("After a failure")
    card(page, "Chain").get_by_role("link", name="dump").click()
    page.get_by_role("link", name="History").click()
    expect(page.locator(".revisions > li > p").first).to_have_text("arguments.days 30 3")
    confirm(page, "Roll back")
    expect(page.get_by_role("status")).to_contain_text("that definition again")
    assert (site.get("dump").arguments["days"], site.get("dump").revision) == (30, 3)


def test_by_keyboard_a_confirmation_starts_on_the_safe_answer(page, site):
    site.create("keyboard")
    page.goto(site.url("/schedule", id="keyboard"))
    page.get_by_role("button", name="Delete").press("Enter")
    expect(page.get_by_role("button", name="Go back")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Delete")).to_be_focused()

    site.run("keyboard")
    expect(card(page, "Runs")).to_contain_text("Succeeded")
    expect(page.get_by_role("button", name="Delete")).to_be_focused()


def test_search_filter_page_go_back_and_change_all_that_match(page, site):
    many = [
        {
            "schedule_id": f"many-{n:02}",
            "labels": {"half": str(n % 2)},
            "behavior_id": "job",
            "cron": "@yearly",
        }
        for n in range(51)
    ]
    site.api.schedules.ApplySchedules(ApplySchedulesRequest(schedules=many))
    rows = page.locator("tbody tr")
    page.goto(site.url("/schedules"))
    page.get_by_label("Search").fill("MANY")
    press(page, "Filter")
    page.get_by_role("link", name="Next page").click()
    expect(rows).to_have_count(1)
    expect(rows).to_contain_text("many-50")

    page.get_by_label("Label").fill("half=1")
    press(page, "Filter")
    expect(rows).to_have_count(25)
    page.get_by_label("State").select_option("Deactivated")
    press(page, "Filter")
    expect(page.get_by_text("No schedule matches")).to_be_visible()
    page.go_back()
    expect(rows).to_have_count(25)
    expect(page.get_by_label("State")).to_have_value("")

    page.get_by_role("link", name="Deactivate…").click()
    expect(page.locator("h1")).to_have_text("Deactivate 25 schedules?")
    site.create("many-unseen", labels={"half": "1"})
    site.update("many-01", display_name="Edited since")
    double_click(page, "Deactivate 25 schedules")
    expect(page.locator("h1")).to_have_text("Deactivated 24 schedules")
    expect(card(page, "Refused")).to_contain_text("many-01")
    active = ListSchedulesRequest(labels={"half": "1"}, states=["SCHEDULE_STATE_ACTIVE"])
    left = site.api.schedules.ListSchedules(active).schedules
    assert [schedule.schedule_id for schedule in left] == ["many-01", "many-unseen"]

    page.get_by_role("link", name="Back to the list").click()
    page.get_by_role("link", name="Reactivate…").click()
    press(page, "Reactivate 24 schedules")
    expect(page.get_by_role("status")).to_have_text("Reactivated 24 schedules.")


def test_a_log_grows_and_a_row_stays_under_the_pointer(page, site):
    site.create("talker", overlap="OVERLAP_ALLOW")
    first = site.run("talker").execution_id
    site.executor.script("talker", accept())
    page.goto(site.url("/executions", schedule="talker"))
    expect(page.locator("#pulse")).to_have_text("Live")
    page.locator(".latest a").hover()
    other = page.context.new_page()
    other.goto(site.url("/execution", id=(second := site.trigger("talker").execution_id)))

    (call,) = site.executor.wait_for_calls(execution_id=second)
    for offset, line in enumerate(["one\n", "two\n"]):
        report = {"log": line, "log_offset": 4 * offset, "progress": {"fraction": offset / 2}}
        site.api.executions.HeartbeatExecution(
            HeartbeatExecutionRequest(attempt_token=call.request.attempt_token, **report)
        )
        expect(other.get_by_role("group", name="Log")).to_contain_text(line)
    expect(other.get_by_role("progressbar", name="50%")).to_be_visible()
    page.mouse.down()
    page.mouse.up()
    page.wait_for_url(re.compile(first))


def test_hold_a_behavior_extend_the_hold_and_test_an_alert(page, site):
    site.register("risky")
    page.goto(site.url("/behavior", id="risky"))
    page.get_by_role("link", name="Hold…").click()
    page.get_by_label("Note").fill("a bad release")
    page.get_by_label("Until").fill("soon")
    press(page, "Set hold")
    expect(page.get_by_role("alert")).to_contain_text("is not a time")
    page.get_by_label("Until").fill("2h")
    double_click(page, "Set hold")
    expect(page.get_by_role("status")).to_have_text("Hold set.")
    page.go_back()
    expect(page.locator("h1")).to_have_text("Set a hold")
    page.go_forward()
    page.get_by_role("link", name="Change").click()
    page.get_by_label("Until").fill("2099-01-01 08:00")
    press(page, "Set hold")
    page.get_by_role("link", name="Holds").click()
    expect(page.locator(".rows li")).to_have_text(
        [re.compile("behavior risky, until Thu 1 Jan 2099 08:00.*anonymous.*a bad release", re.S)]
    )

    alert = {"alert_id": "ops", "behavior_id": "job", "selector": {"behavior_id": "risky"}}
    site.api.alerts.PutAlert(PutAlertRequest(alert=alert))
    page.get_by_role("link", name="Alerts").click()
    page.get_by_role("link", name="ops").click()
    confirm(page, "Send a test")
    expect(page.locator(".rows li")).to_contain_text(["Delivered test"])


def test_seven_tabs_tell_of_a_frozen_server_and_stay_live_through_a_restart(page, site):
    site.create("watched")
    tabs = [page, *(page.context.new_page() for _ in range(6))]
    for tab in tabs:
        tab.goto(site.url("/feed"))
        expect(tab.locator("#pulse")).to_have_text("Live")

    site.server.freeze()
    expect(page.locator("#pulse")).to_have_text("Offline")
    expect(page.get_by_role("alert")).to_contain_text("out of date")
    site.server.restart()
    site.run("watched")
    for tab in tabs:
        expect(tab.locator("#feed li", has_text="watched")).to_contain_text(
            ["Succeeded", "Running"]
        )
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_paused_feed_catches_up_and_is_there_after_back(page, site):
    site.create("paused")
    other = page.context.new_page()
    for tab in (page, other):
        tab.goto(site.url("/feed"))
        expect(tab.locator("#pulse")).to_have_text("Live")
    press(page, "Live")
    site.run("paused")
    expect(other.locator("#feed li", has_text="paused")).to_have_count(2)
    rows = page.locator("#feed li", has_text="paused")
    expect(rows).to_have_count(0)
    press(page, "Paused")
    expect(rows).to_contain_text(["Succeeded", "Running"])
    rows.first.get_by_role("link", name="paused").click()
    expect(page.locator("h1")).to_have_text("paused")
    page.go_back()
    expect(rows.first).to_contain_text("Succeeded")


def test_a_reader_sees_only_theirs_and_changes_nothing(page, locked_site):
    site = locked_site
    site.create("readable")
    site.create("private")
    reader = site.token("READ", "readable")
    page.goto(site.url("/schedules"))
    sign_in(page, "wrong")
    expect(page.get_by_role("alert")).to_be_visible()
    assert_accessible(page)
    sign_in(page, reader.token)
    expect(page.locator("tbody .name")).to_have_text(["readable"])
    assert page.goto(site.url("/schedule", id="private")).status == 404

    assert page.goto(site.url("/schedule/edit", id="readable")).status == 403

    page.goto(site.url("/schedule", id="readable"))
    expect(page.locator(".heading .buttons")).to_have_text("Read only")
    site.api.access.RevokeToken(RevokeTokenRequest(token_id=reader.info.token_id))
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_typing_outlasts_back_and_the_end_of_a_sign_in(page, locked_site):
    locked_site.create("a/b?c")
    page.goto(locked_site.url("/schedule", id="a/b?c"))
    sign_in(page, ADMIN_TOKEN)
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Labels").fill("typed=yes")
    page.get_by_role("link", name="Holds").click()
    page.go_back()
    expect(page.get_by_label("Labels")).to_have_value("typed=yes")

    page.context.clear_cookies(name=re.compile("^(?!tocsin-zone)"))
    press(page, "Save changes")
    locked_site.update("a/b?c", labels={"theirs": "too"})
    sign_in(page, ADMIN_TOKEN)
    expect(page.get_by_text("What you had typed is back")).to_be_visible()
    press(page, "Save changes")
    expect(page.get_by_role("status")).to_contain_text("beside those that someone else made")
    assert locked_site.get("a/b?c").labels == {"typed": "yes", "theirs": "too"}
    press(page, "Sign out")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert page.goto(locked_site.url()).status == 401
