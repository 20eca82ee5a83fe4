"""The timeline, and the charts of growth."""

import pytest
from playwright.sync_api import expect

from tests.blackbox.support import append, create, insert
from tests.daily.test_history import add_loads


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
    assert [row[2] for row in rows.values()][:3] == ["compaction", "delete", "flush"]
    assert rows["7"][5] == "+1 −1"  # noqa: RUF001


def test_the_lakes_history_has_each_table_that_a_snapshot_changed(console, loaded):
    loaded.tarn.commit(create("u"), insert("u", [1]), insert("t", [1], [2], [3])).ok()
    loaded.tarn.commit({"op": "drop_table", "table": "u"}, {"op": "create_schema", "schema": "s"}).ok()
    page = console.open(loaded.tarn)
    page.get_by_role("link", name="History").click()
    rows = [(row[0], row[2], row[3]) for row in console.rows("Snapshots")]
    assert {("5", "main.t insert", "+3"), ("", "main.u create insert", "+1")} <= set(rows)
    assert ("4", "load day 2 main.t insert Loaded twice? Like snapshot 3", "+20") in rows
    assert rows[0][0] == "6" and "create schema s" in rows[0][1]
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


def test_a_link_to_the_past_keeps_to_its_table_when_names_have_been_swapped(console, loaded):
    loaded.duck("CREATE TABLE staging AS FROM range(7); ALTER TABLE t RENAME TO old; ALTER TABLE staging RENAME TO t")
    page = console.open(loaded.tarn, "tables", snapshot=5)
    page.get_by_role("link", name="t", exact=True).click()
    expect(page.locator(".figures")).to_contain_text("70")
    page.get_by_role("navigation", name="Table", exact=True).get_by_role("link", name="History").click()
    expect(page.locator("h1")).to_have_text("main.old")
    assert console.rows("Snapshots")[0][2] == "rename"


def test_a_replaced_table_keeps_its_own_history(console, loaded):
    loaded.duck("CREATE OR REPLACE TABLE t AS FROM range(7)")
    page = console.open(loaded.tarn, "table", "t", snapshot=3)
    expect(page.locator(".banner")).to_contain_text("dropped since")
    tabs = page.get_by_role("navigation", name="Table", exact=True)
    expect(tabs).not_to_contain_text("Maintenance")
    tabs.get_by_role("link", name="History").click()
    assert [row[6] for row in console.rows("Snapshots")] == ["50", "30", "0"]


def test_a_read_only_lake_offers_no_changes(console, loaded):
    page = console.open(loaded.replica("--read-only"), "history", "t")
    assert len(console.rows("Snapshots")) == 4
    expect(page.locator("main button")).to_have_count(0)


def test_the_lakes_history_marks_what_the_caller_may_not_do(console, lake):
    lake.serve_guarded().commit(create("t")).ok()
    lake.tarn.commit(insert("t", [1])).ok()
    page = console.open(lake.tarn, "history")
    page.get_by_label("API token or JWT").fill(lake.token("write table t"))
    console.press("Sign in")
    expect(page.get_by_label("Restore to snapshot 1")).to_be_disabled()
    expect(page.get_by_label("Revert snapshot 2")).to_be_enabled()


def flagged(console, lake, table):
    console.open(lake.tarn, "history", table)
    return [int(row[0]) for row in console.rows("Snapshots") if "Loaded twice?" in row[2]]


def captions(console, lake, table):
    console.open(lake.tarn, "table", table)
    return console.page.locator("figure:has(.chart) figcaption span").all_inner_texts()


def test_a_repeated_load_is_found_after_compaction(console, shared_lake, table):
    lake, ids = shared_lake, []
    lake.tarn.commit(create(table)).ok()
    for number, start in enumerate((100, 200, 200)):
        lake.tarn.commit(append(table, lake.write(f"{table}-{number}", range(start, start + 40)))).ok()
        ids.append(lake.head())
    for _ in range(2):
        lake.duck(f"INSERT INTO {table} FROM range(77)")
    expected = [lake.head(), ids[2]]
    assert flagged(console, lake, table) == expected
    lake.job("compact", table)
    assert len(lake.scan(table)["files"]) == 1
    assert flagged(console, lake, table) == expected


