"""Format 1.1. DuckDB 1.5 cannot write it, so these lakes are brought there by SQL taken from the specification."""

from datetime import date, datetime
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.blackbox.deletion_vectors import puffin, run_vector
from tests.blackbox.support import (
    append,
    await_blocked_writer,
    create,
    describe,
    duckdb_cursor,
    imaginary,
    import_files,
    insert,
    singles,
    together,
)

MIGRATION = """
    ALTER TABLE ducklake_schema ADD COLUMN parent_schema_id BIGINT;
    ALTER TABLE ducklake_data_file ADD COLUMN row_group_count BIGINT;
    ALTER TABLE ducklake_delete_file ADD COLUMN row_group_count BIGINT;
    ALTER TABLE ducklake_file_column_stats ADD COLUMN min_is_exact BOOLEAN, ADD COLUMN max_is_exact BOOLEAN;
    ALTER TABLE ducklake_table_column_stats ADD COLUMN min_is_exact BOOLEAN, ADD COLUMN max_is_exact BOOLEAN;
    CREATE TABLE ducklake_view_column_tag (
        view_id BIGINT, column_name VARCHAR, begin_snapshot BIGINT, end_snapshot BIGINT, key VARCHAR, value VARCHAR);
    UPDATE ducklake_metadata SET value = '1.1' WHERE key = 'version'"""
FIRST_FIELD = {"PARQUET:field_id": "1"}
NO_KEYS = "010000"
# {"a": [true, "hi"]}, by Parquet's variant encoding.
OBJECT = "01010001" + "61" + "0201000009" + "0302000104" + "04" + "096869"


def run_migration(connection):
    for (table,) in connection.execute("SELECT table_name FROM ducklake_inlined_data_tables").fetchall():
        for column in ("row_id", "begin_snapshot", "end_snapshot"):
            connection.execute(f"ALTER TABLE {table} RENAME {column} TO _ducklake_{column}")
    connection.execute(MIGRATION)


def migrate(lake):
    with lake.database.connect(autocommit=False) as connection:
        run_migration(connection)


@pytest.fixture(scope="module")
def modern(new_lake):
    with new_lake() as created:
        created.serve("--format-version", "1.1")
        yield created


def create_schema(name):
    return {"op": "create_schema", "schema": name}


def inlined_table(lake, table):
    query = "SELECT table_name FROM ducklake_inlined_data_tables WHERE table_id = %s ORDER BY schema_version"
    return lake.sql(query, [lake.table_id(table)])[-1][0]


def layout(lake, pattern):
    return lake.sql(
        """SELECT table_name, column_name, data_type, is_nullable FROM information_schema.columns
           WHERE table_name LIKE %s ORDER BY table_name, ordinal_position""",
        [pattern],
    )


def bounds(lake, level, table):
    query = f"""SELECT min_value, max_value, min_is_exact, max_is_exact FROM ducklake_{level}_column_stats
                WHERE table_id = %s ORDER BY 1, 2"""
    return lake.sql(query, [lake.table_id(table)])


def exact(name, low, high):
    file = imaginary(name, low, high)
    file["stats"]["x"]["exact"] = True
    return file


def test_a_new_lake_has_the_tables_of_a_migrated_one(lake, new_lake):
    lake.duck("SELECT 1")
    migrate(lake)
    with new_lake() as created:
        assert created.serve("--format-version", "1.1").get("/v1/lakes/default").ok()["format"] == "1.1"
        assert layout(created, "ducklake%") == layout(lake, "ducklake%")


@pytest.mark.parametrize(
    "operations",
    [
        [create_schema("main.inner")],
        [create("t", {"x": "null"})],
        [create("t", {"x": "date"}, partition_by=["epoch_day(x)"])],
        [create("t", {"x": "variant[]"}), insert("t", [None])],
        [create("t", {"x": "time_ns"}), insert("t", [None])],
        [create("t", {"row_id": "int64"}), insert("t", [1])],
    ],
)
def test_format_1_0_refuses_what_came_with_1_1(shared_lake, operations):
    shared_lake.tarn.commit(*operations).error(400, "unsupported")


# ---- Migration ----


