"""A page on another origin, in a browser whose account the server trusts."""

import pytest

from tests.support.receiver import Receiver, reply
from tocsin.v1.schedule_pb2 import SCHEDULE_STATE_ACTIVE, SCHEDULE_STATE_DEACTIVATED

# Each way in which a page can send a request. It returns the statuses that the page could read.
EVERY_WAY = """async ([url, body]) => {
  const json = {"Content-Type": "application/json"};
  const ways = [
    {headers: json, body},
    {body},
    {mode: "no-cors", headers: json, body},
    {mode: "no-cors", body: new Blob([body]), referrerPolicy: "no-referrer"},
  ];
  const statuses = [];
  for (const way of ways) {
    statuses.push(await fetch(url, {method: "POST", ...way}).then((r) => r.status, () => 0));
  }
  return statuses;
}"""
FORM = """(action) => {
  const form = Object.assign(document.createElement("form"), {action, method: "POST"});
  document.body.append(form);
  form.submit();
}"""


@pytest.mark.parametrize(
    ("host", "path"),
    [
        ("localhost", "/tocsin.v1.ScheduleService/DeactivateSchedule"),
        ("127.0.0.1", "/cloudapi/1.0.0/scheduledBehaviors/ID/deactivate"),
    ],
)
def test_only_a_page_of_our_own_can_call_the_api(site, browser, host, path):
    schedule_id = site.create("").schedule_id
    call = [site.url(path.replace("ID", schedule_id)), f'{{"scheduleId": "{schedule_id}"}}']
    with Receiver() as foreign, browser.new_context() as context:
        foreign.script(then=reply(200, b"<body>", content_type="text/html"))
        page = context.new_page()
        page.goto(f"http://{host}:{foreign.port}")
        assert page.evaluate(EVERY_WAY, call) == [0, 0, 0, 0]
        with page.expect_response(call[0]) as sent:
            page.evaluate(FORM, call[0])
        assert sent.value.status in (403, 415)
        assert site.get(schedule_id).state == SCHEDULE_STATE_ACTIVE

        page.wait_for_url(call[0])
        page.goto(site.url("/healthz"))
        assert page.evaluate(EVERY_WAY, call)[0] == 200
        assert site.get(schedule_id).state == SCHEDULE_STATE_DEACTIVATED
