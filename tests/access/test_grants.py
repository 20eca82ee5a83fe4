"""What each level allows, on each route and in each operation."""

import json

import pytest

from tests.blackbox.support import append, create, imaginary, insert
from tests.harness import REPOSITORY, run_tarn
from tests.iceberg import views
from tests.iceberg.reading import ROOT

LAKE = "/v1/lakes/{lake}"
PUBLIC = {"/healthz", "/readyz", "/openapi.json", "/ui", "/ui/{file}"}
ROUTES = [tuple(line.split()) for line in run_tarn("routes").stdout.splitlines()]
# For each route: a request that reaches for table s.t, the least grant that lets it through, and one just too weak.
CASES = {
    ("GET", ""): ("", None, "read table s.other", None),
    ("GET", "/snapshots"): ("/snapshots?table=s.t", None, "read table s.t", "admin table s.other"),
    ("GET", "/snapshots/{id}"): ("/snapshots/1", None, "read table s.other", None),
    ("GET", "/schemas"): ("/schemas?schema=s", None, "read table s.t", "admin schema main"),
    ("GET", "/tables"): ("/tables?schema=s", None, "read table s.t", "admin schema main"),
    ("GET", "/tables/{name}"): ("/tables/s.t", None, "read table s.t", "admin table s.other"),
    ("GET", "/tables/{name}/rows"): (
        "/tables/s.t/rows?limit=0&filter=false",
        None,
        "read table s.t",
        "admin table s.other",
    ),
    ("POST", "/tables/{name}/rows"): ("/tables/s.t/rows", {"x": 1}, "write table s.t", "read"),
    ("GET", "/tables/{name}/growth"): ("/tables/s.t/growth", None, "read table s.t", "admin table s.other"),
    ("GET", "/counts"): ("/counts?table=s.t", None, "read table s.t", "admin table s.other"),
    ("GET", "/views"): ("/views?schema=s", None, "read schema s", "admin schema main"),
    ("GET", "/views/{name}"): ("/views/s.v", None, "read schema s", "admin table s.t"),
    ("GET", "/macros"): ("/macros?schema=s", None, "read schema s", "admin schema main"),
    ("GET", "/tags"): ("/tags", None, "read", "admin schema s"),
    ("POST", "/plan"): ("/plan", {"scans": [{"table": "s.t"}]}, "read table s.t", "admin table s.other"),
    ("POST", "/parse-filter"): ("/parse-filter", {"filter": "x = 1"}, "read table s.other", None),
    ("POST", "/changes"): ("/changes", {"table": "s.t"}, "read table s.t", "admin table s.other"),
    ("POST", "/urls"): ("/urls", {"table": "s.t", "write": ["/local"]}, "write table s.t", "read"),
    ("POST", "/credentials"): ("/credentials", {"table": "s.t", "write": True}, "write table s.t", "read"),
    ("GET", "/consumers"): ("/consumers?table=s.t", None, "read table s.t", "admin table s.other"),
    ("POST", "/consumers/{name}"): ("/consumers/a", {"table": "s.t", "snapshot": 1}, "write table s.t", "read"),
    ("DELETE", "/consumers/{name}"): ("/consumers/old?table=s.t", None, "write table s.t", "read"),
    ("POST", "/commit"): ("/commit", {"operations": [insert("s.t", [1])]}, "write table s.t", "read"),
    ("GET", "/commits/{key}"): ("/commits/first", None, "read table s.t", "admin table s.other"),
    ("GET", "/commits/{key}/runs"): ("/commits/first/runs", None, "read table s.t", None),
    ("POST", "/jobs"): ("/jobs", {"type": "check", "table": "s.t", "wait": True}, "admin table s.t", "write"),
    ("GET", "/jobs"): ("/jobs?table=s.t", None, "admin table s.t", "write"),
    ("GET", "/jobs/{id}"): ("/jobs/1", None, "admin table s.t", "write"),
    ("DELETE", "/jobs/{id}"): ("/jobs/1", None, "admin table s.t", "write"),
    ("POST", "/tasks"): ("/tasks", {"type": "flush", "table": "s.t"}, "admin table s.t", "write"),
    # TASK stands for a lease on a table of the test's own in schema s.
    ("POST", "/tasks/{id}/renew"): ("/tasks/TASK/renew", {"lease": "2h"}, "admin schema s", "write"),
    ("POST", "/tasks/{id}/commit"): ("/tasks/TASK/commit", {"author": "a"}, "admin schema s", "write"),
    ("DELETE", "/tasks/{id}"): ("/tasks/TASK", None, "admin schema s", "write"),
    ("POST", "/iceberg-exports"): ("/iceberg-exports", {"table": "s.t", "tag": "v1"}, "admin table s.t", "write"),
    ("GET", "/whoami"): ("/whoami", None, "read table s.other", None),
    ("GET", "/tokens"): ("/tokens", None, "admin", "admin schema s"),
    ("POST", "/tokens"): ("/tokens", {"name": "new"}, "admin", "admin schema s"),
    ("DELETE", "/tokens/{name}"): ("/tokens/old", None, "admin", "admin schema s"),
    ("GET", "/grants"): ("/grants", None, "admin", "admin schema s"),
    ("POST", "/grants"): ("/grants", {"level": "read", "table": "s.t", "token": "root"}, "admin table s.t", "write"),
    ("DELETE", "/grants/{id}"): ("/grants/2", None, "admin table s.t", "write"),
}
ICEBERG_LAKE = "/iceberg/v1/{lake}"
NAMESPACE, TABLE = "/namespaces/{namespace}", "/namespaces/{namespace}/tables/{table}"
VIEWS, VIEW = f"{NAMESPACE}/views", f"{NAMESPACE}/views/{{view}}"
PROPERTIES = [{"action": "set-properties", "updates": {"a": "b"}}]


