"""Stepping the clock of one PostgreSQL with libfaketime. The machine's own is never touched."""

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
    """The clock of each PostgreSQL that is run from `bin_dir`. It needs the program `faketime`.

        with DatabaseClock() as clock, Postgres(bin_dir=clock.bin_dir) as postgres:
            clock.set(timedelta(days=60))
            clock.set(timedelta(0))

    The offset lasts through a restart. Every backend sees a step at once. With `ragged`, each sees
    it up to two seconds late, so that they disagree for a while, and reading the time costs less.
    """

    def __init__(self, *, ragged=False):
        self._folder = tempfile.TemporaryDirectory(prefix="tocsin-clock-")
        self.bin_dir = Path(self._folder.name)
        self.bin_dir.chmod(0o755)
        self._file = self.bin_dir / "offset"
        self.set(timedelta(0))

        # The launcher passes on no environment, so a script in the place of `postgres` sets it.
        caching = {"FAKETIME_CACHE_DURATION" if ragged else "FAKETIME_NO_CACHE": "1"}
        variables = faketime_environment(FAKETIME_TIMESTAMP_FILE=self._file, **caching)
        real = find_binaries(None, None, account_for(self.bin_dir / "no database"))
        command = ["env", *(f"{k}={v}" for k, v in variables.items()), str(real / "postgres")]
        script = self.bin_dir / "postgres"
        script.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
        script.chmod(0o755)
        (self.bin_dir / "initdb").symlink_to(real / "initdb")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._folder.cleanup()

    def set(self, offset):
        """Puts the clock this far ahead of the machine's, or behind it."""
        self.offset = offset
        draft = self._file.with_suffix(".new")
        draft.write_text(f"{offset.total_seconds():+f}\n")
        draft.chmod(0o644)
        draft.replace(self._file)

    def now(self):
        return datetime.now(UTC) + self.offset
