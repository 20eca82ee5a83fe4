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
def terminal_line() -> Iterator[Callable[[str], None]]:
    """Shows texts on one line, if standard error is a terminal and the work is not quick."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield lambda _: None
        return
    started = shown = time.monotonic()

    def show(text: str) -> None:
        nonlocal shown
        if time.monotonic() - shown >= QUIET_SECONDS:
            shown = time.monotonic()
            print(_CLEAR_LINE + text, end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if shown != started:
            print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)


@contextmanager
def report_progress(activity: str, callback: ProgressCallback | None) -> Iterator[ProgressCallback]:
    with terminal_line() as show:

        def show_counts(progress: Progress) -> None:
            files = f", {progress.files_done:,} of {progress.files_total:,} files" if progress.files_total else ""
            show(f"{activity}: {progress.rows:,} rows{files}")

        yield callback or show_counts
