"""The rule alone. Nothing here is looked up or connected to."""

import pytest

from tocsin.domain.allowed_hosts import allows, check_allowed_hosts
from tocsin.domain.errors import Invalid

PUBLIC = "1.2.3.4"


@pytest.mark.parametrize(
    ("entry", "host", "address", "allowed"),
    [
        ("db.example.com", "DB.example.com.", PUBLIC, True),
        ("db.example.com", "db.example.com", "10.0.0.1", True),
        ("db.example.com", "db.example.com.example.net", PUBLIC, False),
        ("db.example.com", "x.db.example.com", PUBLIC, False),
        ("db.example.com", "db.example.com", "127.0.0.1", False),
        ("db.example.com", "db.example.com", "0.0.0.0", False),
        ("db.example.com", "db.example.com", "::ffff:127.0.0.1", False),
        ("db.example.com", "db.example.com", "169.254.1.1", False),
        ("*.example.com", "a.b.example.com", PUBLIC, True),
        ("*.example.com", "example.com", PUBLIC, False),
        ("*.example.com", "notexample.com", PUBLIC, False),
        ("*.example.com", "a.example.com", "10.0.0.1", False),
        ("*.example.com", "a.example.com", "64:ff9b::10.0.0.1", False),
        ("*.example.com", "a.example.com", "fd00::1", False),
        ("*.db.svc.cluster.local", "a.db.svc.cluster.local", "10.0.0.1", True),
        ("*.db.internal", "a.db.internal", "::1", False),
        ("localhost", "localhost", "127.0.0.1", True),
        ("localhost", "127.0.0.1", "127.0.0.1", False),
        ("10.1.0.0/16", "any.example.com", "10.1.2.3", True),
        ("10.1.0.0/16", "any.example.com", "10.2.0.1", False),
        ("10.1.0.0/16", "10.1.2.3.example.com", PUBLIC, False),
        ("10.1.2.3", "[::ffff:10.1.2.3]", "::ffff:10.1.2.3", True),
        ("fd00::/8", "[fd00::1]", "fd00::1", True),
        ("::/0", "[::ffff:127.0.0.1]", "::ffff:127.0.0.1", False),
        ("0.0.0.0/0", "169.254.1.1", "169.254.1.1", False),
        ("0.0.0.0/0", "0x7f.1", "0x7f.1", False),
    ],
)
def test_a_connection_is_judged_by_its_name_and_its_address(entry, host, address, allowed):
    check_allowed_hosts([entry])
    assert allows([entry], host, address) is allowed
    assert not allows([], host, address)


@pytest.mark.parametrize(
    "entry", ["", "*", "*.1", "a*.com", "db:80", "https://db", "10.1.2.3/16", "10.1", "a b", "a..b"]
)
def test_an_entry_that_would_not_mean_what_it_says_is_refused(entry):
    with pytest.raises(Invalid, match="allowed_hosts"):
        check_allowed_hosts([entry])
