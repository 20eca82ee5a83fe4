"""What Spark's optimiser and scheduler get from a scan."""

import json
from pathlib import Path

from tests.blackbox.support import ordered


def test_large_files_are_split_and_small_ones_packed(lake, spark, table):
    lake.duck(f"""
        CREATE TABLE {table} (x BIGINT, h UBIGINT);
        CALL ducklake_set_option($lake, 'parquet_row_group_size', 10240, table_name => '{table}');
        INSERT INTO {table} SELECT i, hash(i) FROM range(100000) t(i); DELETE FROM {table} WHERE x % 3 = 0;
        CREATE TABLE {table}_small (p INT); ALTER TABLE {table}_small SET PARTITIONED BY (p);
        INSERT INTO {table}_small FROM range(30)""")
    assert spark.table(f"{table}_small").rdd.getNumPartitions() == 2
    spark.conf.set("spark.sql.files.maxPartitionBytes", "200k")
    tasks = spark.sql(f"""
        SELECT count(*), sum(x), count_if(x <> _ducklake_position OR x <> _ducklake_row_id)
        FROM (SELECT x, _ducklake_position, _ducklake_row_id, spark_partition_id() AS task FROM {table})
        GROUP BY task""").collect()
    assert len(tasks) >= 5
    assert [tuple(map(sum, zip(*tasks, strict=True)))] == lake.duck(f"SELECT count(*), sum(x), 0 FROM {table}")


def test_the_plan_shows_vectorised_reads_of_few_columns_and_files(lake, sql, table):
    lake.duck(f"CREATE TABLE {table} AS SELECT range AS x, {{'a': 1, 'b': 2}} AS s, 0 AS unused FROM range(20)")
    lake.duck(f"INSERT INTO {table} SELECT range, NULL, 0 FROM range(20, 40)")
    frame = sql.frame(f"SELECT s.b FROM {table} WHERE x < 1")
    plan = frame._jdf.queryExecution().executedPlan()
    assert all(text in plan.toString() for text in ("ColumnarToRow", "x < 1", "Files: 1 of 2"))
    assert plan.collectLeaves().head().schema().simpleString() == "struct<x:bigint,s:struct<b:int>>"
    assert [tuple(row) for row in frame.collect()] == [(2,)]


def test_the_optimiser_gets_rows_and_bounds(lake, spark, table):
    lake.duck(f"""
        CREATE TABLE {table} AS SELECT nullif(range, 50) AS x FROM range(100);
        DELETE FROM {table} WHERE x BETWEEN 10 AND 29; INSERT INTO {table} VALUES (500), (NULL)""")
    spark.conf.set("spark.sql.cbo.enabled", "true")
    statistics = spark.table(table)._jdf.queryExecution().optimizedPlan().stats()
    column = statistics.attributeStats().values().head()
    assert int(str(statistics.rowCount().get())) == 82
    assert (column.min().get(), column.max().get(), int(str(column.nullCount().get()))) == (0, 500, 2)
    joined = spark.range(10**9).join(spark.table(table).toDF("id"), "id")
    assert "BroadcastHashJoin" in joined._jdf.queryExecution().executedPlan().toString()


def test_a_joins_keys_leave_partitions_out(lake, sql, table):
    lake.duck(f"""
        CREATE TABLE {table} (p TEXT, x BIGINT); ALTER TABLE {table} SET PARTITIONED BY (p);
        INSERT INTO {table} SELECT 'p' || range % 3, range FROM range(30000);
        CREATE TABLE {table}_keys AS FROM (VALUES ('p1', 'yes'), ('p2', 'no'), ('p0', 'no')) t(p, wanted)""")
    Path(lake.scan(table, "p = 'p2'")["files"][0]["path"]).unlink()
    assert sql(f"SELECT count(*) FROM {table} JOIN {table}_keys USING (p) WHERE wanted = 'yes'") == [(10000,)]


