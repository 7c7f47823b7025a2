"""A `tocsin` process that is forked from one which has done the imports.

Importing is most of what a server's start costs, and the tests start hundreds.
"""

import multiprocessing
import os
import subprocess
import sys
import threading
import time
from multiprocessing.connection import wait

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["tocsin.cli.main", "tocsin.cli.serve", "tocsin.app", __name__])
# An exit status comes through a pipe, so only one thread may read it. Starting a process reads too.
_reading = threading.Lock()


class Forked(_context.Process):
    """Stands in for the `Popen` of `python -m tocsin ARGUMENTS`, with both outputs in `stdout`."""

    def __init__(self, arguments, environment):
        reader, writer = _context.Pipe(duplex=False)
        super().__init__(target=_run, args=(arguments, environment, writer))
        with reader, writer, _reading:
            self.start()
            self.stdout = os.fdopen(os.dup(reader.fileno()), errors="replace")

    def poll(self):
        with _reading:
            return self.exitcode

    def wait(self, timeout=None):
        if not wait([self.sentinel], timeout):
            raise subprocess.TimeoutExpired(self.name, timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)


def _run(arguments, environment, output):
    from tocsin.cli.main import main

    for number in (1, 2):
        os.dup2(output.fileno(), number)
    output.close()
    sys.stdout, sys.stderr = (os.fdopen(number, "w", buffering=1) for number in (1, 2))
    os.environ.clear()
    os.environ.update(environment)
    time.tzset()
    sys.argv = ["tocsin", *arguments]
    main()
