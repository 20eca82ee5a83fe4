"""A plan without a filter, which lists every file."""

from bench import peer
from bench.lakes import Shape
from bench.measure import all_right, restart_peak, run_load, time_once
from bench.model import selective_plan, whole_plan
from bench.report import Figure, median
from bench.run import Run, Scale, net_median


def lakes(scale: Scale) -> list[Shape]:
    return [scale.million]


def measure(run: Run) -> None:
    [shape] = lakes(run.scale)
    lake, table = run.cluster.lake(shape), shape.main_table
    request = whole_plan(table, lake.live_files(table.name))
    with lake.serve() as server:
        # A selective plan loads the files, and leaves no freed reply buffers for the measured plans to reuse.
        time_once(server, selective_plan(table))
        loaded = restart_peak(server)
        fast = all_right(run_load(server, request, requests=peer.FEWEST_SAMPLES))
        restart_peak(server)
        slow = all_right(run_load(server, request, requests=1, slow_seconds=run.seconds))
    work = f"unfiltered plan, {shape.files:,} files"
    listing = peer.apart(peer.time_listing, lake, table, run.seconds / 2)
    run.report.faster(work, median("Tarn", fast), net_median(listing), 5)
    for reader, timing in (("fast", fast), ("slow", slow)):
        extra = Figure("extra memory", (timing.peak_mb or 0) - loaded, "MB", timing)
        run.report.limit(f"{work}, {reader} reader", extra, 32)
