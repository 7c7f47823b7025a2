"""An attempt token names one attempt, and proves that Tocsin handed it out."""

from tocsin.domain.errors import Unauthenticated
from tocsin.domain.outcome import AttemptKey
from tocsin.engine.context import Context

_PURPOSE = b"attempt"


def token_of(context: Context, attempt: AttemptKey) -> str:
    return context.sign(_PURPOSE, f"{attempt.execution_id}.{attempt.number}")


def attempt_of(context: Context, token: str) -> AttemptKey:
    text = context.verify(_PURPOSE, token)
    if text is None:
        raise Unauthenticated("attempt_token is not valid: send the one from the ExecuteRequest")
    execution_id, number = text.split(".")
    return AttemptKey(execution_id, int(number))
