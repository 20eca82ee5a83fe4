"""A reverse proxy on loopback that ends TLS, and serves a Tarn under a path prefix."""

import contextlib
import ssl
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

from tests.harness import Server
from tests.harness.identity import write_certificate

PREFIX = "/data/tarn"
HOP_HEADERS = {"connection", "content-length", "transfer-encoding", "date"}


@contextlib.contextmanager
def reverse_proxy(tarn: Server, folder: Path | None, *, keeps_host: bool) -> Iterator[SimpleNamespace]:
    """Gives its `url`, at a name that the tests' browser resolves to loopback.

    Without a folder for a certificate it speaks plain HTTP, at an address that any program reaches.
    """

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def relay(self) -> None:
            if not self.path.startswith(f"{PREFIX}/"):
                self.send_error(404)
                return
            headers = {name: value for name, value in self.headers.items() if keeps_host or name != "Host"}
            body = self.rfile.read(int(headers.get("Content-Length", 0)))
            with contextlib.closing(tarn.connect()) as upstream:
                upstream.request(self.command, self.path.removeprefix(PREFIX), body or None, headers)
                reply = upstream.getresponse()
                content = reply.read()
            self.send_response(reply.status)
            for name, value in reply.headers.items():
                if name.lower() not in HOP_HEADERS:
                    self.send_header(name, value)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = do_DELETE = relay  # noqa: N815

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if folder:
            write_certificate(folder / "certificate.pem", folder / "key.pem")
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(folder / "certificate.pem", folder / "key.pem")
            server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        origin = "https://tarn.example" if folder else "http://127.0.0.1"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield SimpleNamespace(url=f"{origin}:{server.server_port}{PREFIX}")
        finally:
            server.shutdown()
