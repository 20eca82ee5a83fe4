"""One seed's history: its model, the states that it went through, and the step being made."""

import copy
import itertools
import random
from collections import Counter
from dataclasses import dataclass

import pyarrow as pa

from tests.model.state import State


@dataclass(frozen=True)
class Version:
    """`state` holds from `snapshot` until the history's next version."""

    snapshot: int
    state: State
    only_appends: bool


class History:
    """An operation changes `state`, and says how each author would do the same to the lake."""

    def __init__(self, seed, lake):
        self.seed, self.lake = seed, lake
        self.rng = random.Random(seed)
        self.schema = f"h{seed}"
        self.state = State()
        self.versions = []
        self.tags = {}
        self.options = {}
        self.row_ids = {}
        self.log = []
        self.counts = Counter()
        self.failure = None
        self.by_tarn = True
        self.writer = lake.client
        self.statements = []
        # By table id, the step's earlier operations.
        self.touched = {}
        # The step's operations, with one that is being made.
        self.attempted = []
        self._numbers = itertools.count(1)

    def number(self):
        return next(self._numbers)

    def name(self, prefix, is_field=False):
        """A new name, now and then one that needs quotes. On a field, those are an internal error of DuckDB alone:

        CREATE TABLE t(s STRUCT("f é" DOUBLE)); INSERT INTO t VALUES ({'f é': 1}); FROM t
        """
        return f"{prefix}{self.number()}" + self.rng.choice(["", "", "", "", "X", "" if is_field else " é"])

    def do(self, sql, method, *arguments, **members):
        if self.by_tarn:
            self.call(method, *arguments, **members)
        else:
            self.sql(sql)

    def sql(self, statement):
        self.log.append(f"duckdb: {statement};")
        self.statements.append(statement)

    def call(self, method, *arguments, **members):
        shown = [*map(_shown, arguments), *(f"{name}={_shown(value)}" for name, value in members.items())]
        self.log.append(f"tarn:   {method}({', '.join(shown)})")
        return getattr(self.writer, method)(*arguments, **members)

    def record(self, snapshot, only_appends=False):
        self.log.append(f"        -- snapshot {snapshot}")
        if self.versions and self.versions[-1].snapshot == snapshot:
            only_appends = self.versions.pop().only_appends
        self.versions.append(Version(snapshot, copy.deepcopy(self.state), only_appends))

    def spans(self, snapshots):
        """Each version with those of `snapshots` at which it holds, if there are any."""
        ends = [version.snapshot for version in self.versions[1:]] + [float("inf")]
        for version, end in zip(self.versions, ends, strict=False):
            if span := [snapshot for snapshot in snapshots if version.snapshot <= snapshot < end]:
                yield version.state, span


def _shown(value):
    if isinstance(value, pa.Table):
        return repr(value.to_pylist())
    return repr([(field.name, str(field.type)) for field in value] if isinstance(value, pa.Schema) else value)
