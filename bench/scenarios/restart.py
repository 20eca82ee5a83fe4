"""The first plan after Tarn starts, and what it does to plans of another table."""

from bench.lakes import Shape
from bench.measure import Load, Timing, all_right, time_once
from bench.model import CLUSTERED, TEN_FILES, selective_plan
from bench.report import median, tail
from bench.run import Run, Scale

RESTARTS = 3
OTHER_RATE = 200


def lakes(scale: Scale) -> list[Shape]:
    return [scale.million]


def measure(run: Run) -> None:
    [shape] = lakes(run.scale)
    firsts, others = [], []
    for _ in range(RESTARTS):
        with (
            run.cluster.lake(shape).serve() as server,
            Load(server, selective_plan(TEN_FILES), rate=OTHER_RATE, connections=64) as other,
        ):
            firsts.append(time_once(server, selective_plan(shape.main_table)))
            others.append(all_right(other.stop()))
    first = Timing.of([timing.p50_ms / 1000 for timing in firsts], max(timing.peak_mb or 0 for timing in firsts))
    work = f"first plan after a restart, {shape.files:,} files"
    run.report.faster(work, median("Tarn", first), run.peer_plan(shape, CLUSTERED), 1)
    worst = tail("Tarn", max(others, key=lambda timing: timing.p99_ms))
    run.report.compare("another table's plans meanwhile", worst, median("that first plan", first), "at most", 0.1)
