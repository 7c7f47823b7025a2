"""What the HTTP server lets in, whatever the browser."""

import json
import re
import socket

import pytest

from tests.web.site import ADMIN_TOKEN, Site
from tocsin.v1.access_pb2 import PutNamespaceRequest, SetGrantRequest
from tocsin.v1.cluster_pb2 import HoldDispatchRequest
from tocsin.v1.schedule_pb2 import SCHEDULE_STATE_ACTIVE, SCHEDULE_STATE_DEACTIVATED


def sign_in(site, token=ADMIN_TOKEN, **form):
    response = site.submit("/sign-in", {"token": token, "proof": "1-2-3", **form})
    return response, response.getheader("Set-Cookie", "").partition(";")[0]


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:7421", 200),
        ("127.0.0.1", 200),
        ("[::1]:80", 200),
        ("rebound.example:7421", 403),
        ("localhost.example", 403),
        ("127.0.0.1.example", 403),
    ],
)
def test_without_authentication_only_loopback_names_are_served(site, host, status):
    assert {site.request(path, Host=host).status for path in ("/", "/metrics")} == {status}


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"Origin": "null"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec_Fetch_Site": "cross-site"},
        {"Sec_Fetch_Site": "same-site"},
    ],
)
def test_a_form_from_elsewhere_changes_nothing(site, headers):
    form = {"id": site.create("").schedule_id}
    assert site.request("/schedule/deactivate", form, **headers).status == 403
    assert site.get(form["id"]).state == SCHEDULE_STATE_ACTIVE
    assert site.request("/schedule/deactivate", form, Origin=site.server.http_url).status == 303
    assert site.get(form["id"]).state == SCHEDULE_STATE_DEACTIVATED


@pytest.mark.parametrize("path", ["/", "/nowhere", "/static/live.js"])
def test_every_response_has_the_policy(site, path):
    policy = site.request(path).getheader("Content-Security-Policy")
    assert "default-src 'none'" in policy
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/schedule", 400),
        ("/schedule?id=nobody", 404),
        ("/schedule?id=%00", 400),
        ("/schedules?page=rubbish", 400),
        ("/schedules?label=rubbish", 400),
        ("/schedules?search=%ff&state=rubbish&path=x", 200),
        ("/executions?page=rubbish", 400),
        ("/execution?id=rubbish", 404),
        ("/nowhere", 404),
    ],
)
def test_a_bad_address_gets_a_page_that_says_so(site, path, status):
    response = site.request(path, Cookie="tocsin-zone=../Nowhere")
    assert (response.status, response.headers.get_content_type()) == (status, "text/html")


def test_a_form_that_is_sent_twice_acts_once(site):
    form = {"timing": "every", "every": "1d", "behavior_id": "job", "nonce": "n"}
    assert len({site.submit("/schedules/new", form).getheader("Location") for _ in "12"}) == 1
    form = {"id": site.create("").schedule_id, "request_id": "r"}
    assert len({site.submit("/schedule/trigger", form).getheader("Location") for _ in "12"}) == 1


def test_a_large_form_is_read_only_for_someone_with_a_token(locked_site):
    arguments = json.dumps({"text": "<" * 250_000})
    form = {"schedule_id": "large", "every": "1d", "timing": "every", "behavior_id": "job"}
    bearer = f"Bearer {ADMIN_TOKEN}"
    locked_site.submit("/schedules/new", {**form, "arguments": arguments}, Authorization=bearer)
    assert len(locked_site.get("large").arguments["text"]) == 250_000

    with locked_site.connect() as connection:
        promise = {"Content-Length": "9999999", "Sec-Fetch-Site": "same-origin"}
        connection.request("POST", "/sign-in", headers=promise)
        assert connection.getresponse().status == 401


def test_metrics_need_a_token_once_authentication_is_on(site, locked_site):
    assert "tocsin_database_up" in site.request("/metrics").text
    refused = locked_site.request("/metrics")
    assert (refused.status, refused.getheader("WWW-Authenticate")) == (401, "Bearer")
    user = locked_site.token("READ").token
    assert locked_site.request("/metrics", Authorization=f"Bearer {user}").status == 403
    allowed = locked_site.request("/metrics", Authorization=f"bearer {ADMIN_TOKEN}")
    assert "tocsin_database_up" in allowed.text


@pytest.mark.parametrize("path", ["/", "/schedules", "/executions", "/feed", "/events"])
def test_nothing_is_shown_before_signing_in(locked_site, path):
    _, cookie = sign_in(locked_site)
    for forged in ("", cookie[:-8] + "AAAAAAAA", cookie.partition("=")[0] + "=é"):
        assert locked_site.request(path, Cookie=forged).status == 401


def test_the_cookie_keeps_the_token_from_scripts_and_from_other_ports(locked_site):
    response, cookie = sign_in(locked_site)
    assert {"HttpOnly", "SameSite=Lax"} <= set(response.getheader("Set-Cookie").split("; "))
    assert ADMIN_TOKEN not in cookie

    form = {"id": locked_site.create("").schedule_id}
    assert locked_site.submit("/schedule/delete", form, Cookie=cookie).status == 401
    assert locked_site.submit("/dispatch/release", {}, Cookie=cookie).status == 401
    form["proof"] = "1-2-3"
    assert locked_site.submit("/schedule/delete", form, Cookie=cookie).status == 303


