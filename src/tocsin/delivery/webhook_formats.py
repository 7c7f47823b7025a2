"""The bodies and signatures of webhooks, as pure functions."""

import base64
import hashlib
import hmac
from datetime import datetime
from email.utils import format_datetime

import msgspec
from yarl import URL

from tocsin.delivery import pagerduty, slack
from tocsin.delivery.call import Call
from tocsin.domain.behavior import WebhookExecutor, WebhookFormat
from tocsin.domain.schedule import NO_ARGUMENTS

Request = tuple[bytes, dict[str, str]]


def requests_of(call: Call, executor: WebhookExecutor, url: URL, now: datetime) -> list[Request]:
    """Each one's body, and its headers by their names in lower case. Most formats have one."""
    match executor.format:
        case WebhookFormat.STANDARD:
            return [standard_request(call, now)]
        case WebhookFormat.VCF:
            return [vcf_request(call, url, now)]
        case WebhookFormat.PLAIN:
            return [_plain_request(call, executor)]
        case WebhookFormat.SLACK:
            return [(slack.body_of(call.start.arguments), _secret_header(call, executor))]
        case WebhookFormat.PAGERDUTY:
            return [(body, {}) for body in pagerduty.bodies_of(call)]


def standard_key(secret: str) -> bytes:
    """Raises `ValueError` unless the secret is base64, with or without `whsec_` before it."""
    text = secret.removeprefix("whsec_").rstrip("=")
    return base64.b64decode(text + "=" * (-len(text) % 4), validate=True)


def standard_request(call: Call, now: datetime) -> Request:
    execution = call.start.execution
    parent = {
        "parent_execution_id": execution.parent_execution_id,
        "parent_result": msgspec.Raw(execution.parent_result or "{}"),
    }
    body = msgspec.json.encode(
        {
            "execution_id": execution.execution_id,
            "attempt": call.attempt.number,
            "schedule_id": execution.shown_schedule_id,
            "behavior_id": execution.behavior_id,
            "entity_id": execution.entity_id,
            "due_time": execution.due_time,
            "trigger": f"TRIGGER_{execution.trigger}",
            "arguments": msgspec.Raw(call.start.arguments),
            "attempt_token": call.token,
            **(parent if execution.parent_execution_id else {}),
        }
    )
    timestamp = str(int(now.timestamp()))
    signed = f"{execution.execution_id}.{timestamp}.".encode() + body
    signature = hmac.digest(standard_key(call.target.secrets.secret), signed, "sha256")
    return body, {
        "webhook-id": execution.execution_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{_base64(signature)}",
    }


def vcf_request(call: Call, url: URL, now: datetime) -> Request:
    execution = call.start.execution
    body = msgspec.json.encode(
        {
            "entityId": execution.entity_id,
            "arguments": msgspec.Raw(call.start.arguments),
            "_metadata": {
                "executionId": execution.execution_id,
                "attempt": call.attempt.number,
                "scheduleId": execution.shown_schedule_id,
                "behaviorId": execution.behavior_id,
                "dueTime": execution.due_time,
            },
        }
    )
    date = format_datetime(now, usegmt=True)
    digest = f"SHA-512={_base64(hashlib.sha512(body).digest())}"
    signed = {
        "host": url.raw_host,
        "date": date,
        "(request-target)": f"post {url.raw_path}",
        "digest": digest,
    }
    lines = "\n".join(f"{name}: {value}" for name, value in signed.items())
    signature = hmac.digest(call.target.secrets.secret.encode(), lines.encode(), "sha512")
    return body, {
        "date": date,
        "x-vcloud-digest": digest,
        "x-vcloud-signature": (
            f'algorithm="hmac-sha512",headers="{" ".join(signed)}",signature="{_base64(signature)}"'
        ),
    }


def _plain_request(call: Call, executor: WebhookExecutor) -> Request:
    arguments = call.start.arguments
    # Many servers refuse a body with these methods.
    bare = arguments == NO_ARGUMENTS and executor.method.upper() in ("GET", "HEAD", "DELETE")
    return b"" if bare else arguments.encode(), {
        **{name.lower(): value for name, value in executor.headers.items()},
        **call.target.secrets.headers,
        **_secret_header(call, executor),
        "idempotency-key": call.attempt.execution_id,
    }


def _secret_header(call: Call, executor: WebhookExecutor) -> dict[str, str]:
    secret = call.target.secrets.secret
    if executor.secret_header:
        return {executor.secret_header.lower(): secret}
    return {"authorization": f"Bearer {secret}"} if secret else {}


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
