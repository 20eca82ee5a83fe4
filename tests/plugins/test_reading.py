"""The reader's rules, on lakes that DuckDB and other writers made."""

import random
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.blackbox.support import append, describe, import_files, ordered, singles
from tests.blackbox.values import as_text
from tests.harness.duck import load_extension


def assert_history_matches(lake, sql, table, first):
    for snapshot in range(first, lake.head() + 1):
        expected = lake.duck.rows(table, snapshot)
        assert sql.rows(table, snapshot) == expected
        assert sql(f"SELECT count(*) FROM {table} FOR VERSION AS OF {snapshot}") == [(len(expected),)]


def test_columns_follow_their_ids_through_renames_drops_and_widening(lake, sql, table):
    lake.duck(f"CREATE TABLE {table} AS SELECT i::TINYINT AS a, i::FLOAT AS b, 'x' || i AS c FROM range(20) t(i)")
    first = lake.head()
    for change in ("RENAME a TO d", "RENAME c TO a", "ALTER d TYPE BIGINT", "ALTER b TYPE DOUBLE", "DROP a"):
        lake.duck(f"ALTER TABLE {table} {change}")
    lake.duck(f"ALTER TABLE {table} ADD a TEXT DEFAULT 'new'; INSERT INTO {table} VALUES (1e12, 0.1, NULL)")
    assert_history_matches(lake, sql, table, first)
    assert sql(f"SELECT count(*) FROM {table} WHERE d < 5 AND a = 'new'") == [(5,)]
    assert sql(f"SELECT count(*) FROM {table} WHERE d < 1099511627777") == [(21,)]


def test_fields_follow_their_ids_inside_structs_lists_and_maps(lake, sql, table):
    lake.duck(f"""
        CREATE TABLE {table}_source AS
        SELECT i, if(i % 5 = 0, NULL, s) AS s, [s, NULL] AS l, MAP {{'k': s}} AS m,
               if(i % 2 = 0, {{'only': i}}, NULL) AS o
        FROM (SELECT i, {{'a': i::INT, 'b': 'x' || i}} AS s FROM range(20) t(i));
        ALTER TABLE {table}_source ADD o.later INT; ALTER TABLE {table}_source DROP o.only""")
    for path in ("s", "l.element", "m.value"):
        lake.tarn.commit(
            {"op": "rename_column", "table": f"{table}_source", "column": f"{path}.a", "to": "c"},
            {"op": "alter_column", "table": f"{table}_source", "column": f"{path}.c", "type": "int64"},
            {"op": "add_column", "table": f"{table}_source", "column": f"{path}.a", "type": "int32", "default": 7},
        ).ok()
    lake.duck(f"DELETE FROM {table}_source WHERE i IN (1, 19); CREATE TABLE {table} AS FROM {table}_source LIMIT 0")
    sql(f"INSERT INTO {table} SELECT * FROM {table}_source")
    assert as_text(lake, table) == as_text(lake, f"{table}_source")
    for name in (table, f"{table}_source"):
        query = f"SELECT s.a, s.c, o IS NULL FROM {name} WHERE s.c > 12 OR s IS NULL"
        assert ordered(sql(query)) == ordered(lake.duck(query))


@pytest.mark.parametrize("vectors", [False, True], ids=["parquet", "puffin"])
def test_deletes_show_at_their_own_snapshots_across_batches_and_row_groups(lake, sql, table, vectors):
    lake.duck(f"""
        CREATE TABLE {table} (x BIGINT, s STRUCT(t TEXT));
        CALL ducklake_set_option($lake, 'write_deletion_vectors', {vectors}, table_name => '{table}');
        CALL ducklake_set_option($lake, 'parquet_row_group_size', 10240, table_name => '{table}');
        INSERT INTO {table} SELECT i, {{'t': i::TEXT}} FROM range(80000) t(i)""")
    first = lake.head()
    for condition in ("x % 1000 = 0", "x BETWEEN 4000 AND 20000", "x % 2 = 1 AND x > 65000", "x IN (1, 79998)"):
        lake.duck(f"DELETE FROM {table} WHERE {condition}")
    [file] = lake.scan(table)["files"]
    assert (file["delete_file"]["format"], file["deleted_positions"]) == (
        "puffin" if vectors else "parquet",
        [1, 79998],
    )
    for snapshot in range(first, lake.head() + 1):
        for condition in ("true", "x BETWEEN 64000 AND 66000"):
            query = f"SELECT count(*), sum(x), sum(CAST(s.t AS BIGINT)) FROM {table} {{}} WHERE {condition}"
            assert sql(query.format(f"FOR VERSION AS OF {snapshot}")) == lake.duck(
                query.format(f"AT (VERSION => {snapshot})")
            )


