"""The check job and `tarn check`."""

import json
from pathlib import Path

import pytest

from tests.blackbox.deleting import commit, delete_by_file, delete_positions
from tests.blackbox.support import create, insert
from tests.maintenance.watching import add_files


@pytest.fixture
def lake(lake):
    lake.tarn.commit(create("t"), insert("t", [-1], [1000])).ok()
    add_files(lake, "t", range(10), range(10, 20))
    file = lake.scan("t")["files"][0]
    commit(lake, delete_by_file(lake, "t", file, [0]))
    commit(lake, delete_positions("t", file, 1))
    return lake


def first(lake):
    return lake.scan("t")["files"][0]


DAMAGE = [
    ("missing_file", lambda lake: Path(first(lake)["path"]).unlink()),
    ("missing_file", lambda lake: Path(first(lake)["delete_file"]["path"]).unlink()),
    ("damaged_file", lambda lake: Path(first(lake)["path"]).write_text("cut")),
    ("overlapping_deletes", "UPDATE ducklake_inlined_delete_1 SET row_id = 0"),
    (
        "overlapping_deletes",
        """INSERT INTO ducklake_delete_file
           SELECT (jsonb_populate_record(d, '{"delete_file_id": 99}')).* FROM ducklake_delete_file d""",
    ),
    ("duplicate_row_ids", "UPDATE ducklake_data_file SET row_id_start = 1"),
    ("duplicate_row_ids", "UPDATE ducklake_table_stats SET next_row_id = 5"),
    ("unsound_bounds", "UPDATE ducklake_file_column_stats SET max_value = '15' WHERE max_value = '19'"),
    ("unsound_bounds", "UPDATE ducklake_table_column_stats SET max_value = '500'"),
    ("dangling_rows", "DROP TABLE ducklake_inlined_data_1_1"),
    ("dangling_rows", "UPDATE ducklake_delete_file SET data_file_id = 99"),
    ("dangling_rows", "UPDATE ducklake_file_column_stats SET data_file_id = 99 WHERE max_value = '19'"),
]


@pytest.mark.parametrize(("kind", "damage"), DAMAGE, ids=[kind for kind, _ in DAMAGE])
def test_damage_is_found_with_advice_and_nothing_is_changed(lake, kind, damage):
    assert lake.job("check")["findings"] == []
    damage(lake) if callable(damage) else lake.sql(damage)
    with lake.unchanged_but_for_jobs():
        findings = lake.job("check")["findings"]
    assert {finding["kind"] for finding in findings} == {kind}
    assert all(finding["advice"] and finding["message"] for finding in findings)


def test_the_command_needs_no_server_writes_nothing_and_fails_on_a_finding(lake):
    path = Path(first(lake)["path"])
    lake.tarn.stop()
    with lake.unchanged():
        assert lake.command("check").returncode == 0
        path.unlink()
        text, document = lake.command("check", "t"), lake.command("check", "--format", "json")
    assert (text.returncode, document.returncode) == (1, 1)
    assert str(path) in text.stdout
    assert "backup" in text.stdout
    assert [finding["path"] for finding in json.loads(document.stdout)["findings"]] == [str(path)]
    assert "nope" in lake.command("check", "nope").stderr


def test_the_bounds_that_duckdb_keeps_for_blobs_are_no_finding(lake):
    lake.duck(r"CREATE TABLE b AS SELECT 'zz'::BLOB AS x FROM range(20); INSERT INTO b VALUES ('\x00\xFF')")
    assert lake.job("check")["findings"] == []
