"""Warm selective plans on a million files."""

from bench import floors
from bench.lakes import Shape
from bench.model import CLUSTERED, THREE_COLUMNS, UNCLUSTERED, selective_plan
from bench.report import median
from bench.run import Run, Scale


def lakes(scale: Scale) -> list[Shape]:
    return [Shape(), scale.million]


def measure(run: Run) -> None:
    small, large = lakes(run.scale)
    work = f"warm plan, {large.files:,} files"
    for name, columns, times in (
        ("clustered column", CLUSTERED, 1000),
        ("unclustered column", UNCLUSTERED, 500),
        ("three columns", THREE_COLUMNS, 500),
    ):
        ours = median("Tarn", run.tarn_plan(large, columns))
        run.report.faster(f"{work}, {name}", ours, run.peer_plan(large, columns), times)

    work += ", clustered column"
    ours = median("Tarn", run.tarn_plan(large, CLUSTERED))
    run.report.compare(work, ours, median("Tarn, 10 files", run.tarn_plan(small, CLUSTERED)), "at most", 3)
    pruning = floors.time_pruning_sql(run.cluster.lake(large), large.main_table, run.seconds / 2)
    run.report.faster(work, ours, median("the specification's SQL", pruning))
    http = floors.time_http(selective_plan(large.main_table), run.seconds / 2)
    run.report.inform(work, ours, median("bare HTTP", http))
