"""Certificates and an OpenID Connect provider on loopback. The openssl program does all of the signing."""

import base64
import json
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self

P256_BYTES = 32


def openssl(*arguments: str | Path, data: bytes = b"") -> bytes:
    return subprocess.run(["openssl", *arguments], input=data, capture_output=True, check=True).stdout


def write_certificate(certificate: Path, key: Path) -> None:
    """Self-signed, for 127.0.0.1."""
    kind = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    names = ["-subj", "/CN=tarn", "-addext", "subjectAltName=IP:127.0.0.1"]
    openssl("req", "-x509", *kind, *names, "-days", "2", "-out", certificate, "-keyout", key)


def encode(data: bytes | dict[str, Any]) -> str:
    return base64.urlsafe_b64encode(data if isinstance(data, bytes) else json.dumps(data).encode()).decode().rstrip("=")


class Key:
    """RSA of so many bits, or with none P-256."""

    def __init__(self, folder: Path, name: str, bits: int | None = None) -> None:
        self.path, self.name = folder / f"{name}.pem", name
        if bits:
            openssl("genpkey", "-algorithm", "RSA", "-pkeyopt", f"rsa_keygen_bits:{bits}", "-out", self.path)
            modulus = openssl("rsa", "-in", self.path, "-noout", "-modulus").decode().strip().removeprefix("Modulus=")
            self.public = {"kid": name, "kty": "RSA", "n": encode(bytes.fromhex(modulus)), "e": "AQAB"}
        else:
            openssl("genpkey", "-algorithm", "EC", "-pkeyopt", "ec_paramgen_curve:P-256", "-out", self.path)
            point = openssl("pkey", "-in", self.path, "-pubout", "-outform", "DER")[-2 * P256_BYTES :]
            x, y = encode(point[:P256_BYTES]), encode(point[P256_BYTES:])
            self.public = {"kid": name, "kty": "EC", "crv": "P-256", "x": x, "y": y}

    def sign(self, claims: dict[str, Any], algorithm: str = "RS256", **header: object) -> str:
        fields = {name: value for name, value in ({"alg": algorithm, "kid": self.name} | header).items() if value}
        text = f"{encode(fields)}.{encode(claims)}"
        padding = ["-sigopt", "rsa_padding_mode:pss", "-sigopt", "rsa_pss_saltlen:digest"] * algorithm.startswith("PS")
        signature = openssl("dgst", f"-sha{algorithm[2:]}", "-sign", self.path, *padding, data=text.encode())
        if algorithm.startswith("ES"):
            split = 4 + signature[3]
            signature = b"".join(
                int.from_bytes(part).to_bytes(P256_BYTES) for part in (signature[4:split], signature[split + 2 :])
            )
        return f"{text}.{encode(signature)}"


class Provider:
    """Publishes `keys`, and counts how often they are fetched."""

    def __init__(self, *keys: Key) -> None:
        self.keys = [key.public for key in keys]
        self.fetches = 0
        self.is_down = False
        answer = self._answer

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                status, document = answer(self.path)
                self.send_response(status)
                self.end_headers()
                self.wfile.write(json.dumps(document).encode())

            def log_message(self, *_: object) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.flags = ["--oidc-issuer", self.url, "--oidc-audience", "tarn"]
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def claims(self, **changes: object) -> dict[str, Any]:
        """Those of a valid token. A change to None leaves a claim out."""
        valid = {"iss": self.url, "aud": "tarn", "sub": "user-1", "exp": time.time() + 600, "groups": ["staff"]}
        return {name: value for name, value in (valid | changes).items() if value is not None}

    def _answer(self, path: str) -> tuple[int, object]:
        if self.is_down:
            return 503, {}
        if path == "/.well-known/openid-configuration":
            return 200, {"issuer": self.url, "jwks_uri": f"{self.url}/keys"}
        self.fetches += 1
        return 200, {"keys": self.keys}
