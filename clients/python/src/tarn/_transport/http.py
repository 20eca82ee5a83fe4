"""JSON over HTTP: kept-alive connections, gzip, typed errors and retries."""

import gzip
import http.client
import json
import os
import random
import selectors
import threading
import time
import zlib
from collections.abc import Mapping
from urllib.parse import quote, urlencode, urlsplit

from tarn._json import Json
from tarn.errors import TarnError, TransportError, UnavailableError

_IDLE_LIMIT = 16
_FIRST_PAUSE_SECONDS = 0.1
_LONGEST_PAUSE_SECONDS = 10.0
CONNECTIONS: dict[str, type[http.client.HTTPConnection]] = {
    "http": http.client.HTTPConnection,
    "https": http.client.HTTPSConnection,
}


class Transport:
    """Safe to share between threads, and across a fork: a connection serves one request at a time."""

    def __init__(self, url: str, token: str | None, timeout: float, retries: int):
        parts = urlsplit(url)
        if parts.scheme not in CONNECTIONS or not parts.hostname or parts.query or parts.username:
            raise ValueError("the URL must look like http://127.0.0.1:7474, with no user name and no query")
        self._url = url
        self._connection_type = CONNECTIONS[parts.scheme]
        self._host = parts.hostname
        self._port = parts.port or self._connection_type.default_port
        self._prefix = parts.path.rstrip("/")
        self._timeout = timeout
        self.retries = retries
        self._headers = {"Accept-Encoding": "gzip", "Content-Type": "application/json", "User-Agent": "tarn-client"}
        if token is not None:
            token = token.strip()
            if not (token.isascii() and token.isprintable()):
                raise ValueError("the token must be one line of ASCII text")
            self._headers["Authorization"] = f"Bearer {token}"
        self._lock = threading.Lock()
        self._idle: list[http.client.HTTPConnection] = []
        self._owner = os.getpid()

    def request(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, object] | None = None,
        body: Json | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Json:
        """Sends a request that is safe to repeat: a read, or a write with an idempotency key."""
        parameters = {name: value for name, value in (query or {}).items() if value is not None}
        target = self._prefix + path + ("?" + urlencode(parameters, quote_via=quote) if parameters else "")
        payload = None if body is None else _encode(body)
        attempt = 0
        while True:
            try:
                response, content = self._exchange(method, target, payload, {**self._headers, **(headers or {})})
                return self._decode(response, content)
            except (UnavailableError, TransportError) as error:
                if attempt >= self.retries:
                    raise
                time.sleep(backoff_seconds(attempt, error.retry_after))
            attempt += 1

    def post_once(self, path: str, body: Json, headers: Mapping[str, str]) -> Json:
        """For a caller that must know of every copy that may have reached the server."""
        all_headers = {**self._headers, **headers}
        return self._decode(*self._exchange("POST", self._prefix + path, _encode(body), all_headers, resend=False))

    def close(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for connection in idle:
            connection.close()

    def _exchange(
        self, method: str, target: str, payload: bytes | None, headers: Mapping[str, str], resend: bool = True
    ) -> tuple[http.client.HTTPResponse, bytes]:
        while True:
            connection = self._take_connection()
            reused = connection.sock is not None
            try:
                connection.request(method, target, payload, headers)
                response = connection.getresponse()
                content = response.read()
            except (OSError, http.client.HTTPException) as error:
                connection.close()
                # The server may close an idle connection at any time, which is no failure.
                if resend and reused and not isinstance(error, TimeoutError):
                    continue
                raise TransportError(f"no complete reply from {self._url}: {error}") from error
            self._keep_connection(connection)
            return response, content

    def _take_connection(self) -> http.client.HTTPConnection:
        if self._owner != os.getpid():
            self._lock, self._idle, self._owner = threading.Lock(), [], os.getpid()
        with self._lock:
            while self._idle:
                if not _was_closed(connection := self._idle.pop()):
                    return connection
                connection.close()
        return self._connection_type(self._host, self._port, timeout=self._timeout)

    def _keep_connection(self, connection: http.client.HTTPConnection) -> None:
        with self._lock:
            if len(self._idle) < _IDLE_LIMIT:
                self._idle.append(connection)
                return
        connection.close()

    def _decode(self, response: http.client.HTTPResponse, content: bytes) -> Json:
        try:
            zipped = response.getheader("Content-Encoding") == "gzip"
            document = json.loads(gzip.decompress(content) if zipped else content)
        except (ValueError, OSError, EOFError, zlib.error):
            document = None
        if isinstance(document, dict):
            if response.status < http.HTTPStatus.MULTIPLE_CHOICES:
                return document
            error = document.get("error")
            if isinstance(error, dict) and error.keys() >= {"code", "message"}:
                hint, pointer = error.get("hint"), error.get("pointer")
                refusal = TarnError.from_code(error["code"], error["message"], hint, pointer, response.status)
                refusal.retry_after = response.getheader("Retry-After", "")
                raise refusal
        message = f"{self._url} answered {response.status} with something other than Tarn's JSON: {content[:100]!r}"
        raise TransportError(message, status=response.status)


def _encode(body: Json) -> bytes:
    return json.dumps(body, allow_nan=False, separators=(",", ":")).encode()


def _was_closed(connection: http.client.HTTPConnection) -> bool:
    """An idle connection has nothing to read but its end."""
    if connection.sock is None:
        return True
    with selectors.DefaultSelector() as selector:
        selector.register(connection.sock, selectors.EVENT_READ)
        return bool(selector.select(0))


def backoff_seconds(attempt: int, retry_after: str) -> float:
    wanted = int(retry_after) if retry_after.isdecimal() else _FIRST_PAUSE_SECONDS * 2.0 ** min(attempt, 10)
    return min(wanted, _LONGEST_PAUSE_SECONDS) * random.uniform(1, 1.5)
