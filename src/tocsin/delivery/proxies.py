"""Whether a proxy's error says that an attempt failed, or only that the proxy lost sight of it."""

import re

# A proxy gives the same answer for an executor that is down and for one that dies during the call.
# Only the first comes at once.
PROMPT_SECONDS = 2

# Those above 504 are Cloudflare's.
_GAVE_UP_WAITING = {504, 524}
_LOST_ITS_UPSTREAM = {502, 520}
# Envoy says these with 503 or UNAVAILABLE, as an executor might that answers for itself.
_ENVOY_GAVE_UP_WAITING = ("upstream request timeout", "stream timeout")
_ENVOY_LOST_ITS_UPSTREAM = "upstream connect error or disconnect/reset"
# Unlike nginx, it also says when it had a connection, and so may have passed the request on.
_ENVOY_WAS_CONNECTED = re.compile(
    r"reset reason: (connection termination|local reset|remote reset|protocol error)"
)


def hides_the_outcome(http_status: int | None, text: str, seconds: float) -> bool:
    """Of an error that came this many seconds after the request was sent."""
    if http_status in _GAVE_UP_WAITING or text.startswith(_ENVOY_GAVE_UP_WAITING):
        return True
    if text.startswith(_ENVOY_LOST_ITS_UPSTREAM):
        return seconds > PROMPT_SECONDS or bool(_ENVOY_WAS_CONNECTED.search(text))
    return http_status in _LOST_ITS_UPSTREAM and seconds > PROMPT_SECONDS
