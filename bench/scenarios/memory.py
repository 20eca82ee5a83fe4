"""Resident memory when idle, when loaded, and when the cache is too small for the load."""

from contextlib import ExitStack

from bench.lakes import Shape
from bench.measure import Load, all_right, memory_mb, time_warm
from bench.model import COLUMNS, THREE_COLUMNS, selective_plan
from bench.report import Figure
from bench.run import Run, Scale

BUDGET_MB = 200


def lakes(scale: Scale) -> list[Shape]:
    return [scale.million]


def measure(run: Run) -> None:
    [shape] = lakes(run.scale)
    lake, table = run.cluster.lake(shape), shape.main_table
    with lake.serve() as server:
        server.get("/readyz").ok()
        idle = memory_mb(server.process.pid, "VmRSS")
        run.report.limit("memory, idle", Figure("Tarn", idle, "MB"), 25)
        timing = time_warm(server, selective_plan(table, THREE_COLUMNS), run.seconds / 4)
        loaded = Figure("Tarn", memory_mb(server.process.pid, "VmRSS"), "MB", timing)
        run.report.limit(f"memory, {shape.files:,} files and three columns loaded", loaded, 250)

    with lake.serve("--cache-size", cache_size(BUDGET_MB)) as server, ExitStack() as stack:
        requests = [selective_plan(table, (column,)) for column in COLUMNS]
        loads = [stack.enter_context(Load(server, request, requests=1)) for request in requests]
        slowest = max((all_right(load.wait()) for load in loads), key=lambda timing: timing.p50_ms)
        peak = Figure("peak above idle", memory_mb(server.process.pid) - idle, "MB", slowest)
    run.report.limit(f"memory, cold plans on all ten columns at once, cache of {BUDGET_MB} MB", peak, BUDGET_MB)


def cache_size(megabytes: float) -> str:
    return f"{max(int(megabytes * 1e6 / 1024), 1)}KB"
