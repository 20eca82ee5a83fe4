"""The two headline ratios, at a size that is quick to prepare."""

from bench.lakes import Shape
from bench.model import CLUSTERED
from bench.report import median, rate
from bench.run import WRITERS, Run, Scale


def lakes(scale: Scale) -> list[Shape]:
    return [scale.files(100_000)]


def measure(run: Run) -> None:
    [shape] = lakes(run.scale)
    plan = median("Tarn", run.tarn_plan(shape, CLUSTERED))
    run.report.faster(f"warm selective plan, {shape.files:,} files", plan, run.peer_plan(shape, CLUSTERED), 100)
    commits = rate("Tarn", run.tarn_commits("row", WRITERS, keys=True))
    run.report.compare(
        f"one-row commits, {WRITERS} writers, idempotency keys", commits, run.peer_rate("row"), "at least", 30
    )
