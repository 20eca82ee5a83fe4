"""The GET routes, on a lake that DuckDB wrote."""

from datetime import datetime, timedelta, timezone
from urllib.parse import quote

import pytest

from tests.blackbox.support import create

ODD = '"odd.name"."a/b ""c"" é+%"'
SCRIPT = f"""
    CREATE SCHEMA sales;
    CREATE SCHEMA "odd.name";
    CREATE TABLE trips (id BIGINT NOT NULL, fare DECIMAL(9, 2) DEFAULT 2.5, ts TIMESTAMP, luck DOUBLE DEFAULT random(),
                        stop STRUCT(zone INT, tags VARCHAR[]), extras MAP(VARCHAR, INT));
    ALTER TABLE trips ADD COLUMN seats INT DEFAULT 4;
    ALTER TABLE trips SET PARTITIONED BY (year(ts), bucket(4, id));
    ALTER TABLE trips SET SORTED BY (id DESC NULLS LAST);
    COMMENT ON TABLE trips IS 'one row per trip';
    COMMENT ON COLUMN trips.fare IS 'in dollars';
    CALL ducklake_set_option($lake, 'parquet_compression', 'zstd');
    CALL ducklake_set_option($lake, 'data_inlining_row_limit', 0, table_name => 'trips');
    CREATE TABLE sales.orders (x INT);
    CREATE TABLE {ODD} (x INT);
    CREATE TABLE gone (x INT);
    DROP TABLE gone;
    CREATE VIEW cheap (trip) AS SELECT id FROM trips WHERE fare < 5;
    COMMENT ON VIEW cheap IS 'under five';
    CREATE VIEW sales.everything AS FROM sales.orders;
    CREATE MACRO plus(a, b := 5) AS a + b;
    CREATE MACRO sales.upto(n) AS TABLE FROM range(n);
    BEGIN;
    INSERT INTO sales.orders FROM range(100);
    CALL ducklake_set_commit_message($lake, 'etl', 'first load', extra_info => 'run 7');
    COMMIT;
"""


@pytest.fixture(scope="module")
def lake(new_lake):
    with new_lake() as created:
        created.duck(SCRIPT)
        yield created


def members(document, *names):
    return tuple(document.get(name) for name in names)


@pytest.mark.parametrize("path", ["/healthz", "/readyz"])
def test_a_healthy_server_says_so(lake, path):
    assert lake.tarn.get(path).ok() == {"status": "ok"}


def test_the_only_lake_is_named_default(lake):
    assert lake.tarn.get("/v1/lakes").ok() == {
        "lakes": [{"name": "default", "read_only": False}],
        "next_page_token": None,
    }


def test_the_lake_shows_its_format_path_head_and_options(lake):
    found = lake.tarn.get("/v1/lakes/default").ok()
    assert members(found, "name", "format", "data_path") == ("default", "1.0", lake.data_path)
    assert members(found, "encrypted", "read_only") == (False, False)
    assert found["head"]["id"] == lake.head()
    assert found["options"]["parquet_compression"] == "zstd"


def test_snapshots_come_newest_first_with_the_catalogs_times(lake):
    listed = lake.tarn.get("snapshots").ok()["snapshots"]
    assert [(s["id"], datetime.fromisoformat(s["time"]), s["schema_version"]) for s in listed] == lake.sql(
        "SELECT snapshot_id, snapshot_time, schema_version FROM ducklake_snapshot ORDER BY 1 DESC"
    )


def test_a_snapshot_shows_its_author_and_changes(lake):
    found = lake.tarn.get(f"snapshots/{lake.head()}").ok()
    assert members(found, "author", "message", "extra_info") == ("etl", "first load", "run 7")
    assert found["changes"] == [{"kind": "inserted_into_table", "id": lake.table_id("orders")}]


def test_snapshots_of_one_table_are_those_that_created_or_changed_it(lake):
    [(created,)] = lake.sql("SELECT begin_snapshot FROM ducklake_table WHERE table_name = 'orders'")
    listed = lake.tarn.get("snapshots", table="sales.orders").ok()["snapshots"]
    assert [snapshot["id"] for snapshot in listed] == [lake.head(), created]
    assert listed[1]["changes"] == [{"kind": "created_table", "schema": "sales", "name": "orders"}]


@pytest.mark.parametrize(
    ("route", "query", "names"),
    [
        ("schemas", {}, {"main", "sales", "odd.name"}),
        ("schemas", {"snapshot": 1}, {"main", "sales"}),
        ("tables", {}, {"trips", "orders", 'a/b "c" é+%'}),
        ("tables", {"schema": "SALES"}, {"orders"}),
        ("tables", {"snapshot": 3}, {"trips"}),
        ("views", {}, {"cheap", "everything"}),
        ("views", {"schema": "sales"}, {"everything"}),
        ("views", {"snapshot": 3}, set()),
        ("macros", {}, {"plus", "upto"}),
        ("macros", {"schema": "main"}, {"plus"}),
    ],
)
def test_a_list_holds_what_exists_in_that_schema_and_snapshot(lake, route, query, names):
    found = lake.tarn.get(route, **query).ok()
    assert sorted(item["name"] for item in found[route]) == sorted(names)
    assert found["snapshot"]["id"] == query.get("snapshot", lake.head())
    assert found["next_page_token"] is None


