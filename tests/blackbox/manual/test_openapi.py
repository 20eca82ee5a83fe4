"""docs/openapi.json against the route table and against real requests and replies."""

import json
import re
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from jsonschema import Draft202012Validator

from tests.blackbox.support import append, create, imaginary, import_files, insert
from tests.harness.server import REPOSITORY, run_tarn

TEXT = (REPOSITORY / "docs" / "openapi.json").read_text()
LAKE = "/v1/lakes/{lake}"
SCRIPT = """
    CREATE SCHEMA sales;
    CREATE TABLE trips (day DATE NOT NULL, fare DOUBLE DEFAULT 2.5, luck DOUBLE DEFAULT random(), stops INT[]);
    ALTER TABLE trips SET PARTITIONED BY (year(day));
    ALTER TABLE trips SET SORTED BY (fare DESC);
    COMMENT ON COLUMN trips.fare IS 'in dollars';
    CALL ducklake_set_option($lake, 'parquet_compression', 'zstd');
    INSERT INTO trips SELECT DATE '2024-06-01', range, 0, [1] FROM range(100);
    DELETE FROM trips WHERE fare < 40;
    DELETE FROM trips WHERE fare = 50;
    INSERT INTO trips VALUES ('2024-06-02', 12.5, 0, [2]);
    CREATE VIEW cheap (price) AS SELECT fare FROM trips;
    CREATE MACRO plus(a, b := 5) AS a + b;
    CREATE TABLE gone (x INT);
    DROP TABLE gone;
"""


def close(node):
    """Clients must allow for new members, but here one that is not described is a fault."""
    return {"additionalProperties": False} | node if "properties" in node else node


DOCUMENT = json.loads(TEXT, object_hook=close)
OPERATIONS = {
    (method.upper(), path): operation for path, item in DOCUMENT["paths"].items() for method, operation in item.items()
}
GET_PATHS = [path for method, path in OPERATIONS if method == "GET" and not path.startswith(("/metrics", "/ui"))]


def resolve(node):
    if "$ref" not in node:
        return node
    _, _, section, name = node["$ref"].split("/")
    return DOCUMENT["components"][section][name]


def media(holder):
    """The first, where there is a choice."""
    return next(iter(resolve(holder)["content"].values()))


def validate(holder, instance):
    Draft202012Validator(media(holder)["schema"] | {"components": DOCUMENT["components"]}).validate(instance)


def described(method, path, reply, status=200):
    """The reply's document, once it has been held against its description."""
    assert reply.status == status, reply.body
    assert reply.headers["Content-Type"] == "application/json"
    validate(OPERATIONS[method, path]["responses"][str(status)], reply.json())
    return reply.json()


def target(path):
    return path.format(
        lake="default", id=1, name="cheap" if "/views/" in path else "trips", key="first", file="main.js"
    )


def post(lake, route, body, status=200, **parameters):
    path = f"{LAKE}/{route}"
    validate(OPERATIONS["POST", path]["requestBody"], json.loads(json.dumps(body)))
    return described("POST", path, lake.tarn.post(route.format(**parameters), body), status)


def post_consumer(lake):
    path, body = f"{LAKE}/consumers/{{name}}", {"table": "trips", "snapshot": lake.head()}
    validate(OPERATIONS["POST", path]["requestBody"], body)
    described("POST", path, lake.tarn.post("consumers/audit", body))


def parameter_names(operation, place):
    return {found["name"] for found in map(resolve, operation.get("parameters", [])) if found["in"] == place}


@pytest.fixture(scope="module")
def lake(new_lake):
    with new_lake() as created:
        created.duck(SCRIPT)
        created.tarn.commit(create("keyed"), {"op": "create_tag", "tag": "start"}, key="first", receipt="run 1").ok()
        post_consumer(created)
        post(created, "tokens", {"name": "first", "grants": [{"level": "read", "table": "trips"}]})
        post(created, "jobs", {"type": "check", "table": "trips", "wait": True})
        yield created


def test_the_document_has_exactly_the_routes_of_the_program():
    routes = [tuple(line.split()) for line in run_tarn("routes").stdout.splitlines()]
    # Iceberg's specification describes the others.
    assert sorted(OPERATIONS) == sorted(route for route in routes if not route[1].startswith("/iceberg/"))


