"""A proxy on loopback that loses or refuses a client's commits."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

REFUSALS = {"unavailable": 503, "commit_unknown": 503, "internal": 500, "unauthenticated": 401}


class Relay(BaseHTTPRequestHandler):
    """Each commit meets the next of `server.faults`: a lost request, a lost reply, an error's code, or a function.

    The function runs just before the commit is passed on.
    """

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        key = self.headers.get("Idempotency-Key")
        self.server.keys += [key] if key else []
        fault = self.server.faults.pop(0) if self.path.endswith("/commit") and self.server.faults else None
        self.server.paths.append(self.path)
        if callable(fault):
            fault()
        outcome = None
        if fault in REFUSALS:
            status, document = REFUSALS[fault], {"error": {"code": fault, "message": fault}}
        elif fault != "lose request":
            headers = {name: value for name, value in self.headers.items() if name.startswith("Idempotency-")}
            reply = self.server.tarn.request(self.command, self.path, body, headers)
            status, document, outcome = reply.status, reply.json(), reply.headers["Commit-Outcome"]
        if fault in ("lose request", "lose reply"):
            self.close_connection = True
            return
        content = json.dumps(document).encode()
        self.send_response(status)
        self.send_header("Content-Length", len(content))
        self.send_header("Retry-After", 0)
        if outcome:
            self.send_header("Commit-Outcome", outcome)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_DELETE = relay

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def relay(tarn):
    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as server:
        server.tarn, server.faults, server.keys, server.paths = tarn, [], [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