@pytest.mark.parametrize("route", ["snapshots", "schemas", "tables", "views", "macros"])
def test_pages_add_up_to_the_whole_list(lake, route):
    whole = lake.tarn.get(route).ok()[route]
    pages = [lake.tarn.get(route, limit=1).ok()]
    while (token := pages[-1]["next_page_token"]) and len(pages) <= len(whole):
        pages.append(lake.tarn.get(route, limit=1, page_token=token).ok())
    assert [page[route] for page in pages] == [[item] for item in whole]


def test_a_token_continues_the_same_list_on_another_replica_after_a_commit(new_lake):
    with new_lake() as lake:
        lake.duck("CREATE TABLE b (x INT); CREATE TABLE c (x INT); CREATE TABLE d (x INT)")
        first = lake.tarn.get("tables", limit=2).ok()
        lake.duck(f"CREATE TABLE a (x INT); DROP TABLE {first['tables'][0]['name']}")
        rest = lake.replica().get("tables", limit=2, page_token=first["next_page_token"]).ok()
        assert sorted(item["name"] for item in first["tables"] + rest["tables"]) == ["b", "c", "d"]


@pytest.mark.parametrize(
    ("route", "query"), [("views", {}), ("tables", {"schema": "sales"}), ("tables", {"snapshot": 3})]
)
def test_a_token_continues_no_other_list(lake, route, query):
    token = lake.tarn.get("tables", limit=1).ok()["next_page_token"]
    lake.tarn.get(route, page_token=token, **query).error(400, "invalid_request")


def test_a_token_with_any_character_changed_is_refused(lake):
    token = lake.tarn.get("tables", limit=1).ok()["next_page_token"]
    for index, character in enumerate(token):
        damaged = token[:index] + ("2" if character == "1" else "1") + token[index + 1 :]
        lake.tarn.get("tables", page_token=damaged).error(400, "invalid_request")


@pytest.mark.parametrize("separator", ["T", "%20", "+"])
@pytest.mark.parametrize("hours", [0, 2, -3])
def test_a_timestamp_in_a_query_may_keep_its_plus_unescaped(lake, separator, hours):
    [(time,)] = lake.sql("SELECT snapshot_time FROM ducklake_snapshot WHERE snapshot_id = 4")
    text = time.astimezone(timezone(timedelta(hours=hours))).isoformat().replace("T", separator)
    assert lake.tarn.get(f"tables?timestamp={text}").ok()["snapshot"]["id"] == 4


def test_history_and_comments_follow_a_rename(new_lake):
    with new_lake() as lake:
        lake.duck("""
            CREATE TABLE t (x INT); INSERT INTO t VALUES (1); CREATE TABLE "q:1,x" (x INT);
            ALTER TABLE t RENAME TO u; INSERT INTO u FROM range(50);
            CREATE VIEW v ("a,""b", c) AS SELECT 1, 2;
            COMMENT ON VIEW v IS 'one'; COMMENT ON VIEW v IS 'two'; ALTER VIEW v RENAME TO w""")

        def history(**query):
            return [snapshot["id"] for snapshot in lake.tarn.get("snapshots", **query).ok()["snapshots"]]

        assert history(table="u") == [5, 4, 2, 1]
        assert history(table="t", snapshot=3) == [2, 1]
        assert members(lake.tarn.get("views/w").ok(), "column_aliases", "comment") == (['a,"b', "c"], "two")


def test_a_tables_options_override_its_schemas_and_those_the_lakes(new_lake):
    with new_lake() as lake:
        lake.duck("""
            CREATE SCHEMA s; CREATE TABLE s.t (x INT); CREATE TABLE s.u (x INT); CREATE TABLE t (x INT);
            CALL ducklake_set_option($lake, 'parquet_compression', 'zstd');
            CALL ducklake_set_option($lake, 'parquet_compression', 'gzip', schema => 's');
            CALL ducklake_set_option($lake, 'parquet_compression', 'brotli', schema => 's', table_name => 'u')""")
        found = [lake.tarn.get(f"tables/{name}").ok()["options"] for name in ("t", "s.t", "s.u")]
        assert [options["parquet_compression"] for options in found] == ["zstd", "gzip", "brotli"]


