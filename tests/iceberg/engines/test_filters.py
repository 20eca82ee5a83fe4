"""No engine loses a row to the partitions and bounds in manifests, or to Tarn's own planning."""

import re
from datetime import date, datetime
from decimal import Decimal

import pytest

from tests.blackbox.support import create, insert
from tests.iceberg.engines.reads import Condition, Read, assert_same

# Each of the first four groups is a file or several. The last is inlined.
ROWS = """
    SELECT i::INT AS id,
           [-1, 0, 34, NULL, 34][g] AS n,
           ['', 'apple', 'é/%', NULL, 'apricot'][g] AS s,
           [true, false, true, NULL, false][g] AS flag,
           [['-1.5', '0'], ['1.5', 'nan'], ['nan', NULL], [NULL, NULL], ['2.5', 'nan']][g][i % 2 + 1]::DOUBLE AS f,
           [-0.01, 14.20, 1.28, NULL, 14.20][g]::DECIMAL(9, 2) AS price,
           ['1969-12-31 23:59:59.999999', '2024-03-01', ['2023-03-31 23:00:00', '2025-03-01'][i % 2 + 1], NULL,
            '2024-02-29 12:00:00'][g]::TIMESTAMP AS ts,
           ts::DATE AS d
    FROM (SELECT i, i // 12 + 1 AS g FROM range(52) r(i))"""
MARCH = datetime(2024, 3, 1)
LAST_OF_1969 = datetime(1969, 12, 31, 23, 59, 59, 999_999)
# For each table, its partition keys and its conditions.
TABLES = {
    "by_bounds": (
        None,
        [
            ("n", "<", 0),
            ("n", "<>", 34),
            ("n", "NOT IN", (0, 34)),
            ("n", "IS NULL"),
            ("s", ">", "apple"),
            ("s", "LIKE", "ap%"),
            ("f", "IS NAN"),
            ("f", ">", 2.0),
            ("f", "<", 2.0),
            ("f", "<>", 1.5),
            ("f", "=", 0.0),
            ("price", "<", Decimal("0.00")),
            ("price", "=", Decimal("1.28")),
            ("d", "<=", date(1969, 12, 31)),
            ("ts", ">=", MARCH),
        ],
    ),
    "by_identity": (
        "n, s, flag, d, ts, price",
        [
            ("n", "=", 34),
            ("n", "<>", 34),
            ("n", "NOT IN", (0, 34)),
            ("n", "IS NULL"),
            ("s", "=", ""),
            ("s", "=", "é/%"),
            ("s", "IS NOT NULL"),
            ("flag", "=", False),
            ("d", "<", date(2024, 3, 1)),
            ("ts", "=", LAST_OF_1969),
            ("price", "=", Decimal("14.20")),
        ],
    ),
    "by_bucket": (
        "bucket(5, n), bucket(7, s), bucket(5, d), bucket(5, ts), bucket(5, price)",
        [
            ("n", "IN", (-1, 34)),
            ("n", "<>", 34),
            ("n", "IS NULL"),
            ("s", "IN", ("", "é/%")),
            ("d", "IN", (date(1969, 12, 31), date(2024, 3, 1))),
            ("ts", "=", LAST_OF_1969),
            ("price", "=", Decimal("14.20")),
        ],
    ),
    "by_calendar": (
        "month(ts), day(d)",
        [
            ("ts", ">=", MARCH),
            ("ts", "<", MARCH),
            ("ts", "IS NULL"),
            ("d", "=", date(2025, 3, 1)),
        ],
    ),
}
PLANS = r'^tarn_requests_total{method="POST",route="/iceberg/[^"]*/plan",status="2xx"} (\d+)'
CASES = [(table, Condition(*words)) for table, (_, conditions) in TABLES.items() for words in conditions]


