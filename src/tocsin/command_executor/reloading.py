"""Notices when the commands file changes."""

import asyncio
from pathlib import Path

from tocsin.client.kit.outcomes import log
from tocsin.command_executor.config import Config, read_config
from tocsin.domain.errors import Invalid
from tocsin.files.source import STDIN
from tocsin.wording.printable import printable

_SECONDS_BETWEEN_LOOKS = 0.5


class CommandsFile:
    def __init__(self, path: Path, *, must_listen: bool) -> None:
        self._path = path
        self._version = self._current_version()
        self.config = read_config(path, must_listen=must_listen)
        """As it was at the start."""
        self.commands = self.config.commands
        """As of the last sound edit, each of which sets `edited`."""
        self.edited = asyncio.Event()

    async def watch(self) -> None:
        seen = self._version
        while self._path != STDIN:
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
            before, seen = seen, self._current_version()
            # A file that is still being written may be sound, and yet end in half a command.
            if seen == before != self._version:
                config = await asyncio.to_thread(self._read_again)
                if self._current_version() == seen:
                    self._version = seen
                    if config:
                        self.commands = config.commands
                        self.edited.set()
                        log.info("the commands are now: %s", ", ".join(self.commands))

    def _read_again(self) -> Config | None:
        try:
            config = read_config(self._path)
        except (Invalid, OSError) as error:
            log.error("keeping the commands as they were: %s", printable(str(error)))
            return None
        if _settings(config) != _settings(self.config):
            log.warning("a change of `entity`, `listen` or `secret` takes effect at the next start")
        return config

    def _current_version(self) -> tuple[int, ...]:
        """The change time also tells of a new owner or mode."""
        try:
            status = self._path.stat()
        except OSError:
            return ()
        return status.st_ino, status.st_size, status.st_ctime_ns


def _settings(config: Config) -> tuple[object, ...]:
    return config.entity, config.listen, config.secret and config.secret.source
