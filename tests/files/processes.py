"""Commands that keep running, such as `tocsin executor`."""

import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support import clean_environment, eventually
from tests.support.waiting import PATIENCE


@contextmanager
def running(*arguments, cwd=None, launcher=(), **variables):
    """Yields the process. Its `wait_for(text)` returns once it has printed that."""
    with tempfile.NamedTemporaryFile("a") as log:
        process = subprocess.Popen(
            [*launcher, sys.executable, "-m", "tocsin", *map(str, arguments)],
            cwd=cwd,
            env=clean_environment(**variables),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )

        def output():
            return Path(log.name).read_text(errors="replace")

        def wait_for(text):
            eventually(lambda: process.poll() is not None or text in output(), what=text)
            assert text in output()

        process.output, process.wait_for = output, wait_for
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(PATIENCE)
            finally:
                process.kill()
