"""The gRPC service config that retries just the calls which the protos mark as safe to repeat."""

import json

from scripts.generate.protos import ROOT, files

PATH = ROOT / "protos" / "service_config.json"

# Five is the most attempts that gRPC allows. The pauses between them add up to about four seconds.
_POLICY = {
    "maxAttempts": 5,
    "initialBackoff": "0.25s",
    "maxBackoff": "2s",
    "backoffMultiplier": 2,
    "retryableStatusCodes": ["UNAVAILABLE"],
}


def render() -> str:
    names = [
        {"service": service.full_name, "method": method.name}
        for file in files().values()
        for service in file.services_by_name.values()
        for method in service.methods
        if method.GetOptions().idempotency_level
    ]
    return json.dumps({"methodConfig": [{"name": names, "retryPolicy": _POLICY}]}, indent=2) + "\n"
