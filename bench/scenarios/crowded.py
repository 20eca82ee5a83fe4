"""Commits and plans in a lake with a long history and tables being created, against a small quiet lake."""

import uuid
from contextlib import ExitStack

from bench.lakes import Shape
from bench.measure import Load, Timing, all_right, run_load, time_warm
from bench.model import TEN_FILES, commit, create_table, selective_plan, table_creation
from bench.report import median
from bench.run import Run, Scale

DDL_RATE = 10
# A round's median swings by more than the target allows, with the cores that the processes land on and with the disk.
ROUNDS = 7


def lakes(scale: Scale) -> list[Shape]:
    return [Shape(), scale.crowded]


def measure(run: Run) -> None:
    small, crowded = lakes(run.scale)
    rounds = [(_time_work(run, small, ddl=False), _time_work(run, crowded, ddl=True)) for _ in range(ROUNDS)]
    place = f"among {crowded.tables:,} tables and {crowded.snapshots:,} snapshots, with DDL"
    for work in ("plan", "commit"):
        usual, busy = (_middle([timings[work] for timings in side]) for side in zip(*rounds, strict=True))
        run.report.compare(f"{work} {place}", median("Tarn", busy), median("small lake", usual), "at most", 1.25)


def _middle(timings: list[Timing]) -> Timing:
    return sorted(timings, key=lambda timing: timing.p50_ms)[len(timings) // 2]


def _time_work(run: Run, shape: Shape, *, ddl: bool) -> dict[str, Timing]:
    lake, table, seconds = run.cluster.lake(shape), f"events_{uuid.uuid4().hex}", run.seconds / 3
    with lake.serve() as server, ExitStack() as stack:
        server.commit(create_table(table)).ok()
        head, first = lake.head(), lake.unused_number()
        creator = stack.enter_context(Load(server, table_creation(), rate=DDL_RATE, first=first)) if ddl else None
        plans = time_warm(server, selective_plan(TEN_FILES), seconds)
        commits = all_right(run_load(server, commit("row", table), seconds=seconds))
        created = all_right(creator.stop()).succeeded if creator else 0
    lake.check_commits(head, commits.succeeded, table, others=created)
    return {"plan": plans, "commit": commits}
