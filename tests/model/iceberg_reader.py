"""Holds what PyIceberg reads from the Iceberg catalog against the model.

Each read draws its planning mode and its filter, from a generator of its own, so that a seed keeps its history.
"""

import math
import operator
import random
from decimal import Decimal

from pyiceberg import expressions
from pyiceberg.exceptions import BadRequestError

from tests.iceberg.reading import MODES, catalog_of
from tests.model.checks import expect
from tests.model.state import KEY
from tests.model.steps import DUCKDB, TARN
from tests.model.values import SCALARS, canonical

FILTERED_SHARE = 0.6
COMPARISONS = {
    expressions.EqualTo: operator.eq,
    expressions.LessThan: operator.lt,
    expressions.LessThanOrEqual: operator.le,
    expressions.GreaterThan: operator.gt,
    expressions.GreaterThanOrEqual: operator.ge,
}


class IcebergReader:
    def __init__(self, site, seed, share):
        self._rng, self._share = random.Random(f"iceberg {seed}"), share
        self._catalogs = {mode: catalog_of(site, mode) for mode in MODES}
        self.expired_by_duckdb = set()

    def check_current(self, history):
        for table in self._sample(_committed_tables(history)):
            mode = self._rng.choice(MODES)
            self._check(history, mode, self._load(mode, table), None, table, table)

    def check_listed(self, history):
        for table in _committed_tables(history) if self._share else []:
            mode = self._rng.choice(MODES)
            loaded = self._load(mode, table)
            for snapshot in self._sample(loaded.snapshots()):
                # A writer's snapshot has the writer's id. The lake's is the sequence number.
                ((state, _),) = history.spans([snapshot.sequence_number])
                what = f"{table.sql_name} exists at its Iceberg snapshot {snapshot.sequence_number}"
                expect(what, table.id in state.tables, True)
                self._check(history, mode, loaded, snapshot, state.tables[table.id], table)

    def _sample(self, items):
        return [item for item in items if self._rng.random() < self._share]

    def _load(self, mode, table):
        return self._catalogs[mode].load_table((table.schema, table.name))

    def _check(self, history, mode, loaded, snapshot, table, current):
        rows = [as_served(table, row) for row in table.read().values()]
        condition, holds = self._choose_filter(mode, table, current, rows)
        listed_id, lake_id = (snapshot.snapshot_id, snapshot.sequence_number) if snapshot else (None, None)
        what = f"PyIceberg's {current.sql_name} at {lake_id or 'the head'}, with {mode} planning, where {condition!r}"
        try:
            found = loaded.scan(condition, snapshot_id=listed_id).to_arrow()
        except (BadRequestError, FileNotFoundError) as error:
            # Tarn lists such a snapshot until its lease on the table's metadata ends, some seconds later.
            is_gone = isinstance(error, FileNotFoundError) or "has expired" in str(error)
            if not is_gone or lake_id not in self.expired_by_duckdb:
                raise
            history.counts["Iceberg read lost to expiry", DUCKDB] += 1
            return
        except TypeError as error:
            # PyIceberg 0.12 compares a NULL partition value with the constant when it works out a file's residual.
            if "not supported between instances of 'NoneType'" not in str(error):
                raise
            history.counts["Iceberg read that PyIceberg fails on", TARN] += 1
            return
        expect(f"{what}: columns", found.column_names, [column.name for column in table.columns])
        # PyIceberg's empty list for a NULL one is NULL after all where the file lacks the column.
        found_rows = [as_served(table, row) for row in found.to_pylist()]
        expect(what, _in_order(found_rows), _in_order(filter(holds, rows)))
        history.counts[f"Iceberg read, {mode}, {'listed' if snapshot else 'current'}", TARN] += 1

    def _choose_filter(self, mode, table, current, rows):
        """An expression, and the same as a test of a row. PyIceberg 0.12 binds a filter to the current schema."""
        rng, unchanged = self._rng, {(column.id, column.name, column.type) for column in current.columns}
        columns = [c for c in table.columns if not c.children and (c.id, c.name, c.type) in unchanged]
        # PyArrow cannot compare UUIDs, and in its own files even a test for NULL makes it compare the bounds.
        columns = [column for column in columns if column.type != "uuid"]
        if not columns or rng.random() >= FILTERED_SHARE:
            return expressions.AlwaysTrue(), lambda row: True
        first, holds_first = choose_test(rng, mode, rng.choice(columns), rows)
        second, holds_second = choose_test(rng, mode, rng.choice(columns), rows)
        return rng.choice(
            [
                (first, holds_first),
                (first & second, lambda row: holds_first(row) and holds_second(row)),
                (first | second, lambda row: holds_first(row) or holds_second(row)),
            ]
        )


def _committed_tables(history):
    return list(history.versions[-1].state.tables.values()) if history.versions else []


def choose_test(rng, mode, column, rows):
    """In Iceberg, as in Python, NaN is neither less nor greater than a number."""
    name = column.name
    value = rng.choice([*(row[name] for row in rows), _served(column, rng.choice(SCALARS[column.type].values))])
    if value is None:
        return expressions.IsNull(name), lambda row: row[name] is None
    if isinstance(value, float) and math.isnan(value):
        return expressions.IsNaN(name), lambda row: row[name] is not None and math.isnan(row[name])
    # PyIceberg 0.12 sends an infinity to the server as null, and then fails on that.
    # It takes one for out of a float32's range, and so makes the test true or false for all rows, even NULL.
    if value in (math.inf, -math.inf) and (mode == "server" or column.type == "float32"):
        return expressions.NotNull(name), lambda row: row[name] is not None
    kind, compare = rng.choice(list(COMPARISONS.items()))
    test = kind(name, value)
    # In a file from before the column was widened, PyIceberg 0.12 takes such a test for true, even of NULL.
    if column.type == "int64" and not -(2**31) <= value < 2**31:
        test &= expressions.NotNull(name)
    return test, lambda row: row[name] is not None and compare(row[name], value)


def _served(column, value):
    """Iceberg has no uint64. PyIceberg 0.12 reads a NULL list or map of structs as an empty one, in any table."""
    if value is None and column.type in ("list", "map") and column.children[-1].type == "struct":
        return []
    if column.type == "list":
        return value and [_served(column.children[0], item) for item in value]
    if column.type == "struct":
        return value and {child.name: _served(child, value[child.name]) for child in column.children}
    if column.type == "map":
        return value and [(key, _served(column.children[1], item)) for key, item in value]
    return Decimal(value) if column.type == "uint64" and value is not None else value


def as_served(table, row):
    return {column.name: _served(column, row[column.name]) for column in table.columns}


def _in_order(rows):
    return [canonical(row) for row in sorted(rows, key=lambda row: row[KEY] or 0)]
