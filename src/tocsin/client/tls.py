"""The files that a TLS connection needs, on either side."""

import os
import ssl
from dataclasses import dataclass
from pathlib import Path

import grpc


@dataclass(frozen=True, kw_only=True)
class Tls:
    """Paths of PEM files. The peer's certificate is always verified.

    For a client, `Tls()` trusts the public authorities, `ca` replaces them, and `cert` and `key`
    are its own certificate. An executor needs `cert` and `key`; with `ca`, it admits only callers
    whose certificate that authority signed.
    """

    ca: str | Path | None = None
    cert: str | Path | None = None
    key: str | Path | None = None

    @staticmethod
    def from_environment() -> "Tls | None":
        ca, cert, key = (
            os.environ.get(name) or None
            for name in ("TOCSIN_CA_CERT", "TOCSIN_CLIENT_CERT", "TOCSIN_CLIENT_KEY")
        )
        asked = os.environ.get("TOCSIN_TLS", "").lower() not in ("", "0", "false", "no")
        return Tls(ca=ca, cert=cert, key=key) if asked or ca or cert or key else None

    def channel_credentials(self) -> grpc.ChannelCredentials:
        ca, cert, key = self._read()
        return grpc.ssl_channel_credentials(ca, key, cert)

    def server_credentials(self) -> grpc.ServerCredentials:
        ca, cert, key = self._read()
        if cert is None or key is None:
            raise ValueError("serving TLS needs a certificate and its key")
        return grpc.ssl_server_credentials([(key, cert)], ca, require_client_auth=ca is not None)

    def _read(self) -> tuple[bytes | None, ...]:
        if (self.cert is None) != (self.key is None):
            raise ValueError("a TLS certificate and its key must be given together")
        # gRPC takes any bytes and fails later without naming the file, so `ssl` tries them first.
        trial = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        try:
            if self.ca:
                files = str(self.ca)
                trial.load_verify_locations(self.ca)
            if self.cert:
                files = f"{self.cert} with {self.key}"
                trial.load_cert_chain(self.cert, self.key, password="")
        except OSError as error:
            raise ValueError(f"cannot use {files} for TLS: {error.strerror}") from None
        return tuple(Path(p).read_bytes() if p else None for p in (self.ca, self.cert, self.key))
