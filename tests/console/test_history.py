"""The timeline, and tagging and restoring from it."""

import pytest
from playwright.sync_api import expect

from tests.blackbox.support import create, insert, singles


@pytest.fixture
def loaded(lake):
    """Snapshot 4 repeats snapshot 3."""
    lake.tarn.commit(create("t")).ok()
    for day, values in ((1, range(30)), (2, range(30, 50)), (2, range(30, 50))):
        lake.tarn.commit(insert("t", *([x] for x in values)), author="etl", message=f"load day {day}").ok()
    return lake


def test_a_double_load_stands_out_even_after_maintenance(console, loaded):
    loaded.job("flush", "t")
    loaded.duck("DELETE FROM t WHERE x < 40")
    loaded.job("compact", "t")
    console.open(loaded.tarn, "history", "t")
    rows = {row[0]: row for row in console.rows("Snapshots")}
    assert [(row[3], row[6]) for row in rows.values()] == [
        *(("0", "20"), ("−50", "20"), ("0", "70")),  # noqa: RUF001
        *(("+20", "70"), ("+20", "50"), ("+30", "30"), ("0", "0")),
    ]
    assert [snapshot for snapshot, row in rows.items() if "Loaded twice? Like snapshot 3" in row[2]] == ["4"]
    assert "etl" in rows["4"][1] and "load day 2" in rows["4"][2]
    assert rows["7"][5] == "+1 −1"  # noqa: RUF001


def test_the_lakes_history_has_each_table_that_a_snapshot_changed(console, loaded):
    loaded.tarn.commit(create("u"), insert("u", [1]), insert("t", [1], [2], [3])).ok()
    loaded.tarn.commit({"op": "drop_table", "table": "u"}, {"op": "create_schema", "schema": "s"}).ok()
    page = console.open(loaded.tarn)
    page.get_by_role("link", name="History").click()
    rows = [(row[0], row[2], row[3]) for row in console.rows("Snapshots")]
    assert {("", "main.t insert", "+3"), ("", "main.u insert", "+1")} <= set(rows)
    assert ("4", "load day 2 main.t insert Loaded twice? Like snapshot 3", "+20") in rows
    assert rows[0][0] == "6" and "created schema s" in rows[0][1]
    page.get_by_label("The lake at snapshot 5").click()
    assert [row[1:3] for row in console.rows("Tables")] == [["t", "73"], ["u", "1"]]


def test_a_long_history_has_pages_and_a_routine_is_no_double_load(console, lake):
    lake.tarn.commit(create("t")).ok()
    for _ in range(60):
        lake.tarn.commit(insert("t", [1], [2])).ok()
    page = console.open(lake.tarn, "history", "t")
    assert [row[3] for row in console.rows("Snapshots")] == ["+2"] * 50
    expect(page.get_by_text("Loaded twice")).to_have_count(0)
    page.get_by_role("link", name="Older").click()
    expect(page.get_by_role("link", name="Newest")).to_be_visible()
    assert [row[0] for row in console.rows("Snapshots")] == [str(number) for number in range(11, 0, -1)]


def test_a_snapshot_is_looked_at_and_restored_only_after_a_confirmation(console, loaded):
    page = console.open(loaded.tarn, "history", "t")
    page.get_by_label("The table at snapshot 3").click()
    expect(page.locator(".banner")).to_contain_text("As it was at snapshot 3")
    assert console.figures()["Rows"] == "50"
    with loaded.unchanged():
        console.press("Restore to snapshot 3")
        expect(page.get_by_role("dialog")).to_contain_text("70 rows now, and will have 50")
        page.keyboard.press("Enter")
        expect(page.get_by_role("dialog")).to_have_count(0)
    console.press("Restore to snapshot 3")
    console.settled()
    console.press("Restore")
    assert "Restore to snapshot 3" in console.rows("Snapshots")[0][2]
    assert loaded.duck.rows("t") == singles(range(50))


