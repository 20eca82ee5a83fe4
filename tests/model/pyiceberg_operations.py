"""Commits by PyIceberg, which deletes by rewriting files. Each returns None if it does not apply."""

import itertools

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg import expressions, transforms, types
from pyiceberg.io.pyarrow import PyArrowFileIO
from pyiceberg.manifest import ManifestEntryStatus
from pyiceberg.schema import Schema

from tests.iceberg.reading import MODES, path_of
from tests.model.definition_operations import TRANSFORMS, new_column, orders_files, pick_column, pick_droppable
from tests.model.iceberg_commit import UNWRITABLE, PlannedCommit, as_shown, find_hits, reincarnate
from tests.model.iceberg_reader import choose_test
from tests.model.row_operations import COMPARABLE, new_keys, write_rows
from tests.model.state import KEY, Column, Table
from tests.model.values import arrow_table

TYPES = {
    "boolean": types.BooleanType(),
    "int32": types.IntegerType(),
    "int64": types.LongType(),
    "float32": types.FloatType(),
    "float64": types.DoubleType(),
    "decimal(9,2)": types.DecimalType(9, 2),
    "decimal(30,4)": types.DecimalType(30, 4),
    "varchar": types.StringType(),
    "blob": types.BinaryType(),
    "date": types.DateType(),
    "time": types.TimeType(),
    "timestamp": types.TimestampType(),
    "timestamptz": types.TimestamptzType(),
    "uuid": types.UUIDType(),
}
WIDER = {"int8": "int64", "int16": "int64", "int32": "int64", "float32": "float64"}
# Format 1.0 stores Iceberg's unit of time as all of the calendar's parts down to that unit.
UNITS = ["year", "month", "day", "hour"]


def _begin(writers, history, table):
    return writers.catalogs[history.rng.choice(MODES)].load_table((table.schema, table.name)).transaction()


def _log(history, table, text):
    history.log.append(f"pyiceberg: {table.sql_name}: {text}")


def _as_written(column, stored):
    """PyIceberg 0.12 writes a NULL list or map of structs as an empty one."""
    if stored is None:
        return [] if column.type in ("list", "map") and column.children[-1].type == "struct" else None
    if column.type == "struct":
        return _fields_as_written(column.children, stored)
    if column.type == "list":
        return [_as_written(column.children[0], item) for item in stored]
    if column.type == "map":
        return [(key, _as_written(column.children[1], item)) for key, item in stored]
    return stored


def _fields_as_written(columns, stored):
    return {column.id: _as_written(column, stored.get(column.id, column.initial)) for column in columns}


def _note_written(table, keys):
    for key in keys:
        table.rows[key] = _fields_as_written(table.columns, table.rows[key])


def _new_rows(history, table):
    keys = new_keys(history)
    rows = write_rows(history, table, keys, table.columns)
    _note_written(table, keys)
    _log(history, table, f"new rows {rows}")
    data = arrow_table(table.columns, rows)
    shown = {"uint32": pa.int64(), "uint64": pa.decimal128(20, 0)}
    fields = zip(table.columns, data.schema, strict=True)
    return data.cast(pa.schema([pa.field(c.name, shown.get(c.type, f.type), c.nullable) for c, f in fields]))


def _remove_rows(history, table):
    """A filter that matches some rows, and their keys. PyIceberg drops a file unread if its bounds all match."""
    rng, rows = history.rng, table.read()
    columns = [column for column in table.columns if column.type in COMPARABLE]
    condition, holds = choose_test(rng, "client", rng.choice(columns), list(rows.values()))
    keys = [key for key, row in rows.items() if holds(row)]
    if not keys or rng.random() < 0.5:
        keys = rng.sample(sorted(rows), min(len(rows), rng.choice([1, 1, 2, 4])))
        condition = expressions.In(KEY, keys)
    for key in keys:
        del table.rows[key]
    _log(history, table, f"delete {condition!r}")
    return condition, keys


def _delete(writers, history, table, transaction):
    """Returns the kinds of file that were hit, and the keys of the rows that PyIceberg has moved to new files."""
    condition, keys = _remove_rows(history, table)
    hits = find_hits(writers, history, table, keys)
    old = {snapshot.snapshot_id for snapshot in transaction.table_metadata.snapshots}
    transaction.delete(condition)
    io, new = PyArrowFileIO(), {snapshot.snapshot_id for snapshot in transaction.table_metadata.snapshots} - old
    moved = [
        key
        for manifest in transaction.table_metadata.current_snapshot().manifests(io)
        if manifest.added_snapshot_id in new
        for entry in manifest.fetch_manifest_entry(io)
        if entry.status == ManifestEntryStatus.ADDED
        for key in pq.ParquetFile(path_of(entry.data_file.file_path)).read([KEY])[KEY].to_pylist()
    ]
    _log(history, table, f"which moves {moved}")
    _note_written(table, moved)
    reincarnate(history, table, moved)
    return hits, moved


def append(writers, history, table):
    transaction = _begin(writers, history, table)
    transaction.append(_new_rows(history, table))
    return PlannedCommit(table, transaction.commit_transaction, adds_rows=True)


def delete(writers, history, table):
    if not table.rows:
        return None
    transaction = _begin(writers, history, table)
    hits, moved = _delete(writers, history, table, transaction)
    return PlannedCommit(table, transaction.commit_transaction, bool(moved), hits)


