"""Each bad request gets the contract's error, names its cause, points at it and writes nothing."""

from pathlib import Path

import pytest

from tests.blackbox.support import append, create, imaginary, import_files, insert

STATUSES = {
    "forbidden": 403,
    "schema_not_found": 404,
    "table_not_found": 404,
    "snapshot_not_found": 404,
    "already_exists": 409,
    "too_large": 413,
}


@pytest.fixture(scope="module")
def lake(new_lake):
    with new_lake() as created:
        created.duck("""
            CREATE TABLE t (x BIGINT);
            CREATE TABLE trips (id INT NOT NULL, fare DECIMAL(4, 2), day DATE);
            CREATE TABLE buckets (x INT);
            ALTER TABLE buckets SET PARTITIONED BY (bucket(4, x));
            CREATE VIEW shown AS FROM t""")
        created.serve()
        yield created


def assert_refused(lake, route, request, code, pointer, cause):
    """The error must point at `pointer` or into it."""
    with lake.unchanged():
        error = lake.tarn.post(route, request).error(STATUSES.get(code, 400), code)
    assert f"{error['pointer'] or ''}/".startswith(f"{pointer}/"), error
    assert cause in f"{error['message']} {error['hint']}"


@pytest.mark.parametrize("route", ["plan", "commit"])
@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "no body"),
        (b'{"a": [1,\n 2', "line 2"),
        (b"{'a': 1}", "JSON"),
        (b"{} {}", "JSON"),
        (b"[]", "object"),
        (b'{"a": 1, "a": 2}', "duplicate"),
        (b'{"a": "\xff"}', "UTF-8"),
        (b'{"a": 9223372036854775808}', "as a string"),
        pytest.param(b"[" * 100_000, "depth", id="deep"),
    ],
)
def test_a_body_that_is_not_a_json_object(lake, route, body, cause):
    assert_refused(lake, route, body, "invalid_request", "", cause)


def scanning(**members):
    return {"scans": [{"table": "t"}, {"table": "trips"} | members]}


@pytest.mark.parametrize(
    ("body", "code", "pointer", "cause"),
    [
        ({}, "invalid_request", "", "scans"),
        ({"scans": {}}, "invalid_request", "/scans", "array"),
        (scanning() | {"snapshot": "1"}, "invalid_request", "/snapshot", "integer"),
        (scanning() | {"snapshot": 1.0}, "invalid_request", "/snapshot", "integer"),
        (scanning() | {"snapshot": -1}, "invalid_request", "/snapshot", "negative"),
        (scanning() | {"timestamp": "01/02/2024"}, "invalid_request", "/timestamp", "01/02/2024"),
        (scanning(filtre="id = 1"), "invalid_request", "/scans/1/filtre", '"filter"'),
        (scanning(table="trisp"), "table_not_found", "/scans/1", "trips"),
        (scanning(table="shown"), "table_not_found", "/scans/1", "shown"),
        (scanning(table="nowhere.trips"), "schema_not_found", "/scans/1", "nowhere"),
        (scanning(table='"trips'), "invalid_request", "/scans/1/table", "trips"),
        (scanning(table="trips\0"), "invalid_request", "/scans/1/table", "NUL"),
        (scanning(columns=["id", "fair"]), "column_not_found", "/scans/1/columns/1", "fare"),
        (scanning(stats=["fair"]), "column_not_found", "/scans/1/stats/0", "fare"),
        (scanning(filter="fair > 1"), "column_not_found", "/scans/1/filter", "fare"),
        (scanning(filter="id = 1 AND"), "invalid_filter", "/scans/1/filter", "end"),
        (scanning(filter="id = 1; DROP TABLE t"), "invalid_filter", "/scans/1/filter", "DROP"),
        (scanning(filter="id = 'many'"), "invalid_filter", "/scans/1/filter", "many"),
        (scanning(filter="day = '01/02/2024'"), "invalid_filter", "/scans/1/filter", "01/02/2024"),
        (scanning(filter={"type": "gte", "term": "id", "value": 1}), "invalid_filter", "/scans/1/filter", "gte"),
    ],
)
def test_a_bad_plan(lake, body, code, pointer, cause):
    assert_refused(lake, "plan", body, code, pointer, cause)


