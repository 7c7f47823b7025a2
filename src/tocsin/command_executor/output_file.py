"""A command's output on disk: its start, and a ring that holds its end.

One process writes and another reads, and neither ever waits for the other. The file begins with
the count of all bytes written, which the writer raises only after it has written them.
"""

import os
from collections.abc import Iterator

CHUNK_BYTES = 256 * 1024
"""The most that one write may add."""

_KEPT_BYTES = 1024 * 1024  # Of the start, and again of the end.
_RING_BYTES = 2 * _KEPT_BYTES
_COUNT_BYTES = 8


class OutputFile:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def size(self) -> int:
        """All that was written, kept or not."""
        return int.from_bytes(os.pread(self._descriptor, _COUNT_BYTES, 0))

    def append(self, chunk: bytes) -> None:
        start, rest = self.size(), memoryview(chunk)
        for position, length in _places(start, start + len(chunk)):
            if os.pwrite(self._descriptor, rest[:length], position) < length:
                return  # The disk is full.
            rest = rest[length:]
        os.pwrite(self._descriptor, (start + len(chunk)).to_bytes(_COUNT_BYTES), 0)

    def read_from(self, offset: int) -> Iterator[tuple[bytes, int]]:
        """What is kept from there on, as pieces with their offsets."""
        end = self.size()
        if offset < (end_of_start := min(end, _KEPT_BYTES)):
            yield self._read(offset, end_of_start), offset
        start = max(offset, _KEPT_BYTES, end - _KEPT_BYTES)
        data = self._read(start, end)
        overwritten = max(0, self.size() + CHUNK_BYTES - _RING_BYTES - start)
        if data := data[overwritten:]:
            yield data, start + overwritten

    def last(self, count: int) -> bytes:
        """The end of output that is complete."""
        end = self.size()
        return self._read(max(0, end - count), end)

    def _read(self, start: int, end: int) -> bytes:
        places = _places(start, end)
        return b"".join(os.pread(self._descriptor, length, at) for at, length in places)


def _places(start: int, end: int) -> Iterator[tuple[int, int]]:
    """Where that span of the output lies in the file, as positions and lengths."""
    while start < end:
        index = start if start < _KEPT_BYTES else _KEPT_BYTES + (start - _KEPT_BYTES) % _RING_BYTES
        length = min(end - start, _KEPT_BYTES + _RING_BYTES - index)
        yield _COUNT_BYTES + index, length
        start += length
