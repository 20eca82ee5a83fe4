"""Deletes are held against what the delete files really contain."""

import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.blackbox.deleting import (
    DELETE_SCHEMA,
    assert_holds,
    commit,
    delete_by_file,
    delete_positions,
    drop_files,
    put_back,
)
from tests.blackbox.deletion_vectors import puffin, run_vector
from tests.blackbox.support import append, create

FLUSH = "CALL ducklake_flush_inlined_data($lake, table_name => '{}')"
REWRITE = "CALL ducklake_rewrite_data_files($lake, '{}', delete_threshold => 0.01)"


@pytest.fixture
def lake(shared_lake):
    return shared_lake


def fill(lake, table, count=100):
    commit(lake, create(table), append(table, lake.write(table, range(count))))
    return lake.scan(table)["files"][0]


def refusal(lake, operation, status, code):
    head = lake.head()
    message = lake.tarn.commit(operation, base_snapshot=head).error(status, code)["message"]
    assert lake.head() == head
    return message


@pytest.mark.parametrize("way", ["tarn's flush", "duckdb's flush", "duckdb's delete", "delete file", "deletion vector"])
def test_a_position_in_a_delete_file_cannot_be_deleted_again(lake, table, way):
    file = fill(lake, table)
    if way == "deletion vector":
        lake.duck(f"CALL ducklake_set_option($lake, 'write_deletion_vectors', true, table_name => '{table}')")
    if way in ("duckdb's delete", "deletion vector"):
        lake.duck(f"DELETE FROM {table} WHERE x < 30")
    elif way == "delete file":
        commit(lake, delete_by_file(lake, table, file, range(30)))
    else:
        commit(lake, delete_positions(table, file, *range(30)))
        lake.job("flush", table) if way == "tarn's flush" else lake.duck(FLUSH.format(table))
    assert lake.scan(table)["files"][0]["delete_file"]["format"] == ("puffin" if "vector" in way else "parquet")
    assert "position 3 " in refusal(lake, delete_positions(table, file, 50, 3), 409, "conflict")
    assert_holds(lake, table, range(30, 100))
    commit(lake, delete_positions(table, file, 30))
    lake.duck(REWRITE.format(table))
    assert_holds(lake, table, range(31, 100))


def test_a_delete_file_is_read_whatever_the_tables_compression(lake, table):
    file = fill(lake, table)
    lake.duck(f"CALL ducklake_set_option($lake, 'parquet_compression', 'brotli', table_name => '{table}')")
    lake.duck(f"DELETE FROM {table} WHERE x < 30")
    refusal(lake, delete_positions(table, file, 3), 409, "conflict")


def test_every_kind_of_container_in_a_deletion_vector_is_read(lake, table):
    file = fill(lake, table, 4 * 65536)
    lake.duck(f"CALL ducklake_set_option($lake, 'write_deletion_vectors', true, table_name => '{table}')")
    lake.duck(f"DELETE FROM {table} WHERE [x % 1000 = 0, x % 2 = 0, x % 65536 < 9000, x % 3 = 0][x // 65536 + 1]")
    for position in (2000, 65536 + 8, 2 * 65536 + 8999, 4 * 65536 - 1):
        assert f"position {position} " in refusal(lake, delete_positions(table, file, position), 409, "conflict")
    commit(lake, delete_positions(table, file, 2001, 65536 + 9, 2 * 65536 + 9000, 4 * 65536 - 2))


def test_the_newest_vector_of_a_puffin_file_counts_and_a_cut_one_is_refused(lake, table):
    file = fill(lake, table)
    path, whole = Path(lake.data_path, f"{table}.puffin"), puffin({11: run_vector(2, 7), 3: run_vector(2, 2)})
    entry = {"file_id": file["id"], "path": str(path), "format": "puffin", "delete_count": 7, "file_size_bytes": 9}
    operation = {"op": "add_delete_files", "table": table, "files": [entry]}
    for size in range(0, len(whole), 13):
        path.write_bytes(whole[:size])
        assert lake.tarn.commit(operation, base_snapshot=lake.head()).status == 400
    path.write_bytes(whole)
    commit(lake, operation)
    refusal(lake, delete_positions(table, file, 8), 409, "conflict")
    commit(lake, delete_positions(table, file, 1, 9))


def test_a_position_that_the_commit_has_put_into_a_delete_file_cannot_be_deleted_again(lake, table):
    file = fill(lake, table)
    operations = delete_by_file(lake, table, file, [3]), delete_positions(table, file, 3)
    error = lake.tarn.commit(*operations, base_snapshot=lake.head()).error(409, "conflict")
    assert error["pointer"] == "/operations/1/files/0"


def test_a_delete_file_cannot_repeat_an_inlined_delete(lake, table):
    file = fill(lake, table)
    commit(lake, delete_positions(table, file, 3))
    assert "position 3 " in refusal(lake, delete_by_file(lake, table, file, range(30)), 409, "conflict")
    assert_holds(lake, table, {*range(100)} - {3})


def test_a_delete_file_cannot_bring_back_a_row_of_the_one_before(lake, table):
    file = fill(lake, table)
    commit(lake, delete_by_file(lake, table, file, range(20)))
    assert "position 0 " in refusal(lake, delete_by_file(lake, table, file, range(1, 40)), 400, "invalid_file")
    assert_holds(lake, table, range(20, 100))


@pytest.mark.parametrize(
    ("positions", "count", "cause"),
    [([1, 2], 3, "delete_count"), ([2, 1], 2, "follows"), ([1, 1], 2, "follows"), ([1, 100], 2, "outside")],
)
def test_a_delete_file_must_be_as_it_is_described(lake, table, positions, count, cause):
    file = fill(lake, table)
    operation = delete_by_file(lake, table, file, range(count))
    pq.write_table(pa.table([[file["path"]] * 2, positions], schema=DELETE_SCHEMA), operation["files"][0]["path"])
    assert cause in refusal(lake, operation, 400, "invalid_file")


def test_a_delete_file_cannot_take_the_path_of_an_ended_one(lake, table):
    file = fill(lake, table)
    first, second, third = (delete_by_file(lake, table, file, range(count)) for count in (1, 2, 3))
    commit(lake, first)
    commit(lake, second)
    third["files"][0]["path"] = shutil.copy(third["files"][0]["path"], first["files"][0]["path"])
    refusal(lake, third, 409, "duplicate_file")


@pytest.mark.parametrize("way", ["positions", "delete file", "drop"])
@pytest.mark.parametrize("rewritten", [False, True])
def test_an_update_cannot_take_the_id_of_a_row_that_it_does_not_delete(lake, table, way, rewritten):
    file = fill(lake, table)
    commit(lake, append(table, lake.write(f"{table}-other", [100])), delete_by_file(lake, table, file, [0]))
    if rewritten:
        lake.duck(REWRITE.format(table))
    file = max(lake.scan(table)["files"], key=lambda file: file["record_count"])
    position, earlier = (6, []) if rewritten else (7, [0])
    delete = {
        "positions": delete_positions(table, file, position),
        "delete file": delete_by_file(lake, table, file, [*earlier, position]),
        "drop": drop_files(table, file),
    }[way]
    for row_id in [0, 100] if way == "drop" else [0, 6, 100]:
        reply = lake.tarn.commit(delete, put_back(table, {row_id: [1007]}), base_snapshot=lake.head())
        assert f"row {row_id} " in reply.error(400, "invalid_request")["message"]
    commit(lake, delete, put_back(table, {7: [1007]}))
    assert lake.duck(f"SELECT x FROM {table} WHERE rowid = 7") == [(1007,)]