def overwrite(writers, history, table):
    transaction = _begin(writers, history, table)
    hits = find_hits(writers, history, table, table.rows)
    table.rows.clear()
    _log(history, table, "overwrite")
    transaction.overwrite(_new_rows(history, table))
    return PlannedCommit(table, transaction.commit_transaction, True, hits)


def overwrite_some(writers, history, table):
    """These are the two calls that an overwrite with a filter makes."""
    if not table.rows:
        return None
    transaction = _begin(writers, history, table)
    hits, _ = _delete(writers, history, table, transaction)
    transaction.append(_new_rows(history, table))
    return PlannedCommit(table, transaction.commit_transaction, True, hits)


def _new_column(history, name, depth=0):
    while (column := as_shown(new_column(history, name, depth))).type in UNWRITABLE:
        pass
    return column


def _iceberg_field(column, ids):
    return types.NestedField(next(ids), column.name, _iceberg_type(column, ids), required=not column.nullable)


def _iceberg_type(column, ids):
    fields = [_iceberg_field(child, ids) for child in column.children]
    if column.type == "struct":
        return types.StructType(*fields)
    if column.type == "list":
        return types.ListType(fields[0].field_id, fields[0].field_type, element_required=False)
    if column.type == "map":
        key, value = fields
        return types.MapType(key.field_id, key.field_type, value.field_id, value.field_type, value_required=False)
    return TYPES[column.type]


def create_table(writers, history, _):
    """Half of the tables are staged, and come with their first rows."""
    if len(history.state.tables) >= 2:
        return None
    columns = [Column(history.number(), KEY, "int32")]
    columns += [_new_column(history, history.name("c")) for _ in range(history.rng.randint(1, 3))]
    table = Table(history.number(), history.state.schemas[-1], history.name("t"), columns)
    history.state.tables[table.id] = table
    ids, catalog, name = itertools.count(1), writers.catalogs["client"], (table.schema, table.name)
    schema = Schema(*(_iceberg_field(column, ids) for column in columns))
    _log(history, table, f"create {schema.as_struct()}")
    if history.rng.random() < 0.5:
        return PlannedCommit(table, lambda: catalog.create_table(name, schema))
    transaction = catalog.create_table_transaction(name, schema)
    transaction.append(_new_rows(history, table))
    return PlannedCommit(table, transaction.commit_transaction, adds_rows=True)


def _evolve(history, table, transaction, method, *arguments):
    _log(history, table, f"{method}{arguments}")
    with transaction.update_schema() as update:
        getattr(update, method)(*arguments)
    return PlannedCommit(table, transaction.commit_transaction)


def _add(history, table, transaction, siblings, path):
    column = _new_column(history, history.name("f" if path else "c", is_field=bool(path)), len(path))
    siblings.append(column)
    kind = _iceberg_type(column, itertools.count(1))
    return _evolve(history, table, transaction, "add_column", (*path, column.name), kind)


def add_column(writers, history, table):
    return _add(history, table, _begin(writers, history, table), table.columns, ())


def add_column_and_append(writers, history, table):
    transaction = _begin(writers, history, table)
    _add(history, table, transaction, table.columns, ())
    transaction.append(_new_rows(history, table))
    return PlannedCommit(table, transaction.commit_transaction, adds_rows=True)


def add_field(writers, history, table):
    _, parent, path = pick_column(history, table, lambda _, column, path: column.type == "struct")
    return parent and _add(history, table, _begin(writers, history, table), parent.children, path)


def drop_column(writers, history, table):
    siblings, column, path = pick_droppable(history, table)
    if column is None:
        return None
    siblings.remove(column)
    return _evolve(history, table, _begin(writers, history, table), "delete_column", path)


def rename_column(writers, history, table):
    _, column, path = pick_column(history, table)
    column.name = history.name("r", is_field=len(path) > 1)
    return _evolve(history, table, _begin(writers, history, table), "rename_column", path, column.name)


def widen_column(writers, history, table):
    _, column, path = pick_column(history, table, lambda _, c, path: c.type in WIDER and not orders_files(table, c))
    if column is None:
        return None
    column.type = WIDER[column.type]
    return _evolve(history, table, _begin(writers, history, table), "update_column", path, TYPES[column.type])


def set_partitioning(writers, history, table):
    """Replaces all the fields that PyIceberg sees, which also ends the keys that it does not see."""
    rng, transaction = history.rng, _begin(writers, history, table)
    schema, old = transaction.table_metadata.schema(), transaction.table_metadata.spec().fields
    taken = {schema.find_column_name(field.source_id) for field in old}
    columns = [column for column in table.columns if column.type in TRANSFORMS and column.name not in taken]
    chosen = rng.sample(columns, min(len(columns), rng.choice([0, 1, 1, 2])))
    if not old and not chosen:
        return None
    table.partition_by = []
    with transaction.update_spec() as update:
        for field in old:
            update.remove_field(field.name)
        for column in chosen:
            how = rng.choice(TRANSFORMS[column.type])
            name = column.name if how == "identity" else f"p{history.number()}"
            update.add_field(column.name, transforms.parse_transform(how.replace("(2)", "[2]")), name)
            table.partition_by += [(column.id, x) for x in (UNITS[: UNITS.index(how) + 1] if how in UNITS else [how])]
    _log(history, table, f"partition by {transaction.table_metadata.spec()!r}")
    return PlannedCommit(table, transaction.commit_transaction)
