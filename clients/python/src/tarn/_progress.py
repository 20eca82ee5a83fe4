"""Reports long work: to the caller's function, or else on a line of the terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tarn.scan import Progress

ProgressCallback = Callable[[Progress], object]

QUIET_SECONDS = 0.5
_CLEAR_LINE = "\r\x1b[K"


@contextmanager
def report_progress(activity: str, callback: ProgressCallback | None) -> Iterator[ProgressCallback]:
    if callback is not None or sys.stderr is None or not sys.stderr.isatty():
        yield callback or (lambda _: None)
        return
    started = shown = time.monotonic()

    def show(progress: Progress) -> None:
        nonlocal shown
        if time.monotonic() - shown >= QUIET_SECONDS:
            shown = time.monotonic()
            files = f", {progress.files_done:,} of {progress.files_total:,} files" if progress.files_total else ""
            print(f"{_CLEAR_LINE}{activity}: {progress.rows:,} rows{files}", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if shown != started:
            print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)
