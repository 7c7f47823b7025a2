"""A private authority, and certificates from it."""

import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PEM = serialization.Encoding.PEM


class Authority:
    """`ca` is the path of its certificate, and `issue(name)` returns those of a cert and a key."""

    def __init__(self, folder, name="authority"):
        self._folder = folder
        self._name = x509.Name.from_rfc4514_string(f"CN={name}")
        self._key = ec.generate_private_key(ec.SECP256R1())
        signs_certificates = x509.KeyUsage(*[False] * 5, True, *[False] * 3)
        is_authority = x509.BasicConstraints(ca=True, path_length=None)
        self.ca = self._sign(name, self._key, is_authority, signs_certificates)

    def server_context(self, name, host=None, *, client_ca=None):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*self.issue(name, host))
        if client_ca:
            context.load_verify_locations(client_ca)
            context.verify_mode = ssl.CERT_REQUIRED
        return context

    def issue(self, name, host=None):
        """For `host`, or else for 127.0.0.1."""
        key, key_path = ec.generate_private_key(ec.SECP256R1()), self._folder / f"{name}.key"
        key_path.write_bytes(
            key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        )
        subject = x509.DNSName(host) if host else x509.IPAddress(ip_address("127.0.0.1"))
        return self._sign(name, key, x509.SubjectAlternativeName([subject])), key_path

    def _sign(self, name, key, *extensions):
        signer = x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())
        builder = (
            x509.CertificateBuilder()
            .subject_name(x509.Name.from_rfc4514_string(f"CN={name}"))
            .issuer_name(self._name)
            .public_key(key.public_key())
            .serial_number(x509.random_serial_number())
            .not_valid_before(datetime.now(UTC) - timedelta(days=1))
            .not_valid_after(datetime.now(UTC) + timedelta(days=1))
            # From Python 3.13 on, a chain without these two is refused.
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
            .add_extension(signer, False)
        )
        for extension in extensions:
            builder = builder.add_extension(extension, critical=True)
        path = self._folder / f"{name}.pem"
        path.write_bytes(builder.sign(self._key, hashes.SHA256()).public_bytes(PEM))
        return path
