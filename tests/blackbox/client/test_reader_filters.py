"""The Python client's filters in SQL, which Tarn parses, keep exactly the rows that DuckDB's keep."""

import pytest
from tarn import ROW_ID, Client, errors

from tests.blackbox.filter_sample import COLUMNS, Sample


class StoredSample(Sample):
    """The rows are also inlined in a table of the lake, where each has its number as its row id."""

    def __init__(self, client):
        super().__init__()
        self.client = client
        client.create_table("sample", self.columns)
        client.commit([{"op": "insert_rows", "table": "sample", "rows": self.rows}])

    def client_keeps(self, condition):
        return self.client.scan("sample", condition, [], with_row_ids=True).to_arrow()[ROW_ID].to_pylist()


@pytest.fixture(scope="module")
def client(shared_lake):
    with Client(shared_lake.tarn.url) as connected:
        yield connected


@pytest.fixture(scope="module")
def sample(client):
    return StoredSample(client)


@pytest.mark.parametrize("name", COLUMNS)
def test_comparisons_agree_with_duckdb(sample, name):
    constants = [*COLUMNS[name][3], "NULL"]
    for constant, other in zip(constants, [*constants[1:], constants[0]], strict=True):
        filters = [f"{name} {operator} {constant}" for operator in ("=", "<>", "<", "<=", ">", ">=")]
        filters += [f"{constant} < {name}", f"NOT {name} <= {constant}", f"{name} IS DISTINCT FROM {constant}"]
        filters += [f"{name} IN ({constant}, {other})", f"{name} NOT IN ({constant})"]
        filters += [f"{name} NOT BETWEEN {constant} AND {other}"]
        for sql in filters:
            assert sample.client_keeps(sql) == sample.duckdb_keeps(sql), sql


@pytest.mark.parametrize(
    "sql",
    [
        "b",
        "not B",
        "b IS NOT TRUE",
        "b OR i = 1 AND x > 1",
        "NOT (b AND NULL)",
        "NOT (b OR i > 0) OR (s IS NULL AND 1 = 1)",
        "i NOT IN (1, NULL)",
        "i IS NOT DISTINCT FROM 1",
        "i ISNULL OR x NOTNULL",
        "(i) != (1) -- a remark",
        "i == 1 /* a remark */\r\nor i = - 1",
        "s LIKE 'a%'",
        "s NOT LIKE 'a\\%'",
        "s LIKE 'apple'",
        "s LIKE '%'",
        'ST."A b" = 1',
        "st['a b'] IS NULL",
        "st IS NOT NULL",
        "false",
        "(i > 0) IS NOT FALSE",
        "1.5 < -2 OR NOT NOT b",
        "s LIKE 'it!''%' ESCAPE '!' OR starts_with(s, 'Z')",
        "u IN (9007199254740992, NULL::DOUBLE)",
        "u BETWEEN 1 AND 9007199254740992::FLOAT",
        "i BETWEEN NULL AND 0 IS FALSE",
        "iv > INTERVAL '-1' DAY AND tt < TIME WITH TIME ZONE '04:00:00+00'",
    ],
)
def test_logic_and_syntax_agree_with_duckdb(sample, sql):
    assert sample.client_keeps(sql) == sample.duckdb_keeps(sql)


@pytest.mark.parametrize(
    "sql", ["lower(s) = 'a'", "i + 1 = 2", "i = u", "s LIKE '%a'", "s ILIKE 'a%'", "i::INT = 1", "s = 'a", "i =", ""]
)
def test_other_sql_is_refused_with_a_way_out(sample, sql):
    with pytest.raises(errors.InvalidFilterError, match="apply_filter=False"):
        sample.client_keeps(sql)


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("day = '01/02/2024'", "YYYY-MM-DD"),
        ("day = '2023-02-29'", "day"),
        ("i = '1.4'", "more precise"),
        ("day < '2024-01-01 05:00:00'", "more precise"),
        ("ts = '2024-01-01 00:00:00+02'", "ambiguous"),
        ("s = 1", "a number"),
        ("day > 20240101", "a number"),
        ("i LIKE '1%'", "only text"),
        ("st = 1", "struct"),
        ("i.a = 1", "no field"),
        ("(" * 1000 + "b" + ")" * 1000, "limit of 64"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_constant_that_does_not_fit_is_refused(sample, condition, message):
    with pytest.raises(errors.InvalidFilterError, match=message):
        sample.client_keeps(condition)


def test_a_transaction_filters_by_sql_a_table_that_only_it_has(shared_lake, client, table):
    with client.transaction() as tx:
        tx.create_table(table, {"a": "int64", "b": "varchar"})
        tx.append(table, {"a": [1, 2, 3], "b": ["x", "y", None]})
        tx.delete(table, "b LIKE 'x%'")
        tx.update(table, {"a": 9}, "b IS NULL")
        assert tx.scan(table, "A > 2", ["b"]).to_arrow().to_pydict() == {"b": [None]}
    assert shared_lake.duck.rows(table) == [(2, "y"), (9, None)]


@pytest.mark.parametrize(
    ("condition", "error"),
    [(None, TypeError), (" ", errors.InvalidFilterError), ("abs(a) = 5", errors.InvalidFilterError)],
)
def test_a_filter_that_prunes_nothing_does_not_delete_everything(shared_lake, client, table, condition, error):
    client.create_table(table, {"a": "int64"})
    client.append(table, {"a": [1]})
    with pytest.raises(error):
        client.delete(table, condition)
    assert shared_lake.duck.rows(table) == [(1,)]