def test_the_server_serves_the_document(lake):
    assert lake.tarn.get("/openapi.json").ok() == json.loads(TEXT)


def test_every_reference_leads_somewhere_and_every_component_is_used():
    components = {f"#/components/{kind}/{name}" for kind, named in DOCUMENT["components"].items() for name in named}
    schemes = {f"#/components/securitySchemes/{name}" for choice in DOCUMENT["security"] for name in choice}
    assert set(re.findall(r'"\$ref": "([^"]+)"', TEXT)) | schemes == components


def test_every_schema_is_valid_and_every_example_fits_its_own():
    for schema in DOCUMENT["components"]["schemas"].values():
        Draft202012Validator.check_schema(schema)
    for operation in OPERATIONS.values():
        bodies = [operation["requestBody"]] if "requestBody" in operation else []
        replies = [reply for status, reply in operation["responses"].items() if status != "302"]
        for holder in [*bodies, *replies]:
            Draft202012Validator.check_schema(media(holder)["schema"])
            if "example" in media(holder):
                validate(holder, media(holder)["example"])


@pytest.mark.parametrize(("method", "path"), OPERATIONS)
def test_the_described_parameters_are_those_that_the_route_takes(lake, method, path):
    operation = OPERATIONS[method, path]
    refusal = described(method, path, lake.tarn.request(method, f"{target(path)}?unheard_of=1"), 400)
    taken = set(refusal["error"]["hint"].removeprefix("this route takes: ").split()) - {"none"}
    assert parameter_names(operation, "query") == taken
    assert parameter_names(operation, "path") == set(re.findall(r"{(\w+)}", path))


@pytest.mark.parametrize("path", GET_PATHS)
def test_a_get_replies_as_described(lake, path):
    document = described("GET", path, lake.tarn.get(target(path) + ("?table=trips" if "/counts" in path else "")))
    assert [] not in document.values(), "an empty list leaves its items' description untested"


def test_tables_with_details_are_as_described(lake):
    tables = described("GET", f"{LAKE}/tables", lake.tarn.get("tables", details="true"))["tables"]
    assert tables[0]["columns"]


def test_snapshots_with_their_actions_are_as_described(lake):
    snapshots = described("GET", f"{LAKE}/snapshots", lake.tarn.get("snapshots", actions="true"))["snapshots"]
    assert snapshots[0]["actions"]


def test_a_table_with_its_history_is_as_described(lake):
    table = described("GET", f"{LAKE}/tables/{{name}}", lake.tarn.get("tables/trips", history="true"))
    assert table["history"]["columns"]


def test_an_export_and_the_verdict_on_iceberg_are_as_described(lake):
    table = described("GET", f"{LAKE}/tables/{{name}}", lake.tarn.get("tables/trips", check_iceberg="true"))
    assert table["iceberg"] == {"servable": True, "copied_bytes": 0}
    assert post(lake, "iceberg-exports", {"table": "trips", "tag": "start"})["table"] == "main.trips"


def test_urls_are_as_described(lake):
    path = lake.scan("trips")["files"][0]["path"]
    assert post(lake, "urls", {"table": "trips", "read": [path], "write": [f"{path}.new"]})["write"] == [None]


def test_a_plan_with_deletes_partitions_and_bounds_is_as_described(lake):
    scans = [{"table": "trips", "stats": ["fare"], "filter": "abs(fare) > 1"}, {"table": "trips", "summary_only": True}]
    scan = post(lake, "plan", {"scans": scans})["scans"][0]
    assert {"delete_file", "deleted_positions", "partition_values", "stats"} <= scan["files"][0].keys()
    assert scan["inlined"]["rows"]
    assert scan["warnings"]


def test_changes_are_as_described(lake):
    page = post(lake, "changes", {"table": "trips"})
    assert page["files"]
    assert page["inlined"]


