"""What an attempt has reported and Tocsin does not have yet, in bounded memory."""

import codecs
import threading
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from tocsin.v1.execution_pb2 import HeartbeatExecutionRequest, Progress

_END_BYTES = 512 * 1024  # Tocsin keeps this much of each end of a log.
_MESSAGE_BYTES = 128 * 1024


@dataclass(slots=True)
class _Piece:
    offset: int
    data: bytearray


class Output:
    """Any thread may write. Of what comes after the log's start, only the newest is kept."""

    def __init__(self, token: str) -> None:
        self._token = token
        self._lock = threading.RLock()  # A finalizer may log in the middle of a write.
        self._end = 0
        self._head: deque[_Piece] = deque()
        self._head_room = _END_BYTES
        self._tail: deque[_Piece] = deque()
        self._tail_bytes = 0
        self._progress: Progress | None = None

    @property
    def size(self) -> int:
        return sum(len(piece.data) for piece in self._head) + self._tail_bytes

    def write(self, data: bytes, offset: int | None) -> None:
        with self._lock:
            offset = self._end if offset is None else offset
            new = memoryview(data)[max(self._end - offset, 0) :]
            if not new:
                return
            self._end = offset + len(data)
            head, tail = new[: self._head_room], new[self._head_room :][-_END_BYTES:]
            _append(self._head, self._end - len(new), head)
            _append(self._tail, self._end - len(tail), tail)
            self._head_room -= len(head)
            self._tail_bytes += len(tail)
            while self._tail_bytes > _END_BYTES:
                oldest = self._tail[0]
                dropped = min(self._tail_bytes - _END_BYTES, len(oldest.data))
                del oldest.data[:dropped]
                oldest.offset += dropped
                self._tail_bytes -= dropped
                if not oldest.data:
                    self._tail.popleft()

    def set_progress(self, progress: Progress) -> None:
        with self._lock:
            self._progress = progress

    def take(self, *, last: bool) -> list[HeartbeatExecutionRequest]:
        """Unless it is the `last` time, the start of a character stays until the rest has come."""
        with self._lock:
            pieces, self._head = self._head, deque()
            for piece in self._tail:
                _append(pieces, piece.offset, piece.data)
            self._tail.clear()
            self._tail_bytes = 0
            reports = [
                self._report(log=text, log_offset=offset)
                for piece in pieces
                for offset, text in _decode(piece, whole=last or piece is not pieces[-1])
            ]
            self._head.extend(piece for piece in pieces if piece.data)
            if self._progress is not None:
                reports.append(self._report(progress=self._progress))
                self._progress = None
        return reports

    def _report(
        self, log: str = "", log_offset: int = 0, progress: Progress | None = None
    ) -> HeartbeatExecutionRequest:
        return HeartbeatExecutionRequest(
            attempt_token=self._token,
            log=log,
            log_offset=log_offset,
            progress=progress,
            report_only=True,
        )


def _append(pieces: deque[_Piece], offset: int, data: memoryview | bytearray) -> None:
    if pieces and pieces[-1].offset + len(pieces[-1].data) == offset:
        pieces[-1].data += data
    elif data:
        pieces.append(_Piece(offset, bytearray(data)))


def _decode(piece: _Piece, *, whole: bool) -> Iterator[tuple[int, str]]:
    """Uses up the piece. A byte that is not text becomes one `?`, so offsets stay as written."""
    while piece.data:
        final = whole and len(piece.data) <= _MESSAGE_BYTES
        text, used = codecs.utf_8_decode(piece.data[:_MESSAGE_BYTES], "surrogateescape", final)
        if not used:
            return
        yield piece.offset, text.encode(errors="replace").decode()
        del piece.data[:used]
        piece.offset += used
