from contextlib import closing
from datetime import timedelta

import pytest

from tocsin.store.database import Database
from tocsin.store.hosts import Hosts
from tocsin.store.migrate import migrating


@pytest.fixture
async def database(database_url):
    with closing(Database(database_url, timedelta(seconds=30))) as database:
        async with migrating(database_url):
            primary = await Hosts(database_url).connect()
        await primary.connection.close()
        await database.open(primary.host, direct=True)
        yield database
