"""A VCF webhook may answer 200 and say in the body what became of its task."""

import json
from threading import Event

import pytest

from tests.api.vocabulary import state
from tests.delivery.hooks import register, run
from tests.support import PATIENCE
from tests.support.receiver import reply, stall

TASK = "application/vnd.vmware.vcloud.task+json"
MULTIPART = "multipart/form-data; boundary=cut"
FAILED, UNKNOWN = "FAILED/RETRIES_EXHAUSTED", "FAILED/OUTCOME_UNKNOWN"
BUSY = {"progress": 50}
DONE = {"status": "success", "result": {"resultContent": "ok"}}
BROKEN = {"status": "error", "error": {"majorErrorCode": 404, "message": "no such VM"}}


def parts(*tasks, gap="\n", end="--cut\n"):
    """By default as VMware writes it, with no empty line after the headers."""
    each = (f"--cut\nContent-Type: {TASK}{gap}{json.dumps(task, indent=2)}\n" for task in tasks)
    return f"{''.join(each)}{end}".encode()


@pytest.mark.parametrize(
    ("kind", "body", "fate", "detail"),
    [
        (TASK, BROKEN, FAILED, "no such VM"),
        (f"{TASK};version=38.0", {"status": "ABORTED"}, FAILED, "status is aborted"),
        (TASK, DONE, "SUCCEEDED", ""),
        (TASK, BUSY, UNKNOWN, "without saying"),
        (TASK, b"{", UNKNOWN, "cannot be read"),
        ("application/json", BROKEN, "SUCCEEDED", ""),
        (MULTIPART, parts(BUSY, BROKEN, DONE), FAILED, "no such VM"),
        (MULTIPART, parts(BUSY, DONE, BROKEN), "SUCCEEDED", ""),
        (MULTIPART, parts(BUSY, BROKEN, gap="\r\n\r\n", end="--cut--\r\n"), FAILED, "no such VM"),
        (MULTIPART, parts(BUSY, BROKEN, end=""), FAILED, "no such VM"),
        (MULTIPART, parts(BUSY, end="--cut\nContent-Type: text/plain\nok\n--cut"), "SUCCEEDED", ""),
        (MULTIPART, parts(BUSY, BUSY), UNKNOWN, "without saying"),
        (MULTIPART, parts(BUSY, end="--cut--\nthe end"), UNKNOWN, "without saying"),
        (MULTIPART, parts({"details": "x" * 2**21}), UNKNOWN, "over the limit"),
        ("multipart/mixed", parts(DONE), UNKNOWN, "no boundary"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_first_update_that_ends_the_task_decides(tocsin, receiver, kind, body, fate, detail):
    register(tocsin, receiver.url, format="VCF")
    receiver.script(reply(200, body, content_type=kind))
    done = run(tocsin)
    assert state(done) == fate
    assert detail in done.detail


def test_a_stream_is_followed_until_then_and_no_further(tocsin, receiver):
    def begin(request):
        reply(200, parts(*[BUSY] * 5000), content_type=MULTIPART, content_length=2**30)(request)
        begun.set()
        stall(request)

    register(tocsin, receiver.url, format="VCF")
    begun = Event()
    receiver.script(begin)
    execution = tocsin.invoke()
    (request,) = receiver.wait_for_requests()
    assert begun.wait(PATIENCE)
    assert state(tocsin.read(execution)) == "RUNNING"
    request.connection.sendall(parts(DONE))
    assert tocsin.wait(execution).result == DONE


def test_a_stream_that_breaks_off_has_an_unknown_outcome(tocsin, receiver):
    register(tocsin, receiver.url, format="VCF")
    receiver.script(reply(200, parts(BUSY), content_type=MULTIPART, content_length=2**30))
    assert state(run(tocsin)) == UNKNOWN
