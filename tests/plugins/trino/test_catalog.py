"""Schemas, tables and views, as Trino defines them and DuckDB then sees them."""

import pytest

from tests.blackbox.relay import relay
from tests.blackbox.support import ordered
from tests.plugins.engines import described


def test_a_table_is_created_as_show_create_table_then_spells_it(lake, sql, table):
    sql(f"""
        CREATE TABLE {table} (
            id BIGINT NOT NULL COMMENT 'the key', "a b" VARCHAR(5) DEFAULT 'it''s', ts TIMESTAMP(6) WITH TIME ZONE,
            s ROW(x ARRAY(INTEGER), m MAP(VARCHAR, DOUBLE)))
        COMMENT 'orders' WITH (partitioning = ARRAY['Year(ts)', 'bucket(id, 4)', '"a b"'],
                               sorted_by = ARRAY['id desc'], parquet_compression = 'zstd')""")
    first = described(lake, table)
    assert [key["transform"] for key in first["partition_by"]] == ["year", "bucket(4)", "identity"]
    assert (first["comment"], first["options"]["parquet_compression"]) == ("orders", "zstd")
    [(statement,)] = sql(f"SHOW CREATE TABLE {table}")
    sql(f"DROP TABLE {table}")
    sql(statement)
    second = described(lake, table)
    for member in ("columns", "partition_by", "sort_by", "comment", "options"):
        assert second[member] == first[member]
    assert [row[1] for row in lake.duck(f"DESCRIBE {table}")] == [
        "BIGINT",
        "VARCHAR",
        "TIMESTAMP WITH TIME ZONE",
        "STRUCT(x INTEGER[], m MAP(VARCHAR, DOUBLE))",
    ]


@pytest.mark.parametrize(
    ("kind", "literal", "text"),
    [
        ("BOOLEAN", "true", "true"),
        ("BIGINT", "-5", "-5"),
        ("REAL", "REAL '1.5'", "1.5"),
        ("DOUBLE", "1.5E0", "1.5"),
        ("DECIMAL(9,2)", "1.5", "1.50"),
        ("VARCHAR", "'é ''x'''", "é 'x'"),
        ("VARBINARY", "X'41 42'", "AB"),
        ("DATE", "DATE '2024-02-29'", "2024-02-29"),
        ("TIME(6)", "TIME '01:02:03.5'", "01:02:03.5"),
        ("TIMESTAMP(6)", "TIMESTAMP '2024-02-29 01:02:03'", "2024-02-29 01:02:03"),
        ("TIMESTAMP(6) WITH TIME ZONE", "TIMESTAMP '2024-02-29 03:00:00 +02:00'", "2024-02-29 01:00:00+00"),
        ("UUID", "UUID 'f79c3e09-677c-4bbd-a479-3f349cb785e7'", "f79c3e09-677c-4bbd-a479-3f349cb785e7"),
    ],
)
def test_a_default_is_the_same_for_each_way_to_insert(lake, sql, table, kind, literal, text):
    sql(f"CREATE TABLE {table} (id INT, x {kind} DEFAULT {literal})")
    sql(f"INSERT INTO {table} (id) VALUES 1")
    sql(f"MERGE INTO {table} USING (VALUES 2) s(n) ON id = n WHEN NOT MATCHED THEN INSERT (id) VALUES (n)")
    lake.duck(f"INSERT INTO {table} (id) VALUES (3)")
    assert lake.duck(f"SELECT x::VARCHAR FROM {table}") == [(text,)] * 3
    assert " DEFAULT " in sql(f"SHOW CREATE TABLE {table}")[0][0]


def test_a_merge_does_not_put_null_for_a_default_that_trino_cannot_run(lake, sql, table):
    lake.duck(f"CREATE TABLE {table} (id INT, n BIGINT DEFAULT length('abc'))")
    merge = f"MERGE INTO {table} USING (VALUES 2) s(k) ON id = k WHEN NOT MATCHED THEN INSERT (id) VALUES (k)"
    with lake.unchanged():
        sql.refuses(merge, "column n needs a value")
    lake.duck(f"ALTER TABLE {table} SET PARTITIONED BY (id)")
    sql(f"INSERT INTO {table} (n) VALUES NULL")
    assert lake.duck.rows(table) == [(None, None)]


