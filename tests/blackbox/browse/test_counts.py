"""GET counts, against the rows that DuckDB reads at each snapshot, and a table's past names and columns."""

import contextlib
import random
import socket
from pathlib import Path

import pytest

from tests.blackbox.support import append, create, imaginary, insert


def counts(lake, table, snapshots=()):
    query = {"snapshots": ",".join(map(str, snapshots))} if snapshots else {}
    [found] = lake.tarn.get("counts", table=table, **query).ok()["tables"]
    return found["counts"]


def picked(entries, *members):
    return [tuple(entry[member] for member in members) for entry in entries]


@pytest.mark.parametrize("seed", range(3))
def test_rows_match_duckdbs_at_every_snapshot_whatever_maintenance_has_done(shared_lake, table, seed):
    lake, chance = shared_lake, random.Random(seed)
    lake.duck(f"CREATE TABLE {table} (x BIGINT)")
    rows = {lake.head(): 0}
    for step in range(24):
        some = f"x % {chance.choice([3, 40])} = {step % 3} AND x >= {chance.randrange(step + 1) * 100}"
        action = chance.choice(["insert"] * 4 + ["delete"] * 3 + ["update", "flush", "compact", "duck", "restore"])
        if action == "insert":
            lake.duck(f"INSERT INTO {table} FROM range({step * 100}, {step * 100 + chance.choice([4, 60])})")
        elif action in ("delete", "update"):
            lake.duck(
                f"{'DELETE FROM' if action == 'delete' else 'UPDATE'} {table}"
                f" {'SET x = x + 3' * (action == 'update')} WHERE {some}"
            )
        elif action == "duck":
            lake.duck(f"CALL ducklake_flush_inlined_data($lake, table_name => '{table}')")
        elif action == "restore":
            lake.tarn.commit({"op": "restore_table", "table": table, "to_snapshot": chance.choice(list(rows))}).ok()
        else:
            lake.job(action, table)
        rows[lake.head()] = len(lake.duck.rows(table))
    for snapshots in (list(rows), list(rows)[1::3], list(rows)[5:6]):
        assert picked(counts(lake, table, snapshots), "snapshot", "rows", "exact") == [
            (snapshot, rows[snapshot], True) for snapshot in snapshots
        ]
    scan = lake.scan(table)
    assert picked(counts(lake, table), "files", "size_bytes", "inlined_rows", "inlined_deletes") == [
        (
            *(scan["summary"][member] for member in ("files_total", "bytes_planned", "inlined_rows")),
            sum(len(file.get("deleted_positions", [])) for file in scan["files"]),
        )
    ]


def test_each_snapshot_keeps_its_own_rows_after_a_merge(shared_lake, table):
    lake = shared_lake
    lake.duck(f"CREATE TABLE {table} AS FROM range(100)")
    first = lake.head()
    for statement in ("INSERT INTO {} FROM range(100, 130)", "INSERT INTO {} VALUES (200), (201)"):
        lake.duck(statement.format(table))
    lake.job("flush", table)
    lake.job("compact", table)
    later = lake.head() + 1
    for statement in ("DELETE FROM {} WHERE range < 20", "DELETE FROM {} WHERE range < 50", "DELETE FROM {}"):
        lake.duck(statement.format(table))
    found = counts(lake, table, [first, first + 1, first + 2, later, later + 1, later + 2])
    assert picked(found, "rows_added", "rows_removed") == [(100, 0), (30, 0), (2, 0), (0, 20), (0, 30), (0, 82)]

    Path(lake.scan(table, snapshot=first)["files"][0]["path"]).unlink()
    found = counts(lake, table, [first, first + 2, later - 1])
    assert picked(found, "rows", "exact") == [(132, False), (132, False), (132, True)]


