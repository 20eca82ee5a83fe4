"""A loopback proxy that loses a PostgreSQL connection at the worst moment."""

import contextlib
import re
import select
import socket
import socketserver
import threading
import time
from dataclasses import dataclass, replace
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


class CommitCutter:
    """Relays connections made to `self.database`, and cuts one of them when asked."""

    def __init__(self, database: Database) -> None:
        self.cuts = 0
        self._upstream = ("127.0.0.1", database.port)
        self._trap: _Trap | None = None
        handle = self._handle

        class Handler(socketserver.BaseRequestHandler):
            def handle(self) -> None:
                handle(self.request)

        self._listener = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
        self._listener.daemon_threads = True
        self.database = replace(database, port=self._listener.server_address[1])
        threading.Thread(target=self._listener.serve_forever, args=(0.02,), daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.shutdown()
        self._listener.server_close()

    def cut_commit(self, marker: str, *, deliver: bool) -> None:
        """Cuts the next connection that sends `marker` and then COMMIT.

        With `deliver`, PostgreSQL gets the COMMIT and only its answer is lost.
        """
        self._trap = _Trap(marker.encode(), deliver)

    def delay_whole_transaction(self, marker: str) -> None:
        """Cuts the next connection that sends a whole transaction with `marker` at once, and delivers that late."""
        self._trap = _Trap(marker.encode(), deliver=True, whole=True)

    def _handle(self, client: socket.socket) -> None:
        with contextlib.suppress(OSError), socket.create_connection(self._upstream) as upstream:
            for side in (client, upstream):
                side.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._relay(client, upstream)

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