def identifier(name, namespace="S"):
    return {"namespace": [namespace], "name": name}


# The same for Iceberg's routes: a query or a body, the status that the grants get, and that of one just too weak.
# S stands for a schema of the test's own, and FILE for a metadata file. A plan's id stands for nothing that is kept.
ICEBERG_CASES = {
    ("GET", "/namespaces"): ("?parent=S", 200, ["read table S.t"], "admin schema main", 404),
    ("POST", "/namespaces"): (
        {"namespace": ["S_new"], "properties": {"a": "b"}},
        200,
        ["write"],
        "admin schema S",
        403,
    ),
    ("GET", NAMESPACE): ("", 200, ["read table S.t"], "admin schema main", 404),
    # It passes, and then finds that the schema is not empty.
    ("DELETE", NAMESPACE): ("", 409, ["admin schema S"], "write", 403),
    ("POST", f"{NAMESPACE}/properties"): ({"updates": {"a": "b"}}, 200, ["admin schema S"], "write", 403),
    ("GET", f"{NAMESPACE}/tables"): ("", 200, ["read table S.t"], "admin schema main", 404),
    ("POST", f"{NAMESPACE}/tables"): (
        {"name": "new", "schema": views.schema("a")},
        200,
        ["write schema S"],
        "admin table S.t",
        403,
    ),
    ("POST", f"{NAMESPACE}/register"): (
        {"name": "new", "metadata-location": "FILE"},
        200,
        ["admin"],
        "admin schema S",
        403,
    ),
    ("GET", TABLE): ("", 200, ["read table S.t"], "admin table s.other", 404),
    ("POST", TABLE): ({"requirements": [], "updates": PROPERTIES}, 200, ["admin table S.t"], "write", 403),
    ("DELETE", TABLE): ("", 204, ["admin table S.t"], "write", 403),
    ("POST", "/tables/rename"): (
        {"source": identifier("t"), "destination": identifier("S", "main")},
        204,
        ["admin schema S", "write schema main"],
        "admin schema S",
        403,
    ),
    ("POST", "/transactions/commit"): (
        {"table-changes": [{"identifier": identifier("t"), "requirements": [], "updates": PROPERTIES}]},
        204,
        ["admin table S.t"],
        "admin table s.other",
        404,
    ),
    ("POST", f"{TABLE}/plan"): ({}, 200, ["read table S.t"], "admin table s.other", 404),
    ("GET", f"{TABLE}/plan/{{plan-id}}"): ("", 404, ["read table S.t"], None, None),
    ("DELETE", f"{TABLE}/plan/{{plan-id}}"): ("", 204, ["read table S.t"], None, None),
    ("POST", f"{TABLE}/tasks"): ({}, 404, ["read table S.t"], None, None),
    # These pass, and then find that the lake is not in a bucket.
    ("GET", f"{TABLE}/credentials"): ("", 400, ["read table S.t"], "admin table s.other", 404),
    ("POST", f"{TABLE}/sign"): (
        {"method": "GET", "uri": "http://127.0.0.1/a/b", "headers": {}},
        400,
        ["read table S.t"],
        "admin table s.other",
        404,
    ),
    ("GET", VIEWS): ("", 200, ["read schema S"], "admin schema main", 404),
    ("POST", VIEWS): (views.creation("new", spark="select 1"), 200, ["write schema S"], "admin table S.t", 403),
    ("GET", VIEW): ("", 200, ["read schema S"], "admin table S.t", 404),
    ("POST", VIEW): ({"updates": PROPERTIES}, 200, ["admin schema S"], "write", 403),
    ("DELETE", VIEW): ("", 204, ["admin schema S"], "write", 403),
    ("POST", "/views/rename"): (
        {"source": identifier("v"), "destination": identifier("S", "main")},
        204,
        ["admin schema S", "write schema main"],
        "admin schema S",
        403,
    ),
}
MACRO = {"dialect": "duckdb", "sql": "1", "type": "scalar"}
DELETES = {"file_id": 0, "path": "d.parquet", "delete_count": 2, "file_size_bytes": 99}
TABLE_WRITE, TABLE_ADMIN = (["write table S.t"], ["read table S.t"]), (["admin table S.t"], ["write"])
SCHEMA_WRITE, SCHEMA_ADMIN = (
    (["write schema S"], ["admin table S.t", "read"]),
    (["admin schema S"], ["admin table S.t", "write"]),
)
LAKE_WRITE, LAKE_ADMIN = (["write"], ["admin schema S", "read"]), (["admin"], ["admin schema S", "write"])
# An operation, grants that are enough, and grants that are not. S stands for a schema of the test's own.
OPERATIONS = [
    ({"op": "create_schema", "schema": "S_new"}, *LAKE_WRITE),
    ({"op": "drop_schema", "schema": "S_empty"}, ["admin schema S_empty"], ["write"]),
    (create("S.new"), *SCHEMA_WRITE),
    (create("S.t", if_not_exists=True), *TABLE_WRITE),
    (create("S.t", replace=True), ["admin table S.t", "write schema S"], ["admin table S.t"]),
    (create("S.t", replace=True), ["admin schema S"], ["write"]),
    ({"op": "drop_table", "table": "S.t"}, *TABLE_ADMIN),
    ({"op": "rename_table", "table": "S.t", "to": "u"}, ["admin table S.t", "write schema S"], ["admin table S.t"]),
    ({"op": "add_column", "table": "S.t", "column": "z", "type": "int32"}, *TABLE_ADMIN),
    ({"op": "drop_column", "table": "S.t", "column": "y"}, *TABLE_ADMIN),
    ({"op": "rename_column", "table": "S.t", "column": "y", "to": "z"}, *TABLE_ADMIN),
    ({"op": "alter_column", "table": "S.t", "column": "y", "type": "int64"}, *TABLE_ADMIN),
    ({"op": "set_partitioning", "table": "S.t", "partition_by": ["x"]}, *TABLE_ADMIN),
    ({"op": "set_sorting", "table": "S.t", "sort_by": ["x"]}, *TABLE_ADMIN),
    ({"op": "set_comment", "table": "S.t", "comment": "a"}, *TABLE_ADMIN),
    ({"op": "set_comment", "view": "S.v", "comment": "a"}, *SCHEMA_ADMIN),
    ({"op": "set_option", "table": "S.t", "name": "auto_compact", "value": False}, *TABLE_ADMIN),
    ({"op": "set_option", "schema": "S", "name": "auto_compact", "value": False}, *SCHEMA_ADMIN),
    ({"op": "set_option", "name": "auto_compact", "value": False}, *LAKE_ADMIN),
    ({"op": "create_view", "view": "S.w", "sql": "SELECT 1"}, *SCHEMA_WRITE),
    ({"op": "create_view", "view": "S.v", "sql": "SELECT 2", "replace": True}, *SCHEMA_ADMIN),
    ({"op": "drop_view", "view": "S.v"}, *SCHEMA_ADMIN),
    ({"op": "rename_view", "view": "S.v", "to": "w"}, *SCHEMA_ADMIN),
    ({"op": "create_macro", "macro": "S.n", "implementations": [MACRO]}, *SCHEMA_WRITE),
    ({"op": "drop_macro", "macro": "S.m"}, *SCHEMA_ADMIN),
    ({"op": "create_tag", "tag": "S_new"}, *LAKE_WRITE),
    ({"op": "create_tag", "tag": "S", "replace": True}, *LAKE_ADMIN),
    ({"op": "drop_tag", "tag": "S"}, *LAKE_ADMIN),
    ({"op": "move_consumer", "consumer": "c", "table": "S.t", "snapshot": 1, "expected_snapshot": 0}, *TABLE_WRITE),
    (append("S.t", imaginary("b")), *TABLE_WRITE),
    ({"op": "import_files", "table": "S.t", "paths": ["S/t/in.parquet"]}, *TABLE_WRITE),
    (insert("S.t", [1, 2]), *TABLE_WRITE),
    ({"op": "delete_rows", "table": "S.t", "files": [{"file_id": 0, "positions": [1]}]}, *TABLE_WRITE),
    ({"op": "add_delete_files", "table": "S.t", "files": [DELETES]}, *TABLE_WRITE),
    ({"op": "drop_files", "table": "S.t", "file_ids": [0]}, *TABLE_WRITE),
    ({"op": "truncate_table", "table": "S.t"}, *TABLE_WRITE),
    ({"op": "restore_table", "table": "S.t", "to_tag": "S"}, *TABLE_ADMIN),
    ({"op": "clone_table", "table": "S.new", "from": "S.t"}, *SCHEMA_WRITE),
    (
        {"op": "publish_table", "table": "S.t", "from": "S.clone"},
        ["write table S.t", "read table S.clone"],
        ["read table S.t", "admin table S.clone"],
    ),
    ({"op": "revert_snapshot", "table": "S.t", "snapshot": 0}, *TABLE_WRITE),
]


