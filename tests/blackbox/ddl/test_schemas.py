"""Dropping schemas."""

import duckdb
import pytest

from tests.blackbox.support import create

MEMBERS = {
    "table": "CREATE TABLE {}.thing (x INT)",
    "view": "CREATE VIEW {}.thing AS SELECT 1",
    "macro": "CREATE MACRO {}.thing(a) AS a",
}


@pytest.fixture
def lake(shared_lake):
    return shared_lake


@pytest.fixture
def schema(lake, table):
    lake.tarn.commit(create_schema(table)).ok()
    return table


def create_schema(name):
    return {"op": "create_schema", "schema": name}


def drop_schema(name, **members):
    return {"op": "drop_schema", "schema": name, **members}


def duck_sees(lake, schema):
    query = f"FROM duckdb_schemas() WHERE database_name = $lake AND schema_name = '{schema}'"
    return bool(lake.duck(query))


def test_a_dropped_schema_is_gone_for_duckdb_and_stays_in_history(lake, schema):
    assert duck_sees(lake, schema)
    before = lake.head()
    (result,) = lake.tarn.commit(drop_schema(schema.upper())).ok()["results"]
    assert not duck_sees(lake, schema)
    changes = lake.duck("SELECT changes FROM ducklake_snapshots($lake) ORDER BY snapshot_id DESC LIMIT 1")
    assert changes == [({"schemas_dropped": [str(result["schema_id"])]},)]
    assert schema in [listed["name"] for listed in lake.tarn.get("schemas", snapshot=before).ok()["schemas"]]
    assert schema not in [listed["name"] for listed in lake.tarn.get("schemas").ok()["schemas"]]


def test_one_commit_can_drop_a_schema_and_use_its_name_again(lake, schema):
    steps = [drop_schema(schema), create_schema(schema)]
    lake.tarn.commit(*steps, *steps, create(f"{schema}.t"), base_snapshot=lake.head()).ok()
    assert lake.duck.rows(f"{schema}.t") == []


@pytest.mark.parametrize("kind", MEMBERS)
def test_only_an_empty_schema_can_be_dropped(lake, schema, kind):
    base = lake.head()
    lake.duck(MEMBERS[kind].format(schema))
    with lake.unchanged():
        error = lake.tarn.commit(drop_schema(schema)).error(400, "invalid_request")
        assert f"{kind} {schema}.thing" in error["message"]
        error = lake.tarn.commit(drop_schema(schema), base_snapshot=base).error(409, "conflict")
        assert f"{kind} {schema}.thing was created in snapshot {base + 1}" in error["message"]
    lake.duck(f"DROP {kind} {schema}.thing")
    lake.tarn.commit(drop_schema(schema), base_snapshot=base).ok()


def test_a_table_of_the_same_commit_keeps_its_schema(lake, schema):
    error = lake.tarn.commit(create(f"{schema}.t"), drop_schema(schema)).error(400, "invalid_request")
    assert error["pointer"] == "/operations/1/schema"


def test_main_stays(lake):
    assert "USE" in lake.tarn.commit(drop_schema("MAIN")).error(400, "invalid_request")["message"]


def test_a_missing_schema_is_an_error_unless_if_exists(lake):
    with lake.unchanged():
        lake.tarn.commit(drop_schema("nowhere")).error(404, "schema_not_found")
        assert lake.tarn.commit(drop_schema("nowhere", if_exists=True)).ok()["results"] == [{}]


def test_a_schema_dropped_or_replaced_since_the_base_is_a_conflict(lake, schema):
    base = lake.head()
    lake.duck(f"DROP SCHEMA {schema}")
    lake.tarn.commit(drop_schema(schema), base_snapshot=base).error(409, "conflict")
    lake.tarn.commit(drop_schema(schema, if_exists=True), base_snapshot=base).ok()
    lake.duck(f"CREATE SCHEMA {schema}")
    lake.tarn.commit(drop_schema(schema, if_exists=True), base_snapshot=base).error(409, "conflict")
    assert duck_sees(lake, schema)


def test_duckdb_cannot_commit_a_table_into_a_schema_dropped_meanwhile(lake, schema):
    rival = lake.attach()
    rival(f"BEGIN; CREATE TABLE {schema}.t (x INT)")
    lake.tarn.commit(drop_schema(schema)).ok()
    with pytest.raises(duckdb.TransactionException, match="conflict"):
        rival("COMMIT")