def test_every_operation_and_a_plan_of_imported_files_are_as_described(lake):
    path = lake.copy("region=north/a.parquet", "SELECT {'a': 1} AS nested")
    files = [imaginary(name) for name in "abc"]
    lake.tarn.commit(create("original"), create("mistaken")).ok()
    lake.tarn.commit({"op": "clone_table", "table": "staged", "from": "original"}).ok()
    reply = lake.tarn.commit(create("edited"), append("edited", *files), insert("mistaken", [1])).ok()
    base, first = reply["snapshot"]["id"], reply["results"][1]["first_file_id"]
    deletes = {"file_id": first + 1, "path": "d.parquet", "delete_count": 2, "file_size_bytes": 99, "footer_size": 9}
    macro = {"dialect": "duckdb", "sql": "a + 1", "type": "scalar", "parameters": [{"name": "a"}]}
    edits = [
        {"op": "restore_table", "to_snapshot": base},
        {"op": "delete_rows", "files": [{"file_id": first, "positions": [1]}]},
        {"op": "add_delete_files", "files": [deletes]},
        {"op": "drop_files", "file_ids": [first + 2]},
        {"op": "truncate_table"},
        {"op": "add_column", "column": "y", "type": "int32", "default": 1},
        {"op": "alter_column", "column": "y", "type": "int64"},
        {"op": "rename_column", "column": "y", "to": "z"},
        {"op": "drop_column", "column": "z"},
        {"op": "set_partitioning", "partition_by": ["x"]},
        {"op": "set_sorting", "sort_by": ["x"]},
        {"op": "set_comment", "comment": "edited"},
        {"op": "set_option", "name": "parquet_compression", "value": "zstd"},
        {"op": "rename_table", "to": "renamed"},
    ]
    operations = [
        *(edit | {"table": "edited"} for edit in edits),
        {"op": "drop_table", "table": "renamed"},
        {"op": "create_view", "view": "v", "sql": "SELECT 1"},
        {"op": "rename_view", "view": "v", "to": "w"},
        {"op": "drop_view", "view": "w"},
        {"op": "create_macro", "macro": "m", "implementations": [macro]},
        {"op": "drop_macro", "macro": "m"},
        {"op": "create_tag", "tag": "brief", "snapshot": base},
        {"op": "drop_tag", "tag": "brief"},
        {"op": "move_consumer", "consumer": "copy", "table": "trips", "snapshot": base, "expected_snapshot": 0},
        {"op": "drop_schema", "schema": "absent", "if_exists": True},
        {"op": "create_schema", "schema": "fresh", "if_not_exists": True},
        create("fresh.laid_out", partition_by=["bucket(4, x)"], sort_by=["x DESC NULLS LAST"], comment="empty"),
        create("fresh.t", own_folder=True),
        insert("fresh.t", [1], {"x": 2}),
        append("fresh.t", imaginary("a", 1, 9)),
        import_files("fresh.imported", path, create=True, skip_loaded=True),
        {"op": "clone_table", "table": "fresh.clone", "from": "trips", "snapshot": base},
        {"op": "publish_table", "table": "original", "from": "staged"},
        {"op": "revert_snapshot", "table": "mistaken", "snapshot": base},
    ]
    kinds = {
        resolve(kind)["properties"]["op"]["const"] for kind in DOCUMENT["components"]["schemas"]["Operation"]["oneOf"]
    }
    assert {operation["op"] for operation in operations} == kinds
    post(lake, "commit", {"base_snapshot": lake.head(), "extra_info": "run 7", "operations": operations})
    [scan] = post(lake, "plan", {"scans": [{"table": "fresh.imported"}]})["scans"]
    assert scan["mappings"]
    assert scan["files"][0]["path_values"]


def test_a_commit_that_changes_nothing_is_as_described(lake):
    operations = [create("keyed", if_not_exists=True), insert("keyed"), append("keyed")]
    head = lake.head()
    assert post(lake, "commit", {"operations": operations})["snapshot"]["id"] == head


@pytest.mark.parametrize("route", ["plan", "commit", "jobs", "tasks", "tokens", "grants"])
def test_the_example_request_works(new_lake, route):
    with new_lake() as lake:
        lake.tarn.commit(create("trips", {"day": "date", "fare": "float64"}, partition_by=["year(day)"])).ok()
        post(lake, route, media(OPERATIONS["POST", f"{LAKE}/{route}"]["requestBody"])["example"])


@pytest.mark.parametrize(
    ("status", "operation"),
    [
        (400, insert("keyed", ["many"])),
        (403, import_files("keyed", "/elsewhere/a.parquet")),
        (404, insert("gone", [1])),
        (409, create("keyed")),
        (413, create("x" * 2000)),
    ],
)
def test_a_refusal_is_described_under_its_status(lake, status, operation):
    path = f"{LAKE}/commit"
    error = described("POST", path, lake.tarn.commit(operation), status)["error"]
    assert f"`{error['code']}`" in resolve(OPERATIONS["POST", path]["responses"][str(status)])["description"]


