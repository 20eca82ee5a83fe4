"""GET tables/{name}/rows gives the rows that DuckDB sees, in their order."""

import csv
import io
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.access.test_read_log import logged
from tests.blackbox.support import create, eventually, import_files, insert, together
from tests.blackbox.values import NESTINGS, VALUES, select_values
from tests.harness.server import build_folder


def get(lake, table, **query):
    return lake.tarn.get(f"tables/{table}/rows", **query)


def rows(lake, table, **query):
    return [tuple(row.values()) for row in get(lake, table, **query).ok()["rows"]]


def test_every_snapshot_of_a_long_history_reads_as_it_did_in_duckdb(lake):
    steps = [
        "CREATE TABLE t (x SMALLINT, s VARCHAR, n STRUCT(a INT, b VARCHAR))",
        "INSERT INTO t SELECT range, 's' || range, {'a': range, 'b': 'b'} FROM range(40)",
        "INSERT INTO t SELECT range, NULL, NULL FROM range(40, 80)",
        "INSERT INTO t SELECT range, '', {'a': NULL, 'b': NULL} FROM range(80, 120)",
        "CALL ducklake_merge_adjacent_files($lake)",
        "DELETE FROM t WHERE x < 15",
        "DELETE FROM t WHERE x BETWEEN 50 AND 70",
        "DELETE FROM t WHERE x = 17",
        "INSERT INTO t VALUES (200, 'inlined', {'a': 1, 'b': 'c'}), (201, 'gone', NULL)",
        "DELETE FROM t WHERE x = 201",
        "CALL ducklake_flush_inlined_data($lake)",
        "ALTER TABLE t RENAME s TO label; ALTER TABLE t ALTER x TYPE INTEGER",
        "ALTER TABLE t ADD COLUMN added INTEGER DEFAULT 7; ALTER TABLE t DROP COLUMN n.b",
        "ALTER TABLE t ADD COLUMN n.c BOOLEAN",
        "UPDATE t SET label = 'updated' WHERE x IN (20, 110)",
    ]
    filters = {
        "true": lambda row: True,
        "x > 16 AND n.a IS NOT NULL": lambda row: row[0] > 16 and (row[2] or {}).get("a") is not None,
        "x % 3 = 2": lambda row: row[0] % 3 == 2,
    }
    expected = {}
    for step in steps:
        lake.duck(step)
        expected[lake.head()] = [sorted(filter(matches, lake.duck("FROM t"))) for matches in filters.values()]
    lake.serve()

    def read(snapshot):
        return [sorted(rows(lake, "t", snapshot=snapshot, filter=text, limit=1000)) for text in filters]

    assert together(read, expected) == list(expected.values())


def test_deletion_vectors_are_read_as_they_stood(shared_lake, table):
    duck = shared_lake.duck
    duck(f"CREATE TABLE {table} AS SELECT range::INT x FROM range(60)")
    duck(f"CALL {duck.name}.set_option('write_deletion_vectors', true, table_name => '{table}')")
    duck(f"DELETE FROM {table} WHERE x < 20")
    assert shared_lake.scan(table)["files"][0]["delete_file"]["format"] == "puffin"
    assert rows(shared_lake, table, limit=2) == [(20,), (21,)]
    assert rows(shared_lake, table, limit=2, snapshot=shared_lake.head() - 1) == [(0,), (1,)]


def test_a_value_in_a_file_is_spelt_as_the_same_inlined_value(shared_lake, table):
    """The plan spells inlined rows without DuckDB. One wide table holds every type, to keep the runs few."""
    columns = [
        f"(SELECT list({{'v': v}}) FROM (SELECT {NESTINGS} FROM {select_values(kind)}) v)[i].v AS c{number}"
        for number, kind in enumerate(VALUES)
    ]
    query = f"SELECT i::INT i, {', '.join(columns)} FROM range(1, 8) r(i)"
    shared_lake.duck(f"CREATE TABLE {table} AS {query} LIMIT 0; INSERT INTO {table} {query}")
    inlined = [tuple(row) for row in shared_lake.scan(table)["inlined"]["rows"]]
    assert len(inlined) == 7
    assert rows(shared_lake, table) == rows(shared_lake, table, filter="i + 1 > 0") == inlined
    shared_lake.job("flush", table)
    assert shared_lake.scan(table)["inlined"]["rows"] == []
    assert repr(rows(shared_lake, table)) == repr(inlined)