@pytest.fixture(scope="module")
def guarded(new_lake):
    with new_lake() as lake:
        admin = lake.serve_guarded()
        view = {"op": "create_view", "view": "s.v", "sql": "SELECT 1"}
        admin.commit({"op": "create_schema", "schema": "s"}, create("s.t"), create("s.other"), view).ok()
        admin.commit(insert("s.t", [1]), key="first").ok()
        admin.commit({"op": "create_tag", "tag": "v1"}).ok()
        admin.post("consumers/old", {"table": "s.t", "snapshot": 1}).ok()
        admin.post("grants", {"level": "read", "table": "s.t", "claim": "a", "value": "b"}).ok()
        lake.token(name="old")
        lake.job("check", "s.t")
        yield lake


def lease(lake, table):
    """Fills a new table with a file whose every row is deleted, so that its task has no output to write."""
    name = table.replace(".", "/")
    reply = lake.tarn.commit(create(table), append(table, lake.write(f"{name}/a", [1, 2]))).ok()
    for position in range(2):
        files = [{"file_id": reply["results"][1]["first_file_id"], "positions": [position]}]
        lake.tarn.commit({"op": "delete_rows", "table": table, "files": files}, base_snapshot=lake.head()).ok()
    [task] = lake.tarn.post("tasks", {"type": "compact", "table": table}).ok()["tasks"]
    return task["id"]


