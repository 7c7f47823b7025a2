"""The dashboard's sign-ins."""

import pytest

from tests.security.people import ADMIN_TOKEN, Person
from tests.support import sql
from tests.web.site import Site
from tocsin.domain import limits


@pytest.fixture
def site(admin):
    return Site(admin.server, admin.executor)


def sign_in(site, token):
    response = site.submit("/sign-in", {"token": token, "proof": "1-2-3"})
    assert response.status == 303, response.text
    return response.getheader("Set-Cookie").partition(";")[0]


def test_signing_out_ends_copies_and_streams_on_every_replica(site, start_server):
    flags = {
        name: site.server.flags[name] for name in ("database_url", "admin_token", "secret_key")
    }
    other = Site(start_server(**flags), site.executor)
    cookie, of_another_browser = sign_in(site, ADMIN_TOKEN), sign_in(site, ADMIN_TOKEN)
    with other.connect() as connection:
        connection.request("GET", "/events", headers={"Cookie": cookie})
        stream = connection.getresponse()
        assert stream.readline().startswith(b"id: ")
        site.submit("/sign-out", {"proof": "1-2-3"}, Cookie=cookie)
        assert {one.request("/", Cookie=cookie).status for one in (site, other)} == {401}
        stream.read()
    assert other.request("/", Cookie=of_another_browser).status == 200


def test_a_jwt_with_200_groups(admin, site, issuer):
    groups = [f"CN=team-{n},OU={'x' * 100},DC=example,DC=com" for n in range(200)]
    admin.create()
    admin.call("SetGrant", grant=admin.grant(f"group:{groups[-1]}", "READ"))
    token = issuer.token(groups=groups)
    member = Person(admin, token)
    assert {member.outcome("GetSchedule", schedule_id=admin.id) for _ in range(20)} == {"OK"}
    page = f"/schedule?id={admin.id}"
    assert site.request(page, Authorization=f"Bearer {token}").status == 200
    assert site.request(page, Cookie=sign_in(site, token)).status == 200


def test_a_token_past_the_limit_is_told_so(site, issuer):
    token = issuer.token(padding="x" * (limits.TOKEN_BYTES * 3 // 4))
    assert "limit of 48 KiB" in site.submit("/sign-in", {"token": token}).text


def test_sign_ins_are_sealed_and_bounded_and_they_expire(admin, site):
    ann, url = admin.person("ann"), site.server.database_url
    hers = f"principal = '{ann.principal}'"
    oldest, second, *_ = (sign_in(site, ann.token) for _ in range(101))
    assert [site.request("/", Cookie=cookie).status for cookie in (oldest, second)] == [401, 200]
    rows = sql(url, f"SELECT * FROM sessions WHERE {hers}")
    assert (len(rows), ann.token in str([tuple(row) for row in rows])) == (100, False)

    for expiry in ("now() + interval '60 days'", "now()"):
        sql(url, f"UPDATE sessions SET expire_time = {expiry} WHERE {hers}")
        assert site.request("/", Cookie=second).status == 401
    sign_in(site, ADMIN_TOKEN)
    assert sql(url, f"SELECT FROM sessions WHERE {hers}") == []
