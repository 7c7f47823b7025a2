"""Alerts."""

from tocsin.api.convert.reading import from_message, naming_every_wrong_field
from tocsin.api.convert.writing import to_message
from tocsin.domain.alert import Alert, check_alert
from tocsin.engine.operations.alerts import AlertView
from tocsin.v1 import alert_pb2 as pb


def read_alert(message: pb.Alert) -> Alert:
    with naming_every_wrong_field(message, lambda rest: check_alert(from_message(Alert, rest))):
        return from_message(Alert, message)


def alert_message(view: AlertView) -> pb.Alert:
    stored = view.stored
    return to_message(pb.Alert, stored.alert, stored, view, owner=stored.owner.principal)
