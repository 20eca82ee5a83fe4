"""Short spellings of the operations that remove rows."""

import uuid
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from tests.blackbox.support import describe

DELETE_SCHEMA = pa.schema(
    [
        pa.field("file_path", pa.string(), metadata={"PARQUET:field_id": "2147483546"}),
        pa.field("pos", pa.int64(), metadata={"PARQUET:field_id": "2147483545"}),
    ]
)


def write_delete_file(lake, data_file, positions):
    """Describes it for add_delete_files, but for `file_id`."""
    positions = sorted(positions)
    path = Path(lake.data_path, f"{uuid.uuid4()}-delete.parquet")
    pq.write_table(pa.table([[data_file["path"]] * len(positions), positions], schema=DELETE_SCHEMA), path)
    described = describe(path)
    described["delete_count"] = described.pop("record_count")
    return described


def delete_by_file(lake, table, data_file, positions, /, **members):
    """`data_file` is from a plan, here and below."""
    entry = write_delete_file(lake, data_file, positions) | {"file_id": data_file["id"]} | members
    return {"op": "add_delete_files", "table": table, "files": [entry]}


def delete_positions(table, data_file, *positions):
    return {"op": "delete_rows", "table": table, "files": [{"file_id": data_file["id"], "positions": positions}]}


def delete_inlined(table, *row_ids):
    return {"op": "delete_rows", "table": table, "row_ids": row_ids}


def drop_files(table, *data_files):
    return {"op": "drop_files", "table": table, "file_ids": [file["id"] for file in data_files]}


def truncate(table):
    return {"op": "truncate_table", "table": table}


def put_back(table, rows_by_id):
    return {"op": "insert_rows", "table": table, "rows": list(rows_by_id.values()), "row_ids": list(rows_by_id)}


def commit(lake, *operations, **members):
    """Commits on top of the head unless `base_snapshot` says otherwise, and returns the new snapshot's id."""
    return lake.tarn.commit(*operations, **{"base_snapshot": lake.head()} | members).ok()["snapshot"]["id"]


def assert_holds(lake, table, values, snapshot=None):
    """For a table with one column. DuckDB answers count(*) from the catalog alone, so that is a check of its own."""
    at = "" if snapshot is None else f" AT (VERSION => {snapshot})"
    values = sorted(values)
    assert sorted(x for (x,) in lake.read(table, snapshot=snapshot)) == values
    assert sorted(x for (x,) in lake.duck.rows(table, snapshot)) == values
    assert lake.duck(f"SELECT count(*) FROM {table}{at}") == [(len(values),)]
