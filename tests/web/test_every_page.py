"""What holds on every page: text stays text, it fits a phone, and it is accessible."""

from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.support import fail, free_port, succeed
from tests.web.accessibility import assert_accessible
from tocsin.v1 import alert_pb2
from tocsin.v1.cluster_pb2 import HoldDispatchRequest

HOSTILE = "\"'></textarea></title><img/src=x/onerror=alert(1)>{{7*7}}&amp;%2F/../?a=b#é" + "W" * 99


@pytest.fixture(scope="module")
def pages(site):
    """The address of each page, on a server that has `HOSTILE` wherever text can go."""
    site.register(HOSTILE)
    site.register(f"{HOSTILE}2", f"127.0.0.1:{free_port()}")
    site.executor.script(HOSTILE, succeed(**{HOSTILE: HOSTILE}), then=fail(HOSTILE))
    site.create(
        HOSTILE,
        display_name=HOSTILE,
        behavior_id=HOSTILE,
        entity_id=HOSTILE,
        labels={HOSTILE: HOSTILE},
        arguments={HOSTILE: HOSTILE},
        retry_policy={"max_retries": 1},
    )
    succeeded = site.run(HOSTILE)
    site.update(HOSTILE, start_time=datetime.now(UTC) + timedelta(seconds=1))
    site.create(f"{HOSTILE}2", behavior_id=f"{HOSTILE}2", at=datetime.now(UTC))
    failed = site.wait_for(HOSTILE, "FAILED")
    site.create(f"{HOSTILE}4", after={"schedule_id": HOSTILE})
    site.api.alerts.PutAlert(
        alert_pb2.PutAlertRequest(alert={"alert_id": HOSTILE, "behavior_id": HOSTILE})
    )
    site.api.alerts.TestAlert(alert_pb2.TestAlertRequest(alert_id=HOSTILE))
    site.api.cluster.HoldDispatch(HoldDispatchRequest(note=HOSTILE))
    scoped = {"hold_id": HOSTILE, "selector": {"entity_id": HOSTILE}}
    site.api.cluster.HoldDispatch(HoldDispatchRequest(note=HOSTILE, **scoped))
    return [
        site.url(),
        site.url("/schedules"),
        site.url("/schedules", search=HOSTILE, behavior=HOSTILE, label=HOSTILE),
        site.url("/schedules/bulk", action="delete", search=HOSTILE),
        site.url("/schedule", id=HOSTILE, why=HOSTILE),
        site.url("/schedule", id=f"{HOSTILE}3"),
        site.url("/schedule/edit", id=HOSTILE),
        site.url("/schedule/history", id=HOSTILE),
        site.url("/executions", schedule=HOSTILE),
        site.url("/execution", id=succeeded.execution_id),
        site.url("/execution", id=failed.execution_id),
        site.url("/behaviors"),
        site.url("/behavior", id=HOSTILE),
        site.url("/holds"),
        site.url("/hold", id=HOSTILE),
        site.url("/holds/new", note=HOSTILE, labels=HOSTILE),
        site.url("/alerts"),
        site.url("/alert", id=HOSTILE),
        site.url("/feed"),
    ]


def test_text_stays_text_and_pages_are_accessible_and_fit_a_phone(page, site, pages):
    for address in pages:
        page.set_viewport_size({"width": 1280, "height": 720})
        page.goto(address)
        if address.endswith("/feed"):
            expect(page.locator("#pulse")).to_have_text("Live")
            site.run(HOSTILE)
            expect(page.locator("#feed")).to_contain_text("Failed")
        expect(page.locator("main")).to_contain_text("<img/src=x/onerror=alert(1)>{{7*7}}&amp;")
        assert page.locator("main img, main script, [onerror], [style]").count() == 0, address
        assert_accessible(page)
        page.set_viewport_size({"width": 360, "height": 740})
        assert page.evaluate("document.documentElement.scrollWidth") == 360, address


def test_any_id_can_be_reached_by_its_link(page, site):
    for schedule_id in (".", "..", "new", "a/../b?c=d&e#f%2F+é"):
        site.create(schedule_id)
        page.goto(site.url("/schedules"))
        page.get_by_role("link", name=schedule_id, exact=True).click()
        page.get_by_role("link", name="Edit").click()
        expect(page.locator("h1")).to_have_text(f"Edit {schedule_id}")
