"""What the server says of a caller's rights: in refusals, on a table, and on a clone's original."""

import re

import pytest

from tests.blackbox.support import create, insert
from tests.iceberg.reading import ROOT

TABLE = f"{ROOT}/namespaces/s/tables/t"
PROPERTIES = {"requirements": [], "updates": [{"action": "set-properties", "updates": {"a": "b"}}]}


@pytest.fixture(scope="module")
def guarded(new_lake):
    with new_lake() as lake:
        admin = lake.serve_guarded()
        admin.commit({"op": "create_schema", "schema": "s"}, create("s.t"), create("other")).ok()
        admin.commit(insert("s.t", [1]), {"op": "create_tag", "tag": "v1"}).ok()
        admin.commit({"op": "clone_table", "table": "s.clone", "from": "s.t"}).ok()
        yield lake


def named_grant(reply):
    assert reply.status == 403, reply.body
    return re.search(r"needs a grant of ([^;]*)", reply.json()["error"]["message"])[1]


@pytest.mark.parametrize(
    ("operation", "grant"),
    [
        ({"op": "restore_table", "table": "s.t", "to_snapshot": 1}, "admin on table s.t"),
        ({"op": "drop_table", "table": "s.t"}, "admin on table s.t"),
        ({"op": "rename_table", "table": "s.t", "to": "u"}, "admin on table s.t"),
        (insert("s.t", [1]), "write on table s.t"),
        ({"op": "revert_snapshot", "table": "s.t", "snapshot": 2}, "write on table s.t"),
        ({"op": "publish_table", "table": "s.t", "from": "s.clone"}, "write on table s.t"),
        ({"op": "clone_table", "table": "s.u", "from": "s.t"}, "write on schema s"),
        ({"op": "import_files", "table": "s.t", "paths": ["s/t/*.parquet"]}, "write on table s.t"),
        (create("s.u"), "write on schema s"),
        ({"op": "create_view", "view": "s.v", "sql": "SELECT 1", "replace": True}, "admin on schema s"),
        ({"op": "create_schema", "schema": "new"}, "write on the lake"),
        ({"op": "create_tag", "tag": "v2"}, "write on the lake"),
        ({"op": "create_tag", "tag": "v1", "replace": True}, "admin on the lake"),
        ({"op": "set_option", "name": "auto_compact", "value": False}, "admin on the lake"),
    ],
)
def test_a_reader_is_told_the_grant_that_an_operation_needs(guarded, operation, grant):
    for elsewhere in ([], ["write table other"]):
        assert named_grant(guarded.caller("read schema s", *elsewhere).commit(operation)) == grant


@pytest.mark.parametrize(
    ("method", "route", "body", "grant"),
    [
        ("POST", "jobs", {"type": "compact", "table": "s.t"}, "admin on table s.t"),
        ("POST", "jobs", {"type": "expire", "older_than": "1d"}, "admin on lake default"),
        ("GET", "jobs?table=s.t", None, "admin on table s.t"),
        ("GET", "jobs", None, "admin on the lake"),
        ("POST", "tasks", {"type": "flush", "table": "s.t"}, "admin on table s.t"),
        ("POST", "iceberg-exports", {"table": "s.t", "tag": "v1"}, "admin on table s.t"),
        ("POST", "consumers/c", {"table": "s.t", "snapshot": 1}, "write on table s.t"),
        ("DELETE", "consumers/c?table=s.t", None, "write on table s.t"),
        ("GET", "consumers", None, "read on the lake"),
        ("GET", "grants", None, "admin on the lake"),
        ("POST", "grants", {"level": "read", "schema": "s", "token": "root"}, "admin on schema s"),
        ("DELETE", TABLE, None, "admin on table s.t"),
        ("POST", f"{TABLE}2", {"requirements": [{"type": "assert-create"}], "updates": []}, "write on schema s"),
        ("POST", f"{ROOT}/namespaces/s/register", {"name": "u", "metadata-location": "m.json"}, "admin on the lake"),
        ("POST", TABLE, PROPERTIES, "admin on table s.t"),
        ("POST", f"{ROOT}/namespaces/s/properties", {"updates": {"a": "b"}}, "admin on schema s"),
    ],
)
def test_a_reader_is_told_the_grant_that_a_route_needs(guarded, method, route, body, grant):
    reader = guarded.caller("read schema s")
    assert named_grant(reader.post(route, body) if body else reader.request(method, route)) == grant


def test_a_readers_commit_leaves_nothing_and_tells_nothing_of_hidden_tables(guarded):
    reader = guarded.caller("read table other")
    with guarded.unchanged():
        hidden, absent = (reader.commit({"op": "drop_table", "table": name}, key="k") for name in ("s.t", "s.z"))
        assert hidden.body.replace(b"s.t", b"s.z") == absent.body
        reader.commit(
            {"op": "move_consumer", "consumer": "c", "table_id": 1, "snapshot": 1, "expected_snapshot": 0}, key="k"
        ).error(403, "forbidden")
        reader.commit({"op": "create_schema", "schema": "main", "if_not_exists": True}).error(403, "forbidden")


def test_a_table_has_the_callers_level_and_names_its_original_to_those_who_may_read_it(guarded):
    def clone(caller):
        table = caller.get("tables/s.clone", history="true").ok()
        return table["level"], table.get("clone_of")

    original = {"id": guarded.table_id("t"), "table": "s.t", "snapshot": 2}
    assert clone(guarded.caller("admin table s.clone")) == ("admin", None)
    assert clone(guarded.caller("read schema s")) == ("read", original | {"level": "read"})
    by_name = guarded.caller("read table s.clone", name="dbt")
    guarded.tarn.post("grants", {"level": "write", "table": "s.t", "by_name": True, "token": "dbt"}).ok()
    assert clone(by_name) == ("read", original | {"level": "write"})
    assert "clone_of" not in guarded.tarn.get("tables/s.t", history="true").ok()
