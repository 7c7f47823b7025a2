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


def register_as(tocsin, format, url, secret="", **webhook):
    webhook = {"url": url, "format": format and f"WEBHOOK_FORMAT_{format}", **webhook}
    behavior = {"behavior_id": tocsin.id, "webhook": webhook, "secret": secret}
    return tocsin.call("RegisterBehavior", behavior=behavior).behavior


def scheduled_run(tocsin, **fields):
    """One run with two prompt retries, once it has ended."""
    burst(tocsin, 1, retry_policy={"max_retries": 2, "backoff": "BACKOFF_FIXED"}, **fields)
    return ended(tocsin, 1)[0]


def notification(condition="FAILED", *, listed=1, detail="disk full", **fields):
    """The arguments that an alert gives its behavior."""
    schedules = [
        {
            "schedule_id": f"backup-{number}",
            "due_time": "2030-01-02T03:00:00Z",
            "reason": "ERROR",
            "detail": detail,
            "url": f"https://tocsin.example.com/schedules/backup-{number}",
        }
        for number in range(listed)
    ]
    summary = f"backup-0 failed: {detail}. It runs again at 04:00."
    head = {"alert_id": "ops", "condition": condition, "summary": summary, "count": listed}
    return head | {"schedules": schedules} | fields
