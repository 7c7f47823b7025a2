"""Calls by name, as one principal or another."""

from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from bench.systems import PATIENCE, SUCCEEDING, Tocsin
from tests.api.vocabulary import METHODS
from tests.support import Api

ADMIN_TOKEN = "the-admin-token-of-the-benchmark"


def call(api: Api, rpc: str, **fields: object) -> Message:
    stub, method = METHODS[rpc]
    request = GetMessageClass(method.input_type)(**fields)
    return getattr(getattr(api, stub), rpc)(request, timeout=PATIENCE)


def new_principal(tocsin: Tocsin, name: str) -> Api:
    """It may schedule the behavior that succeeds."""
    admin = tocsin.server.api
    grant = {"principal": name, "behavior_id": SUCCEEDING, "level": "ACCESS_LEVEL_INVOKE"}
    call(admin, "SetGrant", grant=grant)
    return tocsin.server.connect(call(admin, "CreateToken", principal=name).token)
