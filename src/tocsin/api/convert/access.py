"""Grants."""

from tocsin.api.convert.writing import to_message
from tocsin.domain.access import Grant
from tocsin.v1 import access_pb2 as pb


def grant_message(grant: Grant) -> pb.Grant:
    if grant.on_behavior:
        return to_message(pb.Grant, grant, behavior_id=grant.resource_id)
    return to_message(pb.Grant, grant, schedule_id=grant.resource_id)