def catalog_rows(lake):
    """A commit loads its table first, which generates the metadata that any reader could have asked for."""
    return [rows for rows in lake.contents() if rows[1].startswith("ducklake_")]


@pytest.mark.parametrize(("method", "path"), [route for route in ROUTES if route[1].startswith("/iceberg/")])
def test_each_iceberg_route_refuses_a_caller_without_its_grant(guarded, table, method, path):
    def own(text):
        return text.replace("S", table).replace("FILE", str(source))

    given, status, enough, too_little, refused = (
        ICEBERG_CASES[method, path.removeprefix(ICEBERG_LAKE)]
        if path.startswith(ICEBERG_LAKE)
        else ("", 200, ["read"], None, None)
    )
    source = views.write_empty_table(guarded.inbox / table)
    guarded.tarn.commit({"op": "create_schema", "schema": table}, create(f"{table}.t")).ok()
    guarded.tarn.post(f"{ROOT}/namespaces/{table}/views", views.creation("v", spark="select 1")).ok()
    target = path.format_map({"lake": "default", "namespace": table, "table": "t", "view": "v", "plan-id": "1"})
    request = (method, target, own(json.dumps(given)).encode()) if method == "POST" else (method, target + own(given))
    weak = [
        guarded.caller(*map(own, grants)) for grants in ([], [too_little]) if None not in grants and "{lake}" in path
    ]
    allowed = guarded.caller(*map(own, enough))
    before = catalog_rows(guarded)
    assert [guarded.tarn.using(token).request(*request).status for token in ("tarn_" + "0" * 64, "")] == [401, 401]
    assert [caller.request(*request).status for caller in weak] == [403, refused][: len(weak)]
    assert catalog_rows(guarded) == before
    assert allowed.request(*request).status == status