def test_frames_views_and_caches_see_later_commits(lake, sql, spark, table):
    lake.duck(f"CREATE TABLE {table} AS SELECT 1 AS x")
    first = lake.head()
    frame = spark.table(table)
    frame.createOrReplaceTempView(f"{table}_view")
    lake.duck(f"INSERT INTO {table} VALUES (2)")
    assert (frame.count(), sql.rows(f"{table}_view")) == (2, [(1,), (2,)])
    sql(f"CACHE TABLE {table}")
    sql(f"INSERT INTO {table} VALUES (3)")
    assert sql.rows(table) == [(1,), (2,), (3,)]
    assert sql(f"SELECT * FROM {table} EXCEPT SELECT * FROM {table} VERSION AS OF {first} ORDER BY x") == [(2,), (3,)]
    sql(f"UNCACHE TABLE {table}")


def test_types_that_spark_lacks_read_as_documented(lake, sql, table):
    values = {
        "255::UTINYINT": ("smallint", "255"),
        "18446744073709551615::UBIGINT": ("decimal(20,0)", "18446744073709551615"),
        "TIME '01:02:03.5'": ("string", "01:02:03.5"),
        "TIMETZ '01:02:03+05:30'": ("string", "01:02:03+05:30"),
        "TIMESTAMP_NS '2024-01-01 00:00:00.123456789'": ("string", "2024-01-01 00:00:00.123456789"),
        "TIMESTAMP_S '2024-01-01 00:00:01'": ("timestamp_ntz", "2024-01-01 00:00:01"),
        "INTERVAL '-14 months 1 day -00:00:00.000001'": ("string", "-1 year -2 months 1 day -00:00:00.000001"),
        "'F79C3E09-677C-4BBD-A479-3F349CB785E7'::UUID": ("string", "f79c3e09-677c-4bbd-a479-3f349cb785e7"),
    }
    lake.duck(f"CREATE TABLE {table} AS SELECT {', '.join(f'{value} AS c{i}' for i, value in enumerate(values))}")
    texts = sql(f"SELECT {', '.join(f'CAST(c{i} AS STRING)' for i in range(len(values)))} FROM {table}")[0]
    assert [(row[1], text) for row, text in zip(sql(f"DESCRIBE {table}"), texts, strict=True)] == list(values.values())


def test_text_filters_on_those_types_mean_what_spark_means(lake, sql, table):
    lake.duck(f"CREATE TABLE {table} AS SELECT TIME '10:00:00' AS t, repeat('f7', 16)::UUID AS u FROM range(20)")
    for condition, count in (
        ("t < '9:00:00'", 20),
        ("t = '10:00'", 0),
        ("t = '10:00:00'", 20),
        ("u > 'F8'", 20),
        ("u LIKE 'f7%'", 20),
    ):
        assert sql(f"SELECT count(*) FROM {table} WHERE {condition}") == [(count,)], condition


def test_variants_go_both_ways(lake, sql, table):
    documents = [{"a": 1, "b": ["x", None]}, {"a": 2}, "text"]
    listed = ", ".join(f"('{json.dumps(document)}')" for document in documents)
    lake.duck(f"CREATE TABLE {table} AS SELECT j::JSON::VARIANT AS v FROM (VALUES {listed}) t(j), range(4)")
    sql(f"INSERT INTO {table} SELECT parse_json(j) FROM VALUES {listed} t(j)")
    expected = ordered(documents * 5)
    assert ordered(json.loads(text) for (text,) in sql(f"SELECT to_json(v) FROM {table}")) == expected
    assert ordered(json.loads(text) for (text,) in lake.duck(f"SELECT v::JSON FROM {table}")) == expected


def test_a_cached_frame_outlasts_commits_to_other_tables_only(lake, spark, table):
    lake.duck(f"CREATE TABLE {table} AS SELECT range AS x FROM range(20)")
    frame = spark.table(table).where("x > 9").cache()
    assert frame.count() == 10
    lake.duck(f"CREATE TABLE {table}_other (x INT)")
    assert "InMemoryRelation" in frame.limit(99)._jdf.queryExecution().optimizedPlan().toString()
    lake.duck(f"DELETE FROM {table} WHERE x = 19")
    assert frame.count() == 9
    frame.unpersist()
