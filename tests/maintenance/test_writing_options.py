"""Every value that an option takes is one that files can be written with."""

import pyarrow as pa
import pytest
from tarn import Client

from tests.blackbox.deleting import assert_holds, commit
from tests.blackbox.support import create, insert

LEAST = {"parquet_compression_level": 0, "parquet_row_group_size": 1}
MOST = {"parquet_compression_level": 22, "parquet_row_group_size": 2**31 - 1}
SIZES = ("target_file_size", "parquet_row_group_size_bytes")


@pytest.mark.parametrize("options", [LEAST | dict.fromkeys(SIZES, 1), MOST | dict.fromkeys(SIZES, 2**40)])
def test_all_writers_work_at_the_ends_of_the_ranges(lake, options):
    options = {"parquet_compression": "zstd"} | options
    commit(lake, create("t"), *({"op": "set_option", "name": name, "value": value} for name, value in options.items()))
    commit(lake, insert("t", [0]))
    lake.job("flush")
    Client(lake.tarn.url).append("t", pa.table({"x": range(1, 20)}))
    # DuckDB takes parquet_row_group_size_bytes only without preserve_insertion_order, which all lakes here share.
    commit(lake, {"op": "set_option", "name": "parquet_row_group_size_bytes", "value": None})
    lake.duck("INSERT INTO t FROM range(20, 40)")
    lake.job("compact")
    assert_holds(lake, "t", range(40))


def test_a_flush_survives_numbers_that_duckdb_stored_out_of_range(lake):
    commit(lake, create("t"), insert("t", [1]), {"op": "set_option", "name": "parquet_compression", "value": "zstd"})
    for name in ("parquet_compression_level", "parquet_row_group_size"):
        lake.duck(f"CALL ducklake_set_option($lake, '{name}', {2**62})")
    assert lake.job("flush")["rows"] == 1
