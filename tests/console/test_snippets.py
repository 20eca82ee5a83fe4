"""What the console gives to paste is run, and whether Iceberg can serve a table."""

import json
import re
from urllib.parse import quote

import pyarrow as pa
import pytest
from playwright.sync_api import expect
from pyiceberg.catalog import load_catalog

from tests.blackbox.support import create
from tests.console.pasting import Machine, copy_steps, sign_in
from tests.console.reverse_proxy import reverse_proxy
from tests.harness import Server

SCHEMA = '"-s $HOME"'
TABLE = SCHEMA + '."it\'s `a` ""t""\té!"'
TOOLS = ["curl", "Command line", "Python", "Python SQL", "DuckDB", "PyIceberg", "DuckDB iceberg"]


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    return Machine(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="module")
def guarded(new_lake):
    """Snapshot 3 is of another table, and comes between the two rows."""
    with new_lake() as lake:
        lake.duck(f"CREATE SCHEMA {SCHEMA}; CREATE TABLE {TABLE} AS SELECT 4711 AS x; CREATE TABLE spans (i INTERVAL)")
        lake.duck(f'INSERT INTO {TABLE} VALUES (4712); CREATE VIEW "next one" AS SELECT x + 1 AS y FROM {TABLE}')
        lake.serve_guarded()
        yield lake


def numbers(output):
    return sorted(map(int, re.findall(r"(?<![\w.-])471\d\b", output)))


@pytest.fixture(scope="module")
def proxied(guarded, tmp_path_factory):
    """The same lake as `my-lake`, behind a path prefix."""
    settings = tmp_path_factory.mktemp("settings") / "tarn.conf"
    settings.write_text(f'lake my-lake {{ database = "{guarded.database.url}" }}')
    with Server("--auth", "--config", settings) as server, reverse_proxy(server, None, keeps_host=True) as proxy:
        yield proxy


@pytest.mark.parametrize(("query", "rows"), [("", [4711, 4712]), ("snapshot=3", [4711])])
def test_each_snippet_reads_the_rows_of_its_snapshot(console, guarded, proxied, machine, query, rows):
    secret = guarded.token("read")
    page = sign_in(console, proxied, secret)
    page.goto(f"{proxied.url}/ui/#/my-lake/table/{quote(TABLE)}?{query}")
    if query:
        console.press("Find this snapshot in Iceberg")
    for tool in TOOLS:
        steps = copy_steps(console, tool)
        output = machine.follow(tool, steps, YOUR_TOKEN=secret, YOUR_DATABASE=guarded.database.url)
        assert numbers(output) == rows, output
        assert secret not in page.content()
    plan = json.loads(machine.shell(f"export TARN_TOKEN={secret}", copy_steps(console, "curl")["plan"]))
    assert plan["scans"][0]["inlined"]["rows"] == [[row] for row in rows]


def test_a_views_snippet_reads_it(console, guarded, proxied, machine):
    sign_in(console, proxied, guarded.secret).goto(f"{proxied.url}/ui/#/my-lake/view/%22next one%22")
    output = machine.follow("Python SQL", copy_steps(console, "Python SQL"), YOUR_TOKEN=guarded.secret)
    assert numbers(output) == [4712, 4713]


def test_iceberg_says_why_it_cannot_serve_a_table(console, guarded):
    page = sign_in(console, guarded.tarn, guarded.secret, "table", "spans")
    expect(page.locator("p", has_text="cannot be served")).to_contain_text("interval")
    expect(page.get_by_role("button", name="PyIceberg")).to_have_count(0)


def test_a_snapshot_that_an_iceberg_client_wrote_is_read_without_a_token_until_it_is_not_listed(console, lake, machine):
    lake.serve("--iceberg-snapshots", "2").commit(create("t")).ok()
    table = load_catalog("lake", uri=f"{lake.tarn.url}/iceberg").load_table("main.t")
    for value in (4711, 4712, 4713):
        table.append(pa.table({"x": [value]}))
    console.open(lake.tarn, "table", "t", snapshot=3)
    console.press("Find this snapshot in Iceberg")
    steps = copy_steps(console, "DuckDB iceberg")
    assert "token" not in steps
    assert numbers(machine.follow("DuckDB iceberg", steps)) == [4711, 4712]
    page = console.open(lake.tarn, "table", "t", snapshot=2)
    console.press("Find this snapshot in Iceberg")
    expect(page.get_by_text("does not list this snapshot")).to_be_visible()


def test_each_command_of_an_empty_lake_makes_the_table_where_the_caller_may(console, lake, machine):
    required = {"op": "set_option", "name": "require_commit_message", "value": "true"}
    lake.serve_guarded().commit({"op": "create_schema", "schema": SCHEMA}, required).ok()
    secret = lake.token(f"write schema {SCHEMA}")
    sign_in(console, lake.tarn, secret)
    for tool in ("curl", "Command line", "Python"):
        machine.follow(tool, copy_steps(console, tool), YOUR_TOKEN=secret)
        rows = lake.tarn.get(f"tables/{quote(SCHEMA)}.cities/rows").ok()["rows"]
        assert rows == [{"city": "Oslo", "founded": "1040"}, {"city": "Bergen", "founded": "1070"}]
        lake.tarn.commit({"op": "drop_table", "table": f"{SCHEMA}.cities"}, message="again").ok()