def test_a_load_that_follows_the_removal_of_its_like_is_no_repeat(console, shared_lake, table):
    lake = shared_lake
    lake.tarn.commit(create(table)).ok()

    def commit(kind, *more, **members):
        lake.tarn.commit({"op": kind, "table": table, **members}, *more, base_snapshot=lake.head()).ok()

    removals = [
        lambda load: lake.duck(f"DELETE FROM {table}"),
        lambda load: commit("revert_snapshot", snapshot=load),
        lambda load: commit("restore_table", to_snapshot=load - 1),
        lambda load: commit("truncate_table"),
        lambda load: commit("truncate_table", insert(table, [0])),
        lambda load: lake.duck(f"DELETE FROM {table} WHERE x = 0"),
    ]
    for count, remove in enumerate(removals, 20):
        rows = insert(table, *([x] for x in range(count)))
        remove(lake.tarn.commit(rows, message="the day").ok()["snapshot"]["id"])
        lake.tarn.commit(rows, message="the day").ok()
    assert flagged(console, lake, table) == [lake.head()]
    commit("revert_snapshot", snapshot=lake.head())
    assert flagged(console, lake, table) == []


def test_the_size_is_drawn_as_it_grew_also_after_compaction(console, shared_lake, table):
    shared_lake.duck(f"CREATE TABLE {table} (x BIGINT)")
    for _ in range(8):
        shared_lake.duck(f"INSERT INTO {table} FROM range(1000)")
    assert "about" not in str(captions(console, shared_lake, table))
    shared_lake.job("compact", table)
    rows, size = captions(console, shared_lake, table)
    assert rows == "peak 8,000, latest 8,000"
    assert size.startswith("peak about") and "latest about" not in size
    dots = console.page.get_by_role("img", name="Size of data files").locator("circle")
    bottom, *heights = dots.evaluate_all("dots => dots.map(dot => dot.cy.baseVal.value)")
    shares = [(bottom - height) / (bottom - heights[-1]) for height in heights]
    assert shares == pytest.approx([loads / 8 for loads in (*range(1, 9), 8)], abs=0.01)


def test_a_chart_has_the_peak_and_says_where_it_is_not_exact(console, lake):
    lake.tarn.commit(create("t")).ok()
    add_loads(lake, 600)
    lake.sql("UPDATE ducklake_data_file SET record_count = 1000000, end_snapshot = 303 WHERE begin_snapshot = 302")
    assert captions(console, lake, "t")[0] == "peak 1,030,000, latest 59,900"
    lake.sql("UPDATE ducklake_data_file SET partial_max = 400 WHERE begin_snapshot = 200")
    assert captions(console, lake, "t")[0] == "peak about 1,030,000, latest 59,900"


def test_after_an_expiry_the_history_ends_on_the_present_and_a_restore_can_be_undone(console, lake):
    lake.serve_guarded().commit(create("t"), create("other")).ok()
    lake.tarn.commit(insert("t", [1]), {"op": "create_tag", "tag": "kept"}).ok()
    lake.tarn.commit(insert("t", [2], [3])).ok()
    lake.tarn.commit(insert("other", [1])).ok()
    lake.job("expire", older_than="0s")
    page = console.open(lake.tarn, "history", "t")
    page.get_by_label("API token or JWT").fill(lake.token("admin", name="ann"))
    console.press("Sign in")
    assert [(row[0], row[2], row[6]) for row in console.rows("Snapshots")] == [
        ("4", "expired snapshots", "3"),
        ("2", "insert and expired snapshots tag kept", "1"),
    ]
    page.get_by_role("link", name="Overview").click()
    expect(page.get_by_text("peak 3, latest 3")).to_be_visible()
    expect(page.get_by_text("A dashed line marks")).to_be_visible()
    page.set_viewport_size({"width": 390, "height": 800})
    page.go_back()
    for made, target, rows in ((5, 2, "1"), (6, 4, "3")):
        box = page.get_by_label(f"Restore to snapshot {target}").bounding_box()
        assert 0 <= box["x"] < box["x"] + box["width"] <= 390
        console.press(f"Restore to snapshot {target}")
        console.settled()
        console.press("Restore")
        expect(page.get_by_label(f"The table at snapshot {made}")).to_be_visible()
        newest = console.rows("Snapshots")[0]
        assert "token:ann" in newest[1] and f"restore to {target}" in newest[2] and newest[6] == rows
