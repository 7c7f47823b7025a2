"""Whether a proxy's error says that an attempt failed, or only that the proxy lost sight of it."""

# A proxy gives the same answer for an executor that is down and for one that dies during the call.
# Only the first comes at once.
PROMPT_SECONDS = 2

# Those above 504 are Cloudflare's.
_GAVE_UP_WAITING = {504, 524}
_LOST_ITS_UPSTREAM = {502, 520}
# Envoy says these with 503 or UNAVAILABLE, as an executor might that answers for itself.
_ENVOY_GAVE_UP_WAITING = ("upstream request timeout", "stream timeout")
_ENVOY_LOST_ITS_UPSTREAM = "upstream connect error or disconnect/reset"


def hides_the_outcome(http_status: int | None, text: str, seconds: float) -> bool:
    """Of an error that came this many seconds after the request was sent."""
    if http_status in _GAVE_UP_WAITING or text.startswith(_ENVOY_GAVE_UP_WAITING):
        return True
    lost = http_status in _LOST_ITS_UPSTREAM or text.startswith(_ENVOY_LOST_ITS_UPSTREAM)
    return lost and seconds > PROMPT_SECONDS
