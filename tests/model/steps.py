"""Chooses a history's next step: who makes it, and of which operations."""

import copy
from collections.abc import Callable
from dataclasses import dataclass

from tests.model import clone_operations as clones
from tests.model import definition_operations as definitions
from tests.model import row_operations as rows

TARN, DUCKDB = "tarn", "duckdb"
PYICEBERG, DUCKDB_ICEBERG = "pyiceberg", "duckdb-iceberg"
AUTHORS = (TARN, DUCKDB, PYICEBERG, DUCKDB_ICEBERG)
TARN_SHARE = 0.6
SEVERAL_SHARE = 0.2
OVERTAKEN_SHARE = 0.12


@dataclass(frozen=True)
class Operation:
    """One that is `alone` is never part of a larger commit."""

    make: Callable
    weight: float
    on_table: bool = True
    only: str | None = None
    alone: bool = False


OPERATIONS = [
    Operation(rows.append, 12),
    Operation(rows.delete, 12),
    Operation(rows.update, 8),
    Operation(rows.upsert, 4),
    Operation(rows.import_files, 3),
    Operation(rows.overwrite, 1, only=TARN),
    Operation(rows.drop_files, 2, only=TARN),
    Operation(rows.truncate_table, 1),
    Operation(rows.restore_table, 7, only=TARN),
    Operation(clones.clone_table, 9, only=TARN),
    Operation(clones.publish_table, 22, on_table=False, only=TARN, alone=True),
    Operation(clones.revert_snapshot, 10, only=TARN, alone=True),
    Operation(rows.flush, 10, only=DUCKDB, alone=True),
    Operation(rows.merge, 8, only=DUCKDB, alone=True),
    Operation(rows.rewrite, 4, only=DUCKDB, alone=True),
    Operation(definitions.add_column, 3),
    Operation(definitions.add_field, 4),
    Operation(definitions.drop_column, 3),
    Operation(definitions.rename_column, 3),
    Operation(definitions.widen_column, 4),
    Operation(definitions.set_default, 1.5),
    Operation(definitions.set_nullable, 1),
    Operation(definitions.set_partitioning, 3),
    Operation(definitions.set_sorting, 1.5),
    Operation(definitions.set_comment, 1),
    Operation(definitions.set_option, 1, alone=True),
    Operation(definitions.rename_table, 1.5),
    Operation(definitions.replace_table, 0.5),
    Operation(definitions.drop_table, 0.5),
    Operation(definitions.create_table, 1, on_table=False),
    Operation(definitions.create_schema, 0.7, on_table=False),
    Operation(definitions.drop_schema, 3, on_table=False),
    Operation(definitions.create_view, 1, on_table=False),
    Operation(definitions.rename_view, 3, on_table=False),
    Operation(definitions.comment_view, 3, on_table=False),
    Operation(definitions.drop_view, 2, on_table=False),
    Operation(definitions.create_macro, 0.7, on_table=False),
    Operation(definitions.drop_macro, 3, on_table=False),
    Operation(definitions.create_tag, 1.5, on_table=False, only=TARN, alone=True),
    Operation(definitions.drop_tag, 2, on_table=False, only=TARN, alone=True),
]

# The client can make these only while it knows the table's rows and columns.
CLIENT_WRITES = (rows.append, rows.delete, rows.update, rows.upsert, rows.overwrite)
# These stand in the way of no publish.
HARMLESS = (rows.flush, rows.merge, rows.rewrite, definitions.set_option, definitions.rename_table, clones.clone_table)


def make_step(history):
    """Tarn's step is committed on return. DuckDB's is left in `history.statements`.

    Returns whether those may share a transaction with other histories' statements.
    """
    history.by_tarn = history.rng.random() < TARN_SHARE
    history.statements, history.touched, history.attempted = [], {}, []
    if history.by_tarn and history.rng.random() < OVERTAKEN_SHARE and _make_overtaken(history):
        return True
    if history.state.tables and history.rng.random() >= SEVERAL_SHARE:
        return not _make_any(history, OPERATIONS).alone
    history.counts["several in one commit", _author(history)] += 1
    if not history.by_tarn:
        _make_several(history)
        return True
    history.log.append("tarn:   transaction")
    try:
        with history.lake.client.transaction() as history.writer:
            _make_several(history)
    finally:
        history.writer = history.lake.client
    return True


