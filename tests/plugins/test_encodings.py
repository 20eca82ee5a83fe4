"""The engines read the encodings and types that import_files accepts."""

import struct
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.blackbox.support import import_files


def import_table(lake, table, rows, **options):
    path = lake.inbox / f"{table}.parquet"
    pq.write_table(rows, path, **options)
    lake.tarn.commit(import_files(table, path, create=True)).ok()


def test_half_floats_are_widened(lake, sql, table):
    halves = np.array([1.5, -65504, 2**-24, -0.0, np.inf], dtype="float16")
    import_table(lake, table, pa.table({"id": range(len(halves)), "v": halves}))
    assert sql(f"SELECT CAST(v AS DOUBLE) FROM {table} ORDER BY id") == [(float(half),) for half in halves]


@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_floats_in_split_byte_streams_are_read_across_pages_and_deletes(lake, sql, table, version):
    values = [None if number % 7 == 0 else number / 8 for number in range(3000)]
    rows = pa.table({"id": range(3000), "f": pa.array(values, pa.float32()), "l": [[value, 0.1] for value in values]})
    import_table(
        lake,
        table,
        rows,
        use_dictionary=False,
        use_byte_stream_split=["f", "l.list.element"],
        data_page_version=version,
        data_page_size=1000,
        write_page_index=True,
        row_group_size=2000,
    )
    lake.duck(f"DELETE FROM {table} WHERE id % 100 = 1")
    for condition in ("true", "id BETWEEN 1500 AND 2100"):
        query = f"SELECT * FROM {table} WHERE {condition} ORDER BY id"
        assert sql(query) == lake.duck(query)


def test_duckdbs_files_of_parquet_version_2_are_read(lake, sql, table):
    lake.duck(f"CREATE TABLE {table} (id BIGINT, d DOUBLE, s VARCHAR)")
    lake.duck(f"CALL ducklake_set_option($lake, 'parquet_version', 2, table_name => '{table}')")
    lake.duck(f"INSERT INTO {table} SELECT range, range / 3, 'x' || range FROM range(3000)")
    assert sql.rows(table) == lake.duck.rows(table)


def test_decimals_in_bytes_of_varying_length_are_read(lake, sql, table):
    """PyArrow cannot write them, so a column of bytes gets the annotation DECIMAL(4,2) in its footer."""
    path = lake.inbox / f"{table}.parquet"
    pq.write_table(pa.table({"amount": [b"\x64", b"\xfe\x0c"]}), path, store_schema=False, use_dictionary=False)
    contents, annotation = path.read_bytes(), b"\x25\x0a\x15\x04\x15\x08"
    (footer_size,) = struct.unpack("<I", contents[-8:-4])
    annotated = contents[:-8].replace(b"amount\x00", b"amount" + annotation + b"\x00", 1)
    path.write_bytes(annotated + struct.pack("<I", footer_size + len(annotation)) + b"PAR1")
    lake.tarn.commit(import_files(table, path, create=True)).ok()
    assert sql.rows(table) == lake.duck.rows(table) == [(Decimal("-5.00"),), (Decimal("1.00"),)]
