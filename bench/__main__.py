"""Times Tarn and DuckDB on one PostgreSQL. Exits with 1 if a group could not finish, but not for a missed target."""

import argparse
import os
import re
import shlex
import sys
import tempfile
import time
import traceback
from contextlib import ExitStack
from pathlib import Path

import duckdb

from bench.lakes import Cluster, open_cluster
from bench.report import Report
from bench.run import Run, Scale
from bench.scenarios import (
    appends,
    builds,
    clones,
    commits,
    compact,
    contention,
    crowded,
    expire,
    first,
    flush,
    huge,
    iceberg,
    iceberg_writes,
    large_commits,
    listing,
    loads,
    memory,
    neighbours,
    plans,
    posted_rows,
    queries,
    refresh,
    restart,
    scaling,
    scans,
    spark,
    streaming,
    trino,
    updates,
)
from tests.harness import tarn_binary

# Groups that change a prepared lake come after those that only read it. Those with Spark are last: its JVM lives on.
GROUPS = {
    module.__name__.rpartition(".")[2].replace("_", "-"): module
    for module in (
        first,
        plans,
        queries,
        scaling,
        restart,
        listing,
        memory,
        huge,
        builds,
        appends,
        commits,
        posted_rows,
        contention,
        crowded,
        updates,
        refresh,
        neighbours,
        clones,
        large_commits,
        expire,
        compact,
        flush,
        loads,
        streaming,
        scans,
        iceberg_writes,
        trino,
        spark,
        iceberg,
    )
}
DEFAULT_GROUPS = [name for name in GROUPS if name not in ("huge", "builds")]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=GROUPS, metavar="GROUP", help=", ".join(GROUPS))
    parser.add_argument("--huge", action="store_true", help="add the group with ten million files")
    parser.add_argument("--against", type=Path, metavar="TARN", help="the other build, for the group builds")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the prepared lakes in DIR, and reuse them")
    parser.add_argument("--seconds", type=float, help="the length of a timed phase (default 3); streaming lasts 200")
    parser.add_argument("--quick", action="store_true", help="tiny lakes and phases, to try the benchmark itself")
    parser.add_argument("--output", type=Path, metavar="DIR", default=tarn_binary().parent / "bench")
    arguments = parser.parse_args()
    if arguments.seconds is not None and not arguments.seconds > 0:
        parser.error("--seconds must be above zero")
    if ("builds" in (arguments.only or ())) != (arguments.against is not None):
        parser.error("--against and --only builds go together")
    return arguments


def describe_setting(cluster: Cluster) -> dict[str, str]:
    processors = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [os.uname().machine]
    gigabytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    version, fsync, synchronous = (
        cluster.postgres.sql(f"SHOW {name}")[0][0] for name in ("server_version", "fsync", "synchronous_commit")
    )
    return {
        "command": shlex.join(["python", "-m", "bench", *sys.argv[1:]]),
        "hardware": f"{len(os.sched_getaffinity(0))} cores of {processors[0]}, {gigabytes:.0f} GB",
        "PostgreSQL": f"{version}, fsync {fsync}, synchronous_commit {synchronous}",
        "DuckDB": duckdb.__version__,
    }


def run_group(run: Run, name: str) -> None:
    print(f"\n== {name}", flush=True)
    began = time.monotonic()
    try:
        GROUPS[name].measure(run)
    except Exception as error:
        traceback.print_exc()
        run.report.errors[name] = f"{type(error).__name__}: {error}"
    print(f"({time.monotonic() - began:.0f} s)", flush=True)


def main() -> int:
    arguments = parse_arguments()
    wanted = {*(arguments.only or DEFAULT_GROUPS), *(["huge"] if arguments.huge else [])}
    names = [name for name in GROUPS if name in wanted]
    scale = Scale(1000, arguments.seconds or 0.2) if arguments.quick else Scale(1, arguments.seconds or 3)
    with ExitStack() as stack:
        folder = arguments.keep
        if folder is None:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tarn-bench-")))
            folder.chmod(0o755)  # under root, PostgreSQL runs as another user
        shapes = [shape for name in names for shape in GROUPS[name].lakes(scale)]
        cluster = stack.enter_context(open_cluster(folder.resolve(), shapes))
        report = Report(describe_setting(cluster))
        run = Run(cluster, scale, report, arguments.against)
        for name in names:
            run_group(run, name)
            report.write(arguments.output)
    verdicts = [row.met for row in report.rows]
    print(f"\n{verdicts.count(True)} met, {verdicts.count(False)} missed; see {arguments.output / 'results.md'}")
    for name, error in report.errors.items():
        print(f"{name} did not finish: {error}", file=sys.stderr)
    return 1 if report.errors else 0


if __name__ == "__main__":
    sys.exit(main())
