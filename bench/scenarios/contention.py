"""One-row commits from very many writers, through two replicas, and beside stock DuckDB."""

import time
from contextlib import ExitStack

from bench import peer
from bench.lakes import Shape
from bench.measure import Load, Timing
from bench.model import commit
from bench.report import Figure, rate
from bench.run import WRITERS, Run, Scale

MANY_WRITERS = 1000


def lakes(scale: Scale) -> list[Shape]:
    return []


def measure(run: Run) -> None:
    usual = rate(f"Tarn, {WRITERS} writers", run.tarn_commits("row", WRITERS))
    many = run.tarn_commits("row", MANY_WRITERS)
    run.report.compare(f"{MANY_WRITERS:,} writers", rate("Tarn", many), usual, "at least", 0.5)
    for writers in (WRITERS, MANY_WRITERS):
        both = rate("Tarn", _two_replicas(run, writers))
        run.report.compare(f"{writers:,} writers through two replicas", both, usual, "at least", 0.5)
    _beside_duckdb(run, usual)


def _two_replicas(run: Run, writers: int) -> Timing:
    """The percentiles and the memory are those of the worse replica."""
    with run.cluster.fresh_lake() as lake, ExitStack() as stack:
        servers = [stack.enter_context(lake.serve()) for _ in range(2)]
        head = lake.head()
        loads = [
            stack.enter_context(Load(server, commit("row"), connections=writers // 2, seconds=run.seconds))
            for server in servers
        ]
        timings = [load.wait() for load in loads]
        succeeded = sum(timing.succeeded for timing in timings)
        lake.check_commits(head, succeeded)
    return Timing(
        succeeded,
        sum(timing.failed for timing in timings),
        succeeded / max(timing.succeeded / timing.rate for timing in timings),
        max(timing.p50_ms for timing in timings),
        max(timing.p99_ms for timing in timings),
        max(timing.max_ms for timing in timings),
        max(timing.peak_mb or 0 for timing in timings),
    )


def _beside_duckdb(run: Run, usual: Figure) -> None:
    """DuckDB commits to the same table without a pause. Tarn's writers run only while it does."""
    with run.cluster.fresh_lake() as lake, lake.serve() as server:
        head = lake.head()
        with peer.started(peer.time_commits, lake, "inline", 1, run.seconds * 3) as duckdb:
            while lake.head() == head and not duckdb.done():
                time.sleep(0.01)
            with Load(server, commit("row"), connections=WRITERS) as load:
                theirs = duckdb.result()
                ours = load.stop()
        lake.check_commits(head, ours.succeeded + theirs.succeeded)
    work = f"stock DuckDB beside {WRITERS} writers"
    run.report.limit(work, Figure("DuckDB", theirs.failed, "failed commits", theirs), 0)
    run.report.compare(work, rate("Tarn", ours), usual, "at least", 0.2)
