"""What people do with the dashboard, in a real browser."""

import re
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.support import block, eventually, fail, free_port
from tests.web.accessibility import assert_accessible
from tests.web.site import ADMIN_TOKEN, Site
from tocsin.v1.access_pb2 import RevokeTokenRequest
from tocsin.v1.cluster_pb2 import HoldDispatchRequest

SECOND = timedelta(seconds=1)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def confirm(page, name):
    press(page, name)
    with page.expect_navigation():
        press(page.get_by_role("dialog"), name)


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def card(page, title):
    return page.locator(".card", has=page.get_by_role("heading", name=title, exact=True))


def test_the_overview_follows_what_goes_wrong(page, start_server, executor):
    site = Site(start_server(), executor)
    page.goto(site.url())
    expect(page.get_by_text("Create your first schedule")).to_be_visible()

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

    confirm(page, "Release")
    expect(card(page, "Failing schedules")).to_contain_text("the disk is full")
    expect(card(page, "Failing schedules")).to_contain_text(re.compile("Next try to(day|morrow)"))
    expect(card(page, "Unreachable executors")).to_contain_text("absent")
    expect(page.locator("h1")).to_contain_text("failing, 1 executor unreachable")
    expect(page.get_by_label("Hold")).to_have_count(0)


def test_create_with_a_preview(page, site):
    page.goto(site.url("/schedules/new"))
    page.get_by_label("Id", exact=True).fill("created")
    page.get_by_label("Behavior").fill("job")
    page.get_by_label("Arguments").fill('{"days": 30}')
    page.get_by_label("Time zone").fill("Asia/Tokyo")
    page.get_by_label("Cron expression").fill("0 0 2 30 2 *")
    expect(page.locator("#preview .wrong")).to_contain_text("cron")
    press(page, "Create schedule")
    expect(page.get_by_role("alert")).to_contain_text("cron")

    page.get_by_label("Cron expression").fill("0 0 2 1 1 *")
    page.get_by_role("heading", name="Retries").click()
    page.get_by_label("Backoff").select_option("Quadratic")
    expect(page.locator("#preview tr", has_text="Retry 2")).to_contain_text("5m")
    first = page.locator("#preview tbody tr").first.get_by_role("cell")
    expect(first).to_contain_text(["02:00", "18:00"])

    press(page, "Create schedule")
    expect(page.get_by_role("status")).to_have_text("Schedule created.")
    created = site.get("created")
    assert (created.cron, created.time_zone) == ("0 0 2 1 1 *", "Asia/Tokyo")
    assert (created.arguments["days"], created.effective_retry_policy.max_retries) == (30, 50)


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
    site.update("edited", entity_id="theirs")
    press(page, "Save changes")
    expect(page.get_by_role("alert")).to_contain_text("while you were editing")
    expect(page.get_by_label("Entity")).to_have_value("theirs")
    assert not site.get("edited").retry_policy.HasField("max_retry_delay")

    press(page, "Save changes")
    expect(page.get_by_role("status")).to_have_text("Changes saved.")
    after = site.get("edited")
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

    confirm(page, "Delete")
    page.goto(site.url("/schedule", id="buttons"))
    expect(page.get_by_role("status")).to_contain_text("was deleted")
    expect(page.get_by_role("table")).to_contain_text("Cancelled")


def test_by_keyboard_a_confirmation_starts_on_the_safe_answer(page, site):
    site.create("keyboard")
    page.goto(site.url("/schedule", id="keyboard"))
    page.get_by_role("button", name="Delete").press("Enter")
    expect(page.get_by_role("button", name="Go back")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Delete")).to_be_focused()

    site.run("keyboard")
    expect(card(page, "History")).to_contain_text("Succeeded")
    expect(page.get_by_role("button", name="Delete")).to_be_focused()


def test_search_filter_and_page(page, site):
    for number in range(51):
        site.create(f"many-{number:02}", labels={"half": str(number % 2)})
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


def test_eight_tabs_stay_live_through_a_restart(page, site):
    site.create("watched")
    tabs = [page, *(page.context.new_page() for _ in range(7))]
    for tab in tabs:
        tab.goto(site.url("/feed"))
        expect(tab.locator("#pulse")).to_have_text("Live")

    site.server.stop()
    expect(page.get_by_role("alert")).to_contain_text("out of date")
    site.server.start()
    site.run("watched")
    for tab in tabs:
        expect(tab.locator("#feed li", has_text="watched")).to_contain_text(
            ["Succeeded", "Running"]
        )
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_paused_feed_catches_up(page, site):
    site.create("paused")
    other = page.context.new_page()
    for tab in (page, other):
        tab.goto(site.url("/feed"))
        expect(tab.locator("#pulse")).to_have_text("Live")
    press(page, "Live")
    site.run("paused")
    expect(other.locator("#feed")).to_contain_text("Succeeded")
    rows = page.locator("#feed li", has_text="paused")
    expect(rows).to_have_count(0)
    press(page, "Paused")
    expect(rows).to_contain_text(["Succeeded", "Running"])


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

    page.goto(site.url("/schedule/edit", id="readable"))
    page.get_by_label("Name").fill("mine now")
    press(page, "Save changes")
    expect(page.get_by_role("alert")).to_contain_text("READ_WRITE")

    page.goto(site.url("/schedule", id="readable"))
    expect(page.locator(".heading .buttons")).to_have_text("Read only")
    site.api.access.RevokeToken(RevokeTokenRequest(token_id=reader.info.token_id))
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_sign_in_change_something_and_sign_out(page, locked_site):
    locked_site.create("a/b?c")
    page.goto(locked_site.url("/schedule", id="a/b?c"))
    sign_in(page, ADMIN_TOKEN)
    confirm(page, "Deactivate")
    expect(page.locator(".title")).to_contain_text("Deactivated")
    press(page, "Sign out")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert page.goto(locked_site.url()).status == 401
