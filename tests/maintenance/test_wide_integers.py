"""Flush and compaction of 128-bit integers, which DuckDB stores as doubles and Tarn's clients as decimals."""

from decimal import Decimal

import pyarrow as pa
import pytest
from tarn import Client

from tests.blackbox.deleting import commit
from tests.blackbox.support import create, insert
from tests.maintenance.watching import history_kept, inlined_count

DECIMAL = pa.decimal128(38, 0)
ODD = [10**38 - 1 - 2 * i for i in range(20)]
SMALL = [2**53 + 1 + 2 * i for i in range(20)]


def append_exact(lake, values):
    Client(lake.tarn.url).append("t", pa.table({"x": pa.array(map(Decimal, values), DECIMAL)}))


def values(lake, expression="x"):
    return sorted(value for (value,) in lake.attach()(f"SELECT {expression} FROM t"))


@pytest.mark.parametrize("kind", ["int128", "uint128"])
def test_the_files_of_python_and_duckdb_are_joined_and_purged_exactly(lake, kind):
    commit(lake, create("t", {"x": kind}))
    append_exact(lake, ODD)
    lake.duck(f"INSERT INTO t SELECT {2**100} FROM range(20)")
    append_exact(lake, SMALL)
    with history_kept(lake, "t"):
        assert lake.job("compact")["skipped"] == []
    assert (len(lake.planned("t")), values(lake)) == (1, sorted(ODD + SMALL + [2**100] * 20))
    Client(lake.tarn.url).delete("t", f"x = {ODD[0]}")
    assert lake.job("compact", "t", purge=True)["rows"] == 59
    assert values(lake) == sorted(ODD[1:] + SMALL + [2**100] * 20)


def test_doubles_of_39_digits_are_joined_apart_from_the_decimals(lake):
    huge = 3 * 2**125
    commit(lake, create("t", {"x": "int128"}))
    for batch in (ODD, SMALL):
        append_exact(lake, batch)
        lake.duck(f"INSERT INTO t SELECT {huge} FROM range(20)")
    assert lake.job("compact")["files_written"] == 2
    assert values(lake) == sorted(ODD + SMALL + [huge] * 40)


def test_nested_and_widened_integers_and_defaults_stay_exact(lake):
    commit(lake, create("t", {"x": "int64", "s": "struct<l: list<int128>>"}))
    for batch in (SMALL, SMALL):
        nested = pa.array([{"l": [Decimal(ODD[0])]}] * 20, pa.struct({"l": pa.list_(DECIMAL)}))
        Client(lake.tarn.url).append("t", pa.table({"x": batch, "s": nested}))
    lake.duck(f"ALTER TABLE t ALTER x TYPE HUGEINT; ALTER TABLE t ADD d HUGEINT DEFAULT '{ODD[1]}'")
    lake.duck(f"DELETE FROM t WHERE x = {SMALL[0]}")
    assert lake.job("compact", "t", purge=True)["rows"] == 38
    assert values(lake, "(x, s.l[1], d)") == sorted((x, ODD[0], ODD[1]) for x in SMALL[1:] * 2)


def test_an_outside_engine_is_told_to_write_decimals_and_may_not_round(lake):
    commit(lake, create("t", {"x": "int128"}))
    append_exact(lake, ODD)
    append_exact(lake, SMALL)
    [task] = lake.tarn.post("tasks", {"type": "compact", "table": "t"}).ok()["tasks"]
    assert task["decimal_columns"] == [task["columns"][0]["id"]]

    def write_as(kind):
        lake.duck(f"""COPY (SELECT x::{kind} AS x, rowid AS _ducklake_internal_row_id,
                            snapshot_id AS _ducklake_internal_snapshot_id FROM t)
                      TO '{task["outputs"][0]["path"]}' (FIELD_IDS {{x: 1, _ducklake_internal_row_id: 2147483540,
                                                                   _ducklake_internal_snapshot_id: 2147483539}})""")
        return lake.tarn.post(f"tasks/{task['id']}/commit", {})

    assert "rounded" in write_as("DOUBLE").error(400, "invalid_file")["message"]
    write_as("DECIMAL(38, 0)").ok()
    assert values(lake) == sorted(ODD + SMALL)


def test_inlined_rows_are_flushed_exactly(lake):
    rows = [(ODD[0], [2**64 - 1]), (3 * 2**125, [7 * 2**125]), (-SMALL[0], [1, None]), (2**100, [])]
    texts = [[str(x), [item and str(item) for item in items]] for x, items in rows]
    commit(lake, create("t", {"x": "int128", "l": "list<uint128>"}), insert("t", *texts))
    assert lake.job("flush")["skipped"] == []
    assert (inlined_count(lake, "t"), values(lake, "(x, l)")) == (0, sorted(rows))
