"""The link-local rule, as pure functions. Nothing here opens a socket."""

import pytest

from tocsin.delivery.endpoints import check_executor, is_link_local, refuse_link_local
from tocsin.domain.behavior import WebhookExecutor
from tocsin.domain.errors import Invalid


@pytest.mark.parametrize(
    "address",
    [
        "169.254.0.0",
        "169.254.255.255",
        "fe80::1",
        "febf::1%eth0",
        "::ffff:169.254.0.1",
        "64:ff9b::a9fe:1",
        "2002:a9fe:1::",
        "fd00:ec2::254",
        "fd00:ec2::254%1",
    ],
)
def test_refused(address):
    with pytest.raises(OSError, match="link-local"):
        refuse_link_local(address)


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "::1",
        "10.0.0.1",
        "169.253.255.255",
        "169.255.0.0",
        "fd00::1",
        "::ffff:10.0.0.1",
    ],
)
def test_allowed(address):
    assert not is_link_local(address)


@pytest.mark.parametrize("spelling", ["2851995649", "0xa9fe0001", "0251.0376.0.1", "169.254.1"])
def test_a_spelling_that_only_the_system_could_read_is_refused(spelling):
    with pytest.raises(OSError, match="not a plain IP address"):
        refuse_link_local(spelling)


@pytest.mark.parametrize("host", ["169.254.0.1", "[fe80::1]"])
def test_a_url_that_spells_one_out_is_invalid(host):
    with pytest.raises(Invalid, match="link-local"):
        check_executor(WebhookExecutor(f"http://{host}/hook"))
