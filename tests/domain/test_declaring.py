import pytest
from msgspec.structs import replace

from tocsin.domain.behavior import Behavior, GrpcExecutor
from tocsin.domain.declaring import with_edits_kept


def limited(limit, address="a:1"):
    return Behavior("job", GrpcExecutor(address), max_concurrency=limit)


@pytest.mark.parametrize(
    ("declared_before", "stored", "declared_now", "expected"),
    [
        pytest.param(0, 2, 0, 2, id="an edit stays"),
        pytest.param(5, 2, 5, 2, id="also over the code's value"),
        pytest.param(5, 2, 0, 2, id="also when the code drops its own"),
        pytest.param(5, 2, 8, 8, id="a new value in the code counts"),
        pytest.param(5, 5, 0, 0, id="the code takes back its own"),
        pytest.param(5, 0, 5, 5, id="what an edit left out comes back"),
    ],
)
def test_who_decides_an_option(declared_before, stored, declared_now, expected):
    edited = replace(with_edits_kept(limited(declared_before), None), max_concurrency=stored)
    restarted = with_edits_kept(limited(declared_now, "b:1"), edited)
    assert (restarted.max_concurrency, restarted.executor.address) == (expected, "b:1")
    assert with_edits_kept(limited(declared_now, "b:1"), restarted) == restarted
