"""The container's health check: exits 0 while the replica is ready. It needs no token.

It finds the server as client commands do, so for TLS set TOCSIN_CA_CERT, and TOCSIN_SERVER to a
name in the certificate.
"""

import os
import sys

import grpc
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from tocsin.client.connection import DEFAULT_SERVER, Tls

address = os.environ.get("TOCSIN_SERVER", DEFAULT_SERVER)
options = [("grpc.enable_http_proxy", 0)]
if tls := Tls.from_environment():
    channel = grpc.secure_channel(address, tls.channel_credentials(), options)
else:
    channel = grpc.insecure_channel(address, options)

try:
    status = HealthStub(channel).Check(HealthCheckRequest(), timeout=5).status
except grpc.RpcError as error:
    sys.exit(error.details())
if status != HealthCheckResponse.SERVING:
    sys.exit(HealthCheckResponse.ServingStatus.Name(status))
