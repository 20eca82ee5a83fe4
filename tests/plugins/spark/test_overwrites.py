"""Overwrites, and the other writes that only Spark has."""

import pyarrow.parquet as pq
import pytest
from pyspark.sql import functions

from tests.blackbox.support import insert, ordered
from tests.plugins.engines import stored_files


@pytest.fixture
def rows(lake, table):
    """In a file from before the table was partitioned, in partitions' files, and inlined."""
    lake.duck(f"""
        CREATE TABLE {table} AS SELECT range AS x, nullif(range % 3, 2) AS p FROM range(30);
        ALTER TABLE {table} SET PARTITIONED BY (p);
        INSERT INTO {table} SELECT range, nullif(range % 3, 2) FROM range(30, 60);
        INSERT INTO {table} SELECT range, nullif(range % 3, 2) FROM range(60, 63)""")
    return lake.duck.rows(table)


def test_an_overwrite_may_read_its_own_table(lake, sql, table, rows):
    before = lake.head()
    sql(f"INSERT OVERWRITE {table} SELECT x + 100, p FROM {table} WHERE x < 2")
    assert (lake.head(), lake.duck.rows(table)) == (before + 1, [(100, 0), (101, 1)])


def test_a_named_partition_is_replaced_wherever_its_rows_are(lake, sql, table, rows):
    sql(f"INSERT OVERWRITE {table} PARTITION (p = 1) VALUES (-1)")
    assert lake.duck.rows(table) == ordered([(-1, 1), *(row for row in rows if row[1] != 1)])


def test_a_dynamic_overwrite_replaces_the_partitions_that_get_rows(lake, sql, spark, table, rows):
    spark.conf.set("spark.sql.sources.partitionOverwriteMode", "dynamic")
    sql(f"INSERT OVERWRITE {table} SELECT x, p FROM {table} WHERE x < 0")
    sql(f"INSERT OVERWRITE {table} VALUES (-1, 0), (-2, NULL)")
    assert lake.duck.rows(table) == ordered([(-1, 0), (-2, None), *(row for row in rows if row[1] == 1)])


def test_a_dynamic_overwrite_goes_by_utc_whatever_zone_an_earlier_writer_had(lake, spark, table):
    lake.attach()(f"""
        SET SESSION TimeZone = 'America/New_York';
        CREATE TABLE {table} (ts TIMESTAMPTZ); ALTER TABLE {table} SET PARTITIONED BY (year(ts));
        INSERT INTO {table} SELECT TIMESTAMPTZ '2022-12-31 14:30:00+00' + INTERVAL (range) HOUR FROM range(12)""")
    spark.sql("SELECT TIMESTAMP '2023-06-01' AS ts").writeTo(table).overwritePartitions()
    assert lake.duck(f"SELECT year(ts), count(*) FROM {table} GROUP BY 1 ORDER BY 1") == [(2022, 10), (2023, 1)]


def test_an_overwrite_by_condition_is_exact_or_refused(lake, sql, spark, table, rows):
    new = spark.sql("SELECT -1L AS x, 0L AS p")
    with lake.unchanged(), pytest.raises(sql.errors, match="can only compare columns with constants"):
        new.writeTo(table).overwrite(functions.expr("x % 2 = 0"))
    new.writeTo(table).overwrite(functions.expr("x >= 25 AND x <> 61 AND NOT p = 1"))
    assert lake.duck.rows(table) == ordered([(-1, 0), *((x, p) for x, p in rows if x < 25 or p != 0)])


@pytest.mark.parametrize("clause", ["", "PARTITION (p = 1)"])
def test_an_overwrite_does_not_swallow_a_rivals_rows(engine, lake, proxy, table, rows, clause):
    files = stored_files(lake, table)
    proxy.faults += [lambda: lake.tarn.commit(insert(table, [99, 1])).ok()]
    engine.connect(proxy.url).refuses(
        f"INSERT OVERWRITE {table} {clause} VALUES (0{'' if clause else ', 1'})", "snapshot"
    )
    assert (stored_files(lake, table), lake.duck.rows(table)) == (files, ordered([*rows, (99, 1)]))


def test_each_partition_gets_one_file_in_the_tables_order(lake, spark, table):
    frame = spark.range(0, 3000, 1, 6).selectExpr(
        "id * 7 % 3000 AS x", "DATE '2024-01-31' + CAST(id % 2 AS INT) AS day"
    )
    frame.writeTo(table).partitionedBy(functions.partitioning.months("day")).tableProperty("sort_by", "x DESC").create()
    files = lake.scan(table)["files"]
    assert sorted(file["partition_values"] for file in files) == [["2024", "1"], ["2024", "2"]]
    for file in files:
        values = pq.ParquetFile(file["path"]).read()["x"].to_pylist()
        assert len(values) == 1500 and values == sorted(values, reverse=True)


def test_a_merge_can_add_columns_and_delete_what_the_source_lacks(lake, sql, table):
    lake.duck(f"CREATE TABLE {table} AS SELECT range AS id FROM range(20)")
    sql(f"""
        MERGE WITH SCHEMA EVOLUTION INTO {table} t USING (SELECT id, 'new' AS note FROM range(19, 21)) s ON t.id = s.id
        WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *
        WHEN NOT MATCHED BY SOURCE AND t.id > 0 THEN DELETE""")
    assert lake.duck.rows(table) == [(0, None), (19, "new"), (20, "new")]


def test_text_that_is_not_of_the_columns_type_is_refused(lake, sql, table):
    lake.duck(f"CREATE TABLE {table} (s TEXT, j JSON, u UUID, t TIMESTAMP_S); CREATE TABLE {table}_map (g GEOMETRY)")
    with lake.unchanged():
        sql.refuses(f"INSERT INTO {table} (s) VALUES (CAST(X'FF' AS STRING))", "column s.*not UTF-8")
        sql.refuses(f"INSERT INTO {table} (j) VALUES ('{{')", "column j.*not JSON")
        sql.refuses(f"INSERT INTO {table} (u) VALUES ('1-2')", "column u.*32 hexadecimal digits")
        sql.refuses(f"INSERT INTO {table} (t) VALUES (TIMESTAMP_NTZ '2024-01-01 00:00:00.5')", "column t.*more precise")
        sql.refuses(f"INSERT INTO {table}_map VALUES (X'00')", "column g has type geometry")
    assert stored_files(lake, table) == []


def test_an_overwrite_from_an_old_frame_has_the_rows_added_since(lake, spark, table):
    lake.duck(f"CREATE TABLE {table} AS SELECT 1 AS x")
    frame = spark.table(table)
    lake.duck(f"INSERT INTO {table} VALUES (2)")
    frame.selectExpr("-x AS x").writeTo(table).overwrite(functions.lit(True))
    assert lake.duck.rows(table) == [(-1,), (-2,)]
