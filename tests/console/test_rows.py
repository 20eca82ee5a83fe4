"""The preview of a table's rows, and the lake's views."""

import csv

from playwright.sync_api import expect

from tests.blackbox.support import create, insert


def download(console):
    with console.page.expect_download() as started:
        console.press("Download CSV")
    with started.value.path().open(newline="") as file:
        return started.value.suggested_filename, list(csv.reader(file))


def test_values_are_exact_and_null_differs_from_any_text(console, shared_lake, table):
    long = "<b>" + "x" * 200
    shared_lake.duck(f"""
        CREATE TABLE {table} (
            "#id" BIGINT, __proto__ DECIMAL(38, 9), t TEXT, s STRUCT("2" TEXT[], "1" MAP(TEXT, BIGINT)));
        INSERT INTO {table} VALUES
            (9007199254740993, 12345678901234567890.123456780, 'NULL', {{'2': ['NULL', NULL], '1': MAP {{'k': 7}}}}),
            (NULL, NULL, NULL, NULL), (1, 0, '', NULL), (2, 0, '{long}', NULL)""")
    page = console.open(shared_lake.tarn, "rows", table)
    assert console.rows("Rows")[0] == [
        "9007199254740993",
        "12345678901234567890.123456780",
        "NULL",
        '{2: ["NULL", NULL], 1: {"k": 7}}',
    ]
    expect(page.locator("th").first).to_contain_text("#id")
    texts = page.locator("tbody td:nth-child(3)")
    assert [text.locator(".absent").all_inner_texts() for text in texts.all()] == [[], ["NULL"], ["empty"], []]
    expect(page.get_by_text(long)).to_be_hidden()
    page.locator("summary").press("Enter")
    expect(page.get_by_text(long)).to_be_visible()


def test_a_filter_holds_through_time_travel_and_in_the_download(console, shared_lake, table):
    first = shared_lake.tarn.commit(create(table), insert(table, [1], [2]), {"op": "create_tag", "tag": "7"}).ok()
    shared_lake.tarn.commit(insert(table, [3])).ok()
    page = console.open(shared_lake.tarn, "rows", table)
    page.get_by_label("Filter").fill("x > 1")
    console.press("Show")
    expect(page.get_by_text("2 rows at snapshot")).to_be_visible()
    snapshot = first["snapshot"]
    for kind, moment in (("snapshot", snapshot["id"]), ("tag", "7"), ("timestamp", snapshot["time"])):
        assert console.rows("Rows") == [["2"], ["3"]]
        page.get_by_label("Go back to a").select_option(kind)
        page.get_by_label("Which").fill(str(moment))
        console.press("Go")
        expect(page.get_by_text(f"1 row at snapshot {snapshot['id']}.")).to_be_visible()
        assert download(console) == (f"{table}.csv", [["x"], ["2"]])
        page.get_by_role("link", name="Go to the newest").click()
        expect(page.get_by_text("2 rows at snapshot")).to_be_visible()
    console.open(shared_lake.tarn, "rows", table, filter="y > 1")
    expect(page.get_by_role("alert")).to_contain_text('no column "y"')


def test_what_is_left_out_of_the_preview_or_the_download_is_said(console, shared_lake, table):
    shared_lake.duck(f'CREATE TABLE {table} AS SELECT range AS "a,b", range::VARIANT AS v FROM range(10001)')
    page = console.open(shared_lake.tarn, "rows", table)
    assert console.rows("Rows") == [[str(number)] for number in range(100)]
    expect(page.get_by_text("The first 100 rows")).to_be_visible()
    expect(page.get_by_text("has left out v.")).to_be_visible()
    name, rows = download(console)
    assert (name, len(rows)) == (f"{table}-first-10000.csv", 10001)
    expect(page.get_by_text("only the first 10,000 rows")).to_be_visible()


def test_views_are_listed_and_each_shows_its_definition(console, lake):
    expect(console.open(lake.serve("--format-version", "1.1"), "views").locator(".empty")).to_contain_text("no views")
    lake.tarn.commit(
        *({"op": "create_schema", "schema": name} for name in ("a", "a.b", '"a.b"')),
        {"op": "create_view", "view": '"a.b".v', "sql": "SELECT '<b>'", "comment": "dotted", "dialect": "trino"},
        {"op": "create_view", "view": "a.b.v", "sql": "SELECT 2", "comment": "nested"},
    ).ok()
    page = console.open(lake.tarn, "views")
    assert sorted(console.rows("Views")) == [["v", "a.b", "duckdb", "nested"], ["v", "a.b", "trino", "dotted"]]
    for comment, sql in (("dotted", "SELECT '<b>'"), ("nested", "SELECT 2")):
        page.get_by_role("row", name=comment).get_by_role("link").click()
        expect(page.get_by_label("SQL", exact=True)).to_have_text(sql)
        expect(page.get_by_text(comment)).to_be_visible()
        page.go_back()
