"""Reads the next files on other threads, while the consumer works through the current one."""

import contextlib
import os
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from tarn._reading.files import Rows
from tarn.errors import InvalidRequestError

# A thread stops reading its file once it has either of these. The consumer reads the rest.
BUFFER_BYTES = 16 << 20
BUFFER_BATCHES = 64

Source = Generator[Rows, None, None]


class _BufferedFile:
    """No thread ever waits for the consumer, so one that is slow or gone keeps none alive."""

    def __init__(self, source: Source):
        self._source = source
        self._buffer: deque[Rows] = deque()
        self._error: BaseException | None = None
        self._is_filling = threading.Lock()
        self._should_fill = True
        self._is_closed = False

    def fill(self) -> None:
        with self._is_filling:
            size = 0
            try:
                while self._should_fill and size < BUFFER_BYTES and len(self._buffer) < BUFFER_BATCHES:
                    if (rows := next(self._source, None)) is None:
                        break
                    self._buffer.append(rows)
                    size += rows.buffer_bytes
            except BaseException as error:
                self._error = error
        if self._is_closed:
            self.close()

    def drain(self) -> Iterator[Rows]:
        """Takes the file over from its thread, after the batch that the thread is reading."""
        self._should_fill = False
        with self._is_filling:
            error = self._error
        while self._buffer:
            yield self._buffer.popleft()
        if error is not None:
            raise error
        yield from self._source

    def close(self) -> None:
        """Does not wait for a read, which may be stalled. The thread then closes the file."""
        self._should_fill, self._is_closed = False, True
        if self._is_filling.acquire(blocking=False):
            try:
                self._buffer.clear()
                self._source.close()
            finally:
                self._is_filling.release()


def read_ahead(sources: Iterable[Source], threads: int) -> Generator[Rows | None, None, None]:
    """The rows of all sources in order, and None after each source. An error is raised in its place in that order.

    No thread starts until the consumer asks for more than the first batch.
    """
    waiting, process = map(_BufferedFile, sources), os.getpid()
    files = deque(islice(waiting, 1))
    pool = ThreadPoolExecutor(max(threads, 1), "tarn-scan")

    def start_more() -> None:
        if os.getpid() != process:
            raise InvalidRequestError("this scan was begun before the process forked", "read the scan again")
        for file in islice(waiting, max(threads + 1 - len(files), 0)):
            files.append(file)
            # Python starts no threads once it is shutting down. The consumer then reads every file itself.
            with contextlib.suppress(RuntimeError):
                if threads:
                    pool.submit(file.fill)

    try:
        while files:
            for rows in files[0].drain():
                yield rows
                start_more()
            files.popleft()
            yield None
            start_more()
    finally:
        if os.getpid() == process:
            for file in files:
                file.close()
            pool.shutdown(wait=False, cancel_futures=True)
