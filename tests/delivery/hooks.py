"""What the tests of webhooks share."""

import base64

SECRET = f"whsec_{base64.b64encode(b'thirty-two bytes, for signing it').decode()}"


def register(tocsin, url, *, secret=SECRET, format=None, tls=None, **fields):
    webhook = {"url": url, "format": format and f"WEBHOOK_FORMAT_{format}", "tls": tls}
    behavior = {"behavior_id": tocsin.id, "webhook": webhook, "secret": secret, **fields}
    return tocsin.call("RegisterBehavior", behavior=behavior).behavior


def run(tocsin, **fields):
    """One manual run, once it has ended."""
    return tocsin.wait(tocsin.invoke(**fields))
