"""An OpenID Connect issuer on loopback."""

import time
from uuid import uuid4

import jwt
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.receiver import Receiver, reply

AUDIENCE = "tocsin"


class Issuer(Receiver):
    """It publishes `keys`, and signs with the newest."""

    def __init__(self, tls=None):
        super().__init__(tls)
        self.keys = {}
        self.add_key()
        self.script(then=self._publish)

    def add_key(self, algorithm="ES256", key=None):
        self.keys[str(uuid4())] = (algorithm, key or ec.generate_private_key(ec.SECP256R1()))

    def token(self, *, signer=None, key_id=None, **claims):
        """`signer` is an algorithm and a key. A claim of None is left out."""
        newest = next(reversed(self.keys))
        algorithm, key = signer or self.keys[newest]
        claims = {"iss": self.url, "aud": AUDIENCE, "sub": "ann", "exp": time.time() + 600} | claims
        claims = {name: value for name, value in claims.items() if value is not None}
        return jwt.encode(claims, key, algorithm, {"kid": key_id or newest})

    def _publish(self, request):
        keys = [
            jwt.get_algorithm_by_name(algorithm).to_jwk(key.public_key(), True) | {"kid": key_id}
            for key_id, (algorithm, key) in self.keys.items()
        ]
        pages = {
            "/.well-known/openid-configuration": {"jwks_uri": f"{self.url}/keys"},
            "/keys": {"keys": [{"kty": "of the future"}, {"kty": "oct"}, *keys]},
        }
        reply(200, pages[request.path])(request)
