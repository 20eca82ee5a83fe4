"""Reads a file through a signed URL, by ranges, so that the reader needs no keys for the bucket."""

import io
import logging
import re
import time
from http import HTTPStatus
from urllib.parse import urlsplit

from urllib3.exceptions import HTTPError

from tarn._transport.http import backoff_seconds
from tarn._transport.pools import ConnectionPools
from tarn.errors import ReadError

_RETRIES = 4
_POOLS = ConnectionPools(timeout=60.0)
_SIGNED_QUERY = re.compile(r"\?\S*X-Amz-Signature=\S*")


def _hide_signed_query(record: logging.LogRecord) -> bool:
    """urllib3 logs the target of each request, and whoever has a signed one can read the file."""
    if isinstance(record.args, tuple):
        record.args = tuple(_SIGNED_QUERY.sub("?...", arg) if isinstance(arg, str) else arg for arg in record.args)
    return True


logging.getLogger("urllib3.connection").addFilter(_hide_signed_query)
logging.getLogger("urllib3.connectionpool").addFilter(_hide_signed_query)


class SignedFile(io.RawIOBase):
    """No message repeats the URL, which is a credential."""

    def __init__(self, url: str, size: int | None):
        parts = urlsplit(url)
        self._origin = f"{parts.scheme}://{parts.netloc}"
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

    def _get(self, start: int, end: int) -> tuple[bytes, int]:
        """The bytes, and the size of the whole file."""
        headers = {"Range": f"bytes={start}-{end - 1}"}
        for attempt in range(_RETRIES + 1):
            if attempt:
                time.sleep(backoff_seconds(attempt - 1))
            try:
                response = _POOLS.request("GET", self._origin, self._target, headers, preload_content=False)
                if response.status == HTTPStatus.PARTIAL_CONTENT:
                    total = response.headers.get("Content-Range", "").rpartition("/")[2]
                    return response.read(decode_content=False), int(total)
            except HTTPError as error:
                cause = f"no complete reply from the storage server: {error}"
                continue
            # The body stays unread: from a server that ignores the range, it is the whole file.
            response.close()
            response.release_conn()
            cause = f"the storage server answered {response.status}"
            if response.status == HTTPStatus.FORBIDDEN:
                raise ReadError(cause, "a signed URL expires: scan again, or raise Tarn's --presign-seconds")
            if response.status < HTTPStatus.INTERNAL_SERVER_ERROR and response.status != HTTPStatus.TOO_MANY_REQUESTS:
                break
        raise ReadError(cause)
