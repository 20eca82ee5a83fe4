"""Every view at a phone's width."""

import re

from playwright.sync_api import expect

from tests.blackbox.support import create
from tests.harness import REPOSITORY

WIDTH = 390
LONG = "orders_of_every_region_with_returns_and_refunds_since_the_migration"
TABLE = f"sales.{LONG}"
# What reaches past the window, or past a grid that it would have to be scrolled in. A table's own rows may.
OUT_OF_VIEW = """() => [...document.querySelectorAll("a, button, input, select, h1, td")]
    .filter(part => part.checkVisibility({visibilityProperty: true}) && !part.closest(".values"))
    .filter(part => part.getBoundingClientRect().left < 0 || part.getBoundingClientRect().right
        > (part.closest(".scroll") ?? document.documentElement).getBoundingClientRect().right + 1)
    .map(part => part.textContent)"""
SQUEEZED = """() => [...document.querySelectorAll(".stacks td")]
    .filter(cell => cell.offsetHeight > 2 * cell.offsetWidth).map(cell => cell.dataset.label)"""


def fill(lake):
    """Returns each view's name, with the name and the query of what it is to show."""
    tarn = lake.serve_guarded()
    columns = {"day": "date", "amount": "int64", LONG: "varchar"}
    tarn.commit({"op": "create_schema", "schema": "sales"}, create(TABLE, columns, partition_by=["day"])).ok()
    lake.duck(f"""
        INSERT INTO {TABLE} SELECT DATE '2025-12-01' + (range % 25)::INT, range, '{LONG}' FROM range(5000);
        DELETE FROM {TABLE} WHERE amount < 15; CREATE VIEW sales.recent_{LONG} AS FROM {TABLE} WHERE amount > 9""")
    tarn.commit({"op": "create_tag", "tag": LONG}, {"op": "clone_table", "table": "copy", "from": TABLE}).ok()
    tarn.post(f"consumers/{LONG}", {"table": TABLE, "snapshot": 1}).ok()
    lake.token(f"write table {TABLE}", name=LONG[:60])
    job = tarn.post("jobs", {"type": "compact", "table": TABLE, "dry_run": True, "wait": True}).ok()["id"]
    return [
        *((view, None, {}) for view in ("tables", "views", "load", "history", "tags", "consumers", "jobs", "access")),
        *((view, TABLE, {}) for view in ("table", "rows", "history", "jobs")),
        ("table", "copy", {"snapshot": lake.head()}),
        ("plan", TABLE, {"filter": "day > '2025-12-20' AND amount > 100"}),
        ("view", f"sales.recent_{LONG}", {}),
        ("job", job, {}),
    ]


def test_every_view_keeps_its_columns_actions_and_navigation_in_view(console, lake):
    visits = fill(lake)
    views = re.findall(r'\["(\w+)", \w+View\]', (REPOSITORY / "clients/console/src/main.js").read_text())
    assert {view for view, _, _ in visits} == set(views)
    console.page.set_viewport_size({"width": WIDTH, "height": 800})
    console.open(lake.tarn)
    page, faults = console.sign_in(lake.secret), {}
    for view, name, query in visits:
        console.visit(view, name, **query)
        expect(page.get_by_role("alert")).to_have_count(0)
        found = (
            page.evaluate(OUT_OF_VIEW) + page.evaluate(SQUEEZED),
            page.evaluate("document.documentElement.scrollWidth"),
        )
        if found != ([], WIDTH):
            faults[view, name] = found
    assert faults == {}
