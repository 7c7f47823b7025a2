"""The bodies and signatures of webhooks, as pure functions."""

import base64
import hashlib
import hmac
from datetime import datetime
from email.utils import format_datetime

import msgspec
from yarl import URL

from tocsin.delivery.call import Call

Request = tuple[bytes, dict[str, str]]


def standard_key(secret: str) -> bytes:
    """Raises `ValueError` unless the secret is base64, with or without `whsec_` before it."""
    text = secret.removeprefix("whsec_").rstrip("=")
    return base64.b64decode(text + "=" * (-len(text) % 4), validate=True)


def standard_request(call: Call, now: datetime) -> Request:
    execution = call.start.execution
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


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
