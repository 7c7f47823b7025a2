"""However a log is cut into pieces, it reads the same."""

from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from tocsin.domain.attempt_log import LogEnd, Piece, appended, shown
from tocsin.domain.limits import LOG_BYTES
from tocsin.domain.log_masking import Masker

SECRETS = ["whsec_abcab", "abcab", "pé€pé"]


def stored(pieces, secrets=()):
    end, chunks = LogEnd(), []
    for piece in pieces:
        end, added = appended(end, [piece], Masker(secrets))
        chunks += added
        yield end, chunks


def read(end, chunks, offset=0, closed=True):
    texts = list(shown(end, chunks, offset, closed=closed))
    return "".join(text for text, _ in texts), texts[-1][1] if texts else offset


@given(st.lists(st.sampled_from([*SECRETS, "abc", "whs", "€", "x" * 700])), st.data())
def test_a_follower_never_sees_a_secret_and_misses_nothing_else(words, data):
    whole = " ".join([*words, "end"])
    cuts = sorted(data.draw(st.sets(st.integers(0, len(whole)))) | {0, len(whole)})
    pieces = [
        Piece(len(whole[:start].encode()), whole[start:stop].encode())
        for start, stop in pairwise(cuts)
    ]
    followed, offset = "", 0
    for end, chunks in stored(pieces, SECRETS):
        text, offset = read(end, chunks, offset, closed=False)
        followed += text
    assert followed == " ".join(["***" if word in SECRETS else word for word in [*words, "end"]])


def test_a_full_mebibyte_is_whole_and_one_huge_piece_is_cut():
    ((end, chunks),) = stored([Piece(0, b"x" * LOG_BYTES)])
    assert read(end, chunks) == ("x" * LOG_BYTES, LOG_BYTES)
    ((end, chunks),) = stored([Piece(0, "€".encode() * LOG_BYTES)])
    head, line, tail = read(end, chunks)[0].split("\n")
    assert set(head + tail) == {"€"}
    assert line == f"[… {3 * (LOG_BYTES - len(head + tail)):,} bytes left out …]"


def test_many_gaps_make_a_bounded_log():
    pieces = [Piece(2 * number, b"x") for number in range(20_000)]
    end, chunks = appended(LogEnd(), pieces, Masker([]))
    assert len(chunks) < 17_000
    assert len(read(end, chunks)[0].encode()) <= LOG_BYTES