def test_imported_files_are_read_through_their_mappings_and_folders(shared_lake, table):
    first = shared_lake.copy(f"{table}/day=2025-01-01/a.parquet", "SELECT 1::INT x, 'a' \"Odd, name\"")
    second = shared_lake.copy(f"{table}/day=2025-01-02/b.parquet", "SELECT 'b' \"odd, name\", 2::SMALLINT x")
    shared_lake.tarn.commit(import_files(table, first, second, create=True)).ok()
    reply = get(shared_lake, table, columns=' DAY , "odd, name",x,').ok()
    assert [(column["name"], column["type"]) for column in reply["columns"]] == [
        ("day", "date"),
        ("Odd, name", "varchar"),
        ("x", "int32"),
    ]
    assert [tuple(row.values()) for row in reply["rows"]] == [("2025-01-01", "a", 1), ("2025-01-02", "b", 2)]
    assert reply["snapshot"] == shared_lake.tarn.plan({"table": table}).ok()["snapshot"]
    assert rows(shared_lake, table, columns="x", filter="dayofmonth(day) = 2") == [(2,)]


@pytest.fixture(scope="module")
def many(shared_lake):
    """The x from 0 to 299 in thirty files, but for some, and then 300 and 301 inlined."""
    for number in range(30):
        shared_lake.copy(
            f"many/{number:02}.parquet", f"SELECT range::INT x FROM range({number * 10}, {number * 10 + 10})"
        )
    shared_lake.tarn.commit(import_files("many", shared_lake.inbox / "many/*", create=True)).ok()
    shared_lake.duck("DELETE FROM many WHERE x % 7 = 0 OR x BETWEEN 20 AND 29")
    shared_lake.tarn.commit(insert("many", [300], [301])).ok()
    return [x for x in range(300) if x % 7 != 0 and not 20 <= x <= 29] + [300, 301]


@pytest.mark.parametrize(
    ("filter", "matches"), [("", lambda x: True), ("x <> 5", lambda x: x != 5), ("x % 10 = 1", lambda x: x % 10 == 1)]
)
def test_the_first_rows_come_in_order_and_say_whether_more_follow(shared_lake, many, filter, matches):
    expected = [x for x in many if matches(x)]
    for limit in (0, 9, len(expected) - 1, len(expected)):
        reply = get(shared_lake, "many", filter=filter, limit=limit).ok()
        assert ([row["x"] for row in reply["rows"]], reply["has_more"]) == (expected[:limit], limit < len(expected))


def test_the_default_limit_is_100(shared_lake, many):
    assert rows(shared_lake, "many") == [(x,) for x in many[:100]]


def test_files_past_the_limit_are_not_opened(shared_lake, table):
    paths = [shared_lake.copy(f"{table}/{n}.parquet", f"SELECT {n} x FROM range(5)") for n in range(2)]
    shared_lake.tarn.commit(import_files(table, *paths, create=True)).ok()
    Path(paths[1]).unlink()
    assert rows(shared_lake, table, limit=4) == [(0,)] * 4
    assert paths[1] in get(shared_lake, table).error(400, "invalid_file")["message"]


def test_a_filter_does_not_meet_deleted_rows(shared_lake, table):
    shared_lake.duck(f"CREATE TABLE {table} AS SELECT if(range = 3, 'three', range::VARCHAR) s FROM range(20)")
    error = get(shared_lake, table, filter="s::INT = 4").error(400, "invalid_filter")
    assert "'three'" in error["message"]
    shared_lake.duck(f"DELETE FROM {table} WHERE s = 'three'")
    assert rows(shared_lake, table, filter=f"{table}.s::INT = 4") == [("4",)]


@pytest.mark.parametrize(
    ("query", "status", "code", "words"),
    [
        ({"limit": "10001"}, 400, "invalid_request", "from 0 to 10000"),
        ({"limit": "-1"}, 400, "invalid_request", "from 0 to 10000"),
        ({"format": "xml"}, 400, "invalid_request", "json or csv"),
        ({"columns": "y"}, 400, "column_not_found", "y"),
        ({"columns": "x,X"}, 400, "invalid_request", "twice"),
        ({"filter": "y = 1"}, 400, "column_not_found", "y"),
        ({"filter": "x = "}, 400, "invalid_filter", "end"),
        ({"filter": "nonesuch(x)"}, 400, "invalid_filter", "nonesuch"),
        ({"filter": "x = 1) OR (true"}, 400, "invalid_filter", ")"),
        ({"snapshot": 99999}, 404, "snapshot_not_found", "99999"),
    ],
)
def test_a_mistake_is_named(shared_lake, many, query, status, code, words):
    assert words in get(shared_lake, "many", **query).error(status, code)["message"]


def test_a_filter_reaches_no_other_file_and_not_the_environment(shared_lake, many):
    secret = shared_lake.copy("secret.parquet", "SELECT 1 x")
    for source in (f"'{secret}'", f"read_text('{secret}')", f"glob('{shared_lake.inbox}/*')", "glob('../*')", "many"):
        get(shared_lake, "many", filter=f"x IN (SELECT count(*) FROM {source})").error(400, "invalid_filter")
    get(shared_lake, "many", filter="getenv('PATH') <> ''").error(400, "invalid_filter")


