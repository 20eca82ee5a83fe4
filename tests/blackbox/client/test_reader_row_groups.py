"""Writes that skip row groups change the rows that DuckDB's own statements change."""

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from tarn import Client
from tarn._reading import files


@pytest.fixture
def grouped(shared_lake, table):
    """One imported file of 100 row groups."""
    path, client = shared_lake.inbox / f"{table}.parquet", Client(shared_lake.tarn.url)
    pq.write_table(pa.table({"id": range(1000), "v": [0] * 1000}), path, row_group_size=10)
    client.commit([{"op": "import_files", "table": table, "paths": [str(path)], "create": True}])
    return client


def test_deletes_updates_and_upserts_find_their_rows_after_skipped_row_groups(shared_lake, grouped, table):
    grouped.delete(table, "id BETWEEN 495 AND 524")
    grouped.delete(table, "id IN (500, 525, 999)")
    grouped.update(table, {"v": 1}, "id BETWEEN 520 AND 530")
    grouped.upsert(table, {"id": [531, 900], "v": [2, 2]}, on=["id"])
    changed = dict.fromkeys(range(526, 531), 1) | {531: 2, 900: 2}
    expected = [(id, id, changed.get(id, 0)) for id in range(999) if not 495 <= id <= 525]
    assert shared_lake.duck(f"SELECT rowid, id, v FROM {table} ORDER BY id") == expected


def test_a_polars_filter_skips_row_groups(grouped, table, monkeypatch):
    kept, original = [], files.matching_row_groups
    monkeypatch.setattr(files, "matching_row_groups", lambda *given: kept.append(original(*given)) or kept[-1])
    assert grouped.scan_polars(table).filter(pl.col("id") == 777).collect().rows() == [(777, 0)]
    assert kept == [{77}]
