"""The console on the tour lake, which DuckDB wrote. Screenshots go to build/console."""

import json

import pytest
from playwright.sync_api import expect

from scripts.check_lake import restore
from scripts.check_rows import table_name
from tests.harness import Server
from tests.harness.server import build_folder
from tests.outside import DATA

COUNTS = json.loads((DATA / "tour" / "expected.json").read_text())["counts"]
NEWEST = {count["table_id"]: count for count in sorted(COUNTS, key=lambda count: count["snapshot"])}


@pytest.fixture(scope="module")
def tour(new_lake):
    with new_lake() as lake:
        restore(DATA / "tour", lake.database, lake.folder)
        with Server("--database", lake.database.url) as server:
            yield server


def test_counts_are_duckdbs_at_every_snapshot(tour):
    for table_id in NEWEST:
        expected = {count["snapshot"]: count["rows"] for count in COUNTS if count["table_id"] == table_id}
        [table] = tour.get("counts", table_ids=table_id, snapshots=",".join(map(str, expected))).ok()["tables"]
        assert {count["snapshot"]: count["rows"] for count in table["counts"] if count["exact"]} == expected


@pytest.mark.parametrize("count", NEWEST.values(), ids=lambda count: count["table"])
def test_every_view_of_each_table_loads(console, tour, count):
    for view in ("history", "plan", "table"):
        page = console.open(tour, view, table_name(count), snapshot=count["snapshot"])
        expect(page.get_by_role("alert")).to_have_count(0)
    assert console.figures()["Rows"] == f"{count['rows']:,}"


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("width", [1280, 420])
def test_no_view_is_wider_than_its_window(console, tour, scheme, width):
    job = tour.post("jobs", {"type": "check", "wait": True}).ok()["id"]
    console.page.emulate_media(color_scheme=scheme)
    console.page.set_viewport_size({"width": width, "height": 800})
    for view, name, query in (
        ("tables", None, {}),
        ("table", "sales.events", {}),
        ("history", "dml", {}),
        ("history", None, {}),
        ("plan", "sales.events", {"filter": "amount > 20 AND region = 'eu'"}),
        ("jobs", None, {}),
        ("job", job, {}),
    ):
        page = console.open(tour, view, name, **query)
        page.screenshot(path=build_folder() / "console" / f"{view}-{name}-{scheme}-{width}.png", full_page=True)
        expect(page.get_by_role("alert")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") == width
