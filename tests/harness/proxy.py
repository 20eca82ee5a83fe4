"""Loopback proxies that lose a PostgreSQL connection at the worst moment."""

import contextlib
import re
import select
import socket
import socketserver
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Self

from tests.harness.postgres import Database

# The statement itself, and not READ COMMITTED.
COMMIT = re.compile(rb"COMMIT;?\0")
OUTSIDE_TRANSACTION = b"Z\0\0\0\5I"
CHUNK_BYTES = 1 << 20
DELAY_SECONDS = 0.5


@dataclass(frozen=True)
class _Trap:
    marker: bytes
    deliver: bool
    whole: bool = False


class _Proxy(ABC):
    """Relays connections made to `self.database`."""

    def __init__(self, database: Database) -> None:
        self.cuts = 0
        self._upstream = ("127.0.0.1", database.port)
        self.connections = 0
        handle = self._handle

        class Handler(socketserver.BaseRequestHandler):
            def handle(self) -> None:
                handle(self.request)

        class Listener(socketserver.ThreadingTCPServer):
            daemon_threads = True
            request_queue_size = 128

        self._listener = Listener(("127.0.0.1", 0), Handler)
        self.database = replace(database, port=self._listener.server_address[1])
        threading.Thread(target=self._listener.serve_forever, args=(0.02,), daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.shutdown()
        self._listener.server_close()

    def _handle(self, client: socket.socket) -> None:
        self.connections += 1
        with contextlib.suppress(OSError), socket.create_connection(self._upstream) as upstream:
            for side in (client, upstream):
                side.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._relay(client, upstream)

    @abstractmethod
    def _relay(self, client: socket.socket, upstream: socket.socket) -> None: ...


class Alias(_Proxy):
    """A name for the database that can be pointed at another server, as a DNS record or a load balancer can."""

    def __init__(self, database: Database) -> None:
        self._clients: set[socket.socket] = set()
        super().__init__(database)

    def point_at(self, port: int, *, cut: bool = True) -> None:
        """Without `cut`, open connections stay where they are."""
        self._upstream = ("127.0.0.1", port)
        for client in list(self._clients) if cut else []:
            with contextlib.suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def _relay(self, client: socket.socket, upstream: socket.socket) -> None:
        self._clients.add(client)
        try:
            while chunk := (source := select.select([client, upstream], [], [])[0][0]).recv(CHUNK_BYTES):
                (upstream if source is client else client).sendall(chunk)
        finally:
            self._clients.discard(client)


class Holder(_Proxy):
    """Keeps a request from PostgreSQL for a while, as if its sender had been paused."""

    _hold: tuple[bytes, bool, threading.Event, threading.Event] | None = None

    @contextlib.contextmanager
    def holding(self, marker: bytes, *, from_start: bool = True) -> Iterator[threading.Event]:
        """Holds the next request with `marker`, or only its part from there on. The event is set once it has come."""
        held, released = threading.Event(), threading.Event()
        self._hold = (marker, from_start, held, released)
        try:
            yield held
        finally:
            released.set()

    def _relay(self, client: socket.socket, upstream: socket.socket) -> None:
        while chunk := (source := select.select([client, upstream], [], [])[0][0]).recv(CHUNK_BYTES):
            if source is client and (hold := self._hold) and hold[0] in chunk:
                self._hold = None
                marker, from_start, held, released = hold
                passed = 0 if from_start else chunk.index(marker)
                upstream.sendall(chunk[:passed])
                chunk = chunk[passed:]
                held.set()
                released.wait()
            (upstream if source is client else client).sendall(chunk)


class CommitCutter(_Proxy):
    """Cuts the connection of a transaction that is known by its text."""

    _trap: _Trap | None = None

    def cut_commit(self, marker: str, *, deliver: bool) -> None:
        """Cuts the next connection that sends `marker` and then COMMIT.

        With `deliver`, PostgreSQL gets the COMMIT and only its answer is lost.
        """
        self._trap = _Trap(marker.encode(), deliver)

    def delay_whole_transaction(self, marker: str) -> None:
        """Cuts the next connection that sends a whole transaction with `marker` at once, and delivers that late."""
        self._trap = _Trap(marker.encode(), deliver=True, whole=True)

    def _relay(self, client: socket.socket, upstream: socket.socket) -> None:
        sent, is_idle = b"", False
        while True:
            source = select.select([client, upstream], [], [])[0][0]
            chunk = source.recv(CHUNK_BYTES)
            if not chunk:
                return
            if source is client and (trap := self._trap):
                sent = chunk if trap.whole else sent + chunk
                if COMMIT.search(sent.partition(trap.marker)[2]) and (is_idle or not trap.whole):
                    self._cut(client, upstream, chunk if trap.deliver else b"", DELAY_SECONDS * trap.whole)
                    return
            is_idle = source is upstream and chunk.endswith(OUTSIDE_TRANSACTION)
            (upstream if source is client else client).sendall(chunk)

    def _cut(self, client: socket.socket, upstream: socket.socket, last_bytes: bytes, delay: float) -> None:
        self._trap = None
        self.cuts += 1
        # The client learns first, so that its recovery races the transaction that PostgreSQL is still finishing.
        client.shutdown(socket.SHUT_RDWR)
        time.sleep(delay)
        upstream.sendall(last_bytes)
        upstream.shutdown(socket.SHUT_WR)
        while upstream.recv(CHUNK_BYTES):
            pass


class Moment(Enum):
    BEFORE = auto()  # PostgreSQL never gets the request.
    DURING = auto()  # The client learns of the loss while PostgreSQL works.
    AFTER = auto()  # PostgreSQL's answer is lost.
    PARTWAY = auto()  # The answer begins to arrive.


@dataclass
class _Countdown:
    left: int
    moment: Moment
    matching: re.Pattern[bytes] | None
    lasting: bool


class RoundTripCutter(_Proxy):
    """Cuts whichever connection makes the Nth round trip."""

    def __init__(self, database: Database) -> None:
        self._lock = threading.Lock()
        self._countdown: _Countdown | None = None
        self._down = False
        super().__init__(database)

    def cut(
        self, moment: Moment, nth: int = 1, *, matching: re.Pattern[bytes] | None = None, lasting: bool = False
    ) -> None:
        """Counts only requests with `matching`, if given. With `lasting`, all later ones fail too, until `heal`."""
        with self._lock:
            self._countdown = _Countdown(nth, moment, matching, lasting)

    def heal(self) -> bool:
        """Returns whether the cut was made."""
        with self._lock:
            made, self._countdown, self._down = self._countdown is None, None, False
        return made

    def _fate(self, chunk: bytes, begins_trip: bool) -> Moment | None:
        with self._lock:
            countdown = self._countdown
            if self._down:
                return Moment.BEFORE
            if countdown is None or not (countdown.matching.search(chunk) if countdown.matching else begins_trip):
                return None
            countdown.left -= 1
            if countdown.left > 0:
                return None
            self._countdown, self._down = None, countdown.lasting
            self.cuts += 1
            return countdown.moment

    def _relay(self, client: socket.socket, upstream: socket.socket) -> None:
        answered, fate = True, None
        while True:
            source = select.select([client, upstream], [], [])[0][0]
            chunk = source.recv(CHUNK_BYTES)
            if source is client and chunk and fate is None:
                fate = self._fate(chunk, answered)
            answered = source is upstream
            if not chunk or fate is Moment.BEFORE or (fate is Moment.AFTER and answered):
                return
            if fate is Moment.PARTWAY and answered:
                client.sendall(chunk[: len(chunk) // 2])
                return
            if fate is Moment.DURING:
                client.shutdown(socket.SHUT_RDWR)
                upstream.sendall(chunk)
                upstream.shutdown(socket.SHUT_WR)
                while upstream.recv(CHUNK_BYTES):
                    pass
                return
            (client if answered else upstream).sendall(chunk)
