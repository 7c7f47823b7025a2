"""The generated stubs, with nothing of Tocsin's own client in between."""

import collections

import grpc
from grpc_health.v1 import health_pb2_grpc

from tests.support.connect import ConnectChannel
from tocsin.v1 import (
    access_pb2_grpc,
    alert_pb2_grpc,
    behavior_pb2_grpc,
    calendar_pb2_grpc,
    cluster_pb2_grpc,
    execution_pb2_grpc,
    schedule_pb2_grpc,
)

CHANNEL_OPTIONS = [
    ("grpc.enable_http_proxy", 0),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 200),
]


class Api:
    """Blocking stubs: one for each service, and `health`.

        api.schedules.GetSchedule(GetScheduleRequest(schedule_id="nightly")).schedule

    `token` goes with every call. `credentials` are a `grpc.ChannelCredentials`, for TLS. With
    `over_http` the address is that of the HTTP port, and the calls go by the Connect protocol.
    """

    def __init__(self, address, token=None, credentials=None, over_http=False):
        if over_http:
            self.channel, token = ConnectChannel(address, token), None
        elif credentials:
            self.channel = grpc.secure_channel(address, credentials, CHANNEL_OPTIONS)
        else:
            self.channel = grpc.insecure_channel(address, CHANNEL_OPTIONS)
        channel = grpc.intercept_channel(self.channel, _Bearer(token)) if token else self.channel
        self.access = access_pb2_grpc.AccessServiceStub(channel)
        self.calendars = calendar_pb2_grpc.CalendarServiceStub(channel)
        self.alerts = alert_pb2_grpc.AlertServiceStub(channel)
        self.behaviors = behavior_pb2_grpc.BehaviorServiceStub(channel)
        self.cluster = cluster_pb2_grpc.ClusterServiceStub(channel)
        self.executions = execution_pb2_grpc.ExecutionServiceStub(channel)
        self.schedules = schedule_pb2_grpc.ScheduleServiceStub(channel)
        self.health = health_pb2_grpc.HealthStub(channel)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.channel.close()


_Details = collections.namedtuple(
    "_Details", "method timeout metadata credentials wait_for_ready compression"
)


class _Bearer(grpc.UnaryUnaryClientInterceptor, grpc.UnaryStreamClientInterceptor):
    def __init__(self, token):
        self._header = ("authorization", f"Bearer {token}")

    def intercept_unary_unary(self, proceed, details, request):
        metadata = [*(details.metadata or ()), self._header]
        return proceed(_Details(*details)._replace(metadata=metadata), request)

    intercept_unary_stream = intercept_unary_unary
