"""Waiting for something to become true."""

import time

PATIENCE = 60
"""Seconds before a wait fails. It is long because a busy machine must not fail a test."""


def eventually(check, *, timeout=PATIENCE, what=None):
    """Calls `check` until it returns something true, and returns that.

    A failed `assert` inside it counts as "not yet". It blocks, so an async test that needs its
    loop meanwhile uses `await asyncio.to_thread(eventually, check)`.
    """
    deadline = time.monotonic() + timeout
    pause = 0.01
    while True:
        try:
            if last := check():
                return last
        except AssertionError as error:
            last = error
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s for {what or check}; last saw {last!r}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
