"""This build beside the one that `--against` names, on plans and commits. The two take turns in every round."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench.lakes import Shape
from bench.measure import Timing, all_right, run_load, time_once, time_warm
from bench.model import CLUSTERED, PAYLOADS, THREE_COLUMNS, UNCLUSTERED, selective_plan, whole_plan
from bench.report import Figure, median, rate
from bench.run import WRITERS, Run, Scale
from tests.harness import tarn_binary

ROUNDS = 5
# A smaller difference than this is not told from noise.
NOISE = 1.05
FILTERS = {"clustered column": CLUSTERED, "unclustered column": UNCLUSTERED, "three columns": THREE_COLUMNS}

Figures = dict[str, Figure]


def lakes(scale: Scale) -> list[Shape]:
    return [scale.files(100_000)]


def measure(run: Run) -> None:
    for work in (_plans, _commits):
        _compare(run, partial(work, run))


def _compare(run: Run, work: Callable[[str, Path], Figures]) -> None:
    assert run.other_build is not None
    builds = [("this build", tarn_binary()), ("the other build", run.other_build)]
    rounds: dict[str, list[Figures]] = {label: [] for label, _ in builds}
    for number in range(ROUNDS):
        for label, binary in reversed(builds) if number % 2 else builds:
            rounds[label].append(work(label, binary))
    ours, theirs = rounds.values()
    for name in ours[0]:
        figure, against = _middle(ours, name), _middle(theirs, name)
        if figure.unit == "ms":
            run.report.compare(name, figure, against, "at most", NOISE)
        else:
            run.report.compare(name, figure, against, "at least", round(1 / NOISE, 2))


def _middle(rounds: list[Figures], name: str) -> Figure:
    return sorted((figures[name] for figures in rounds), key=lambda figure: figure.value)[len(rounds) // 2]


def _plans(run: Run, label: str, binary: Path) -> Figures:
    [shape] = lakes(run.scale)
    lake, table = run.cluster.lake(shape), shape.main_table
    timings: dict[str, Timing] = {}
    with lake.serve(binary=binary) as server:
        timings["first plan"] = time_once(server, selective_plan(table))
        for name, columns in FILTERS.items():
            timings[f"warm plan, {name}"] = time_warm(server, selective_plan(table, columns), run.seconds / 3)
        listing = whole_plan(table, lake.live_files(table.name))
        timings["unfiltered plan"] = all_right(run_load(server, listing, requests=9))
    return {f"{name}, {shape.files:,} files": median(label, timing) for name, timing in timings.items()}


def _commits(run: Run, label: str, binary: Path) -> Figures:
    figures = {}
    for payload in PAYLOADS:
        one, many = (run.time_commits(payload, writers, keys=True, binary=binary) for writers in (1, WRITERS))
        figures[f"one writer, one {payload}, idempotency keys"] = median(label, one)
        figures[f"{WRITERS} writers, {payload}s, idempotency keys"] = rate(label, many)
    return figures
