"""Sends one commit until its outcome is known."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar
from uuid import uuid4

from tarn import errors
from tarn._json import Json
from tarn._transport.http import Transport, backoff_seconds
from tarn.commit import CommitResult
from tarn.snapshot import Snapshot, with_times

Result = TypeVar("Result", bound=CommitResult)

# What the header Commit-Outcome says of all copies of a refused commit. Without it, an earlier copy may have landed.
_REFUSED = "refused"  # none has landed, but one that is still on its way could
_REFUSED_PERMANENTLY = "refused-permanently"  # none has landed, and none will
_TRANSIENT_ERRORS = (errors.TransportError, errors.UnavailableError, errors.CommitUnknownError, errors.InternalError)


def count_changed_rows(results: list[Json]) -> int:
    """The rows that the server says these operations added or deleted."""
    return sum(result.get("rows", 0) for result in results)


class KeyedSender(ABC, Generic[Result]):
    """Sends a request that commits, always with the same idempotency key.

    `on_refusal` is called once it is certain that the commit has not landed and never will. `find_first` gives the
    result of an earlier run, if that is why Tarn refuses the key.
    """

    def __init__(
        self,
        transport: Transport,
        path: str,
        key: str | None,
        on_refusal: Callable[[errors.TarnError], object] = lambda _: None,
        find_first: Callable[[], Result | None] = lambda: None,
    ):
        self._transport = transport
        self._path = path
        self._key = key or str(uuid4())
        self._headers = {"Idempotency-Key": self._key}
        self._on_refusal = on_refusal
        self._find_first = find_first
        self._in_doubt = False

    @abstractmethod
    def _make_body(self) -> Json | Iterator[bytes]: ...

    @abstractmethod
    def _make_result(self, reply: Json, replayed: bool) -> Result: ...

    def send(self) -> Result:
        attempt = 0
        while True:
            try:
                reply, headers = self._transport.post_once(self._path, self._make_body(), self._headers)
                return self._make_result(reply, "Idempotent-Replay" in headers and not self._in_doubt)
            except errors.TarnError as error:
                self._in_doubt |= _may_have_landed(error)
                if not isinstance(error, _TRANSIENT_ERRORS) or attempt >= self._transport.retries:
                    self._give_up(error)
                    if isinstance(error, errors.IdempotencyKeyReusedError) and (first := self._find_first()):
                        return first
                    raise
                time.sleep(backoff_seconds(attempt, error.retry_after))
            attempt += 1

    def _give_up(self, error: errors.TarnError) -> None:
        if self._in_doubt and error.commit_outcome not in (_REFUSED, _REFUSED_PERMANENTLY):
            unknown = errors.CommitUnknownError(
                f"the commit with key {self._key} may or may not have landed: {error.message}",
                "call settle() on this error once Tarn is back; do not repeat the write",
                status=error.status,
            )
            unknown.idempotency_key, unknown.settle = self._key, self.send
            raise unknown from error
        if not self._in_doubt or error.commit_outcome == _REFUSED_PERMANENTLY:
            self._on_refusal(error)


class CommitSender(KeyedSender[CommitResult]):
    def __init__(
        self,
        transport: Transport,
        path: str,
        body: Json,
        key: str | None = None,
        count_rows: Callable[[list[Json]], int] = count_changed_rows,
        on_refusal: Callable[[errors.TarnError], object] = lambda _: None,
        *,
        find_first: Callable[[], CommitResult | None] = lambda: None,
    ):
        super().__init__(transport, path, key, on_refusal, find_first)
        self._body = with_times(body) | {"operations": list(map(with_times, body["operations"]))}
        self._count_rows = count_rows

    def _make_body(self) -> Json:
        return self._body

    def _make_result(self, reply: Json, replayed: bool) -> CommitResult:
        results = reply["results"]
        return CommitResult(
            Snapshot.from_json(reply["snapshot"]), results, self._count_rows(results), self._key, replayed
        )


def _may_have_landed(error: errors.TarnError) -> bool:
    if isinstance(error, errors.TransportError):
        return error.may_have_arrived
    return not isinstance(error, errors.UnavailableError) and (error.status or 0) >= 500