@pytest.mark.parametrize("kind", DOCUMENT["components"]["schemas"]["JobType"]["enum"])
def test_each_type_of_job_has_its_own_result(new_lake, kind):
    with new_lake() as lake:
        files = [lake.write(f"main/t/{name}", [1]) for name in "ab"]
        lake.write("main/t/orphan", [1])
        lake.tarn.commit(create("t"), append("t", *files), create("wide", {"x": "int128"})).ok()
        lake.tarn.commit(create("lost"), append("lost", imaginary("lost")), insert("wide", [str(2**127 - 1)])).ok()
        if kind == "cleanup":
            lake.job("compact", "t")
        members = {"older_than": "0s"} if kind in ("expire", "cleanup", "orphans") else {}
        if kind == "load":
            (lake.inbox / "rows.csv").write_text("x\n1\nbad\n")
            members = {"table": "t", "paths": [f"{lake.inbox}/rows.csv"], "skip_bad_rows": True}
        result = post(lake, "jobs", {"type": kind, "wait": True} | members)["result"]
        validate({"content": {"": {"schema": {"$ref": f"#/components/schemas/{kind.title()}Result"}}}}, result)
        shown = {"flush": "skipped", "compact": "files_read", "expire": "snapshots_expired", "check": "findings"}
        assert result[(shown | {"load": "bad_rows"}).get(kind, "files")]


def test_a_job_that_is_queued_and_cancelled_is_as_described(lake):
    job = post(lake, "jobs", {"type": "orphans", "max_removals": 1, "dry_run": True}, 202)
    assert (job["state"], job["result"]) == ("queued", None)
    described("DELETE", f"{LAKE}/jobs/{{id}}", lake.tarn.request("DELETE", f"jobs/{job['id']}"))


def test_each_kind_of_task_is_as_described(new_lake):
    with new_lake() as lake:
        lake.duck(SCRIPT)
        paths = [lake.copy(f"region=north/{name}.parquet", "SELECT {'a': 1} AS nested") for name in "ab"]
        lake.tarn.commit(import_files("imported", *paths, create=True)).ok()
        tasks = {}
        for kind, table, rounds in [("flush", "trips", 2), ("compact", "trips", 1), ("compact", "imported", 1)]:
            request = {"type": kind, "table": table, "purge": table == "trips" and kind == "compact"}
            for task in [task for _ in range(rounds) for task in post(lake, "tasks", request)["tasks"]]:
                tasks[task["kind"]] = task
                post(lake, "tasks/{id}/renew", {"lease": "5m"}, id=task["id"])
                described("DELETE", f"{LAKE}/tasks/{{id}}", lake.tarn.request("DELETE", f"tasks/{task['id']}"))
        assert sorted(tasks) == sorted(DOCUMENT["components"]["schemas"]["Task"]["properties"]["kind"]["enum"])
        assert tasks["flush_rows"]["sort_by"]
        assert tasks["replace"]["files"][0]["delete_file"]
        assert tasks["merge"]["mappings"]


def test_a_task_written_as_the_manual_says_commits_as_described(lake, table):
    manual = (REPOSITORY / "docs/operators/maintenance.md").read_text()
    ids = dict(re.findall(r"`(_ducklake_internal_\w+)` \| (\d+)", manual))
    lake.tarn.commit(create(table), insert(table, [7], [8])).ok()
    [task] = post(lake, "tasks", {"type": "flush", "table": table})["tasks"]
    [output] = task["outputs"]
    post(lake, "tasks/{id}/commit", {}, 400, id=task["id"])
    ids = {"x": str(task["columns"][0]["id"])} | ids
    schema = pa.schema(pa.field(name, pa.int64(), metadata={"PARQUET:field_id": ids[name]}) for name in ids)
    Path(output["path"]).parent.mkdir(parents=True, exist_ok=True)
    columns = [list(map(int, column)) for column in zip(*output["rows"], strict=True)]
    pq.write_table(pa.table(columns, schema=schema), output["path"])
    assert post(lake, "tasks/{id}/commit", {"author": "outside"}, id=task["id"])["results"][0]["files"] == 1
    assert lake.duck.rows(table) == [(7,), (8,)]
