"""Calls that share a transaction each get the outcome that they would have had alone."""

import asyncio

import asyncpg
import pytest

from tests.support import sql
from tocsin.domain.errors import Invalid, Unavailable
from tocsin.store.shared_transactions import merged


@merged("names", locks=True)
async def lock(transaction, names):
    rows = await transaction.fetch("SELECT * FROM counts WHERE name = ANY($1) FOR UPDATE", names)
    return dict(rows)


@merged("counts", writes=True)
async def put(transaction, counts):
    await transaction.execute(
        """INSERT INTO counts SELECT * FROM unnest($1::text[], $2::int[])
        ON CONFLICT (name) DO UPDATE SET count = excluded.count""",
        list(counts),
        list(counts.values()),
    )


async def nothing(transaction):
    pass


async def refuse(transaction):
    raise Invalid("refused")


class Counts:
    def __init__(self, database):
        self.database = database
        self.tries = []
        sql(
            database.url, "CREATE TABLE counts (name text PRIMARY KEY, count int CHECK (count > 0))"
        )

    def add(self, name, step=1, *, before=nothing, after=nothing):
        async def work():
            self.tries.append(name)
            async with self.database.shared_transaction() as transaction:
                found = await lock(transaction, [name])
                assert found.keys() <= {name}
                await before(transaction)
                await put(transaction, {name: found.get(name, 0) + step})
                await after(transaction)

        return asyncio.create_task(self.database.users.serve(work))

    def stored(self):
        return dict(sql(self.database.url, "SELECT * FROM counts"))

    def commits(self):
        return len(sql(self.database.url, "SELECT DISTINCT xmin::text FROM counts"))


@pytest.fixture
def counts(database):
    return Counts(database)


async def outcomes(*calls):
    return [type(it) if it else None for it in await asyncio.gather(*calls, return_exceptions=True)]


async def test_neighbours_of_a_call_that_is_refused_or_must_run_alone_commit_at_once(counts):
    refused = counts.add("refused", before=refuse)
    unusual = counts.add("unusual", before=lambda transaction: transaction.fetch("SELECT"))
    others = [counts.add(name) for name in "abc"]
    assert await outcomes(refused, unusual, *others) == [Invalid, None, None, None, None]
    assert counts.stored() == {"a": 1, "b": 1, "c": 1, "unusual": 1}
    assert (counts.commits(), counts.tries[5:]) == (2, ["unusual"])


async def test_calls_that_lock_the_same_thing_take_turns(counts):
    await counts.add("a")
    await asyncio.gather(*(counts.add("a") for _ in range(5)))
    assert counts.stored() == {"a": 6}


async def test_a_call_that_fails_midway_leaves_nothing_behind_and_fails_no_other(counts):
    async def cancel(transaction):
        asyncio.current_task().cancel()
        await transaction.now()

    for name, bad, error in [
        ("a", {"step": -1}, asyncpg.CheckViolationError),
        ("b", {"after": refuse}, Invalid),
        ("c", {"after": cancel}, asyncio.CancelledError),
    ]:
        assert await outcomes(counts.add("bad", **bad), counts.add(name)) == [error, None]
    assert counts.stored() == {"a": 1, "b": 1, "c": 1}


async def test_no_call_is_run_again_if_the_connection_is_lost_in_the_commit(counts):
    sql(
        counts.database.url,
        """CREATE FUNCTION die() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(5); END'""",
    )
    sql(
        counts.database.url,
        """CREATE CONSTRAINT TRIGGER die AFTER INSERT ON counts
        INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION die()""",
    )
    assert await outcomes(counts.add("a"), counts.add("b")) == [Unavailable, Unavailable]
    assert counts.tries == ["a", "b"]