def test_a_sign_in_without_javascript_can_only_read(locked_site):
    _, cookie = sign_in(locked_site, proof="")
    assert locked_site.request("/", Cookie=cookie).status == 200
    form = {"id": locked_site.create("").schedule_id}
    refused = locked_site.submit("/schedule/deactivate", form, Cookie=cookie)
    assert (refused.status, "needs JavaScript" in refused.text) == (400, True)
    assert locked_site.get(form["id"]).state == SCHEDULE_STATE_ACTIVE


@pytest.mark.parametrize(
    ("field", "text"),
    [("cron", "0 25 * * *"), ("behavior_id", ""), ("factor", "0.5"), ("max_runs", "many")],
)
def test_the_editor_marks_the_field_that_was_refused(site, field, text):
    form = {"timing": "cron", "cron": "0 2 * * *", "behavior_id": "job", field: text}
    page = site.submit("/schedules/new", form).text
    assert re.findall(r' name="(\w+)"[^>]* aria-invalid', page) == [field]
    assert re.search(f'<p class="error">[^<]*{field}', page)


@pytest.mark.parametrize(
    "wrong", [{"cron": "0 25 * * *", "max_retries": "1001"}, {"jitter": "soon", "max_runs": "many"}]
)
def test_the_editor_marks_every_field_that_was_refused(site, wrong):
    form = {"timing": "cron", "cron": "0 2 * * *", "behavior_id": "job", **wrong}
    page = site.submit("/schedules/new", form).text
    assert {*re.findall(r' name="(\w+)"[^>]* aria-invalid', page)} == {*wrong}
    assert len({*re.findall('<p class="error">[^<]*', page)}) == 2


def test_behind_a_tls_proxy_any_name_works_and_the_cookie_is_secure(locked_site):
    headers = {"Host": "tocsin.example", "Origin": "https://tocsin.example"}
    response = locked_site.request("/sign-in", {"token": ADMIN_TOKEN}, **headers)
    assert response.getheader("Location") == "/"
    assert "Secure" in response.getheader("Set-Cookie")


def test_a_sign_in_holds_on_another_replica(locked_site, start_server):
    _, cookie = sign_in(locked_site)
    replica = start_server(database_url=locked_site.server.database_url, admin_token=ADMIN_TOKEN)
    assert Site(replica, locked_site.executor).request("/", Cookie=cookie).status == 200


@pytest.mark.parametrize("after", ["//other.example", "/\\other.example", "/\t/a", "https://a"])
def test_signing_in_never_leads_to_another_site(locked_site, after):
    assert sign_in(locked_site, after=after)[0].getheader("Location") == "/"


def test_no_token_reaches_the_log(locked_site):
    response, cookie = sign_in(locked_site, token="a-mistyped-token")
    assert (response.status, cookie) == (401, "")
    assert "a-mistyped-token" not in response.text

    host, port = locked_site.server.http_address.split(":")
    with socket.create_connection((host, int(port))) as connection:
        connection.sendall(b"GET / HTTP/1.1\r\nAuthorization: Bearer a-mistyped-token\0\r\n\r\n")
        assert b" 400 " in connection.recv(100)
    locked_site.server.restart()
    assert "a-mistyped-token" not in "".join(locked_site.server.output)


def test_the_owner_of_a_namespace_can_use_the_pages(locked_site):
    site, access = locked_site, locked_site.api.access
    access.PutNamespace(PutNamespaceRequest(namespace={"namespace_id": "db"}))
    site.register("db/dump")
    site.create("db/colleagues", behavior_id="db/dump")
    site.create("elsewhere")
    site.api.cluster.HoldDispatch(
        HoldDispatchRequest(hold_id="theirs", start_time={"seconds": 2**33})
    )
    owner = site.token("READ")
    grant = {"principal": owner.info.principal, "namespace_id": "db"}
    access.SetGrant(SetGrantRequest(grant={**grant, "level": "ACCESS_LEVEL_FULL_CONTROL"}))
    bearer = {"Authorization": f"Bearer {owner.token}"}

    def read(path):
        response = site.request(path, **bearer)
        assert (response.status, "elsewhere" in response.text) == (200, False), path
        return response.text

    def submit(path, **form):
        return site.submit(path, form, **bearer).getheader("Location")

    assert re.search('value="db/"[^>]* name="schedule_id"', read("/schedules/new"))
    form = {"schedule_id": "db/", "nonce": "new", "behavior_id": "db/dump", "cron": "@yearly"}
    assert ">Edit</a>" in read(submit("/schedules/new", **form)) and site.get("db/new")
    assert "Hold…" in read("/behavior?id=db/dump") and "New hold" in read("/holds")
    assert 'name="id_prefix" value="db/"' in read("/holds/new")
    assert "Release this hold?" in read(submit("/holds/new", id_prefix="db/"))
    assert "Release this hold?" not in read("/hold?id=theirs")
    assert "Trigger 2 schedules?" in read("/schedules/bulk?action=trigger&state=active")
    for path in ("/", "/executions", "/behaviors", "/alerts", "/schedule/history?id=db/colleagues"):
        read(path)
