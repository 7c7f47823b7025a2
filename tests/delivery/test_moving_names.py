"""A name that leaves the allowed hosts between the probe and the call. Both are on loopback."""

import asyncio
from datetime import UTC, datetime, timedelta

import aiohttp
import pytest

from tests.support.mail import MailServer
from tests.support.receiver import Receiver
from tocsin.delivery.call import Call, Target
from tocsin.delivery.executors import Executors
from tocsin.delivery.link import LinkContext
from tocsin.domain.agenda import Start
from tocsin.domain.behavior import Behavior, EmailExecutor, Secrets, WebhookExecutor, WebhookFormat
from tocsin.domain.execution import Execution
from tocsin.domain.outcome import AttemptKey, Unsent

NOW = datetime(2024, 5, 14, tzinfo=UTC)


@pytest.mark.parametrize("kind", [Receiver, MailServer])
async def test_the_call_is_not_sent(monkeypatch, kind):
    resolve, address = aiohttp.AsyncResolver.resolve, "127.0.0.1"
    monkeypatch.setattr(
        aiohttp.AsyncResolver,
        "resolve",
        lambda self, host, *rest, **named: resolve(self, address, *rest, **named),
    )
    with kind() as server:
        url = server.url.replace("127.0.0.1", "moving.test")
        mail, hook = EmailExecutor(url, "a@b", ("c@d",)), WebhookExecutor(url, WebhookFormat.PLAIN)
        behavior = Behavior("job", hook if kind is Receiver else mail)
        target = Target(behavior, Secrets(), timedelta(seconds=1), ("127.0.0.1",))
        start = Start(Execution("run", "one", "job", "", NOW, NOW), '{"text":"a"}', NOW)
        others, ended = asyncio.all_tasks(), asyncio.Future()
        async with asyncio.TaskGroup() as tasks:
            link = Executors(LinkContext(tasks, lambda: NOW, lambda: None)).link(target)
            link.obstacle()
            await link.tried.wait()
            down, address = link.down, "127.0.0.2"
            link.send(
                [Call(start, AttemptKey("run", 1), "", target, lambda _, o: ended.set_result(o))]
            )
            outcome = await ended
            for task in asyncio.all_tasks() - others:
                task.cancel()
    assert (down, type(outcome)) == (None, Unsent)
    assert "outside the allowed_hosts" in str(outcome)
