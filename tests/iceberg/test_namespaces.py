"""Creating, changing and dropping namespaces, and dropping and renaming tables."""

from pathlib import Path

import pytest
from pyiceberg import exceptions

from tests.blackbox.support import singles
from tests.iceberg.reading import ROOT, catalog_of, refusal, rows_of


def test_a_namespace_is_a_schema_with_properties(lake):
    catalog = catalog_of(lake.tarn)
    catalog.create_namespace("sales", {"owner": "ann", "comment": "money", "location": "/elsewhere"})
    assert catalog.load_namespace_properties("sales") == {"owner": "ann", "comment": "money"}
    head = lake.head()
    changes = catalog.update_namespace_properties("sales", {"owner", "none"}, {"a": "1", "location": "/elsewhere"})
    assert (changes.updated, changes.removed, changes.missing) == (["a"], ["owner"], ["none"])
    assert (catalog.load_namespace_properties("sales"), lake.head()) == ({"a": "1", "comment": "money"}, head)
    assert lake.sql("SELECT FROM ducklake_tag WHERE key = 'location'") == []
    with pytest.raises(exceptions.NamespaceAlreadyExistsError):
        catalog.create_namespace("SALES")
    lake.duck("CREATE TABLE sales.t (x INT)")
    with pytest.raises(exceptions.NamespaceNotEmptyError):
        catalog.drop_namespace("sales")
    catalog.drop_table("sales.t")
    catalog.drop_namespace("sales")
    catalog.create_namespace("sales")
    assert catalog.load_namespace_properties("sales") == {}


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "kind"),
    [
        ("DELETE", "namespaces/main", None, 400, "BadRequest"),
        ("DELETE", "namespaces/none", None, 404, "NoSuchNamespace"),
        ("DELETE", "namespaces/none/tables/t", None, 404, "NoSuchTable"),
        ("POST", "namespaces", {"namespace": ["main", "nested"]}, 400, "BadRequest"),
        ("POST", "namespaces", {"namespace": ["a"], "properties": {"tarn.iceberg.a": ""}}, 400, "BadRequest"),
        ("POST", "namespaces/none/properties", {"updates": {"a": ""}}, 404, "NoSuchNamespace"),
        ("POST", "namespaces/main/properties", {"updates": {"a": ""}, "removals": ["a"]}, 422, "UnprocessableEntity"),
    ],
)
def test_refusals_write_nothing(shared_lake, method, path, body, status, kind):
    server, path = shared_lake.tarn, f"{ROOT}/{path}"
    with shared_lake.unchanged():
        refusal(server.post(path, body) if body else server.request(method, path), status, f"{kind}Exception")


def test_a_purge_removes_no_file_and_a_resent_one_spares_the_next_table(lake):
    def purge():
        path = f"{ROOT}/namespaces/main/tables/t?purgeRequested=true"
        return lake.tarn.request("DELETE", path, headers={"Idempotency-Key": "once"}).status

    lake.duck("CREATE TABLE t AS FROM range(100)")
    before = lake.head()
    assert purge() == 204
    assert lake.duck.rows("t", before) == singles(range(100))
    lake.duck("CREATE TABLE t AS SELECT 1")
    assert (purge(), lake.duck.rows("t")) == (204, [(1,)])


def test_a_table_is_renamed_across_namespaces(lake):
    lake.duck("CREATE SCHEMA a; CREATE TABLE t AS FROM range(100); CREATE VIEW a.v AS SELECT 1")
    catalog = catalog_of(lake.tarn)
    before = catalog.load_table("main.t")
    lake.duck("DELETE FROM t WHERE range >= 50")
    for name, error in [("a.v", exceptions.TableAlreadyExistsError), ("none.t", exceptions.NoSuchNamespaceError)]:
        with pytest.raises(error):
            catalog.rename_table("main.t", name)
    catalog.rename_table("main.t", ("a", "u.1"))
    assert not catalog.table_exists("main.t")
    for mode in ("client", "server"):
        after = catalog_of(lake.tarn, mode).load_table(("a", "u.1"))
        assert (after.metadata.table_uuid, after.location()) == (before.metadata.table_uuid, before.location())
        assert rows_of(after.scan()) == singles(range(50))
        assert rows_of(after.scan(snapshot_id=before.current_snapshot().snapshot_id)) == singles(range(100))
    assert not list(Path(lake.data_path, "a").rglob("*.parquet"))


def test_a_plus_in_a_path_is_a_space_unless_it_is_escaped(lake):
    lake.duck('CREATE TABLE "a b" (spaced INT); CREATE TABLE "a+b" (added INT)')
    for name, column in [("a+b", "spaced"), ("a%20b", "spaced"), ("a%2Bb", "added")]:
        metadata = lake.tarn.get(f"{ROOT}/namespaces/main/tables/{name}").ok()["metadata"]
        assert metadata["schemas"][-1]["fields"][0]["name"] == column
    assert lake.tarn.get("tables/a+b").ok()["columns"][0]["name"] == "added"