@pytest.mark.parametrize(
    ("method", "path"), [route for route in ROUTES if route[1] not in PUBLIC and not route[1].startswith("/iceberg/")]
)
def test_each_route_refuses_a_caller_without_its_grant(guarded, table, method, path):
    strangers = [guarded.tarn.using("tarn_" + "0" * 64), guarded.tarn.using("")]
    if not path.startswith(LAKE):
        assert [stranger.get(path).status for stranger in strangers] == [401, 401]
        assert guarded.caller().get(path).status == 200
        return
    target, body, enough, too_little = CASES[method, path.removeprefix(LAKE)]
    if "TASK" in target:
        target = target.replace("TASK", lease(guarded, f"s.{table}"))
    request = (method, "/v1/lakes/default" + target, body and json.dumps(body).encode())
    # With admin elsewhere, the refusal is the handler's own and not the route table's.
    weak = [guarded.caller()] + [
        guarded.caller(too_little, *more) for more in ([], ["admin schema main"]) if too_little
    ]
    allowed = guarded.caller(enough)
    with guarded.unchanged():
        assert [stranger.request(*request).status for stranger in strangers] == [401, 401]
        assert {caller.request(*request).status for caller in weak} <= {403, 404}
    # A local lake has no keys to give, which only a caller with the grant is told.
    assert allowed.request(*request).status in ((400,) if target == "/credentials" else (200, 202))


@pytest.mark.parametrize(
    ("kind", "members"),
    [
        *((kind, {}) for kind in ("flush", "compact", "check")),
        ("expire", {"older_than": "1d"}),
        *((kind, scope) for kind in ("cleanup", "orphans") for scope in ({}, {"table": "s.t"})),
    ],
)
def test_a_job_on_the_whole_lake_or_one_that_removes_needs_an_admin_of_the_lake(guarded, kind, members):
    request = {"type": kind, "dry_run": True, "wait": True} | members
    owner, admin = guarded.caller("admin schema s", "admin schema main", "write"), guarded.caller("admin")
    with guarded.unchanged():
        owner.post("jobs", request).error(403, "forbidden")
    job = admin.post("jobs", request).ok()
    assert job["id"] not in [listed["id"] for listed in owner.get("jobs", table="s.t").ok()["jobs"]]
    for method in ("GET", "DELETE"):
        owner.request(method, f"jobs/{job['id']}").error(404, "not_found")


