"""Plans of a table while files are appended to it."""

from bench.lakes import Shape
from bench.measure import Load, all_right, run_load, time_warm
from bench.model import commit, selective_plan
from bench.report import Figure, median, rate, tail
from bench.run import WRITERS, Run, Scale

APPEND_RATE = 1000


def lakes(scale: Scale) -> list[Shape]:
    return [scale.million]


def measure(run: Run) -> None:
    [shape] = lakes(run.scale)
    lake, table = run.cluster.lake(shape), shape.main_table
    plan, append = selective_plan(table), commit("file", table.name)
    with lake.serve() as server:
        quiet = time_warm(server, plan, run.seconds / 2)
        all_right(run_load(server, append, requests=1, first=lake.unused_number()))
        head = lake.head()
        with Load(server, append, rate=APPEND_RATE, connections=WRITERS, first=lake.unused_number()) as appender:
            busy = all_right(run_load(server, plan, seconds=run.seconds))
            appended = appender.stop()
    lake.check_commits(head, appended.succeeded, table.name)
    work = f"warm plan, {shape.files:,} files, beside {APPEND_RATE:,} appends a second"
    run.report.compare(work, tail("Tarn", busy), median("quiet p50", quiet), "at most", 10)
    offered = Figure("offered", APPEND_RATE, "a second")
    run.report.compare("those appends", rate("Tarn", appended), offered, "at least", 0.95)
