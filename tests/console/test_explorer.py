"""The plan explorer."""

import json
import subprocess

import pytest
from playwright.sync_api import expect

from tests.blackbox.support import append, create, imaginary


@pytest.fixture(scope="module")
def trips(shared_lake):
    shared_lake.duck('CREATE TABLE trips (id BIGINT, day DATE, "pick up" STRUCT(zone TEXT))')
    for number, zone in enumerate(["a and b", "it's", "zoo"]):
        shared_lake.duck(f"""
            INSERT INTO trips SELECT i, DATE '2025-01-01' + {number * 10}, {{'zone': $${zone}$$}}
            FROM range({number * 100}, {number * 100 + 100}) t(i)""")
    return shared_lake


def test_each_file_has_its_verdict_its_reason_and_its_range(console, trips):
    condition = """ID BETWEEN 50 AND 150 and "pick up".zone <> 'a and b'"""
    page = console.open(trips.tarn, "plan", "trips")
    page.get_by_label("Filter").fill(condition)
    page.keyboard.press("Enter")
    expect(page.locator(".figures")).to_contain_text("1 of 3")
    page.reload()
    assert [row[2:] for row in console.rows("Files")] == [
        ["stays Its bounds allow a match", "100 to 199", "it's"],
        ["""skipped No row can have "pick up".zone <> 'a and b'""", "0 to 99", "a and b"],
        ["skipped No row can have ID BETWEEN 50 AND 150", "200 to 299", "zoo"],
    ]
    place = "lines => lines.map(line => ['x1', 'x2'].map(end => Math.round(parseFloat(line.getAttribute(end)))))"
    assert page.locator("td:nth-child(4) line:is(.kept, .dropped)").evaluate_all(place) == [[34, 66], [1, 33], [67, 99]]
    assert page.locator("tr:first-child td:nth-child(4) .mark").evaluate_all(place) == [[17, 17], [50, 50]]

    command = page.get_by_label("curl command").inner_text()
    plan = json.loads(subprocess.check_output(["sh", "-c", command], env={"PATH": "/usr/bin:/bin"}))
    assert plan["scans"][0]["files"] == trips.scan("trips", condition)["files"]


def test_alternatives_are_one_reason(console, trips):
    condition = "id < 10 OR id > 290 AND day > '2025-01-15'"
    console.open(trips.tarn, "plan", "trips", filter=condition)
    assert console.rows("Files")[2][2:] == [f"skipped No row can have {condition}", "100 to 199", "2025-01-11"]


def test_a_filter_that_cannot_prune_or_be_read_says_why(console, trips):
    page = console.open(trips.tarn, "plan", "trips", filter="abs(id) = 5")
    expect(page.locator(".banner")).to_contain_text("abs(id)")
    assert {row[2] for row in console.rows("Files")} == {"stays Nothing that Tarn can test rules it out"}
    page = console.open(trips.tarn, "plan", "trips", filter="idd = 5")
    expect(page.get_by_role("alert")).to_contain_text("idd")
    expect(page.get_by_label("Filter")).to_have_value("idd = 5")


def test_a_table_of_many_files_lists_only_those_that_stay(console, shared_lake, table):
    files = [imaginary(f"f{x}", x, x) for x in range(5001)]
    shared_lake.tarn.commit(create(table), append(table, *files, imaginary("blind"))).ok()
    expect(console.open(shared_lake.tarn, "plan", table).locator(".empty")).to_contain_text("Narrow the filter")
    console.open(shared_lake.tarn, "plan", table, filter="x < 120")
    assert len(console.rows("Files")) == 100
    console.press("Show more (21 left)")
    assert console.rows("Files")[-1][2:] == ["stays It has no bounds for x", "no bounds"]


@pytest.mark.parametrize(
    ("condition", "part", "advice"),
    [
        ("day = 2022-03-15", "2022-03-15", "single quotes: '2022-03-15'"),
        (""""pick up".zone = 'é😀' && id > 1""", "&&", "write AND"),
        (""""pick up".zone = Oslo OR id > 1""", "Oslo", "single quotes: 'Oslo'"),
    ],
)
def test_a_mistake_is_marked_in_the_field(console, trips, condition, part, advice):
    page = console.open(trips.tarn, "plan", "trips")
    page.get_by_label("Filter").fill(condition)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text(advice)
    expect(page.locator("mark")).to_have_text(part)
    expect(page.get_by_label("Filter")).to_be_focused()
    assert page.get_by_label("Filter").evaluate("e => e.value.slice(e.selectionStart, e.selectionEnd)") == part


def test_the_figures_are_those_of_the_table_at_the_snapshot(console, shared_lake, table):
    duck = shared_lake.duck
    duck(f"CREATE TABLE {table} AS SELECT range AS x FROM range(1000)")
    first = shared_lake.head()
    duck(f"INSERT INTO {table} FROM range(1000, 8000)")
    shared_lake.job("compact", table)
    duck(f"INSERT INTO {table} FROM range(10000, 10100)")
    duck(f"DELETE FROM {table} WHERE x < 3000")
    duck(f"INSERT INTO {table} VALUES (5), (20000)")

    def figures(**query):
        console.open(shared_lake.tarn, "plan", table, **query)
        shown = console.figures()
        return shown["Rows to search"], shown["Inlined rows among them"], [row[1] for row in console.rows("Files")]

    assert duck(f"SELECT count(*) FROM {table}") == [(5102,)]
    assert figures() == ("5,102 of 5,102", "2 of 2", ["5,000 and 3,000 deleted", "100"])
    assert figures(filter="x < 9000")[:2] == ("5,001 of 5,102", "1 of 2")
    assert figures(snapshot=first) == ("1,000 of 1,000", "0 of 0", ["at most 8,000"])


def test_a_file_shows_what_rules_it_out_and_no_bounds_that_match(console, shared_lake, table):
    shared_lake.duck(f"""
        CREATE TABLE {table} (id INT, kind TEXT, note TEXT, fare DOUBLE);
        ALTER TABLE {table} SET PARTITIONED BY (bucket(2, id), kind);
        INSERT INTO {table} SELECT range, 'a', NULL, range FROM range(1000)""")

    def skipped(condition):
        console.open(shared_lake.tarn, "plan", table, filter=condition)
        verdicts = [row[2:] for row in console.rows("Files") if row[2].startswith("skipped")]
        return [
            (verdict.removeprefix(f"skipped No row can have {condition}").strip(), bounds)
            for verdict, bounds in verdicts
        ]

    [kept] = shared_lake.scan(table, "id = 500")["files"]
    other = 1 - int(kept["partition_values"][0])
    assert skipped("id = 500") == [(f"Its partition is bucket(2) of id = {other}, kind = a", "see the verdict")]
    assert [(reason, bounds.count(" to ")) for reason, bounds in skipped("id = 5000")] == [("", 1)] * 2
    assert all(reason.endswith("kind = a") for reason, _ in skipped("kind = 'b'"))
    assert skipped("id IS NULL") == [("id has no NULL", "see the verdict")] * 2
    assert skipped("note = 'x'") == [("note is NULL in every row", "see the verdict")] * 2
    assert skipped("fare = 'NaN'") == [("fare has no NaN", "see the verdict")] * 2
