"""Requests to Tarn: JSON in and out, typed errors, and retries of what is safe to repeat."""

import json
import random
import time
from collections.abc import Iterator, Mapping
from http import HTTPStatus
from urllib.parse import quote, urlencode, urlsplit

import urllib3
from urllib3.exceptions import ConnectTimeoutError, HTTPError, NewConnectionError

from tarn._json import Json
from tarn._transport.pools import ConnectionPools
from tarn.errors import TarnError, TransportError, UnavailableError

_FIRST_BACKOFF_SECONDS = 0.1
_MAX_BACKOFF_SECONDS = 10.0


class Transport:
    """Safe to share between threads, and across a fork."""

    def __init__(self, url: str, token: str | None, timeout: float, retries: int):
        parts = urlsplit(url)
        is_server = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        if not is_server or parts.query or "@" in parts.netloc:
            raise ValueError("the URL must look like http://127.0.0.1:7474, with no user name and no query")
        self.retries = retries
        self._url = url
        self._origin = f"{parts.scheme}://{parts.netloc}"
        self._prefix = parts.path.rstrip("/")
        self._pools = ConnectionPools(timeout)
        self._headers = {"Accept-Encoding": "gzip", "Content-Type": "application/json", "User-Agent": "tarn-client"}
        if token is not None:
            token = token.strip()
            # The HTTP library would refuse it too, but with the token in its message.
            if not (token.isascii() and token.isprintable()):
                raise ValueError("the token must be one line of ASCII text")
            self._headers["Authorization"] = f"Bearer {token}"

    def request(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, object] | None = None,
        body: Json | None = None,
        repeatable: bool = True,
    ) -> Json:
        """Repeats the request while Tarn is unavailable. If it is `repeatable`, also when the reply is lost."""
        target = with_query(path, query or {})
        attempt = 0
        while True:
            try:
                return self._decode(self._send(method, target, body, {}))
            except (UnavailableError, TransportError) as error:
                is_in_doubt = isinstance(error, TransportError) and error.may_have_arrived
                if attempt >= self.retries or (is_in_doubt and not repeatable):
                    raise
                time.sleep(backoff_seconds(attempt, error.retry_after))
            attempt += 1

    def post_once(
        self, path: str, body: Json | Iterator[bytes], headers: Mapping[str, str]
    ) -> tuple[Json, Mapping[str, str]]:
        """For a caller that must know of every copy that may have reached the server. Gives body and headers."""
        # The HTTP library encodes a header as Latin-1, and Tarn reads UTF-8.
        response = self._send(
            "POST", path, body, {name: text.encode().decode("latin-1") for name, text in headers.items()}
        )
        return self._decode(response), response.headers

    def close(self) -> None:
        self._pools.close()

    def _send(
        self, method: str, target: str, body: Json | Iterator[bytes] | None, headers: Mapping[str, str]
    ) -> urllib3.BaseHTTPResponse:
        payload = (
            body
            if body is None or isinstance(body, Iterator)
            else json.dumps(body, allow_nan=False, separators=(",", ":")).encode()
        )
        try:
            return self._pools.request(
                method, self._origin, self._prefix + target, {**self._headers, **headers}, payload
            )
        except HTTPError as cause:
            error = TransportError(f"no complete reply from {self._url}: {cause}")
            # urllib3 raises these two only while it opens the socket.
            error.may_have_arrived = not isinstance(cause, NewConnectionError | ConnectTimeoutError)
            raise error from cause

    def _decode(self, response: urllib3.BaseHTTPResponse) -> Json:
        try:
            document = json.loads(response.data)
        except ValueError:
            document = None
        if isinstance(document, dict):
            if response.status < HTTPStatus.MULTIPLE_CHOICES:
                return document
            error = document.get("error")
            if isinstance(error, dict) and error.keys() >= {"code", "message"}:
                hint, pointer = error.get("hint"), error.get("pointer")
                refusal = TarnError.from_code(error["code"], error["message"], hint, pointer, response.status)
                refusal.retry_after = response.headers.get("Retry-After", "")
                refusal.commit_outcome = response.headers.get("Commit-Outcome", "")
                raise refusal
        raise TransportError(
            f"{self._url} answered {response.status} with something other than Tarn's JSON: {response.data[:100]!r}",
            status=response.status,
        )


def with_query(path: str, query: Mapping[str, object]) -> str:
    parameters = {
        name: str(value).lower() if isinstance(value, bool) else value
        for name, value in query.items()
        if value is not None
    }
    return path + ("?" + urlencode(parameters, quote_via=quote) if parameters else "")


def backoff_seconds(attempt: int, retry_after: str = "") -> float:
    """The wait after a failed attempt, counted from 0. `retry_after` is the reply's Retry-After header."""
    wanted = int(retry_after) if retry_after.isdecimal() else _FIRST_BACKOFF_SECONDS * 2.0 ** min(attempt, 10)
    return min(wanted, _MAX_BACKOFF_SECONDS) * random.uniform(1, 1.5)
