"""Cloning a table of many local files, against `cp -al` and an import of the same files."""

import statistics
import subprocess
import time
from collections.abc import Callable

from bench import jobs, rows
from bench.lakes import Shape
from bench.model import create_table
from bench.report import Figure
from bench.run import Run, Scale

FILES = 10_000
DISTINCT_FILES = 20
ROUNDS = 3


def lakes(scale: Scale) -> list[Shape]:
    return []


def measure(run: Run) -> None:
    files = run.scale.files(FILES).files
    with run.cluster.fresh_lake() as lake, lake.serve(*jobs.PATIENT) as server:
        originals = rows.write_files(lake.data_path, min(files, DISTINCT_FILES))

        def commit(**operation: object) -> float:
            seconds = _time(lambda: server.commit(operation).ok())
            if (found := lake.live_files(str(operation["table"]))) != files:
                raise RuntimeError(f"after {operation['op']}, the table has {found} files instead of {files}")
            return seconds

        def one_round(table: str) -> tuple[float, float, float, float]:
            folder = lake.data_path / "main" / table
            folder.mkdir(parents=True)
            for number in range(files):
                (folder / f"{number}.parquet").hardlink_to(originals[number % len(originals)])
            server.commit(create_table(table)).ok()
            importing = commit(op="import_files", table=table, paths=[f"{folder}/*.parquet"])
            linking = _time(lambda: subprocess.run(["cp", "-al", folder, lake.data_path / f"{table}-copy"], check=True))
            cloning = commit(op="clone_table", table=f"{table}_clone", **{"from": table})
            server.commit({"op": "set_comment", "table": f"{table}_clone", "comment": "checked"}).ok()
            publishing = commit(op="publish_table", table=table, **{"from": f"{table}_clone"})
            return importing, linking, cloning, publishing

        rounds = [one_round(f"t{number}") for number in range(ROUNDS)]
    importing, linking, cloning, publishing = map(statistics.median, zip(*rounds, strict=True))
    clone = Figure("Tarn", cloning, "s")
    allowed = Figure("twice `cp -al`, plus an import", 2 * linking + importing, "s")
    run.report.compare(f"a clone of {files:,} local files", clone, allowed, "at most", 1)
    run.report.inform(
        "a publish that changes none of them", Figure("Tarn", publishing, "s"), Figure("the clone", cloning, "s")
    )


def _time(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began
