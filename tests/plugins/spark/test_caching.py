"""When a cached table or a DataFrame sees a commit."""

import pytest

from tests.blackbox.support import singles


@pytest.fixture
def cached(lake, sql, table):
    lake.duck(f"CREATE TABLE {table} AS SELECT 1 AS x")
    sql(f"CACHE TABLE {table}")
    yield table
    sql("CLEAR CACHE")


@pytest.mark.parametrize("case_sensitive", [False, True])
@pytest.mark.parametrize("spelling", ["{name}", "{upper}", "{catalog}.{upper}", "MAIN.{name}"])
def test_a_cached_table_shows_sparks_changes_under_any_spelling(spark, sql, cached, spelling, case_sensitive):
    spark.conf.set("spark.sql.caseSensitive", case_sensitive)
    name = spelling.format(name=cached, upper=cached.upper(), catalog=sql.name)
    for statement, rows in (
        (f"ALTER TABLE {name} ADD COLUMN z INT", [(1, None)]),
        (f"INSERT INTO {name} VALUES (2, 2)", [(1, None), (2, 2)]),
        (f"DELETE FROM {name} WHERE x = 1", [(2, 2)]),
        (f"TRUNCATE TABLE {name}", []),
    ):
        sql(statement)
        assert sql.rows(cached) == rows, statement
    assert spark.catalog.isCached(cached)


def test_a_cached_table_shows_a_rivals_commit_once_it_is_refreshed(lake, sql, cached):
    lake.duck(f"INSERT INTO {cached} VALUES (2)")
    assert sql.rows(cached) == [(1,)]
    sql(f"REFRESH TABLE {cached}")
    assert sql.rows(cached) == singles([1, 2])


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT OVERWRITE {target} SELECT x * 10 FROM {source}",
        "CREATE OR REPLACE TABLE {target} AS SELECT x * 10 AS x FROM {source}",
        "MERGE INTO {target} t USING {source} s ON t.x = s.x WHEN MATCHED THEN UPDATE SET x = s.x * 10"
        " WHEN NOT MATCHED BY SOURCE THEN DELETE",
    ],
    ids=["overwrite", "replace", "merge"],
)
@pytest.mark.parametrize("target", ["{name}", "{catalog}.{name}"])
def test_a_cached_table_that_is_rewritten_from_itself_keeps_a_rivals_rows(lake, sql, cached, statement, target):
    lake.duck(f"INSERT INTO {cached} VALUES (2)")
    sql(statement.format(source=cached, target=target.format(name=cached, catalog=sql.name)))
    assert lake.duck.rows(cached) == sql.rows(cached) == singles([10, 20])


def test_collect_repeats_a_frames_first_plan_and_other_actions_plan_anew(lake, spark, table):
    lake.duck(f"CREATE TABLE {table} AS SELECT 1 AS x")
    frame = spark.table(table)
    assert len(frame.collect()) == 1
    lake.duck(f"INSERT INTO {table} VALUES (2)")
    assert (len(frame.collect()), len(list(frame.toLocalIterator()))) == (1, 1)
    assert (frame.count(), len(frame.take(9)), len(frame.select("*").collect())) == (2, 2, 2)
