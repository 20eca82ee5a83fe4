"""Sends a file as the body of a request for rows, until its outcome is known."""

import os
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

from tarn._json import Json
from tarn._transport.commit_sender import KeyedSender
from tarn._transport.http import Transport
from tarn.commit import LoadResult
from tarn.errors import ReadError
from tarn.snapshot import Snapshot

_PIECE_SIZE = 1 << 20


class UploadSender(KeyedSender[LoadResult]):
    """It sends as many bytes as the file had at first, so that a resend of a growing file is the same request."""

    def __init__(self, transport: Transport, path: str, data: Path | bytes, key: str | None):
        super().__init__(transport, path, key)
        self._data = data
        if isinstance(data, bytes):
            self._size = len(data)
        else:
            with data.open("rb") as file:
                self._size = file.seek(0, os.SEEK_END)
        self._headers |= {"Content-Type": "application/octet-stream", "Content-Length": str(self._size)}

    def _make_body(self) -> Iterator[bytes]:
        with BytesIO(self._data) if isinstance(self._data, bytes) else self._data.open("rb") as file:
            while (left := self._size - file.tell()) > 0:
                if not (piece := file.read(min(left, _PIECE_SIZE))):
                    raise ReadError(f"{self._data!s} became shorter while it was sent")
                yield piece

    def _make_result(self, reply: Json, replayed: bool) -> LoadResult:
        skipped = reply.get("files_skipped", 0)
        return LoadResult(
            snapshot=Snapshot.from_json(reply["snapshot"]),
            results=reply["results"],
            rows=reply["row_count"],
            idempotency_key=self._key,
            replayed=replayed,
            files_read=1 - skipped,
            files_skipped=skipped,
            bad_rows=reply["bad_rows"],
        )
