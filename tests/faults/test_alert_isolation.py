"""A schedule that cannot be read is reported by alerts like any other."""

import pytest

from tests.api.alerted import Alerted
from tests.api.vocabulary import SECOND
from tests.support import sql


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("rules", """UPDATE schedules SET rules = '{"every": []}'"""),
        ("state", "UPDATE agendas SET last_execution_status = 'PUZZLED'"),
    ],
)
def test_an_unreadable_schedule_is_reported_as_stale(shared_server, executor, name, damage):
    tocsin = Alerted(shared_server, executor, name).register_both()
    tocsin.create(every=3600 * SECOND)
    sql(shared_server.database_url, f"{damage} WHERE schedule_id = $1", name)
    tocsin.put(stale_after=SECOND)
    (told,) = tocsin.told(1)
    assert (told["condition"], told["schedules"][0]["schedule_id"]) == ("STALE", name)
    assert "deleted" not in told["summary"]