def test_a_lake_migrated_under_a_running_server_keeps_working(lake):
    lake.duck("CREATE TABLE t AS SELECT range AS x FROM range(20); INSERT INTO t VALUES (20), (21)")
    lake.tarn.commit(insert("t", [22]), append("t", lake.write("a", [23]))).ok()
    before = lake.head()
    assert lake.read("t") == singles(range(24))
    migrate(lake)
    lake.tarn.commit(insert("t", [24]), append("t", lake.write("b", [25]))).ok()
    lake.tarn.commit({"op": "delete_rows", "table": "t", "row_ids": [20]}, base_snapshot=lake.head()).ok()
    lake.tarn.commit(create_schema("main.inner"), create("main.inner.u"), insert("main.inner.u", [1])).ok()
    assert lake.tarn.get("/v1/lakes/default").ok()["format"] == "1.1"
    assert lake.read("t") == singles(set(range(26)) - {20})
    assert lake.read("t", snapshot=before) == singles(range(24))
    assert lake.read("main.inner.u") == [(1,)]


def test_a_commit_that_a_migration_overtakes_writes_the_new_format(lake):
    lake.tarn.commit(create("t")).ok()
    with lake.database.connect(autocommit=False) as connection:
        connection.execute("UPDATE ducklake_metadata SET value = '1.1' WHERE key = 'version'")

        def finish_migration():
            await_blocked_writer(lake)
            connection.execute("ALTER TABLE ducklake_table_column_stats ADD min_is_exact bool, ADD max_is_exact bool")
            connection.execute("ALTER TABLE ducklake_schema ADD parent_schema_id bigint")
            connection.commit()

        together(lambda step: step(), [lambda: lake.tarn.commit(insert("t", [1])).ok(), finish_migration])
    assert lake.sql(f"SELECT _ducklake_row_id, x FROM {inlined_table(lake, 't')}") == [(0, 1)]


def test_bounds_that_a_migration_cleared_do_not_come_back(lake):
    lake.tarn.commit(create("t")).ok()
    for value in (1, 2):
        lake.tarn.commit(insert("t", [value])).ok()
    migrate(lake)
    lake.sql("UPDATE ducklake_table_column_stats SET min_value = NULL, max_value = NULL")
    lake.tarn.commit(insert("t", [3])).ok()
    assert bounds(lake, "table", "t") == []


@pytest.mark.parametrize("version", ["1.1-dev1", "1.2"])
def test_an_unknown_version_is_neither_read_nor_written(lake, version):
    lake.tarn.commit(create("t"), insert("t", [1])).ok()
    lake.sql("UPDATE ducklake_metadata SET value = %s WHERE key = 'version'", [version])
    with lake.unchanged():
        for reply in (lake.tarn.plan({"table": "t"}), lake.tarn.commit(insert("t", [2]))):
            assert version in reply.error(400, "unsupported")["message"]


def test_expiry_that_keeps_the_change_log_is_noticed(lake):
    lake.serve("--format-version", "1.1")
    lake.tarn.commit(create("t")).ok()
    first = lake.tarn.commit(append("t", lake.write("a", [1]), lake.write("b", [2]))).ok()
    base, file_id = first["snapshot"]["id"], first["results"][0]["first_file_id"]
    assert lake.read("t") == singles([1, 2])
    lake.replica().commit({"op": "drop_files", "table": "t", "file_ids": [file_id]}, base_snapshot=base).ok()
    lake.sql(f"DELETE FROM ducklake_snapshot WHERE snapshot_id <= {base}")
    lake.sql(f"DELETE FROM ducklake_data_file WHERE data_file_id = {file_id}")
    assert lake.read("t") == [(2,)]
    lake.tarn.plan({"table": "t"}, snapshot=base).error(410, "snapshot_expired")
    assert [snapshot["id"] for snapshot in lake.tarn.get("snapshots").ok()["snapshots"]] == [base + 1]


# ---- Nested schemas ----