@pytest.mark.parametrize(
    ("members", "code", "pointer", "cause"),
    [
        ({"auther": "me"}, "invalid_request", "/auther", '"author"'),
        ({"message": 7}, "invalid_request", "/message", "string"),
        ({"base_snapshot": 999}, "snapshot_not_found", "", "999"),
        ({"require": [{"table": "t", "no_rows_match": "y = 1"}]}, "column_not_found", "/require/0", "y"),
        ({"require": [{"table": "gone", "no_rows_match": "x = 1"}]}, "table_not_found", "/require/0", "gone"),
    ],
)
def test_a_bad_commit(lake, members, code, pointer, cause):
    assert_refused(lake, "commit", {"operations": [insert("t", [1])]} | members, code, pointer, cause)


@pytest.mark.parametrize(
    ("operation", "code", "pointer", "cause"),
    [
        ({"op": "insert_row", "table": "t"}, "invalid_request", "/op", "insert_rows"),
        ({"op": "create_schema", "schema": "MAIN"}, "already_exists", "", "main"),
        (create("Trips"), "already_exists", "", "rips"),
        (create("shown"), "already_exists", "", "shown"),
        (create("nowhere.u"), "schema_not_found", "", "nowhere"),
        (create("u", {"x": "integre"}), "invalid_request", "/columns/0/type", "integre"),
        (create("u", {"x": "decimal(39,0)"}), "invalid_request", "/columns/0/type", "38"),
        (create("u", {"twin": "int32", "TWIN": "int32"}), "invalid_request", "/columns", "TWIN"),
        (create("u") | {"columns": []}, "invalid_request", "/columns", "column"),
        (create("u", partition_by=["missing"]), "column_not_found", "/partition_by/0", "missing"),
        (create("u", partition_by=["year(x)"]), "invalid_request", "/partition_by/0", "year"),
        (insert("trisp", [1]), "table_not_found", "", "trips"),
        (insert("trips", {"id": 1}, {"id": 2, "fair": 1}), "column_not_found", "/rows/1/fair", "fare"),
        (insert("trips", {"id": "many"}), "schema_mismatch", "/rows/0/id", "many"),
        (insert("trips", {"id": 2**31}), "schema_mismatch", "/rows/0/id", "int32"),
        (insert("trips", {"id": 1.5}), "schema_mismatch", "/rows/0/id", "1.5"),
        (insert("trips", {"id": None}), "schema_mismatch", "/rows/0", "NULL"),
        (insert("trips", {"fare": 1}), "schema_mismatch", "/rows/0", "id"),
        (insert("trips", [1, "100.00", None]), "schema_mismatch", "/rows/0/1", "decimal(4,2)"),
        (insert("trips", [1, 1, "01/02/2024"]), "schema_mismatch", "/rows/0/2", "01/02/2024"),
        (insert("trips", [1, 1]), "schema_mismatch", "/rows/0", "3"),
        (append("t", {"path": "a.parquet"}), "invalid_request", "/files/0", "record_count"),
        (append("t", imaginary("a", record_count=-1)), "invalid_request", "/files/0/record_count", "negative"),
        (append("t", imaginary("a", 9, 1)), "invalid_request", "/files/0/stats/x", "min"),
        (append("t", imaginary("a", stats={"why": {}})), "column_not_found", "/files/0/stats/why", "why"),
        (append("buckets", imaginary("a", partition_values=["999"])), "invalid_request", "/files/0", "999"),
        (append("t", imaginary("/elsewhere/a")), "forbidden", "/files/0", "/elsewhere/a"),
        (append("t", imaginary("../../../a")), "forbidden", "/files/0", "a.parquet"),
    ],
)
def test_a_bad_operation_takes_the_good_ones_before_it_along(lake, operation, code, pointer, cause):
    request = {"operations": [create("fresh"), insert("t", [1]), operation]}
    assert_refused(lake, "commit", request, code, f"/operations/2{pointer}", cause)