def test_a_restore_does_not_remove_rows_that_came_after_the_question(console, loaded):
    page = console.open(loaded.tarn, "history", "t")
    console.press("Restore to snapshot 2")
    console.settled()
    loaded.tarn.commit(insert("t", [99])).ok()
    with loaded.unchanged():
        console.press("Restore")
        expect(page.get_by_role("alert")).to_contain_text("snapshot 5")


def test_a_restore_is_refused_if_the_snapshot_on_the_page_has_become_another(console, loaded):
    page = console.open(loaded.tarn, "history", "t")
    console.press("Restore to snapshot 2")
    console.settled()
    loaded.sql("UPDATE ducklake_snapshot SET snapshot_time = snapshot_time + '1 microsecond' WHERE snapshot_id = 2")
    with loaded.unchanged():
        console.press("Restore")
        expect(page.get_by_role("alert")).to_contain_text("failover")


def test_a_restore_whose_reply_is_lost_can_be_pressed_again_and_lands_once(console, loaded):
    page = console.open(loaded.tarn, "history", "t")
    page.route("**/commit", lambda route: (route.fetch(), route.abort()), times=1)
    console.press("Restore to snapshot 2")
    console.settled()
    console.press("Restore")
    expect(page.get_by_role("alert")).to_contain_text("may have landed")
    console.press("Restore")
    expect(page.get_by_label("The table at snapshot 5")).to_be_visible()
    assert loaded.head() == 5


def test_a_dropped_table_is_found_at_an_earlier_snapshot_and_brought_back(console, loaded):
    loaded.tarn.commit({"op": "drop_table", "table": "t"}).ok()
    page = console.open(loaded.tarn, "tables", snapshot=2)
    page.get_by_role("link", name="t", exact=True).click()
    console.press("Restore to snapshot 2")
    expect(page.get_by_role("dialog")).to_contain_text("0 rows now, and will have 30")
    console.press("Restore")
    console.rows("Snapshots")
    assert loaded.read("t") == singles(range(30))


def test_a_link_to_the_past_keeps_to_its_table_when_names_have_been_swapped(console, loaded):
    loaded.duck("CREATE TABLE staging AS FROM range(7); ALTER TABLE t RENAME TO old; ALTER TABLE staging RENAME TO t")
    page = console.open(loaded.tarn, "tables", snapshot=5)
    page.get_by_role("link", name="t", exact=True).click()
    expect(page.locator(".figures")).to_contain_text("70")
    page.get_by_role("navigation", name="Table", exact=True).get_by_role("link", name="History").click()
    expect(page.locator("h1")).to_have_text("main.old")
    assert console.rows("Snapshots")[0][2] == "rename"


def test_a_replaced_table_keeps_its_own_history_and_says_what_bars_its_restore(console, loaded):
    loaded.duck("CREATE OR REPLACE TABLE t AS FROM range(7)")
    page = console.open(loaded.tarn, "table", "t", snapshot=3)
    expect(page.locator(".banner")).to_contain_text("dropped since")
    tabs = page.get_by_role("navigation", name="Table", exact=True)
    expect(tabs).not_to_contain_text("Maintenance")
    tabs.get_by_role("link", name="History").click()
    assert [row[6] for row in console.rows("Snapshots")] == ["50", "30", "0"]
    console.press("Restore to snapshot 2")
    expect(page.get_by_role("alert")).to_contain_text("Another table is now called main.t")


def test_escape_does_not_hide_the_outcome_of_a_restore(console, loaded):
    page, held = console.open(loaded.tarn, "history", "t"), []
    page.route("**/commit", lambda route: held.append(route))  # noqa: PLW0108
    console.press("Restore to snapshot 2")
    console.settled()
    with page.expect_request("**/commit"):
        console.press("Restore")
    for _ in range(3):
        page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_be_visible()
    held[0].abort()
    expect(page.get_by_role("alert")).to_contain_text("may have landed")


def test_a_read_only_lake_offers_no_changes(console, loaded):
    page = console.open(loaded.replica("--read-only"), "history", "t")
    assert len(console.rows("Snapshots")) == 4
    expect(page.locator("main button")).to_have_count(0)
