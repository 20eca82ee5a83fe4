"""Statistics that have made other systems lose rows. The catalog rows are written by hand; no file exists."""

import itertools
from dataclasses import dataclass

import pytest


@dataclass
class File:
    low: str | None = None
    high: str | None = None
    values: int | None = 10
    nulls: int | None = 0
    nan: bool | None = None
    has_stats: bool = True
    partition: tuple = ()


def partitioned_by(keys):
    return f"ALTER TABLE {{}} SET PARTITIONED BY ({keys})"


# A table is a list of steps: a statement for DuckDB, or a named file. The column under test is x.
TABLES = {
    "nans": [
        "CREATE TABLE {} (x DOUBLE)",
        ("A", File("5", "5", nan=True)),
        ("B", File("5", "5")),
        ("C", File("5", "5", nan=False)),
    ],
    "zeros": [
        "CREATE TABLE {} (x DOUBLE)",
        ("A", File("0.0", "-0.0", nan=False)),
        ("B", File("-0.0", "-0.0", nan=False)),
    ],
    "words": ["CREATE TABLE {} (x VARCHAR)", ("A", File("Zebra", "apple")), ("B", File("/api/users", "/api/users"))],
    "inverted": ["CREATE TABLE {} (x DECIMAL(38, 0))", ("A", File("126619", "19308")), ("B", File("9", "100"))],
    "new_york": [
        "CREATE TABLE {} (x TIMESTAMPTZ)",
        partitioned_by("year(x), month(x)"),
        ("A", File("2023-01-01 00:30:00+00", "2023-01-01 00:30:00+00", partition=("2022", "12"))),
        ("B", File(has_stats=False, partition=("2022", "12"))),
        ("C", File(has_stats=False, partition=("2021", "6"))),
    ],
    "nulls": [
        "CREATE TABLE {} (x INT)",
        ("A", File("1", "1", values=None, nulls=None)),
        ("B", File(values=0, nulls=10)),
        ("C", File("7", "7")),
    ],
    "added": [
        "CREATE TABLE {} (y INT)",
        ("A", File(has_stats=False)),
        "ALTER TABLE {} ADD COLUMN x INT DEFAULT 42",
        ("B", File("200", "200")),
        "ALTER TABLE {} ALTER x SET DEFAULT 7",
    ],
    "buckets": [
        "CREATE TABLE {} (x INT)",
        ("A", File("1", "99")),
        partitioned_by("bucket(4, x)"),
        ("B", File("1", "99", partition=("3",))),
        ("C", File("1", "99", partition=("0",))),
        partitioned_by("bucket(5, x)"),
        ("D", File("1", "99", partition=("4",))),
    ],
    "widened": [
        "CREATE TABLE {} (x FLOAT)",
        ("A", File("0.1", "0.1", nan=False)),
        "ALTER TABLE {} ALTER x TYPE DOUBLE",
        ("B", File("0.09", "0.09", nan=False)),
    ],
    "half_known": [
        "CREATE TABLE {} (x VARCHAR)",
        ("A", File(None, "m")),
        ("B", File("m", None)),
        ("C", File()),
        ("D", File("", "")),
    ],
    "unreadable": ["CREATE TABLE {} (x INT)", ("A", File("one", "two")), ("B", File("1", "2"))],
    "uncounted": ["CREATE TABLE {} (x INTERVAL)", ("A", File(values=0, nulls=0))],
}


def add_file(lake, table, file_id, name, file):
    table_id = lake.table_id(table)
    lake.sql(
        """INSERT INTO ducklake_data_file (data_file_id, table_id, begin_snapshot, path, path_is_relative, file_format,
                                           record_count, file_size_bytes, footer_size, row_id_start, partition_id)
           SELECT %s, %s, %s, %s, true, 'parquet', 10, 700, 200, %s, max(partition_id)
           FROM ducklake_partition_info WHERE table_id = %s""",
        [file_id, table_id, lake.head(), f"{name}.parquet", file_id * 10, table_id],
    )
    lake.sql("UPDATE ducklake_snapshot SET next_file_id = %s WHERE snapshot_id = %s", [file_id + 1, lake.head()])
    if file.has_stats:
        lake.sql(
            """INSERT INTO ducklake_file_column_stats
               SELECT %s, table_id, column_id, 80, %s, %s, %s, %s, %s FROM ducklake_column
               WHERE table_id = %s AND column_name = 'x' AND end_snapshot IS NULL""",
            [file_id, file.values, file.nulls, file.low, file.high, file.nan, table_id],
        )
    for index, value in enumerate(file.partition):
        lake.sql("INSERT INTO ducklake_file_partition_value VALUES (%s, %s, %s, %s)", [file_id, table_id, index, value])


@pytest.fixture(scope="module")
def lake(new_lake):
    with new_lake(icu_locale="en-US") as created:
        assert created.sql("SELECT 'apple' < 'Zebra'") == [(True,)]
        file_ids = itertools.count()
        for table, steps in TABLES.items():
            for step in steps:
                if isinstance(step, str):
                    created.duck(step.format(table))
                else:
                    add_file(created, table, next(file_ids), *step)
        yield created


@pytest.mark.parametrize(
    ("table", "filter", "kept"),
    [
        ("nans", "x <> 5", "AB"),
        ("nans", "x > 100", "AB"),
        ("nans", "NOT (x <= 100)", "AB"),
        ("nans", "x = 'nan'::DOUBLE", "AB"),
        ("nans", "x < 1", ""),
        ("zeros", "x = 0.0", "AB"),
        ("zeros", "x >= 0.0", "AB"),
        ("words", "x = 'apple'", "A"),
        ("words", "x >= '/api/' AND x < '/api0'", "B"),
        ("inverted", "x = 19308", "A"),
        ("new_york", "x >= '2023-01-01 00:00:00+00'", "AB"),
        ("nulls", "x IS NULL", "AB"),
        ("nulls", "x IS NOT NULL", "AC"),
        ("nulls", "x IS NULL OR x = 7", "ABC"),
        ("added", "x = 42", "A"),
        ("buckets", "x = 34", "ABD"),
        ("widened", "x > 0.1::DOUBLE", "A"),
        ("half_known", "x = 'a'", "AC"),
        ("half_known", "x = 'z'", "BC"),
        ("half_known", "x = ''", "ACD"),
        ("unreadable", "x = 5", "A"),
        ("uncounted", "x IS NULL", "A"),
        ("uncounted", "x IS NOT NULL", "A"),
    ],
)
def test_exactly_the_files_that_may_match_are_planned(lake, table, filter, kept):
    assert lake.planned(table, filter) == list(kept)


@pytest.mark.parametrize("alteration", ["ALTER x TYPE BIGINT", "ALTER x SET DEFAULT 7", "ALTER x DROP DEFAULT"])
def test_a_file_older_than_its_column_is_kept_whatever_becomes_of_the_initial_default(shared_lake, table, alteration):
    shared_lake.duck(f"CREATE TABLE {table} AS SELECT range AS y FROM range(20)")
    shared_lake.duck(f"ALTER TABLE {table} ADD COLUMN x INT DEFAULT 42")
    before = shared_lake.head()
    shared_lake.duck(f"ALTER TABLE {table} {alteration}")
    [(now,)] = shared_lake.duck(f"SELECT DISTINCT x FROM {table}")
    assert len(shared_lake.planned(table, f"x IS NOT DISTINCT FROM {'NULL' if now is None else now}")) == 1
    assert len(shared_lake.planned(table, "x = 42", snapshot=before)) == 1
