"""Giving one program a wrong clock. The machine's own is never touched."""

import mmap
import shlex
import subprocess
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tocsin.store.embedded.account import account_for
from tocsin.store.embedded.binaries import find_binaries


def faketime_environment(**variables):
    """The variables that preload libfaketime into a program, and leave its steady clocks true."""
    # `faketime` itself would stay behind as the parent, and take the signals.
    ask = ["faketime", "-m", "-f", "+0", "printenv", "LD_PRELOAD"]
    return {
        "LD_PRELOAD": subprocess.check_output(ask, text=True).strip(),
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        "FAKETIME_FORCE_MONOTONIC_FIX": "0",
        **variables,
    }


class DatabaseClock:
    """The clock of each PostgreSQL that is run from `bin_dir`. It needs the compiler `cc`.

        with DatabaseClock() as clock, Postgres(bin_dir=clock.bin_dir) as postgres:
            clock.set(timedelta(days=60))
            clock.set(timedelta(0))

    The offset lasts through a restart, and every backend sees a step at once.
    """

    def __init__(self):
        self._folder = tempfile.TemporaryDirectory(prefix="tocsin-clock-")
        self.bin_dir = Path(self._folder.name)
        file, library = self.bin_dir / "offset", self.bin_dir / "offset_clock.so"
        file.write_bytes(bytes(8))
        with file.open("r+b") as opened:
            self._microseconds = memoryview(mmap.mmap(opened.fileno(), 0)).cast("q")
        self.offset = timedelta(0)
        source = Path(__file__).with_name("offset_clock.c")
        build = ["cc", "-shared", "-fPIC", f'-DOFFSET_FILE="{file}"', "-o", library, source]
        subprocess.run(build, check=True)

        # The launcher passes on no environment, so a script in the place of `postgres` sets it.
        real = find_binaries(None, None, account_for(self.bin_dir / "no database"))
        command = ["env", f"LD_PRELOAD={library}", str(real / "postgres")]
        script = self.bin_dir / "postgres"
        script.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
        for path in (self.bin_dir, file, library, script):
            path.chmod(0o755)
        (self.bin_dir / "initdb").symlink_to(real / "initdb")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._folder.cleanup()

    def set(self, offset):
        """Puts the clock this far ahead of the machine's, or behind it."""
        self.offset = offset
        self._microseconds[0] = offset // timedelta(microseconds=1)

    def now(self):
        return datetime.now(UTC) + self.offset