def test_a_merged_file_hides_the_rows_of_later_snapshots(lake, sql, table):
    lake.duck(f"CREATE TABLE {table} AS FROM range(20)")
    first = lake.head()
    lake.duck(
        f"INSERT INTO {table} FROM range(20, 40); INSERT INTO {table} VALUES (40); INSERT INTO {table} VALUES (41)"
    )
    lake.job("flush", table)
    lake.job("compact", table)
    assert [file.get("partial") for file in lake.scan(table, snapshot=first)["files"]] == [True]
    assert_history_matches(lake, sql, table, first)


def test_imported_files_are_read_through_their_mapping_and_their_path(lake, sql, table):
    for day, rows in (("a%2Fb", "1, [1, 2]"), ("__HIVE_DEFAULT_PARTITION__", "2, []::INT[]")):
        lake.copy(f"{table}/day={day}/100% #1+?.parquet", f'SELECT [l] AS "L", x AS "X" FROM (VALUES ({rows})) t(x, l)')
    lake.duck(f"CREATE TABLE {table} (x BIGINT, day TEXT, l INT[][])")
    lake.tarn.commit(import_files(table, f"{lake.inbox}/{table}/*/*.parquet")).ok()
    lake.duck(f"ALTER TABLE {table} RENAME x TO y")
    assert sql.rows(table) == [(1, "a/b", [[1, 2]]), (2, None, [[]])]


def test_a_file_with_neither_field_ids_nor_a_mapping_is_read_by_position(lake, sql, table):
    lake.duck(f"CREATE TABLE {table} (gone INT, a INT, b INT); ALTER TABLE {table} DROP gone")
    lake.tarn.commit(append(table, describe(lake.copy(f"{table}.parquet", "SELECT 1 AS a, 2 AS b")))).ok()
    lake.duck(f"ALTER TABLE {table} RENAME b TO c; ALTER TABLE {table} ADD d INT DEFAULT 4")
    assert sql.rows(table) == lake.duck.rows(table) == [(1, 2, 4)]
    assert sql(f"SELECT c FROM {table} WHERE c = 2") == [(2,)]


@pytest.mark.parametrize(
    ("columns", "query"), [("a INT, b INT", "SELECT 2 AS b, 1 AS a"), ("s STRUCT(a INT)", "SELECT {'a': 1} AS s")]
)
def test_a_file_without_field_ids_that_positions_would_misread_is_refused(lake, sql, table, columns, query):
    lake.duck(f"CREATE TABLE {table} ({columns})")
    lake.tarn.commit(append(table, describe(lake.copy(f"{table}.parquet", query)))).ok()
    sql.refuses(f"SELECT * FROM {table}", f"{table}.parquet: it has no field ids.*import_files")


def test_the_timestamps_of_other_writers_are_widened(lake, sql, table):
    moments = pa.array([-1000, 1_700_000_000_000], pa.timestamp("ms"))
    pq.write_table(
        pa.table({"t": moments}), lake.inbox / f"{table}_int96.parquet", use_deprecated_int96_timestamps=True
    )
    pq.write_table(pa.table({"t": moments}), lake.inbox / f"{table}_millis.parquet")
    lake.duck(f"CREATE TABLE {table} (t TIMESTAMP)")
    lake.tarn.commit(import_files(table, f"{lake.inbox}/{table}_*.parquet")).ok()
    assert ordered(sql(f"SELECT year(t), second(t) FROM {table}")) == [(1969, 59)] * 2 + [(2023, 20)] * 2


