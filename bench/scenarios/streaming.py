"""Small commits for ten minutes with the scheduler at its defaults, against a shorter run without it."""

import time
from dataclasses import dataclass

from bench import jobs, rows
from bench.lakes import Shape
from bench.measure import Timing
from bench.model import EVENTS
from bench.report import Figure, median
from bench.run import Run, Scale

PHASES = 200
UNMAINTAINED_PHASES = 10
# No divisor of the scheduler's interval, so that samples fall all over its cycle.
SAMPLE_SECONDS = 0.37
PARTS = 5
FLAT = 1.5


@dataclass(frozen=True)
class Sample:
    plan_seconds: float
    inlined_rows: int
    files: int


@dataclass(frozen=True)
class Fifth:
    plan: Timing
    most_inlined_rows: int
    most_files: int


def lakes(scale: Scale) -> list[Shape]:
    return []


def measure(run: Run) -> None:
    seconds, fewer_seconds = run.seconds * PHASES, run.seconds * UNMAINTAINED_PHASES
    fifths, commits = _stream(run, seconds, scheduler=True)
    work = f"streaming for {seconds:g} s"
    first = _figures("first fifth", fifths[0])
    middle, last = _figures("middle fifth", fifths[PARTS // 2]), _figures("last fifth", fifths[-1])
    for name in first:
        for later in (middle, last):
            run.report.compare(f"{work}, {name}", later[name], first[name], "at most", FLAT)
    files = Figure("last fifth", fifths[-1].most_files, "files")
    run.report.inform(f"{work}, most files", files, Figure("middle fifth", fifths[PARTS // 2].most_files, "files"))
    jobs.report_writer(run.report, work, commits)

    unmaintained, _ = _stream(run, fewer_seconds, scheduler=False)
    without = _figures(f"--maintenance off, last fifth of {fewer_seconds:g} s", unmaintained[-1])
    for name in last:
        run.report.inform(f"{work}, {name}", last[name], without[name])


def _figures(label: str, fifth: Fifth) -> dict[str, Figure]:
    return {"plan": median(label, fifth.plan), "greatest backlog": Figure(label, fifth.most_inlined_rows, "rows")}


def _stream(run: Run, seconds: float, *, scheduler: bool) -> tuple[list[Fifth], Timing]:
    parts: list[list[Sample]] = [[] for _ in range(PARTS)]
    with run.cluster.fresh_lake() as lake:
        [inlined] = lake.inlined_tables(EVENTS)
        with (
            lake.serve(*jobs.PATIENT, scheduler=scheduler) as server,
            lake.database.connect() as connection,
            jobs.start_writer(server, 1, seconds) as writer,
        ):
            start = time.perf_counter()
            while (began := time.perf_counter()) < start + seconds:
                reply = server.plan({"table": EVENTS})
                elapsed = time.perf_counter() - began
                if reply.status != 200:
                    raise RuntimeError(f"a plan failed with {reply.status}: {reply.body[:2000]!r}")
                [(backlog,)] = connection.execute(f"SELECT count(*) FROM {inlined}")
                sample = Sample(elapsed, backlog, reply.body.count(b'.parquet"'))
                parts[int((began - start) / seconds * PARTS)].append(sample)
                time.sleep(max(began + min(SAMPLE_SECONDS, seconds / PARTS / 2) - time.perf_counter(), 0))
            commits = writer.wait()
        if failed := lake.database.sql("SELECT error FROM tarn_job WHERE error IS NOT NULL"):
            raise RuntimeError(f"{len(failed)} scheduled jobs failed, one with: {failed[0][0]}")
        rows.check_count(lake, 1 + commits.succeeded * jobs.COMMIT_ROWS)
    return [_summarise(part) for part in parts], commits


def _summarise(samples: list[Sample]) -> Fifth:
    return Fifth(
        Timing.of([sample.plan_seconds for sample in samples]),
        max(sample.inlined_rows for sample in samples),
        max(sample.files for sample in samples),
    )