def test_a_default_that_trino_cannot_hold_bars_no_insert(lake, sql, table):
    lake.duck(f"CREATE TABLE {table} (id INT, t TIME DEFAULT '24:00:00')")
    sql(f"INSERT INTO {table} (id) VALUES 1")
    assert lake.duck(f"SELECT t::TEXT FROM {table}") == [("24:00:00",)]


def test_alterations_keep_the_rows(lake, sql, table):
    sql(f"CREATE TABLE {table} (a INT NOT NULL, gone INT, s ROW(x INT, y INT), l ARRAY(ROW(x INT)))")
    sql(f"INSERT INTO {table} VALUES (1, 2, ROW(3, 4), ARRAY[ROW(5)])")
    for change in (
        "RENAME COLUMN a TO b",
        "ALTER COLUMN b SET DATA TYPE BIGINT",
        "ALTER COLUMN b DROP NOT NULL",
        "ALTER COLUMN b SET DEFAULT 9",
        "DROP COLUMN gone",
        "ADD COLUMN c VARCHAR DEFAULT 'new' COMMENT 'added'",
        "ALTER COLUMN c DROP DEFAULT",
        "ADD COLUMN s.z DOUBLE",
        "ADD COLUMN l.element.w INT",
        "RENAME COLUMN s.x TO renamed",
        "ALTER COLUMN s.renamed SET DATA TYPE BIGINT",
        "DROP COLUMN s.y",
        "SET PROPERTIES partitioning = ARRAY['b'], target_file_size = '1MB'",
        "SET PROPERTIES target_file_size = DEFAULT",
    ):
        sql(f"ALTER TABLE {table} {change}")
    sql(f"COMMENT ON COLUMN {table}.b IS 'key'")
    sql(f"COMMENT ON TABLE {table} IS 'changed'")
    sql(f"INSERT INTO {table} (l) VALUES NULL")
    sql(f"ALTER TABLE {table} RENAME TO {table}_new")
    expected = [(1, {"renamed": 3, "z": None}, [{"x": 5, "w": None}], "new"), (9, None, None, None)]
    assert lake.duck(f"FROM {table}_new ORDER BY b") == expected
    assert sql(f"SELECT b, s.renamed, l[1].x, c FROM {table}_new ORDER BY b") == [(1, 3, 5, "new"), (9, *[None] * 3)]
    now = described(lake, f"{table}_new")
    assert (now["comment"], [column.get("comment") for column in now["columns"]]) == (
        "changed",
        ["key", None, None, "added"],
    )
    assert [key["column"] for key in now["partition_by"]] == ["b"] and "target_file_size" not in now["options"]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("ALTER TABLE {} ADD COLUMN y INT FIRST", "leave FIRST and AFTER out"),
        ("ALTER TABLE {} ALTER COLUMN x SET DATA TYPE SMALLINT", "int32.*int16"),
        ("ALTER TABLE {} SET PROPERTIES partitioning = ARRAY['x +']", "a partition key looks like"),
        ("CREATE TABLE {}_b (x JSON)", "no type for json"),
        ("CREATE TABLE {}_b (x TIMESTAMP(12))", r"no type for timestamp\(12\)"),
        ("CREATE TABLE {}_b AS SELECT ROW(1) AS x", "need names"),
        ("CREATE TABLE {}_b (x INT) WITH (partitioning = ARRAY['y'])", "not a top-level column"),
        ("CREATE TABLE {}_b (x INT) WITH (target_file_size = 'big')", "target_file_size"),
    ],
)
def test_what_the_lake_cannot_do_is_refused_with_the_cause(lake, sql, table, statement, message):
    sql(f"CREATE TABLE {table} (x INT)")
    with lake.unchanged():
        sql.refuses(statement.format(table), message)