def test_a_filter_cannot_look_into_the_copy_of_a_file_or_at_settings(shared_lake, table):
    shared_lake.duck(f"""CREATE TABLE {table} AS SELECT range x, 'hidden' || range s FROM range(20);
        DELETE FROM {table} WHERE x = 3; ALTER TABLE {table} DROP COLUMN s""")
    prying = [
        "SELECT max(s) FROM '0.parquet'",
        'SELECT max(s) FROM "0".parquet',
        "SELECT max(s) FROM range(1), READ_PARQUET('*.parquet')",
        "SELECT max(s) FROM query('FROM ''0.parquet''')",
        "SELECT max(max) FROM (SUMMARIZE '0.parquet')",
        "SELECT max(setting) FROM PG_settings",
        "SELECT \"Current_Setting\"('allowed_directories')",
        "SELECT json_serialize_plan('FROM ''0.parquet''')",
    ]
    for query in prying:
        error = get(shared_lake, table, filter=f"error(({query})::TEXT)").error(400, "invalid_filter")
        assert "no file, setting" in error["message"], query
    require = [{"table": table, "no_rows_match": f"error(({prying[0]}))"}]
    error = shared_lake.tarn.commit(insert(table, [50]), require=require).error(422, "requirement_undecided")
    assert "no file, setting" in error["message"]


def test_a_subquery_may_make_its_own_rows_and_keeps_the_order(shared_lake, many):
    query = "WITH falling AS (SELECT 100000 - n FROM range(100001) r(n), unnest([1]), (VALUES (2))) FROM falling"
    assert rows(shared_lake, "many", filter=f"x IN ({query})", limit=20) == [(x,) for x in many[:20]]


@pytest.mark.parametrize("filter", ["", "x % 7 = 1"])
def test_a_damaged_page_is_the_file_s_fault(shared_lake, table, filter):
    path = Path(shared_lake.copy(f"{table}.parquet", "SELECT range x FROM range(1000)"))
    shared_lake.tarn.commit(import_files(table, path, create=True)).ok()
    path.write_bytes(b"PAR1" + bytes(100) + path.read_bytes()[104:])
    get(shared_lake, table, filter=filter).error(400, "invalid_file")


def test_a_reply_past_the_limit_is_refused(shared_lake, table):
    path = shared_lake.copy(f"{table}.parquet", "SELECT 1 x, repeat('a', 70000) s FROM range(1000)")
    shared_lake.tarn.commit(import_files(table, path, create=True)).ok()
    assert "64 MiB" in get(shared_lake, table, limit=1000).error(413, "too_large")["message"]
    assert len(rows(shared_lake, table, limit=1000, columns="x")) == 1000


def test_a_huge_file_is_copied_only_in_part_and_never_past_the_limit(shared_lake, table):
    """A hole before the footer makes the file large. The second server works on another file system, so cannot link."""
    path = Path(shared_lake.copy(f"{table}.parquet", "SELECT range::INT x FROM range(9000)", "ROW_GROUP_SIZE 2048"))
    content = path.read_bytes()
    footer_start = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
    with path.open("r+b") as file:
        file.seek(2**31)
        file.write(content[footer_start:])
    shared_lake.tarn.commit(import_files(table, path, create=True)).ok()
    assert rows(shared_lake, table, filter="x = 8000") == [(8000,)]
    assert "2048 MiB" in get(shared_lake, table, filter="x + 1 = 8001").error(413, "too_large")["message"]
    with tempfile.TemporaryDirectory(dir="/dev/shm") as elsewhere:
        server = shared_lake.replica("--work-dir", elsewhere)
        for limit in (2047, 2048, 2049):
            assert [row["x"] for row in server.get(f"tables/{table}/rows", limit=limit).ok()["rows"]] == [*range(limit)]


def test_a_filter_cannot_take_more_memory_than_a_job(shared_lake, many):
    server, filter = shared_lake.replica("--job-memory", "128MB"), "repeat(x::TEXT, 20000000) < ''"
    assert "MiB of memory" in server.get("tables/many/rows", filter=filter).error(413, "too_large")["message"]
    reply = server.commit(insert("many", [302]), require=[{"table": "many", "no_rows_match": filter}])
    assert "MiB of memory" in reply.error(422, "requirement_undecided")["message"]


def test_a_filter_cannot_fill_the_disk(shared_lake, many):
    filter = "x = (SELECT max(n) FROM (SELECT row_number() OVER (ORDER BY hash(range)) n FROM range(10000000000)))"
    reply = shared_lake.replica("--job-memory", "128MB").get("tables/many/rows", filter=filter)
    assert "offload" in reply.error(413, "too_large")["message"]