def test_filters_keep_the_rows_that_duckdb_keeps(lake, sql, table):
    chance = random.Random(7)
    lake.duck(f"""
        CREATE TABLE {table} (i INT, u UTINYINT, d DECIMAL(9,2), s TEXT, day DATE);
        CALL ducklake_set_option($lake, 'parquet_row_group_size', 2048, table_name => '{table}')""")
    for start, end in ((0, 5000), (5000, 10000), (10000, 10005)):
        lake.duck(f"""
            INSERT INTO {table} SELECT if(n % 97 = 0, NULL, n), n // 40, n / 100, if(n < 2500, NULL, 'é' || n // 1000),
                                       DATE '2024-01-01' + (n // 500)::INT FROM range({start}, {end}) t(n)""")
    lake.duck(f"DELETE FROM {table} WHERE i % 7 = 0")
    constants = {
        "i": lambda: chance.randrange(10010),
        "u": lambda: chance.randrange(-20, 300),
        "d": lambda: f"{chance.randrange(10010) / 100:.3f}",
        "s": lambda: f"'é{chance.randrange(11)}'",
        "day": lambda: f"DATE '2024-01-{chance.randrange(1, 25):02}'",
    }

    def condition(depth):
        if depth and chance.random() < 0.7:
            both = chance.choice([" AND ", " OR "]).join([condition(depth - 1), condition(depth - 1)])
            return f"{chance.choice(['', 'NOT '])}({both})"
        name, constant = chance.choice(list(constants.items()))
        operator = chance.choice(["=", "<>", "<", "<=", ">", ">=", "IS NOT DISTINCT FROM"])
        tests = [f"{operator} {constant()}"] * 4 + [
            "IS NULL",
            f"IN ({constant()}, {constant()})",
            f"NOT IN ({constant()}, NULL)",
        ]
        return f"({name} {chance.choice(tests)})"

    for test in ["s LIKE 'é1%'", *(condition(2) for _ in range(30))]:
        query = f"SELECT count(*), sum(i) FROM {table} WHERE {test}"
        assert sql(query) == lake.duck(query), test


def test_a_scan_is_one_plan_and_opens_only_the_files_that_may_match(engine, lake, proxy, table):
    lake.duck(f"CREATE TABLE {table} AS SELECT range AS x FROM range(20); INSERT INTO {table} FROM range(20, 40)")
    Path(lake.scan(table, "x < 20")["files"][0]["path"]).unlink()
    sql = engine.connect(proxy.url)
    assert ordered(sql(f"SELECT x FROM {table} WHERE x >= 38")) == singles([38, 39])
    assert sum(path.endswith("/plan") for path in proxy.paths) == 1
    sql.refuses(f"SELECT x FROM {table}", f"cannot read .*/{table}/ducklake-")


def test_a_file_with_other_rows_than_the_catalog_says_is_an_error(lake, sql, table):
    lake.duck(f"CREATE TABLE {table} (x BIGINT)")
    lake.tarn.commit(
        {"op": "append_files", "table": table, "files": [lake.write(table, range(5)) | {"record_count": 6}]}
    ).ok()
    sql.refuses(f"SELECT x FROM {table}", "it has 5 rows, but the catalog says 6")


def test_time_travel_takes_an_id_a_tag_and_a_timestamp(lake, sql, table):
    lake.duck(f"CREATE TABLE {table} AS SELECT 1 AS x")
    first = lake.tarn.commit({"op": "create_tag", "tag": table}).ok()["snapshot"]
    lake.duck(f"ALTER TABLE {table} ADD y INT; INSERT INTO {table} VALUES (2, 2)")
    moment = first["time"].removesuffix("+00")
    for point in (
        f"VERSION AS OF {first['id']}",
        f"VERSION AS OF '{table}'",
        f"TIMESTAMP AS OF TIMESTAMP '{moment} UTC'",
    ):
        assert sql(f"SELECT * FROM {table} FOR {point}") == [(1,)]
    sql.refuses(f"SELECT * FROM {table} FOR VERSION AS OF 987654321", "snapshot 987654321")


def test_an_encrypted_lake_is_refused_by_name(engine, new_lake, duckdb_instance):
    load_extension(duckdb_instance, "httpfs")
    with new_lake() as secret:
        secret.attach(encrypted=True)("CREATE TABLE t AS SELECT range AS x FROM range(20)")
        sql = engine.connect(secret.tarn.url)
        sql.refuses("SELECT * FROM t", "encrypted")
        with secret.unchanged():
            sql.refuses("INSERT INTO t VALUES (1)", "only DuckDB can write its files")
            sql.refuses("CREATE TABLE u AS SELECT 1 AS x", "only DuckDB can write its files")