def test_names_in_any_case_and_with_any_letters_are_found(lake, sql, table):
    lake.duck(f"""
        CREATE SCHEMA "Ü{table}"; CREATE TABLE "Ü{table}"."É.""x" AS SELECT range AS "Größe Ä.b" FROM range(20)""")
    name = f'"ü{table}"."é.""x"'
    assert sql(f'SHOW TABLES FROM "ü{table}"') == [('é."x',)]
    assert sql(f'DELETE FROM {name} WHERE "größe ä.b" > 1') == [(18,)]
    assert sql.rows(name) == [(0,), (1,)]
    sql.refuses(f'DROP SCHEMA "ü{table}"', "non-empty")
    sql(f'DROP SCHEMA "ü{table}" CASCADE')
    assert (f"ü{table}",) not in sql("SHOW SCHEMAS")


def test_a_nested_schema_has_one_dotted_name(engine, new_lake):
    with new_lake() as lake:
        schemas = ({"op": "create_schema", "schema": name} for name in ("a", "a.B"))
        lake.serve("--format-version", "1.1").commit(*schemas).ok()
        sql = engine.connect(lake.tarn.url)
        sql('CREATE TABLE "a.b".t AS SELECT 1 AS x')
        assert sql('SHOW TABLES FROM "a.b"') == [("t",)]
        assert sql.rows('"a.b".t') == lake.read("a.b.t") == [(1,)]


def test_a_view_survives_duckdb_and_tells_it_why_it_cannot_run(lake, sql, table):
    lake.duck(f"CREATE TABLE {table} AS SELECT 1 AS x; CREATE VIEW {table}_duck AS FROM {table}")
    sql(f"CREATE VIEW {table}_v COMMENT 'mine' AS SELECT x, '}}''é\n' AS s FROM {table}")
    sql(f"COMMENT ON COLUMN {table}_v.x IS 'a number'")
    assert (f"{table}_v",) in lake.duck("SHOW TABLES")
    with pytest.raises(Exception, match="only Trino can run this view"):
        lake.duck(f"FROM {table}_v")
    lake.duck(f"ALTER VIEW {table}_v RENAME TO {table}_w")
    sql(f"ALTER VIEW {table}_w RENAME TO {table}_x")
    assert sql.rows(f"{table}_x") == [(1, "}'é\n")]
    assert sql(f"DESCRIBE {table}_x")[0] == ("x", "integer", "", "a number")
    assert "COMMENT 'mine'" in sql(f"SHOW CREATE VIEW {table}_x")[0][0]
    sql.refuses(f"SELECT * FROM {table}_duck", "a view in another engine's SQL")
    assert ordered(sql(f"SHOW TABLES LIKE '{table}%'")) == [(table,), (f"{table}_x",)]


def test_listing_20000_tables_takes_a_few_requests(engine, new_lake):
    columns = [{"name": "id", "type": "int64"}, {"name": "note", "type": "varchar"}]
    with new_lake() as lake, relay(lake.tarn) as proxy:
        for first in range(0, 20_000, 1000):
            lake.tarn.commit(
                *(
                    {"op": "create_table", "table": f"t{number}", "columns": columns, "comment": "c"}
                    for number in range(first, first + 1000)
                )
            ).ok()
        sql = engine.connect(proxy.url)
        assert len(sql("SHOW TABLES")) == 20_000
        assert sql("SELECT count(*) FROM information_schema.columns WHERE table_schema = 'main'") == [(40_000,)]
        comments = f"SELECT count(comment) FROM system.metadata.table_comments WHERE catalog_name = '{sql.name}'"
        assert sql(comments) == [(20_000,)]
        assert len(proxy.paths) < 30


@pytest.mark.parametrize(
    ("properties", "message"),
    [
        ({"tarn.lake": "default"}, "must be Tarn's address"),
        ({"tarn.uri": "127.0.0.1:7474"}, "the uri must look like"),
        ({"tarn.uri": "http://127.0.0.1:1", "tarn.tokn": "x"}, "tarn.tokn"),
    ],
)
def test_a_wrong_catalog_file_is_refused_with_the_cause(engine, properties, message):
    with pytest.raises(Exception, match=message):
        engine.cluster.add_catalog("tarn", properties)
