"""Plain HTTP requests."""

import http.client
import json
from contextlib import closing, contextmanager

from tests.api.vocabulary import METHODS
from tests.support import PATIENCE

ADMIN_TOKEN = "the-admin-token-of-the-http-tests"


@contextmanager
def opened(server, method, path, body=None, **headers):
    """`path` may be the name of an RPC. `body` is bytes, or a value to send as JSON."""
    if path in METHODS:
        path = f"/{METHODS[path][1].containing_service.full_name}/{path}"
    usual = {"Content_Type": "application/json", "Authorization": f"Bearer {ADMIN_TOKEN}"}
    headers = {name.replace("_", "-"): v for name, v in (usual | headers).items() if v}
    body = body if isinstance(body, bytes | None) else json.dumps(body)
    with closing(http.client.HTTPConnection(server.http_address, timeout=PATIENCE)) as connection:
        connection.request(method, path, body, headers)
        yield connection.getresponse()


def send(server, method, path, body=None, **headers):
    """The response gains `data`, and `json` if that is what it holds."""
    with opened(server, method, path, body, **headers) as response:
        response.data = response.read()
    if response.headers.get_content_type() == "application/json":
        response.json = json.loads(response.data)
    return response