def test_a_nested_schema_is_stored_as_the_specification_says(modern):
    reply = modern.tarn.commit(create_schema("sales"), create_schema("SALES.europe"), create("sales.europe.orders"))
    outer, inner, _ = reply.ok()["results"]
    [(name, parent, uuid, path)] = modern.sql(
        "SELECT schema_name, parent_schema_id, schema_uuid::text, path FROM ducklake_schema WHERE schema_id = %s",
        [inner["schema_id"]],
    )
    assert (name, parent, path) == ("europe", outer["schema_id"], f"{uuid}/")
    assert modern.sql("SELECT changes_made FROM ducklake_snapshot_changes ORDER BY snapshot_id DESC LIMIT 1") == [
        ('created_schema:"sales",created_schema:"sales"."europe",created_table:"sales"."europe"."orders"',)
    ]
    found = modern.tarn.get("tables/sales.europe.orders").ok()
    assert (found["table"], found["path"]) == ("sales.europe.orders", f"{modern.data_path}{uuid}/orders/")
    assert [item["name"] for item in modern.tarn.get("schemas", schema="sales").ok()["schemas"]] == [
        "sales",
        "sales.europe",
    ]
    assert modern.tarn.get("tables", schema="sales").ok()["tables"] == []
    [created] = modern.tarn.get("snapshots", table="sales.europe.orders").ok()["snapshots"]
    assert {"kind": "created_table", "schema": "sales.europe", "name": "orders"} in created["changes"]


def test_one_name_means_different_schemas_in_different_parents(modern):
    names = ["a", "b", "a.b", '"a.b"', "a.b.b"]
    modern.tarn.commit(*map(create_schema, names)).ok()
    for number, name in enumerate(names):
        modern.tarn.commit(create(f"{name}.t"), insert(f"{name}.t", [number])).ok()
    assert [modern.read(f"{name}.t") for name in names] == [[(number,)] for number in range(len(names))]
    modern.tarn.commit(create_schema("A.B")).error(409, "already_exists")
    modern.tarn.commit(create_schema("b.a.c")).error(404, "schema_not_found")


def test_a_schema_outlives_those_inside_it(modern):
    outer, inner = ({"op": "drop_schema", "schema": name} for name in ("up", "up.down"))
    modern.tarn.commit(create_schema("up"), create_schema("up.down")).ok()
    base = modern.head()
    assert "schema up.down" in modern.tarn.commit(outer).error(400, "invalid_request")["message"]
    modern.tarn.commit(inner, outer).ok()
    modern.tarn.commit(create_schema("up.late"), base_snapshot=base).error(409, "conflict")


# ---- Statistics and partitions ----


def test_bounds_are_flagged_exact_only_when_they_are(modern, table):
    modern.tarn.commit(create(table), append(table, exact("a", 3, 5)), insert(table, [9])).ok()
    modern.tarn.commit(append(table, imaginary("b", 4, 6)), insert(table, [1])).ok()
    assert bounds(modern, "file", table) == [("3", "5", True, True), ("4", "6", False, False)]
    assert bounds(modern, "table", table) == [("1", "9", True, True)]
    modern.tarn.commit(append(table, imaginary("c", 0, 6))).ok()
    assert bounds(modern, "table", table) == []


def test_a_cut_string_is_not_an_exact_bound(modern, table):
    path = modern.inbox / f"{table}.parquet"
    pq.write_table(pa.table({"x": ["a", "z" * 300]}), path)
    modern.tarn.commit(import_files(table, path, create=True)).ok()
    [(_, high, _, high_is_exact)] = bounds(modern, "file", table)
    assert high > "z" * 300
    assert high_is_exact is False
    assert bounds(modern, "table", table) == []


def test_an_inexact_bound_stays_inexact_when_the_other_moves(modern, table):
    modern.replica().commit(create(table, {"x": "varchar"}), insert(table, ["m"])).ok()
    modern.sql(
        "UPDATE ducklake_table_column_stats SET max_value = 'n', max_is_exact = false WHERE table_id = %s",
        [modern.table_id(table)],
    )
    modern.tarn.commit(insert(table, ["a"])).ok()
    assert bounds(modern, "table", table) == [("a", "n", True, False)]