def test_an_admin_of_a_table_sees_only_its_jobs_and_tasks(guarded, table):
    foreign_task = lease(guarded, f"s.{table}")
    owner = guarded.caller("admin table s.other", "write", name=table)
    own = owner.post("jobs", {"type": "check", "table": "s.other", "wait": True}).ok()
    assert own["requested_by"] == f"token:{table}"
    assert [job["id"] for job in owner.get("jobs", table="s.other").ok()["jobs"]] == [own["id"]]
    with guarded.unchanged():
        owner.get("jobs").error(403, "forbidden")
        owner.get("jobs", table="s.t").error(403, "forbidden")
        owner.get("jobs/1").error(404, "not_found")
        owner.request("DELETE", f"tasks/{foreign_task}").error(404, "not_found")
        for step in ("renew", "commit"):
            owner.post(f"tasks/{foreign_task}/{step}", {}).error(404, "not_found")
    guarded.caller(f"admin table s.{table}").post(f"tasks/{foreign_task}/commit", {}).ok()
    guarded.caller("admin table s.other").post(f"tasks/{foreign_task}/commit", {}).error(403, "forbidden")


@pytest.mark.parametrize("path", sorted(PUBLIC))
def test_probes_the_description_and_the_console_need_no_token(guarded, path):
    assert guarded.tarn.using("").get(path.format(file="main.js")).status == (302 if path == "/ui" else 200)


def test_metrics_can_be_made_public(guarded):
    assert guarded.replica("--auth", "--public-metrics").get("/metrics").status == 200


def test_every_operation_has_a_case():
    schemas = json.loads((REPOSITORY / "docs" / "openapi.json").read_text())["components"]["schemas"]
    kinds = {
        schemas[kind["$ref"].split("/")[-1]]["properties"]["op"]["const"] for kind in schemas["Operation"]["oneOf"]
    }
    assert {operation["op"] for operation, *_ in OPERATIONS} == kinds


@pytest.mark.parametrize(("operation", "enough", "too_little"), OPERATIONS)
def test_each_operation_needs_its_level(guarded, table, operation, enough, too_little):
    reply = guarded.tarn.commit(
        {"op": "create_schema", "schema": table},
        {"op": "create_schema", "schema": f"{table}_empty"},
        create(f"{table}.t", {"x": "int64", "y": "int32"}),
        {"op": "create_view", "view": f"{table}.v", "sql": "SELECT 1"},
        {"op": "create_macro", "macro": f"{table}.m", "implementations": [MACRO]},
        {"op": "create_tag", "tag": table},
        append(f"{table}.t", imaginary("a")),
    ).ok()
    file_id = reply["results"][-1]["first_file_id"]
    text = json.dumps(operation).replace('"S', f'"{table}').replace(f"{table}ELECT", "SELECT")
    operation = json.loads(text.replace('"file_id": 0', f'"file_id": {file_id}').replace("[0]", f"[{file_id}]"))
    if operation["op"] == "import_files":
        guarded.copy(f"../data/{table}/t/in.parquet", "SELECT 1::BIGINT AS x, 2 AS y")
    if "from" in operation:
        guarded.write(f"{table}/t/a", range(10))
        guarded.tarn.commit({"op": "clone_table", "table": f"{table}.clone", "from": f"{table}.t"}).ok()
    if operation["op"] == "revert_snapshot":
        operation["snapshot"] = reply["snapshot"]["id"]
    allowed, weak = (
        guarded.caller(*(grant.replace("S", table) for grant in grants), "write table s.other")
        for grants in (enough, too_little)
    )
    with guarded.unchanged():
        weak.commit(insert("s.other", [1]), operation, base_snapshot=guarded.head()).error(403, "forbidden")
    allowed.commit(operation, base_snapshot=guarded.head()).ok()