def test_a_caller_gets_three_of_the_four_places(lake):
    """The program stands in for a slow DuckDB: it signs in, and starts the real one once the gate is open."""
    lake.duck("CREATE TABLE t AS SELECT range::INT x FROM range(20)")
    started, gate, program = (lake.folder / name for name in ("started", "gate", "slow-duckdb"))
    started.mkdir()
    program.write_text(f"""#!/bin/sh
        touch {started}/$$
        until [ -e {gate} ]; do sleep 0.05; done
        exec {build_folder() / "duckdb"} "$@"
        """)
    program.chmod(0o755)
    lake.serve_guarded("--duckdb", program)
    callers = [lake.caller("read table t", name=name) for name in ("first", "second")]
    with ThreadPoolExecutor(8) as pool:
        replies, counts = [], []
        try:
            for caller, places in zip(callers, (3, 4), strict=True):
                replies += [pool.submit(caller.get, "tables/t/rows", limit=1) for _ in range(4)]
                eventually(lambda places=places: len(list(started.iterdir())) >= places)
                time.sleep(0.3)
                counts.append(len(list(started.iterdir())))
        finally:
            gate.touch()
    assert counts == [3, 4]
    assert [reply.result().ok()["rows"] for reply in replies] == [[{"x": 0}]] * 8


def test_text_in_csv_is_no_formula_and_null_is_not_the_empty_text(shared_lake, table):
    formulas = ["=1+1", "+1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", " =1", "\n=1", "\uff1d1"]
    texts = ['say "a, b"\nnow', "007", "é", "a-b"]
    columns = {"=cmd": "varchar", "n": "int64", "d": "decimal(4,2)", "l": "int32[]"}
    given = [[text, -5, "-0.25", [-1, None]] for text in formulas + texts] + [["", *[None] * 3], [None] * 4]
    shared_lake.tarn.commit(create(table, columns), insert(table, *given)).ok()
    reply = get(shared_lake, table, format="CSV")
    assert reply.headers.get_content_type() == "text/csv"
    assert (reply.headers["Has-More"], reply.headers["Snapshot-Id"]) == ("false", str(shared_lake.head()))
    header, *lines = csv.reader(io.StringIO(reply.body.decode(), newline=""))
    assert header == ["'=cmd", "n", "d", "l"]
    assert lines[:-2] == [[text, "-5", "-0.25", "[-1,null]"] for text in [f"'{text}" for text in formulas] + texts]
    assert reply.body.endswith(b'\n"",,,\n,,,\n')


@pytest.mark.parametrize(
    ("accept", "kind"),
    [
        ("text/csv", "text/csv"),
        ("application/json;q=0.5, Text/CSV; charset=utf-8", "text/csv"),
        ("text/csv;q=0.1, application/json", "application/json"),
        ("*/*", "application/json"),
    ],
)
def test_accept_chooses_the_format(shared_lake, many, accept, kind):
    reply = shared_lake.tarn.request("GET", "tables/many/rows?filter=x%3E300", headers={"Accept": accept})
    assert (reply.status, reply.headers.get_content_type()) == (200, kind)


def test_a_read_only_lake_serves_rows(shared_lake, many):
    assert shared_lake.replica("--read-only").get("tables/many/rows", limit=1).ok()["rows"] == [{"x": 1}]


def test_inlined_rows_need_no_duckdb(shared_lake, many):
    server = shared_lake.replica("--duckdb", shared_lake.folder / "absent")
    assert server.get("tables/many/rows", filter="x >= 300").ok()["rows"] == [{"x": 300}, {"x": 301}]
    assert "--duckdb" in server.get("tables/many/rows").error(400, "unsupported")["message"]


def test_a_reader_needs_a_grant_is_audited_and_follows_no_link(lake):
    lake.duck("CREATE TABLE mine AS SELECT 1 x FROM range(20); CREATE TABLE other AS SELECT 2 x FROM range(20)")
    work = lake.folder / "work"
    work.mkdir()
    admin = lake.serve_guarded("--audit-reads", "--log-format", "json", "--work-dir", work)
    writer = lake.caller("write table mine", name="etl")
    assert writer.get("tables/mine/rows", limit=1, filter="x <> 918273").ok()["rows"] == [{"x": 1}]
    writer.get("tables/other/rows").error(404, "table_not_found")
    own, foreign = (Path(lake.scan(name)["files"][0]["path"]) for name in ("mine", "other"))
    assert (list(work.iterdir()), os.stat(own).st_nlink) == ([], 1)
    own.unlink()
    own.symlink_to(foreign)
    writer.get("tables/mine/rows").error(403, "forbidden")
    assert logged(admin, "audit read", "caller", "table")[0] == ("token:etl", "main.mine")
    assert "918273" not in admin.stderr