@pytest.mark.parametrize(
    ("transform", "before_1970", "in_2020"),
    [("epoch_year", -1, 50), ("epoch_month", -1, 600), ("epoch_day", -1, 18276), ("epoch_hour", -1, 438636)],
)
def test_epoch_partitions_prune(modern, table, transform, before_1970, in_2020):
    files = [imaginary("old", partition_values=[before_1970]), imaginary("new", partition_values=[in_2020])]
    modern.tarn.commit(create(table, {"x": "timestamp"}, partition_by=[f"{transform}(x)"]), append(table, *files)).ok()
    assert modern.planned(table, "x = '1969-12-31 23:59:59'") == ["old"]
    assert modern.planned(table, "x >= '2020-01-15 12:30:00'") == ["new"]
    assert modern.planned(table, "x BETWEEN '1970-01-01' AND '2019-12-31'") == []


# ---- Inlined rows and types ----


def test_inlined_tables_have_the_specified_columns(modern, table):
    columns = {"row_id": "null", "begin_snapshot": "variant", "end_snapshot": "time_ns", "l": "variant[]"}
    row = [None, OBJECT, "12:30:00.123456789", [f"{NO_KEYS}0C2A", None]]
    modern.tarn.commit(create(table, columns), insert(table, row)).ok()
    name = inlined_table(modern, table)
    assert [column[1:3] for column in layout(modern, name)] == [
        ("_ducklake_row_id", "bigint"),
        ("_ducklake_begin_snapshot", "bigint"),
        ("_ducklake_end_snapshot", "bigint"),
        ("row_id", "integer"),
        ("begin_snapshot", "bytea"),
        ("end_snapshot", "character varying"),
        ("l", "character varying"),
    ]
    [(variant, nested)] = modern.sql(f"SELECT begin_snapshot, l FROM {name}")
    assert variant == bytes.fromhex(OBJECT)
    assert modern.scan(table)["inlined"]["rows"] == [row]
    assert modern.scan(table)["columns"][0]["type"] == "null"
    assert as_duckdb_reads(nested, "?::BLOB[]") == [bytes.fromhex(row[3][0]), None]


def as_duckdb_reads(value, expression):
    with duckdb_cursor() as cursor:
        return cursor.execute(f"SELECT {expression}", [value]).fetchone()[0]


def decode_variant(text):
    return as_duckdb_reads(bytes.fromhex(text), "variant_bytes_to_variant(?)")


def test_a_damaged_variant_is_refused(modern, table):
    modern.tarn.commit(create(table, {"x": "variant"})).ok()
    assert decode_variant(OBJECT) == {"a": [True, "hi"]}
    cut = [OBJECT[:size] for size in range(0, len(OBJECT), 2)]
    unknown_key, shared_bytes = NO_KEYS + "020100000104", NO_KEYS + "030200000104"
    for text in [*cut, OBJECT + "00", unknown_key, shared_bytes, NO_KEYS + "FC", NO_KEYS + "05FF", "hello"]:
        modern.tarn.commit(insert(table, [text])).error(400, "schema_mismatch")


def test_a_variant_cannot_be_given_a_default(modern, table):
    operation = create(table) | {"columns": [{"name": "x", "type": "variant", "default": OBJECT}]}
    modern.tarn.commit(operation).error(400, "unsupported")


def promote(lake, table, kind):
    """Changes the type of column x, as an outside writer would."""
    table_id, snapshot = lake.table_id(table), lake.head() + 1
    lake.sql(f"""
        INSERT INTO ducklake_snapshot SELECT {snapshot}, now(), schema_version + 1, next_catalog_id, next_file_id
        FROM ducklake_snapshot WHERE snapshot_id = {snapshot - 1};
        INSERT INTO ducklake_snapshot_changes VALUES ({snapshot}, 'altered_table:{table_id}');
        INSERT INTO ducklake_schema_versions SELECT {snapshot}, max(schema_version), {table_id} FROM ducklake_snapshot;
        UPDATE ducklake_column SET end_snapshot = {snapshot} WHERE table_id = {table_id} AND column_name = 'x';
        INSERT INTO ducklake_column VALUES (1, {snapshot}, NULL, {table_id}, 1, 'x', '{kind}', NULL, 'NULL', true)""")


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("boolean", False),
        ("int16", -2),
        ("uint32", 2**32 - 1),
        ("uint64", 2**64 - 1),
        ("float32", 0.5),
        ("float64", 0.1),
        ("decimal(9,2)", Decimal("-1.25")),
        ("date", date(1969, 12, 31)),
        ("timestamp", datetime(2020, 1, 15, 12, 30)),
        ("uuid", UUID("550e8400-e29b-41d4-a716-446655440000")),
        ("varchar", "é" * 40),
    ],
)
def test_an_inlined_value_promoted_to_variant_is_one_that_duckdb_decodes(modern, table, kind, value):
    modern.tarn.commit(create(table, {"x": kind}), insert(table, [str(value)])).ok()
    promote(modern, table, "variant")
    [[text]] = modern.scan(table)["inlined"]["rows"]
    assert decode_variant(text) == value


