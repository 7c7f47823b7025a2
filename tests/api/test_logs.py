"""What attempts report as they go, and `StreamLog`."""

import re

import pytest

from tests.api.vocabulary import SECOND, invalid, refused, state
from tests.support import accept, block, eventually, sql

pytestmark = pytest.mark.usefixtures("side_by_side")

MIB = 1024 * 1024
SECRET = "correct-horse-battery"


class Reporting:
    """An attempt that is running."""

    def __init__(self, tocsin, execution=None, number=1, detached=True):
        if not execution:
            tocsin.answer(accept() if detached else block())
            execution = tocsin.invoke()
        self.tocsin, self.execution = tocsin, execution
        self.call = tocsin.calls(number)[-1]
        self.token = self.call.request.attempt_token

    def send(self, log="", offset=0, rpc="HeartbeatExecution", **fields):
        return self.tocsin.call(rpc, attempt_token=self.token, log=log, log_offset=offset, **fields)

    def complete(self, log="", offset=0, **fields):
        return self.send(log, offset, "CompleteExecution", **fields)

    def stream(self, **fields):
        return self.tocsin.call("StreamLog", execution_id=self.execution.execution_id, **fields)

    def text(self, **fields):
        return "".join(message.text for message in self.stream(**fields))

    def stored(self, what, table):
        where = f"execution_id = '{self.execution.execution_id}'"
        return sql(self.tocsin.server.database_url, f"SELECT {what} FROM {table} WHERE {where}")


def next_text(stream):
    return next(message for message in stream if message.text)


def test_a_repeat_adds_nothing_and_a_gap_shows(tocsin):
    attempt = Reporting(tocsin)
    for log, offset in [("é one\n", 0), ("é one\n", 0), ("one\ntwo\n", 3), ("far\0\x1b[1m", 2011)]:
        assert not attempt.send(log, offset).cancelled
    assert attempt.complete("!", 2019).recorded
    assert attempt.text() == "é one\ntwo\n[… 2,000 bytes left out …]\nfar\ufffd\x1b[1m!"
    assert attempt.text(offset=2015) == "\x1b[1m!"


def test_many_to_a_call(tocsin):
    attempt = Reporting(tocsin)
    pieces = [{"attempt_token": attempt.token, "log": "ab", "log_offset": n} for n in (0, 2)]
    stranger = {"attempt_token": "made-up", "log": "x"}
    reply = tocsin.call("HeartbeatAttempts", heartbeats=[stranger, *pieces])
    assert reply.invalid_attempt_tokens == ["made-up"]
    tocsin.call("CompleteAttempts", completions=[pieces[0] | {"log_offset": 4}])
    assert attempt.text() == "ababab"


def test_an_attempt_that_is_not_detached_reports_too(tocsin):
    attempt = Reporting(tocsin, detached=False)
    attempt.send("working\n", progress={"fraction": 0.25, "message": "x\0" + "y" * 300})
    attempt.send("more\n", 8)
    progress = tocsin.read(attempt.execution).progress
    assert (progress.fraction, progress.message[:3]) == (0.25, "x\ufffdy")
    assert len(progress.message.encode()) == 256
    assert tocsin.history()[0].progress == progress
    attempt.call.release()
    assert state(tocsin.wait(attempt.execution)) == "SUCCEEDED"
    assert attempt.text() == "working\nmore\n"


def test_a_report_alone_renews_no_lease(tocsin):
    attempt = Reporting(tocsin)
    where = f"WHERE execution_id = '{attempt.execution.execution_id}'"
    soon = f"UPDATE open_executions SET lease_end = now() + '5s', alive_time = 'epoch' {where}"

    def stays_stale():  # The replica may renew it once more before it learns of the detaching.
        sql(tocsin.server.database_url, soon)
        assert not attempt.send("x", report_only=True).cancelled
        return attempt.stored("alive_time = 'epoch'", "open_executions")[0][0]

    eventually(stays_stale)
    attempt.send("x")
    assert not attempt.stored("alive_time = 'epoch'", "open_executions")[0][0]


