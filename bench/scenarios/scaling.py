"""The plot of plan time against files."""

from bench import floors
from bench.lakes import Shape
from bench.model import CLUSTERED, UNCLUSTERED
from bench.report import median
from bench.run import Run, Scale


def lakes(scale: Scale) -> list[Shape]:
    return list(dict.fromkeys(scale.files(count) for count in (10, 1000, 100_000, 1_000_000)))


def measure(run: Run) -> None:
    for shape in lakes(run.scale):
        plot_size(run, shape)


def plot_size(run: Run, shape: Shape) -> None:
    ours, theirs = median("Tarn", run.tarn_plan(shape, CLUSTERED)), run.peer_plan(shape, CLUSTERED)
    run.report.faster(f"plot: warm plan, {shape.files:,} files", ours, theirs)
    pruning = floors.time_pruning_sql(run.cluster.lake(shape), shape.main_table, run.seconds / 4)
    for name, time in (
        ("Tarn", ours.value),
        ("Tarn, unclustered column", run.tarn_plan(shape, UNCLUSTERED).p50_ms),
        ("DuckDB, less its one-file time", theirs.value),
        ("the specification's SQL", pruning.p50_ms),
    ):
        run.report.curves.setdefault(name, {})[shape.files] = time