def test_every_route_refuses_a_lake_that_moved_to_an_unknown_format(new_lake):
    with new_lake() as lake:
        lake.duck("CREATE TABLE t (x INT); CREATE VIEW v AS SELECT 1")
        lake.serve()
        lake.sql("UPDATE ducklake_metadata SET value = '9.9' WHERE key = 'version'")
        lists = ["snapshots", "schemas", "tables", "views", "macros"]
        for target in [*lists, "/v1/lakes/default", "snapshots/1", "tables/t", "views/v"]:
            assert "9.9" in lake.tarn.get(target).error(400, "unsupported")["message"]


def test_a_table_shows_its_identity_layout_and_options(lake):
    [(table_id, uuid)] = lake.sql("SELECT table_id, table_uuid::text FROM ducklake_table WHERE table_name = 'trips'")
    found = lake.tarn.get("tables/trips").ok()
    assert members(found, "id", "uuid", "schema", "name", "table") == (table_id, uuid, "main", "trips", "main.trips")
    assert members(found, "path", "comment") == (f"{lake.data_path}main/trips/", "one row per trip")
    assert [(found["partition_id"],)] == lake.sql("SELECT partition_id FROM ducklake_partition_info")
    assert found["partition_by"] == [
        {"column": "ts", "column_id": 3, "transform": "year"},
        {"column": "id", "column_id": 1, "transform": "bucket(4)"},
    ]
    assert [members(key, "expression", "direction", "null_order") for key in found["sort_by"]] == lake.sql(
        "SELECT expression, sort_direction, null_order FROM ducklake_sort_expression"
    )
    assert found["options"]["data_inlining_row_limit"] == "0"


def test_columns_show_types_defaults_comments_and_children(lake):
    def column(number, name, kind, **rest):
        return {"id": number, "name": name, "type": kind, "nullable": True} | rest

    tags = column(7, "tags", "list", children=[column(8, "element", "varchar")])
    assert lake.tarn.get("tables/trips").ok()["columns"] == [
        column(1, "id", "int64", nullable=False),
        column(2, "fare", "decimal(9,2)", default="2.50", initial_default="2.50", comment="in dollars"),
        column(3, "ts", "timestamp"),
        column(4, "luck", "float64", default="random()", default_is_expression=True),
        column(5, "stop", "struct", children=[column(6, "zone", "int32"), tags]),
        column(9, "extras", "map", children=[column(10, "key", "varchar"), column(11, "value", "int32")]),
        column(12, "seats", "int32", default=4, initial_default=4),
    ]


def test_a_table_at_an_earlier_snapshot_has_its_earlier_definition(lake):
    found = lake.tarn.get("tables/trips", snapshot=3).ok()
    assert "seats" not in [column["name"] for column in found["columns"]]
    assert members(found, "partition_by", "sort_by", "comment") == ([], [], None)


def detailed_pages(lake, **query):
    pages = [lake.tarn.get("tables", details="true", **query).ok()]
    while token := pages[-1]["next_page_token"]:
        pages.append(lake.tarn.get("tables", details="true", page_token=token, **query).ok())
        assert pages[-1]["next_page_token"] != token
    return [page["tables"] for page in pages]


def described_singly(lake, **query):
    listed = lake.tarn.get("tables", **query).ok()
    entries = []
    for entry in listed["tables"]:
        table = lake.tarn.get(f"tables/{quote(entry['table'], safe='')}", snapshot=listed["snapshot"]["id"]).ok()
        entries.append(entry | {"comment": table["comment"], "columns": table["columns"]})
    return entries


def test_tables_have_no_details_unless_asked(lake):
    plain = lake.tarn.get("tables").ok()
    assert [list(entry) for entry in plain["tables"]] == [["id", "schema", "name", "table"]] * 3
    assert lake.tarn.get("tables", details="false").ok() == plain


def test_details_are_those_of_each_table_at_every_snapshot(lake):
    for snapshot in range(lake.head() + 1):
        assert detailed_pages(lake, snapshot=snapshot) == [described_singly(lake, snapshot=snapshot)]
    [[trips, *_]] = detailed_pages(lake)
    assert (trips["comment"], trips["columns"][1]["comment"]) == ("one row per trip", "in dollars")
    assert trips["columns"][4]["children"][1]["children"][0]["name"] == "element"


@pytest.mark.parametrize("query", [{}, {"schema": "sales"}, {"snapshot": 3}])
def test_pages_of_details_add_up_to_the_whole_list(lake, query):
    assert detailed_pages(lake, limit=1, **query) == [[entry] for entry in described_singly(lake, **query)]