def assert_import_refused(lake, path, code, cause):
    good = lake.copy("good.parquet", "SELECT 1 AS x")
    request = {"operations": [insert("t", [1]), import_files("t", good, path)]}
    assert_refused(lake, "commit", request, code, "/operations/1", cause)


DAMAGE = {
    "empty": lambda whole: b"",
    "text": lambda whole: b"x\n1\n2\n3\n4\n5\n6\n7\n",
    "end cut off": lambda whole: whole[:-20],
    "start cut off": lambda whole: whole[-40:],
    "scrambled": lambda whole: b"PAR1" + b"\xff" * (len(whole) - 12) + whole[-8:],
}


@pytest.mark.parametrize("name", DAMAGE)
def test_a_damaged_file_is_named(lake, name):
    path = Path(lake.copy(f"{name}.parquet", "SELECT 1 AS x"))
    path.write_bytes(DAMAGE[name](path.read_bytes()))
    assert_import_refused(lake, path, "invalid_file", path.name)


@pytest.mark.parametrize("name", ["absent.parquet", "absent/*.parquet", ""])
def test_a_path_that_is_no_file_is_named(lake, name):
    assert_import_refused(lake, lake.inbox / name, "invalid_file", str(lake.inbox / name))


def test_every_column_that_does_not_fit_is_named(lake):
    path = lake.copy("misfit.parquet", "SELECT 'one' AS id, 1.5::DOUBLE AS fare, 7 AS surplus")
    with lake.unchanged():
        message = lake.tarn.commit(import_files("trips", path)).error(400, "schema_mismatch")["message"]
    assert all(name in message for name in ("misfit.parquet", "id", "fare", "day", "surplus"))


def test_no_spelling_reaches_a_file_outside_the_allowed_places(lake):
    outside = Path(lake.copy("../inbox-private/a.parquet", "SELECT 1 AS x")).resolve()
    (lake.inbox / "link.parquet").symlink_to(outside)
    (lake.inbox / "linked").symlink_to(outside.parent)
    inside = ["../inbox-private/a.parquet", "link.parquet", "linked/a.parquet", "linked/*.parquet"]
    for path in [outside, outside.parent / "*", outside.parent / "absent", *(lake.inbox / name for name in inside)]:
        assert_import_refused(lake, path, "forbidden", "--allow-path")


def test_a_footer_above_64_mib_is_refused(lake):
    path, size = lake.inbox / "huge.parquet", 64 * 2**20 + 1
    with path.open("wb") as file:
        file.write(b"PAR1")
        file.seek(size, 1)
        file.write(size.to_bytes(4, "little") + b"PAR1")
    assert_import_refused(lake, path, "too_large", "64 MiB")


def nested_tree(depth):
    tree = {"type": "eq", "term": "id", "value": 1}
    for _ in range(depth):
        tree = {"type": "not", "child": tree}
    return tree


@pytest.mark.parametrize(
    "nested",
    [lambda depth: "(" * depth + "id = 1" + ")" * depth, lambda depth: "NOT " * depth + "id = 1", nested_tree],
    ids=["parentheses", "NOT", "tree"],
)
def test_a_filter_is_at_most_128_deep(lake, nested):
    assert lake.scan("trips", nested(120))["warnings"] == []
    assert_refused(lake, "plan", scanning(filter=nested(130)), "too_large", "/scans/1/filter", "128")


def test_a_long_flat_filter_is_not_deep(lake):
    assert lake.scan("trips", " OR ".join(f"id = {number}" for number in range(5000)))["warnings"] == []


def test_body_size_and_parser_memory_have_limits_that_the_error_names(lake):
    request = b'{"scans": [{"table": "t"}]}'
    with lake.replica("--max-body", "200000", "--max-parser-memory", "1000000") as server, lake.unchanged():
        assert "200000" in server.post("plan", request.ljust(200_001)).error(413, "too_large")["message"]
        chunked = server.request("POST", "plan", iter([request, b" " * 200_000]))
        assert "200000" in chunked.error(413, "too_large")["message"]
        assert "1000000" in server.commit(insert("t", *[[1]] * 30_000)).error(413, "too_large")["message"]
        assert server.post("plan", request.ljust(200_000)).ok()["snapshot"]["id"] == lake.head()