@pytest.fixture(scope="session")
def lake(bucket_lake):
    duck = bucket_lake.duck
    for table, (keys, _) in TABLES.items():
        duck(f"CREATE TABLE {table} AS {ROWS} LIMIT 0")
        if keys is not None:
            duck(f"ALTER TABLE {table} SET PARTITIONED BY ({keys})")
        for group in range(5):
            duck(f"INSERT INTO {table} FROM ({ROWS}) WHERE id // 12 = {group}")
        duck(f"DELETE FROM {table} WHERE id IN (1, 14, 48)")
        # Filtering a copy keeps DuckLake's own pruning out of what is expected.
        duck(f"CREATE TEMPORARY TABLE all_{table} AS FROM {table}")
    return bucket_lake


@pytest.mark.parametrize(("table", "condition"), CASES, ids=str)
def test_a_filter_keeps_the_rows_that_match(lake, client, table, condition):
    where = "isnan(f)" if condition.operator == "IS NAN" else str(condition)
    if (condition.column, condition.operator) == ("f", ">") and not client.nan_is_greatest:
        where += " AND NOT isnan(f)"
    if condition.operator == "NOT IN" and client.not_in_keeps_nulls:
        where += f" OR {condition.column} IS NULL"
    expected = f"FROM all_{table} WHERE {where}"
    assert 0 < len(lake.duck(expected)) < len(lake.duck(f"FROM all_{table}"))
    assert_same(client.read(Read(table, condition)), lake.duck, expected)


def test_a_list_of_strings_meets_a_null_partition(engine, lake, client):
    read = Read("by_identity", Condition("s", "IN", ("", "é/%")))
    if engine == "trino":
        # Its Iceberg library, 1.11, looks the NULL up in a set that takes none.
        with pytest.raises(Exception, match="Error processing metadata") as caught:
            client.read(read)
        assert "CharSequenceSet.contains" in str(caught.value.failure_info)
    else:
        assert_same(client.read(read), lake.duck, f"FROM all_by_identity WHERE {read.condition}")


def test_the_clients_that_can_let_tarn_plan(engine, lake, client):
    def plans():
        counts = re.findall(PLANS, lake.tarn.get("/metrics").body.decode(), re.MULTILINE)
        return sum(map(int, counts))

    before = plans()
    assert client.read(Read("by_bounds", Condition("id", "=", 5), ("id",))) == [(5,)]
    assert (plans() > before) == (engine in ("pyiceberg", "polars", "spark"))


@pytest.fixture(scope="session")
def epoch_lake(lake, modern_lake):
    """Only format 1.1 counts units of time from 1970, as Iceberg does. Each unit has a column of its own."""
    columns = {"id": "int32", "by_hour": "timestamp", "by_day": "date", "by_month": "timestamp", "by_year": "date"}
    keys = ["epoch_hour(by_hour)", "epoch_day(by_day)", "epoch_month(by_month)", "epoch_year(by_year)"]
    lake.duck(f"CREATE TEMPORARY TABLE epochs ({', '.join(columns)}) AS SELECT id, ts, d, ts, d FROM all_by_bounds")
    rows = lake.duck("SELECT id, COLUMNS(* EXCLUDE id)::VARCHAR FROM epochs")
    modern_lake.tarn.commit(create("epochs", columns, partition_by=keys), insert("epochs", *rows)).ok()
    assert modern_lake.job("flush")["files_written"] == 6
    return modern_lake


@pytest.fixture(scope="session")
def epoch_client(connect, epoch_lake):
    return connect(epoch_lake)


@pytest.mark.parametrize(
    "condition",
    [
        Condition("by_hour", "=", LAST_OF_1969),
        Condition("by_hour", "IS NULL"),
        Condition("by_day", "<", date(2024, 3, 1)),
        Condition("by_month", ">=", MARCH),
        Condition("by_month", "<=", LAST_OF_1969),
        Condition("by_year", "=", date(1969, 12, 31)),
    ],
    ids=str,
)
def test_a_filter_on_units_since_1970_keeps_the_rows_that_match(lake, epoch_client, condition):
    assert_same(epoch_client.read(Read("epochs", condition)), lake.duck, f"FROM epochs WHERE {condition}")