def _make_overtaken(history):
    """A delete or an update whose commit waits until jobs and a change to another row of its table have landed."""
    rng, client = history.rng, history.lake.client
    tables = [table for table in history.state.tables.values() if len(table.rows) > 1]
    if not tables:
        return False
    table = rng.choice(tables)
    table.writes += 1
    # Once its snapshot has expired, or the files that it names are gone, such a transaction is refused.
    history.lake.finish_job()
    own, other = rows.split_keys(history, table)
    before = copy.deepcopy(table.rows)
    history.log.append("tarn:   a transaction that will be overtaken")
    with client.transaction() as transaction:
        try:
            history.writer = transaction
            history.attempted.append(rng.choice([rows.delete, rows.update]))
            history.attempted[-1](history, table, own)
        finally:
            history.writer = client
        changed, table.rows = table.rows, before
        history.lake.overtake(history, table)
        rival = rng.choice([rows.delete, rows.update, rows.append])
        rival(history, table, *([] if rival is rows.append else [other]))
        history.record(history.lake.last_write())
        history.lake.overtake(history, table)
        history.log.append("tarn:   the overtaken transaction commits")
    table.rows = {key: changed.get(key) if key in own else row for key, row in table.rows.items()}
    table.rows = {key: row for key, row in table.rows.items() if row is not None}
    history.counts["overtaken", TARN] += 1
    return True


def only_appends(history):
    """No job may refuse such a step."""
    return all(make in (rows.append, rows.import_files) for make in history.attempted)


def may_delete(history):
    return any(make in (rows.delete, rows.update, rows.upsert, rows.truncate_table) for make in history.attempted)


def _make_several(history):
    if not history.state.schemas:
        _make(history, definitions.create_schema)
    if not history.state.tables:
        _make(history, definitions.create_table)
        _make(history, rows.append, *history.state.tables.values())
        return
    operations = [operation for operation in OPERATIONS if not operation.alone]
    for _ in range(history.rng.randint(2, 3)):
        # DuckDB alone leaves a view with two names if one transaction comments on it and then renames it.
        if _make_any(history, operations).make is definitions.comment_view and not history.by_tarn:
            operations = [operation for operation in operations if operation.make is not definitions.rename_view]


def _make_any(history, operations):
    operations = [operation for operation in operations if operation.only in (None, _author(history))]
    while True:
        (operation,) = history.rng.choices(operations, [operation.weight for operation in operations])
        tables = [table for table in history.state.tables.values() if _may_follow(history, table, operation.make)]
        if operation.on_table and not tables:
            continue
        if _make(history, operation.make, *([_choose_table(history, tables, operation)] if operation.on_table else [])):
            return operation


def _choose_table(history, tables, operation):
    """An original is mostly left to maintenance, or few of its clones could be published."""
    originals = {table.origin.id for table in history.state.tables.values() if table.origin}
    spared = set() if operation.make in HARMLESS else originals
    return history.rng.choices(tables, [0.2 if table.id in spared else 1 for table in tables])[0]


def _may_follow(history, table, make):
    """Whether the commit can take this operation after those that it already has on the table."""
    earlier = history.touched.get(table.id)
    if not earlier:
        return True
    # DuckDB's transactions are not under test, and drop_files is chosen from the committed files.
    if not history.by_tarn or make is rows.drop_files:
        return False
    if make is rows.restore_table:
        return definitions.create_table not in earlier
    return make not in CLIENT_WRITES or all(other in (*CLIENT_WRITES, definitions.create_table) for other in earlier)


def _make(history, make, *tables):
    history.attempted.append(make)
    if make(history, *tables) is False:
        history.attempted.pop()
        return False
    for table in tables:
        history.touched.setdefault(table.id, []).append(make)
        table.writes += make not in HARMLESS
    history.counts[make.__name__, _author(history)] += 1
    return True


def _author(history):
    return TARN if history.by_tarn else DUCKDB
