"""What a grant is on."""

from tocsin.v1.access_pb2 import Grant


def resource_of(grant: Grant) -> tuple[str, str]:
    """Its kind and its id."""
    field = grant.WhichOneof("resource") or "schedule_id"
    return field.removesuffix("_id"), getattr(grant, field)


def target_of(grant: Grant) -> str:
    narrowed = f" for entity {grant.entity_id}" if grant.entity_id else ""
    return " ".join(resource_of(grant)) + narrowed