@pytest.mark.parametrize("kind", ["table", "schema"])
def test_a_grant_follows_its_object_and_not_the_name(guarded, table, kind):
    name = f"{table}.t"
    first = guarded.tarn.commit({"op": "create_schema", "schema": table}, create(name), insert(name, [1])).ok()
    caller = guarded.caller(f"write {kind} {name if kind == 'table' else table}")
    caller.commit(insert(name, [2])).ok()
    guarded.duck(f"ALTER TABLE {name} RENAME TO u")
    caller.commit(insert(f"{table}.u", [3])).ok()
    guarded.duck(f"DROP SCHEMA {table} CASCADE; CREATE SCHEMA {table}; CREATE TABLE {name} AS SELECT 9::BIGINT AS x")
    guarded.tarn.commit(insert(name, [10])).ok()
    guarded.tarn.plan({"table": name}).ok()
    caller.plan({"table": name}).error(404, "table_not_found")
    caller.commit(insert(name, [4])).error(404, "table_not_found")
    assert caller.plan({"table": name}, snapshot=first["snapshot"]["id"]).ok()["scans"][0]["inlined"]["rows"] == [["1"]]
    assert [grant["dropped"] for grant in caller.get("whoami").ok()["grants"]] == [True]


def test_a_grant_on_a_schema_covers_those_inside_it(lake):
    lake.serve("--format-version", "1.1")
    schemas = [{"op": "create_schema", "schema": name} for name in ("a", "a.b", "a.b.c", "a.x")]
    lake.serve_guarded().commit(*schemas, create("a.b.c.t"), create("a.t"), create("a.x.t")).ok()
    caller = lake.caller("write schema a.b")
    caller.commit(insert("a.b.c.t", [1]), {"op": "create_schema", "schema": "a.b.d"}).ok()
    caller.commit({"op": "create_schema", "schema": "a.d"}).error(403, "forbidden")
    caller.plan({"table": "a.b.c.t"}).ok()
    assert [found["table"] for found in caller.get("tables").ok()["tables"]] == ["a.b.c.t"]
    assert [found["name"] for found in caller.get("schemas").ok()["schemas"]] == ["a", "a.b", "a.b.c", "a.b.d"]


def test_an_admin_of_a_schema_grants_inside_it_and_no_further(guarded):
    owner, guest = guarded.caller("admin schema s"), guarded.caller("read schema main", name="guest")
    grant = owner.post("grants", {"level": "write", "table": "s.t", "token": "guest"}).ok()
    guest.commit(insert("s.t", [1])).ok()
    assert owner.post("grants", {"level": "read", "table": "S.T", "token": "GUEST"}).ok()["id"] == grant["id"]
    guest.commit(insert("s.t", [1])).error(403, "forbidden")
    assert grant | {"level": "read"} in owner.get("grants", table="s.t").ok()["grants"]
    for wider in ({}, {"schema": "main"}):
        owner.post("grants", {"level": "read", "token": "guest"} | wider).error(403, "forbidden")
    owner.request("DELETE", "grants/1").error(404, "not_found")
    owner.request("DELETE", f"grants/{grant['id']}").ok()
    guest.plan({"table": "s.t"}).error(404, "table_not_found")


@pytest.mark.parametrize(
    "members",
    [
        {},
        {"token": "root", "claim": "a", "value": "b"},
        {"claim": "a"},
        {"token": "root", "table": None},
        {"token": "root", "table": ""},
        {"token": "root", "table": "s.t", "schema": "s"},
    ],
)
def test_an_ambiguous_grant_is_refused(guarded, members):
    with guarded.unchanged():
        guarded.tarn.post("grants", {"level": "read"} | members).error(400, "invalid_request")
