"""Reads a file through a signed URL, by ranges, so that the reader needs no keys for the bucket."""

import http.client
import io
import time
from http import HTTPStatus
from urllib.parse import urlsplit

from tarn._transport.http import CONNECTIONS, backoff_seconds
from tarn.errors import ReadError

_RETRIES = 4
_TIMEOUT_SECONDS = 60.0


class SignedFile(io.RawIOBase):
    """No message repeats the URL, which is a credential."""

    def __init__(self, url: str, size: int | None):
        parts = urlsplit(url)
        self._connection = CONNECTIONS[parts.scheme](parts.netloc, timeout=_TIMEOUT_SECONDS)
        self._target = f"{parts.path}?{parts.query}"
        self._position = 0
        self._size = self._get(0, 1)[1] if size is None else size

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        end = self._size if size < 0 else min(self._position + size, self._size)
        if end <= self._position:
            return b""
        data, total = self._get(self._position, end)
        if total != self._size or len(data) != end - self._position:
            raise ReadError(f"it has {total} bytes, but the catalog says {self._size}")
        self._position = end
        return data

    def close(self) -> None:
        self._connection.close()
        super().close()

    def _get(self, start: int, end: int) -> tuple[bytes, int]:
        """The bytes, and the size of the whole file."""
        for attempt in range(_RETRIES + 1):
            time.sleep(backoff_seconds(attempt - 1, "") if attempt else 0)
            try:
                self._connection.request("GET", self._target, headers={"Range": f"bytes={start}-{end - 1}"})
                response = self._connection.getresponse()
                if response.status == HTTPStatus.PARTIAL_CONTENT:
                    return response.read(), int(response.headers.get("Content-Range", "").rpartition("/")[2])
            except (OSError, http.client.HTTPException) as error:
                cause = f"no complete reply from the storage server: {error}"
            else:
                cause = f"the storage server answered {response.status}"
                if response.status == HTTPStatus.FORBIDDEN:
                    raise ReadError(cause, "a signed URL expires: scan again, or raise Tarn's --presign-seconds")
                if (
                    response.status < HTTPStatus.INTERNAL_SERVER_ERROR
                    and response.status != HTTPStatus.TOO_MANY_REQUESTS
                ):
                    break
            self._connection.close()
        raise ReadError(cause)
