"""create_schema and create_table, as DuckDB sees them."""

import uuid
from datetime import datetime

import pytest

from tests.blackbox.support import create, insert


@pytest.fixture
def lake(shared_lake):
    return shared_lake


def test_operations_apply_in_order_as_one_snapshot_with_its_author(lake, table):
    before = lake.head()
    notes = {"author": "o'brien", "message": 'load "é"; --\nsecond line', "extra_info": '{"run": 7}'}
    operations = [{"op": "create_schema", "schema": table}, create(f"{table}.{table}"), insert(f"{table}.{table}", [1])]
    reply = lake.tarn.commit(*operations, **notes).ok()

    [(schema_id,)] = lake.sql("SELECT schema_id FROM ducklake_schema WHERE schema_name = %s", [table])
    table_id = lake.table_id(table)
    assert reply["results"] == [
        {"schema_id": schema_id},
        {"table_id": table_id, "created": True},
        {"table_id": table_id, "rows": 1, "first_row_id": 0},
    ]
    assert lake.duck(f"""
        SELECT snapshot_id, snapshot_time, author, commit_message, commit_extra_info
        FROM ducklake_snapshots($lake) WHERE snapshot_id > {before}""") == [
        (reply["snapshot"]["id"], datetime.fromisoformat(reply["snapshot"]["time"]), *notes.values())
    ]
    assert lake.duck.rows(f"{table}.{table}") == [(1,)]


def test_types_defaults_and_nullability_are_those_of_the_same_table_made_by_duckdb(lake, table):
    lake.duck(f"""
        CREATE TABLE {table}_duck (id BIGINT NOT NULL, s VARCHAR DEFAULT 'it''s', price DECIMAL(9, 2) DEFAULT 2.50,
                                   l INT[], st STRUCT(a DOUBLE, b DATE[]), m MAP(VARCHAR, INT), ts TIMESTAMPTZ)""")
    fields = [{"name": "a", "type": "float64"}, {"name": "b", "type": "date[]"}]
    columns = [
        {"name": "id", "type": "BIGINT", "nullable": False},
        {"name": "s", "type": "text", "default": "it's"},
        {"name": "price", "type": "NUMERIC(9, 2)", "default": "2.5"},
        {"name": "l", "type": "list", "children": [{"name": "element", "type": "int32"}]},
        {"name": "st", "type": "struct", "children": fields},
        {"name": "m", "type": "MAP(VARCHAR, INT)"},
        {"name": "ts", "type": "timestamp with time zone"},
    ]
    lake.tarn.commit(create(table) | {"columns": columns}, insert(table, {"id": 1})).ok()

    definition = """SELECT column_id, column_name, column_type, default_value, nulls_allowed, parent_column
                    FROM ducklake_column WHERE table_id = %s ORDER BY column_order"""
    assert lake.sql(definition, [lake.table_id(table)]) == lake.sql(definition, [lake.table_id(f"{table}_duck")])
    lake.duck(f"INSERT INTO {table} (id) VALUES (1); INSERT INTO {table}_duck (id) VALUES (1), (1)")
    assert lake.duck.rows(table) == lake.duck.rows(f"{table}_duck")


@pytest.mark.parametrize(
    "layout",
    [
        {"partition_by": ["region", "YEAR(day)", "bucket(4, id)"], "sort_by": ["id DESC NULLS LAST"]},
        {
            "partition_by": [
                {"column": "region", "transform": "identity"},
                {"column": "day", "transform": "year"},
                {"column": "id", "transform": "bucket(4)"},
            ],
            "sort_by": [{"expression": "id", "direction": "DESC", "null_order": "NULLS_LAST"}],
        },
    ],
    ids=["text", "objects"],
)
def test_duckdb_follows_the_partitioning_and_sorting(lake, table, layout):
    lake.tarn.commit(create(table, {"id": "int32", "region": "varchar", "day": "date"}, comment="trips", **layout)).ok()
    lake.duck(f"INSERT INTO {table} SELECT 34, 'north', '2024-05-06' FROM range(20)")
    assert [file["partition_values"] for file in lake.scan(table)["files"]] == [["north", "2024", "3"]]
    assert lake.sql(
        "SELECT expression, sort_direction, null_order FROM ducklake_sort_expression WHERE table_id = %s",
        [lake.table_id(table)],
    ) == [("id", "DESC", "NULLS_LAST")]
    comments = f"SELECT comment FROM duckdb_tables() WHERE database_name = $lake AND table_name = '{table}'"
    assert lake.duck(comments) == [("trips",)]


@pytest.mark.parametrize("name", ['"a.b"', '"say ""hi"", é"', '"../up"', '"x\'; DROP TABLE ducklake_table; --"'])
def test_odd_names_stay_names(lake, name):
    column = name[1:-1].replace('""', '"')
    operations = [{"op": "create_schema", "schema": name}, create(f"{name}.{name}", {column: "int32"})]
    lake.tarn.commit(*operations, insert(f"{name}.{name}", {column: 1})).ok()
    assert lake.duck(f"SELECT {name} FROM {name}.{name}") == [(1,)]
    assert lake.duck("SELECT max(snapshot_id), count(changes) > 0 FROM ducklake_snapshots($lake)") == [
        (lake.head(), True)
    ]
    lake.duck(f"INSERT INTO {name}.{name} FROM range(20)")
    [file] = lake.scan(f"{name}.{name}")["files"]
    assert file["path"].startswith(lake.data_path)
    assert "/../" not in file["path"]


def test_a_commit_that_changes_nothing_makes_no_snapshot(lake, table):
    first = lake.tarn.commit(create(table)).ok()
    with lake.unchanged():
        schema = {"op": "create_schema", "schema": "MAIN", "if_not_exists": True}
        again = lake.tarn.commit(schema, create(table.upper(), if_not_exists=True), insert(table)).ok()
    assert again["snapshot"] == first["snapshot"]
    assert again["results"][1] == {"table_id": lake.table_id(table), "created": False}


def test_replace_makes_a_new_table_and_keeps_the_old_one_in_history(lake, table):
    old = lake.tarn.commit(create(table), insert(table, [1])).ok()
    new = lake.tarn.commit(create(table, {"s": "varchar"}, replace=True), insert(table, ["a"])).ok()
    assert new["results"][0]["table_id"] != old["results"][0]["table_id"]
    assert lake.duck.rows(table) == lake.read(table) == [("a",)]
    assert lake.duck.rows(table, old["snapshot"]["id"]) == lake.read(table, snapshot=old["snapshot"]["id"]) == [(1,)]


def test_a_chosen_uuid_is_the_folder_of_an_unusual_name_and_is_given_once(lake, table):
    chosen = uuid.uuid4()
    lake.tarn.commit(create(f'"{table} 1"', uuid=str(chosen).upper())).ok()
    described = lake.tarn.get(f"tables/%22{table}%201%22").ok()
    assert (described["uuid"], described["path"]) == (str(chosen), f"{lake.data_path}main/{chosen}/")
    lake.tarn.commit({"op": "drop_table", "table": f'"{table} 1"'}).ok()
    fresh = str(uuid.uuid4())
    with lake.unchanged():
        lake.tarn.commit(create(table, uuid=str(chosen))).error(409, "already_exists")
        lake.tarn.commit(create(table, uuid=fresh), create(f"{table}b", uuid=fresh)).error(409, "already_exists")
        error = lake.tarn.commit(create(table, uuid="../other")).error(400, "invalid_request")
    assert error["pointer"] == "/operations/0/uuid"