@pytest.mark.parametrize("spelling", ["null", '"NULL"'])
def test_a_null_column_holds_only_null_until_it_is_promoted(modern, table, spelling):
    path = modern.inbox / f"{table}.parquet"
    pq.write_table(pa.table([pa.nulls(1)], pa.schema([pa.field("x", pa.null(), metadata=FIRST_FIELD)])), path)
    modern.tarn.commit(create(table, {"x": spelling}), insert(table, [None]), append(table, describe(path))).ok()
    modern.tarn.commit(insert(table, [1])).error(400, "schema_mismatch")
    assert modern.read(table, filter="x IS NULL") == [(None,), (None,)]
    promote(modern, table, "varchar")
    modern.tarn.commit(insert(table, ["a"])).ok()
    assert modern.read(table) == singles(["a", None, None])


def test_timestamptz_ns_is_inlined_in_utc_and_loses_its_table_bounds(modern, table):
    modern.tarn.commit(create(table, {"x": "null"})).ok()
    promote(modern, table, "timestamptz_ns")
    table_id, old = modern.table_id(table), "2000-01-01 00:00:00+00"
    modern.sql(f"""
        INSERT INTO ducklake_table_stats VALUES ({table_id}, 1, 1, 0);
        INSERT INTO ducklake_table_column_stats
        VALUES ({table_id}, 1, false, NULL, '{old}', '{old}', NULL, true, true)""")
    modern.tarn.commit(insert(table, ["soon"])).error(400, "schema_mismatch")
    modern.tarn.commit(insert(table, ["2024-01-15T14:30:00.123456789+02:00"])).ok()
    assert modern.scan(table)["inlined"]["rows"] == [["2024-01-15 12:30:00.123456789+00"]]
    assert bounds(modern, "table", table) == []


# ---- Views and deletion vectors ----


def test_a_view_shows_the_column_comments_of_its_snapshot(lake):
    lake.duck("CREATE VIEW v (x, y) AS SELECT 1 AS a, 2 AS b; CREATE SCHEMA one; CREATE SCHEMA two")
    migrate(lake)
    lake.sql("""
        INSERT INTO ducklake_view_column_tag VALUES
        (1, 'a', 2, 3, 'comment', 'old'), (1, 'a', 3, NULL, 'comment', 'new'), (1, 'b', 2, NULL, 'comment', NULL),
        (1, 'b', 2, NULL, 'owner', 'etl')""")
    found = [lake.tarn.get("views/v", snapshot=snapshot).ok().get("column_comments") for snapshot in (1, 2, 3)]
    assert found == [None, {"a": "old"}, {"a": "new"}]


def test_one_puffin_file_serves_each_of_its_snapshots(lake):
    lake.duck("CREATE TABLE t AS SELECT range AS x FROM range(20); CREATE SCHEMA one; CREATE SCHEMA two")
    migrate(lake)
    path = lake.inbox / "deletes.puffin"
    path.write_bytes(puffin({2: run_vector(0, 2), 3: run_vector(0, 7)}))
    lake.sql(
        "INSERT INTO ducklake_delete_file VALUES (1, 1, 2, NULL, 0, %s, false, 'puffin', 7, %s, NULL, NULL, 3, NULL)",
        [str(path), path.stat().st_size],
    )
    assert [lake.read("t", snapshot=n) for n in (1, 2, 3)] == [singles(range(first, 20)) for first in (0, 2, 7)]
