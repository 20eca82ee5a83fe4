"""One run: its sizes, and the measurements that several groups of scenarios share, each taken once."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from bench import model, peer
from bench.lakes import SNAPSHOTS_PER_FILE, Cluster, Shape
from bench.measure import Timing, run_load, time_warm
from bench.model import Filter, Payload
from bench.report import Figure, Report, median, rate

WRITERS = 64
PEER_WRITERS = 32
Result = TypeVar("Result")


@dataclass(frozen=True)
class Scale:
    """`divisor` shrinks every lake, for trying the benchmark itself out."""

    divisor: int
    seconds: float

    def files(self, count: int) -> Shape:
        return Shape(max(count // self.divisor, 10))

    @property
    def peer_writers(self) -> int:
        return max(PEER_WRITERS // self.divisor, 2)

    @property
    def million(self) -> Shape:
        return self.files(1_000_000)

    @property
    def crowded(self) -> Shape:
        return Shape(tables=50_000 // self.divisor, snapshots=1_000_000 // self.divisor)

    def churned(self, snapshots: int) -> Shape:
        files = max(snapshots // self.divisor // SNAPSHOTS_PER_FILE, 10)
        return Shape(files, snapshots=files * SNAPSHOTS_PER_FILE)


class Run:
    def __init__(self, cluster: Cluster, scale: Scale, report: Report, other_build: Path | None = None) -> None:
        self.cluster = cluster
        self.scale = scale
        self.seconds = scale.seconds
        self.report = report
        self.other_build = other_build
        self._measured: dict[Hashable, Any] = {}

    def tarn_plan(self, shape: Shape, columns: Filter) -> Timing:
        def measure() -> Timing:
            with self.cluster.lake(shape).serve() as server:
                return time_warm(server, model.selective_plan(shape.main_table, columns), self.seconds / 2)

        return self._once(("tarn plan", shape, columns), measure)

    def remember_plan(self, shape: Shape, columns: Filter, timing: Timing) -> None:
        """Spares `tarn_plan` a second load of a large table."""
        self._measured.setdefault(("tarn plan", shape, columns), timing)

    def peer_plan(self, shape: Shape, columns: Filter) -> Figure:
        lake = self.cluster.lake(shape)
        plan = self._once(
            ("peer plan", shape, columns),
            lambda: peer.apart(peer.time_plans, lake, shape.main_table, columns, self.seconds / 2),
        )
        return net_median(plan)

    def tarn_commits(self, payload: Payload, writers: int, *, keys: bool = False) -> Timing:
        return self._once(
            ("tarn commits", payload, writers, keys), lambda: self.time_commits(payload, writers, keys=keys)
        )

    def time_commits(self, payload: Payload, writers: int, *, keys: bool, binary: Path | None = None) -> Timing:
        """Measures anew on a new lake at each call."""
        with self.cluster.fresh_lake() as lake, lake.serve(binary=binary) as server:
            head, options = lake.head(), {"key": "@u"} if keys else {}
            timing = run_load(server, model.commit(payload), connections=writers, seconds=self.seconds, **options)
            lake.check_commits(head, timing.succeeded)
            return timing

    def peer_commits(self, payload: Payload, writers: int) -> Timing:
        """For files, the faster for one writer of DuckDB's two ways to commit one."""
        if payload == "row":
            return self._peer_commits("inline", writers)
        adding_wins = self._peer_commits("add", 1).p50_ms < self._peer_commits("write", 1).p50_ms
        return self._peer_commits("add" if adding_wins else "write", writers)

    def peer_rate(self, payload: Payload) -> Figure:
        writers = self.scale.peer_writers
        return rate(f"DuckDB, {writers} writers", self.peer_commits(payload, writers))

    def _peer_commits(self, manner: peer.Manner, writers: int) -> Timing:
        def measure() -> Timing:
            with self.cluster.fresh_lake() as lake:
                head, seconds = lake.head(), self.seconds * (1 if writers == 1 else 3)
                timing = peer.apart(peer.time_commits, lake, manner, writers, seconds)
                lake.check_commits(head, timing.succeeded)
                return timing

        return self._once(("peer commits", manner, writers), measure)

    def _once(self, key: Hashable, measure: Callable[[], Result]) -> Result:
        if key not in self._measured:
            self._measured[key] = measure()
        result: Result = self._measured[key]
        return result


def net_median(plan: peer.PeerPlan) -> Figure:
    return median(f"DuckDB (less {plan.one_file.p50_ms:.1f} ms for one file)", plan.net)
