"""The Python client's methods for definitions, read back by DuckDB."""

from datetime import date

import pyarrow as pa
import pytest
from tarn import Client, errors


@pytest.fixture
def client(shared_lake):
    with Client(shared_lake.tarn.url) as connected:
        yield connected


def test_an_arrow_schema_gives_the_matching_types(shared_lake, client, table):
    types = {
        "UTINYINT": pa.uint8(),
        "DECIMAL(9,2)": pa.decimal128(9, 2),
        "TIMESTAMP": pa.timestamp("us"),
        "TIMESTAMP_NS": pa.timestamp("ns"),
        "TIMESTAMP WITH TIME ZONE": pa.timestamp("ms", "Europe/Oslo"),
        "INTERVAL": pa.duration("s"),
        "UUID": pa.uuid(),
        "JSON": pa.json_(),
        "VARCHAR": pa.dictionary(pa.int8(), pa.large_string()),
        "MAP(VARCHAR, STRUCT(a BLOB[]))": pa.map_(pa.string(), pa.struct([("a", pa.large_list(pa.binary(2)))])),
    }
    client.create_table(table, pa.schema([pa.field("id", pa.int64(), nullable=False), *types.items()]))
    described = [row[:3] for row in shared_lake.duck(f"DESCRIBE {table}")]
    assert described == [("id", "BIGINT", "NO"), *((name, name, "YES") for name in types)]


def test_tables_are_altered_restored_and_dropped(shared_lake, client, table):
    name = f"{table}.t"
    client.create_schema(table)
    client.create_table(name, [{"name": "a", "type": "int32", "default": 1}, {"name": "b", "type": pa.string()}])
    client.append(name, [{"b": "first"}])
    client.create_tag(table)
    client.add_column(name, "day", pa.date32(), default=date(2024, 1, 1))
    client.alter_column(name, "a", type=pa.int64(), default=None)
    client.rename_column(name, "a", "n")
    client.drop_column(name, "b")
    client.set_partitioning(name, "day")
    client.set_sorting(name, ["n DESC"])
    client.set_option("data_inlining_row_limit", 0, table=name)
    client.set_comment(name, "noted")
    client.append(name, [{"day": "2025-01-01"}])
    assert shared_lake.duck.rows(name) == [(1, date(2024, 1, 1)), (None, date(2025, 1, 1))]
    assert [file["partition_values"] for file in shared_lake.scan(name)["files"]] == [["2025-01-01"]]
    assert client.table(name)["comment"] == "noted"
    client.truncate_table(name)
    client.restore_table(name, to_tag=table)
    client.rename_table(name, "u")
    assert shared_lake.duck.rows(f"{table}.u") == [(1, "first")]
    client.drop_tag(table)
    client.drop_table(f"{table}.u")
    client.drop_schema(table)
    with pytest.raises(errors.SchemaNotFoundError):
        client.drop_schema(table)


def test_views_and_macros_are_made_and_dropped(shared_lake, client, table):
    with client.transaction() as tx:
        tx.create_view(table, "SELECT 1", column_aliases=["one"])
        tx.rename_view(table, f"{table}_view")
        tx.create_macro(table, [{"dialect": "duckdb", "sql": "x + 1", "type": "scalar", "parameters": [{"name": "x"}]}])
    assert shared_lake.duck(f"SELECT {table}(one) FROM {table}_view") == [(2,)]
    client.drop_view(f"{table}_view")
    client.drop_macro(table)
    assert [*client.views(), *client.macros()] == []


def test_a_misspelt_argument_is_not_sent_as_a_member(client, table):
    with pytest.raises(TypeError, match="partitioned_by"):
        client.create_table(table, {"x": "int64"}, partitioned_by=["x"])
