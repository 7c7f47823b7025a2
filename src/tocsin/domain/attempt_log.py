"""An attempt's log: what a new piece adds, which bytes are kept, and how they are shown.

An *offset* counts the bytes that the executor wrote, and a *position* those that arrived, so a gap
does not use up the log's room.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from msgspec import Struct

from tocsin.domain.execution import Execution, ExecutionState
from tocsin.domain.limits import LOG_BYTES
from tocsin.domain.log_masking import Masker, released, text_of

LATE_OUTPUT = timedelta(minutes=10)
"""How long after its end an attempt's output is still taken."""

_LAST_WORDS = timedelta(seconds=2)
_HEAD_BYTES = LOG_BYTES // 2
_GAP_BYTES = 64  # A gap takes the room of its line, which also bounds the number of chunks.
_RECENT_BYTES = 1024
_CHUNK_BYTES = 32 * 1024


class Piece(Struct, frozen=True):
    offset: int
    data: bytes


class Chunk(Struct, frozen=True):
    position: int
    offset: int
    data: bytes

    @property
    def end_position(self) -> int:
        return self.position + len(self.data)

    def cut(self, position: int) -> tuple["Chunk", "Chunk"]:
        """What lies before a position, and the rest. No character is split."""
        length = min(max(position - self.position, 0), len(self.data))
        for _ in range(3):
            if 0 < length < len(self.data) and self.data[length] & 0xC0 == 0x80:
                length -= 1
        rest = Chunk(self.position + length, self.offset + length, self.data[length:])
        return Chunk(self.position, self.offset, self.data[:length]), rest


class LogEnd(Struct, frozen=True):
    """The newest bytes. They gather here, so that many small pieces make few chunks."""

    offset: int = 0
    position: int = 0
    recent: bytes = b""
    """They end at `offset` and `position`."""
    withheld: bytes = b""
    """They follow `recent`, and may be the start of a secret."""

    @property
    def left_out(self) -> range:
        """The positions between the start and the end that are kept."""
        over = self.position - LOG_BYTES
        return range(_HEAD_BYTES, _HEAD_BYTES + (over + 2 * _GAP_BYTES if over > 0 else 0))

    def as_chunk(self, *, closed: bool) -> Chunk:
        length, last = len(self.recent), released(self.withheld) if closed else b""
        return Chunk(self.position - length, self.offset - length, self.recent + last)


def appended(end: LogEnd, pieces: Iterable[Piece], masker: Masker) -> tuple[LogEnd, list[Chunk]]:
    """The log's new end, and the chunks to store."""
    full = []
    for piece in (part for whole in pieces for part in _without_middle(whole)):
        repeated = end.offset + len(end.withheld) - piece.offset
        data = piece.data[max(repeated, 0) :]
        if not data:
            continue
        if repeated < 0:
            full.append(end.as_chunk(closed=True))
            end = LogEnd(piece.offset, full[-1].end_position + _GAP_BYTES)
            data = masker.after_gap(data)
        data, withheld = masker.split(end.withheld + data)
        end = LogEnd(end.offset + len(data), end.position + len(data), end.recent + data, withheld)
        if len(end.recent) > _RECENT_BYTES:
            full.append(end.as_chunk(closed=False))
            end = LogEnd(end.offset, end.position, b"", withheld)
    return end, list(_kept(full, end))


def shown(
    end: LogEnd, chunks: Iterable[Chunk], offset: int, *, closed: bool
) -> Iterator[tuple[str, int]]:
    """The text from an offset on, in pieces, each with the offset that follows it."""
    starts_line = not offset
    for kept in _kept([*chunks, end.as_chunk(closed=closed)], end):
        _, chunk = kept.cut(kept.position + offset - kept.offset)
        if not chunk.data:
            continue
        text = text_of(chunk.data)
        if (gap := chunk.offset - offset) > 0:
            line = f"[… {gap:,} {'byte' if gap == 1 else 'bytes'} left out …]\n"
            text = line + text if starts_line else f"\n{line}{text}"
        offset, starts_line = chunk.offset + len(chunk.data), text.endswith("\n")
        yield text, offset


def is_closed(execution: Execution, number: int, now: datetime) -> bool:
    """Whether readers should expect no more. Work that is told to stop has a moment to say so."""
    attempt = execution.attempts[number - 1]
    if attempt.end_time is None:
        return False
    cancelled = execution.state is ExecutionState.CANCELLED
    return not (cancelled or attempt.outcome_unknown) or abs(now - attempt.end_time) > _LAST_WORDS


def _without_middle(piece: Piece) -> list[Piece]:
    """Spares the search for secrets what cannot be kept anyway."""
    skipped = len(piece.data) - LOG_BYTES
    if skipped <= LOG_BYTES:
        return [piece]
    return [
        Piece(piece.offset, piece.data[:LOG_BYTES]),
        Piece(piece.offset + skipped, piece.data[skipped:]),
    ]


def _kept(chunks: Iterable[Chunk], end: LogEnd) -> Iterator[Chunk]:
    """Their parts outside `left_out`. None spans the end of the log's start, and none is large."""
    for chunk in chunks:
        head, rest = chunk.cut(_HEAD_BYTES)
        for part in (head, rest.cut(end.left_out.stop)[1] if end.left_out else rest):
            remaining = part
            while remaining.data:
                first, remaining = remaining.cut(remaining.position + _CHUNK_BYTES)
                yield first
