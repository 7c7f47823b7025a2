"""The API tests' vocabulary, spoken with different tokens."""

from collections.abc import Iterator
from types import SimpleNamespace
from uuid import uuid4

import grpc

from tests.api.vocabulary import Tocsin

ADMIN_TOKEN = "the-admin-token-of-the-security-tests"
METRICS_TOKEN = "the-metrics-token-of-the-security-tests"
DATABASE_PASSWORD = "the-password-of-the-database"


class Person(Tocsin):
    def __init__(self, admin, token, principal=None, server=None):
        api = (server or admin.server).connect(token)
        super().__init__(SimpleNamespace(api=api), admin.executor, admin.id)
        self.token, self.principal = token, principal

    def outcome(self, rpc, **fields):
        return self.attempt(rpc, **fields)[0]

    def attempt(self, rpc, **fields):
        """The name of the status code, and what was said. Of a stream, only the first message."""
        try:
            reply = self.call(rpc, **fields)
            if isinstance(reply, Iterator):
                stream, reply = reply, next(reply)
                stream.cancel() if isinstance(stream, grpc.RpcContext) else stream.close()
        except grpc.RpcError as error:
            return error.code().name, error.details()
        return "OK", str(reply)


class Admin(Tocsin):
    def person(self, name, *levels, **token):
        """The bearer of a new token, with these levels on this test's behavior and schedule."""
        principal = f"{name}@{self.id}"
        for level in levels:
            self.call("SetGrant", grant=self.grant(principal, level))
        created = self.call("CreateToken", principal=principal, **token)
        person = Person(self, created.token, principal)
        person.token_id = created.info.token_id
        return person

    def team(self, *allowed_hosts, **fields):
        """The same corner in a new namespace, whose owner has registered its behavior."""
        name = f"team-{uuid4().hex[:12]}"
        team = Team(self.server, self.executor, f"{name}/job")
        hosts = allowed_hosts or ["127.0.0.1"]
        self.call(
            "PutNamespace", namespace={"namespace_id": name, "allowed_hosts": hosts, **fields}
        )
        team.owner = team.member("FULL_CONTROL")
        team.owner.register()
        return team

    def grant(self, principal, level):
        resource = "behavior_id" if level == "INVOKE" else "schedule_id"
        return {"principal": principal, resource: self.id, "level": f"ACCESS_LEVEL_{level}"}

    def audit(self, since=0):
        """The audit lines from that index on, up to this moment."""
        mark = str(uuid4())
        Person(self, ADMIN_TOKEN).outcome("DeleteBehavior", behavior_id=mark)
        self.server.wait_for_log("audit", since=since, behavior_id=mark)
        return self.server.find_logs("audit", since=since)[:-1]

    def audit_position(self):
        self.audit(len(self.server.logs))
        return len(self.server.logs)


class Team(Admin):
    @property
    def name(self):
        return self.id.partition("/")[0]

    def member(self, level):
        person = self.person(level.lower())
        self.call("SetGrant", grant=self.level(person.principal, level))
        return person

    def level(self, principal, level):
        return {"principal": principal, "namespace_id": self.name, "level": f"ACCESS_LEVEL_{level}"}
