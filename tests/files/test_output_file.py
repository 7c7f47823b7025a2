import os
import random

from tocsin.command_executor.output_file import CHUNK_BYTES, OutputFile

MIB = 2**20


def test_a_reader_gets_the_start_and_the_end_at_their_offsets_from_a_bounded_file(tmp_path):
    chance = random.Random(1)
    with (tmp_path / "output").open("w+b") as file:
        output, written = OutputFile(file.fileno()), bytearray()
        for _ in range(100):
            written += (chunk := chance.randbytes(chance.randint(1, CHUNK_BYTES)))
            output.append(chunk)
            pieces = list(output.read_from(0))
            assert all(data == written[start : start + len(data)] for data, start in pieces)
            assert sum(len(data) for data, _ in pieces) == min(len(written), 2 * MIB)
            assert written.endswith(pieces[-1][0])
        assert list(output.read_from(len(written) - 5)) == [(written[-5:], len(written) - 5)]
        assert os.fstat(file.fileno()).st_size <= 3 * MIB + 8


def test_what_the_writer_overwrites_during_a_read_is_not_passed_on(tmp_path):
    with (tmp_path / "output").open("w+b") as file:
        output = OutputFile(file.fileno())
        for _ in range(12):
            output.append(b"a" * CHUNK_BYTES)
        pieces = output.read_from(0)
        next(pieces)
        for _ in range(6):
            output.append(b"b" * CHUNK_BYTES)
        ((data, start),) = pieces
        assert (set(data), start + len(data)) == ({ord("a")}, 3 * MIB)