def test_files_come_and_go_and_a_table_has_nothing_outside_its_life(shared_lake, table):
    lake = shared_lake
    before = lake.head()
    files = [lake.write(f"{table}{name}", range(10)) for name in "ab"]
    reply = lake.tarn.commit(create(table), append(table, *files), insert(table, [1])).ok()
    table_id, file_id = lake.table_id(table), reply["results"][1]["first_file_id"]
    lake.tarn.commit({"op": "drop_files", "table": table, "file_ids": [file_id]}, base_snapshot=before + 1).ok()
    lake.tarn.commit({"op": "drop_table", "table": table}).ok()
    snapshots = f"{before + 3}, {before + 1},{before},{before + 2},{before}"
    [found] = lake.tarn.get("counts", table_ids=table_id, snapshots=snapshots).ok()["tables"]
    assert picked(found["counts"], "files", "files_added", "files_removed", "inlined_rows") == [
        (0, 0, 0, 0),
        (2, 2, 0, 1),
        (1, 0, 1, 1),
        (0, 0, 1, 0),
    ]
    lake.tarn.commit({"op": "restore_table", "table": table, "to_snapshot": before + 2}).ok()
    alive, dropped, back = counts(lake, table, range(before + 2, before + 5))
    assert alive["rows"] == dropped["rows_removed"] == back["rows_added"] == back["rows"] > 1


def test_a_silent_store_is_asked_for_one_file_and_not_for_each(lake):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        lake.data_path = "s3://bucket/lake/"
        endpoint = f"http://127.0.0.1:{silent.getsockname()[1]}"
        lake.serve("--s3-endpoint", endpoint, "--s3-key-id", "k", "--s3-secret", "s", "--s3-timeout", "1")
        lake.tarn.commit(create("t"), append("t", *(imaginary(name) for name in "abcde"))).ok()
        lake.sql("UPDATE ducklake_data_file SET partial_max = 2")
        assert picked(counts(lake, "t", [1]), "files", "exact") == [(5, False)]
        silent.setblocking(False)
        asked = set()
        with contextlib.suppress(BlockingIOError):
            while True:
                with silent.accept()[0] as connection:
                    asked.add(connection.recv(4096).split()[1])
    assert len(asked - {b"/bucket/lake/.tarn-owner"}) == 1


@pytest.mark.parametrize(
    ("query", "status", "code", "message"),
    [
        ({}, 400, "invalid_request", "either table or table_ids"),
        ({"table": "a", "table_ids": "1"}, 400, "invalid_request", "either table or table_ids"),
        ({"table_ids": "1,,2"}, 400, "invalid_request", "whole numbers between commas"),
        ({"table_ids": "987654"}, 404, "table_not_found", "987654"),
        ({"table": "absent"}, 404, "table_not_found", "absent"),
        ({"table": "a", "snapshots": "987654"}, 404, "snapshot_not_found", "987654"),
    ],
)
def test_a_wrong_request_is_told_why(shared_lake, query, status, code, message):
    assert message in shared_lake.tarn.get("counts", **query).error(status, code)["message"]


def test_an_id_is_no_way_around_a_grant(lake):
    lake.serve_guarded().commit(create("open"), create("secret")).ok()
    reader = lake.caller("read table open")
    assert reader.get("counts", table_ids=lake.table_id("open")).ok()["tables"]
    reader.get("counts", table_ids=lake.table_id("secret")).error(404, "table_not_found")


def test_history_has_each_name_and_column_up_to_the_snapshot(shared_lake, table):
    lake = shared_lake
    lake.duck(f"CREATE TABLE {table} (a INT, s STRUCT(b INT))")
    first = lake.head()
    lake.duck(f"ALTER TABLE {table} ALTER a TYPE BIGINT; ALTER TABLE {table} RENAME TO {table}_new")
    now = lake.tarn.get(f"tables/{table}_new", history="TRUE").ok()["history"]
    assert now["names"] == [
        {"table": f"main.{table}", "begin_snapshot": first, "end_snapshot": first + 2},
        {"table": f"main.{table}_new", "begin_snapshot": first + 2},
    ]
    assert [(c["name"], c["type"], c.get("parent_id"), c.get("end_snapshot")) for c in now["columns"]] == [
        ("a", "int32", None, first + 1),
        ("a", "int64", None, None),
        ("s", "struct", None, None),
        ("b", "int32", 2, None),
    ]
    then = lake.tarn.get(f"tables/{table}", history="true", snapshot=first).ok()["history"]
    assert len(then["columns"]) == 3 and "end_snapshot" not in then["columns"][0] | then["names"][0]
    assert "history" not in lake.tarn.get(f"tables/{table}_new").ok()