def test_details_follow_alterations_and_skip_the_tables_of_other_schemas(new_lake):
    with new_lake() as lake:
        lake.duck("""
            CREATE SCHEMA s; CREATE TABLE a (x INT, y STRUCT(p INT)); CREATE TABLE s.b (z INT); CREATE TABLE c (x INT);
            COMMENT ON TABLE s.b IS 'other'; COMMENT ON COLUMN s.b.z IS 'other too';
            COMMENT ON TABLE a IS 'one'; COMMENT ON TABLE a IS 'two'; COMMENT ON TABLE a IS NULL;
            COMMENT ON COLUMN c.x IS 'one'; COMMENT ON COLUMN c.x IS 'two';
            ALTER TABLE a ADD COLUMN y.q INT; ALTER TABLE a ALTER x TYPE BIGINT; ALTER TABLE a RENAME x TO w;
            ALTER TABLE a DROP COLUMN y; ALTER TABLE c RENAME TO d; DROP TABLE a""")
        for snapshot in range(lake.head() + 1):
            query = {"schema": "main", "snapshot": snapshot}
            assert detailed_pages(lake, **query) == [described_singly(lake, **query)]


def test_long_comments_end_a_page_of_details_early_and_a_larger_table_comes_alone(new_lake):
    with new_lake() as lake:
        for name, mebibytes in {"a": 17, "b": 0, "c": 9, "d": 9, "e": 0}.items():
            lake.tarn.commit(create(name, comment=name)).ok()
            lake.sql("UPDATE ducklake_tag SET value = repeat(value, %s) WHERE value = %s", [mebibytes * 2**20, name])
        a, b, c, d, e = described_singly(lake)
        assert detailed_pages(lake) == [[a], [b, c], [d, e]]


def test_many_columns_end_a_page_of_details_early(new_lake):
    with new_lake() as lake:
        columns = {f"c{number}": "int64" for number in range(5000)}
        lake.tarn.commit(*(create(f"t{number}", columns) for number in range(15))).ok()
        whole = described_singly(lake)
        assert detailed_pages(lake) == [whole[:12], whole[12:]]


@pytest.mark.parametrize(
    ("spelling", "name"),
    [("TRIPS", "trips"), ("Main.Trips", "trips"), ('"SALES"."orders"', "orders"), (ODD, 'a/b "c" é+%')],
)
def test_tables_are_named_as_in_sql(lake, spelling, name):
    found = lake.tarn.get(f"tables/{quote(spelling, safe='')}").ok()
    assert found["name"] == name
    assert lake.scan(spelling)["table_id"] == lake.scan(found["table"])["table_id"] == lake.table_id(name)


def test_a_view_shows_its_sql_aliases_and_comment(lake):
    found = lake.tarn.get("views/CHEAP").ok()
    assert [members(found, "id", "dialect", "sql")] == lake.sql(
        "SELECT view_id, dialect, sql FROM ducklake_view WHERE view_name = 'cheap'"
    )
    assert members(found, "schema", "name", "column_aliases", "comment") == ("main", "cheap", ["trip"], "under five")
    assert lake.tarn.get("views/sales.everything").ok()["column_aliases"] == []


def test_a_macro_shows_its_body_and_parameters(lake):
    [macro] = lake.tarn.get("macros", schema="main").ok()["macros"]
    [body] = macro["implementations"]
    assert members(body, "dialect", "sql", "type") == ("duckdb", "(a + b)", "scalar")
    assert [parameter["name"] for parameter in body["parameters"]] == ["a", "b"]
    assert body["parameters"][0].get("default") is None
    assert str(body["parameters"][1]["default"]) == "5"


@pytest.mark.parametrize(
    ("target", "status", "code", "cause"),
    [
        ("/v2/lakes", 404, "not_found", "/v2/lakes"),
        ("/v1/lakes/other/tables", 404, "lake_not_found", "other"),
        ("tables?schema=nowhere", 404, "schema_not_found", "nowhere"),
        ("tables/gone", 404, "table_not_found", "gone"),
        ("views/trips", 404, "table_not_found", "trips"),
        ("snapshots?table=gone", 404, "table_not_found", "gone"),
        ("snapshots/999", 404, "snapshot_not_found", "999"),
        ("commits/unused", 404, "commit_not_found", "unused"),
        ("plan", 405, "method_not_allowed", "POST"),
        ("snapshots/first", 400, "invalid_request", "first"),
        ("tables?shcema=main", 400, "invalid_request", "shcema"),
        ("tables?details=maybe", 400, "invalid_request", "maybe"),
        ("tables?details=", 400, "invalid_request", "true or false"),
        ("views?details=true", 400, "invalid_request", "details"),
        ("tables?limit=0", 400, "invalid_request", "limit"),
        ("tables?limit=10001", 400, "invalid_request", "10000"),
        ("tables?page_token=nonsense", 400, "invalid_request", "token"),
        ("tables?snapshot=1&timestamp=2030-01-01", 400, "invalid_request", "timestamp"),
    ],
)
def test_a_bad_get_names_its_cause(lake, target, status, code, cause):
    error = lake.tarn.get(target).error(status, code)
    assert cause in f"{error['message']} {error['hint']}"
