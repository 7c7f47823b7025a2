"""A database from each released schema version, with what the API showed of it at the time.

`python -m tests.store.released` writes the pair for today's schema. Nothing in it is due for
decades, so it stays as it is whenever it is opened.
"""

from pathlib import Path

from google.protobuf.json_format import MessageToDict

from tests.api.vocabulary import Tocsin

FOLDER = Path(__file__).parent
SECRET = "the-behaviors-secret"
FLAGS = {
    "admin_token": "the-admin-token-of-the-release",
    "secret_key": "dGhlLWtleS1vZi10aGUtcmVsZWFzZWQtZGF0YWJhc2U=",
    "retention": "36000d",
}
_LISTED = (
    *("Behaviors", "Schedules", "Executions", "Tokens", "Grants"),
    *("Alerts", "Calendars", "Namespaces", "AuditRecords"),
)


def shown(server, first_cursor):
    """All that is stored, as the API gives it."""
    tocsin = Tocsin(server, None, "")
    replies = {f"List{kind}": MessageToDict(tocsin.call(f"List{kind}")) for kind in _LISTED}
    for behavior in replies["ListBehaviors"]["behaviors"]:
        behavior.pop("health", None)  # It is what this replica sees now.
    logs = {
        execution["executionId"]: "".join(
            part.text for part in tocsin.call("StreamLog", execution_id=execution["executionId"])
        )
        for execution in replies["ListExecutions"]["executions"]
        if execution.get("attempts")
    }
    last_cursor = next(tocsin.call("WatchExecutions")).cursor
    events = []
    for message in tocsin.call("WatchExecutions", cursor=first_cursor):
        events += map(MessageToDict, message.events)
        if message.cursor == last_cursor:
            break
    status = MessageToDict(tocsin.call("GetStatus"))
    holds = {name: status[name] for name in ("hold", "holds")}
    return {**replies, "logs": logs, "events": events, **holds}
