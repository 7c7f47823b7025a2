"""What is judged at each connection to a mail server. Loopback stands in for other addresses."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.mail import MailServer
from tocsin.delivery import email_link, endpoints
from tocsin.delivery.call import Call, Target
from tocsin.delivery.executors import Executors
from tocsin.delivery.link import LinkContext
from tocsin.domain.agenda import Start
from tocsin.domain.behavior import Behavior, EmailExecutor, Secrets
from tocsin.domain.execution import Execution
from tocsin.domain.outcome import AttemptKey, Failed, Unsent

NOW = datetime(2024, 5, 14, tzinfo=UTC)
LINK_LOCAL = (endpoints, "is_link_local", lambda _: True)
REMOTE = (email_link, "is_loopback", lambda _: False)


@pytest.mark.parametrize(
    ("scheme", "disguise", "kind", "cause"),
    [
        ("smtp", LINK_LOCAL, Unsent, "link-local"),
        ("smtp", REMOTE, Unsent, "STARTTLS"),
        ("smtp+insecure", REMOTE, Failed, "in the clear"),
    ],
)
async def test_a_name_that_moves_after_the_probe(monkeypatch, scheme, disguise, kind, cause):
    with MailServer(password="secret") as server:
        executor = EmailExecutor(f"{scheme}://127.0.0.1:{server.port}", "a@b", ("c@d",))
        target = Target(Behavior("mail", executor), Secrets("secret"), timedelta(seconds=1))
        start = Start(Execution("run", "one", "mail", "", NOW, NOW), '{"text":"a"}', NOW)
        others, ended = asyncio.all_tasks(), asyncio.Future()
        async with asyncio.TaskGroup() as tasks:
            link = Executors(LinkContext(tasks, lambda: NOW, lambda: None)).link(target)
            link.obstacle()
            await link.tried.wait()
            assert link.down is None
            monkeypatch.setattr(*disguise)
            link.send(
                [Call(start, AttemptKey("run", 1), "", target, lambda _, o: ended.set_result(o))]
            )
            outcome = await ended
            for task in asyncio.all_tasks() - others:
                task.cancel()
    assert (type(outcome), cause in str(outcome)) == (kind, True)
    assert (server.logins, server.offered) == ([], [])
