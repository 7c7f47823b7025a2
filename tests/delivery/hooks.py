"""What the tests of delivery share."""

import base64
from uuid import uuid4

from tests.api.vocabulary import now
from tests.support import eventually

SECRET = f"whsec_{base64.b64encode(b'thirty-two bytes, for signing it').decode()}"


def register(tocsin, url, *, secret=SECRET, format=None, tls=None, secret_path=False, **fields):
    webhook = {"url": url, "format": format and f"WEBHOOK_FORMAT_{format}", "tls": tls}
    webhook |= {"secret_path": True} if secret_path else {}
    behavior = {"behavior_id": tocsin.id, "webhook": webhook, "secret": secret, **fields}
    return tocsin.call("RegisterBehavior", behavior=behavior).behavior


def run(tocsin, **fields):
    """One manual run, once it has ended."""
    return tocsin.wait(tocsin.invoke(**fields))


def burst(tocsin, count, **fields):
    """Runs that are due at once, and have no retry unless a policy is given."""
    fields = {"at": now(), "retry_policy": {"max_retries": 0}, **fields}
    many = [tocsin.definition(schedule_id=f"{tocsin.id}-{uuid4()}", **fields) for _ in range(count)]
    tocsin.call("ApplySchedules", schedules=many)


def ended(tocsin, count):
    """Its behavior's executions, once this many have ended."""

    def check():
        done = [run for run in tocsin.history(page_size=1000) if run.HasField("end_time")]
        assert len(done) == count, len(done)
        return done

    return eventually(check)