def test_the_start_and_the_end_are_kept_and_written_once(tocsin):
    attempt = Reporting(tocsin)
    whole = "".join(f"{number:07} é€\n" for number in range(200_000))
    size, offset, first = len(whole.encode()), 0, None
    for start in range(0, len(whole), 100_001):
        piece = whole[start : start + 100_001]
        attempt.send(piece, offset)
        offset += len(piece.encode())
        first = first or attempt.stored("start_position, xmin::text", "log_chunks")
    head, count, tail = re.split(r"\n?\[… ([\d,]+) bytes left out …\]\n", text := attempt.text())
    assert whole.startswith(head)
    assert whole.endswith(tail)
    assert size - len((head + tail).encode()) - int(count.replace(",", "")) in (0, 1)
    assert MIB - 200 < len(text.encode()) <= MIB
    assert attempt.stored("sum(length(data))", "log_chunks")[0][0] < MIB * 1.05
    assert set(first) <= set(attempt.stored("start_position, xmin::text", "log_chunks"))


def test_the_secret_is_masked_wherever_the_pieces_are_cut(tocsin):
    tocsin.register(secret=SECRET)
    attempt = Reporting(tocsin)
    line = f"key={SECRET};\n"
    for offset in range(0, len(line), 3):
        attempt.send(line[offset : offset + 3], offset, progress={"message": SECRET})
        assert "key=***;\n".startswith(attempt.text())
    attempt.send("correct-ho", len(line))
    attempt.complete("battery co", 100)
    gap = 100 - len(line) - 10
    assert attempt.text() == f"key=***;\n***\n[… {gap} bytes left out …]\n*** co"
    assert tocsin.read(attempt.execution).progress.message == "***"
    assert b"horse" not in b"".join(row[0] for row in attempt.stored("data", "log_chunks"))


def test_last_words_are_kept_for_a_while(tocsin):
    attempt = Reporting(tocsin)
    tocsin.cancel(attempt.execution)
    assert attempt.send("stopping\n", progress={"fraction": 1}, report_only=True).cancelled
    assert not attempt.complete("stopped\n", 9).recorded
    assert not tocsin.read(attempt.execution).HasField("progress")
    long_ago = """jsonb_set(attempts::jsonb, '{0,end_time}', '"2020-01-01T00:00:00Z"')"""
    where = f"execution_id = '{attempt.execution.execution_id}'"
    sql(
        tocsin.server.database_url,
        f"UPDATE ended_executions SET attempts = {long_ago} WHERE {where}",
    )
    attempt.send("too late\n", 17)
    assert attempt.text(follow=True) == "stopping\nstopped\n"


def test_following_one_attempt_or_all(tocsin):
    tocsin.answer(accept(), accept())
    future = tocsin.start(retry_policy={"max_retries": 1, "retry_delay": SECOND / 10}).future
    first = Reporting(tocsin, future)
    one, both = first.stream(follow=True), first.stream(follow=True, later_attempts=True)
    ahead = first.stream(attempt=2, follow=True)
    first.send("one\n", progress={"fraction": 0.5})
    assert next_text(one).text == next_text(both).text == "one\n"
    first.complete(failure={"message": "no"})
    assert not any(message.text for message in one)
    second = Reporting(tocsin, future, 2)
    assert not tocsin.read(future).HasField("progress")
    second.complete("two\n")
    for stream in (both, ahead):
        assert [(m.attempt, m.text, m.next_offset) for m in stream if m.text] == [(2, "two\n", 4)]
    assert (first.text(), first.text(attempt=1)) == ("two\n", "one\n")
    assert first.text(attempt=1, later_attempts=True) == "one\ntwo\n"


def test_refusals(tocsin):
    attempt = Reporting(tocsin)
    with invalid("log_offset"):
        attempt.send("x", -1)
    for fraction in (-0.1, 50, float("nan")):
        with invalid("from 0 to 1"):
            attempt.send(progress={"fraction": fraction})
    for field in ("attempt", "offset"):
        with invalid(field):
            attempt.text(**{field: -1})
    with refused("NOT_FOUND", "no attempt 2"):
        attempt.text(attempt=2)
    assert attempt.text() == ""
