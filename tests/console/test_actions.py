"""Restoring, reverting, cloning, publishing and tagging."""

import pytest
from playwright.sync_api import expect

from tests.blackbox.support import create, insert, singles


@pytest.fixture
def loaded(lake):
    """Table t has 30, 50 and 70 rows at snapshots 2, 3 and 4."""
    lake.tarn.commit(create("t")).ok()
    for values in (range(30), range(30, 50), range(50, 70)):
        lake.tarn.commit(insert("t", *([x] for x in values))).ok()
    return lake


def begin(console, button):
    """Opens an action's dialog, and waits for its counts."""
    console.press(button)
    return console.settled().get_by_role("dialog")


def confirm(console, verb):
    console.press(verb)
    expect(console.page.get_by_role("dialog")).to_have_count(0)
    console.settled()


def test_a_snapshot_is_looked_at_and_restored_only_after_a_confirmation(console, loaded):
    page = console.open(loaded.tarn, "history", "t")
    page.get_by_label("The table at snapshot 3").click()
    expect(page.locator(".banner")).to_contain_text("As it was at snapshot 3")
    with loaded.unchanged():
        expect(begin(console, "Restore to snapshot 3")).to_contain_text("70 rows now, and will have 50")
        page.keyboard.press("Enter")
        expect(page.get_by_role("dialog")).to_have_count(0)
    begin(console, "Restore to snapshot 3")
    confirm(console, "Restore")
    assert "restore to 3" in str(console.rows("Snapshots")[0])
    assert loaded.duck.rows("t") == singles(range(50))


def test_a_restore_beside_a_writer_counts_again_and_removes_later_rows_only_if_asked(console, loaded):
    page = console.open(loaded.tarn, "history", "t")
    page.route("**/commit", lambda route: (loaded.tarn.commit(insert("t", [99])).ok(), route.continue_()))
    dialog = begin(console, "Restore to snapshot 2")
    for rows in (71, 72):
        console.press("Restore")
        expect(dialog).to_contain_text(f"{rows} rows now, and will have 30")
        expect(page.get_by_role("alert")).to_contain_text("main.t changed after it was counted")
    assert len(loaded.read("t")) == 72
    page.get_by_label("Also remove the rows that arrive").check()
    confirm(console, "Restore")
    assert loaded.read("t") == singles(range(30))


def test_a_restore_is_refused_if_the_snapshot_on_the_page_has_become_another(console, loaded):
    page = console.open(loaded.tarn, "history", "t")
    begin(console, "Restore to snapshot 2")
    loaded.sql("UPDATE ducklake_snapshot SET snapshot_time = snapshot_time + '1 microsecond' WHERE snapshot_id = 2")
    with loaded.unchanged():
        console.press("Restore")
        expect(page.get_by_role("alert")).to_contain_text("failover")


def test_a_commit_whose_reply_is_lost_can_be_pressed_again_and_lands_once(console, loaded):
    page, held = console.open(loaded.tarn, "history", "t"), []
    page.route("**/commit", lambda route: held.append(route), times=1)  # noqa: PLW0108
    begin(console, "Restore to snapshot 2")
    page.get_by_label("Also remove the rows that arrive").check()
    with page.expect_request("**/commit"):
        console.press("Restore")
    for _ in range(3):
        page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_be_visible()
    held[0].fetch()
    held[0].abort()
    expect(page.get_by_role("alert")).to_contain_text("may have landed")
    expect(page.get_by_label("Message")).to_be_disabled()
    loaded.tarn.commit(insert("t", [99])).ok()
    confirm(console, "Restore")
    assert (loaded.head(), loaded.read("t")) == (6, singles([*range(30), 99]))


def test_a_dropped_table_is_brought_back_once_its_name_is_free(console, loaded):
    loaded.tarn.commit(create("t", replace=True)).ok()
    page = console.open(loaded.tarn, "table", "t", snapshot=2)
    console.press("Restore to snapshot 2")
    expect(page.get_by_role("alert")).to_contain_text("Another table is now called main.t")
    loaded.tarn.commit({"op": "drop_table", "table": "t"}).ok()
    console.press("Try again")
    expect(page.get_by_role("dialog")).to_contain_text("0 rows now, and will have 30")
    confirm(console, "Restore")
    assert loaded.read("t") == singles(range(30))


def test_a_revert_says_what_goes_and_what_comes_back(console, loaded):
    loaded.duck("DELETE FROM t WHERE x < 5")
    page = console.open(loaded.tarn, "history", "t")
    expect(page.get_by_label("Revert snapshot 4")).to_be_visible()
    expect(page.get_by_label("Revert snapshot 1")).to_have_count(0)
    expect(begin(console, "Revert snapshot 3")).to_contain_text("It added 20 rows: those that are still there will go")
    confirm(console, "Revert")
    expect(begin(console, "Revert snapshot 5")).to_contain_text("No row will go. It deleted 5 rows, which will come")
    confirm(console, "Revert")
    assert loaded.read("t") == singles([*range(30), *range(50, 70)])
    loaded.job("flush", "t")
    loaded.duck("DELETE FROM t WHERE x < 20")
    loaded.job("compact", "t", purge=True)
    restore = loaded.tarn.commit({"op": "restore_table", "table": "t", "to_snapshot": 7}).ok()["snapshot"]["id"]
    console.open(loaded.tarn, "history", "t")
    expect(begin(console, f"Revert snapshot {restore}")).to_contain_text("from 30 rows to 50")


def test_a_clone_is_published_unless_its_original_has_changed(console, loaded):
    loaded.tarn.commit({"op": "rename_table", "table": "t", "to": '"a b"'}).ok()
    page = console.open(loaded.tarn, "table", '"a b"', snapshot=3)
    expect(begin(console, "Clone snapshot 3")).to_contain_text("the 50 rows")
    page.get_by_label("Name").fill("old")
    confirm(console, "Clone")
    expect(page.locator("h1")).to_have_text("main.old")
    with loaded.unchanged():
        begin(console, 'Publish to main."a b"…')
        console.press("Publish")
        expect(page.get_by_role("alert")).to_contain_text("had its rows changed in snapshot 4")

    console.open(loaded.tarn, "table", '"a b"')
    expect(page.get_by_role("button", name="Publish")).to_have_count(0)
    begin(console, "Clone snapshot 6")
    confirm(console, "Clone")
    expect(page.locator("h1")).to_have_text('main."a b_clone"')
    dialog = begin(console, 'Publish to main."a b"…')
    loaded.tarn.commit(insert('"a b_clone"', [70])).ok()
    page.get_by_label("Drop the clone").check()
    console.press("Publish")
    expect(page.get_by_role("alert")).to_contain_text("changed after it was counted")
    expect(dialog).to_contain_text("70 rows now, and will have the 71 rows")
    confirm(console, "Publish")
    assert loaded.read('"a b"') == singles(range(71))
    assert [table["name"] for table in loaded.tarn.get("tables").ok()["tables"]] == ["a b", "old"]


def test_tags_are_made_moved_and_dropped_on_a_lake_that_requires_messages(console, loaded):
    def tags():
        return {tag["name"]: tag["snapshot"] for tag in loaded.tarn.get("tags").ok()["tags"]}

    def confirm_with_message(verb):
        assert not page.get_by_label("Message", exact=True).evaluate("input => input.checkValidity()")
        page.get_by_label("Message").fill("because")
        confirm(console, verb)

    loaded.tarn.commit({"op": "set_option", "name": "require_commit_message", "value": True}).ok()
    page, odd = console.open(loaded.tarn, "history", "t"), '<b>"/?#'
    console.press("Tag snapshot 2")
    page.get_by_label("Name").fill(odd)
    confirm_with_message("Tag")
    begin(console, "Restore to snapshot 3")
    confirm_with_message("Restore")
    assert loaded.tarn.get("snapshots/5").ok()["message"] == "because"

    console.open(loaded.tarn, "tags")
    console.press("New tag…")
    page.get_by_label("Name").fill("newest")
    confirm_with_message("Tag")
    assert [row[:2] for row in console.rows("Tags")] == [["newest", "5"], [odd, "2"]]
    console.press(f"Move tag {odd}")
    page.get_by_role("spinbutton").fill("3")
    confirm_with_message("Move")
    console.press("Drop tag newest")
    assert tags() == {odd: 3, "newest": 5}
    confirm_with_message("Drop")
    assert tags() == {odd: 3}


def test_consumers_are_behind_their_own_table_only_and_can_be_removed(console, loaded):
    loaded.tarn.commit(create("quiet")).ok()
    loaded.tarn.commit(insert("t", [1])).ok()
    for name, table, snapshot in (("a%2Fb%3F", "t", 2), ("idle", "quiet", 5)):
        loaded.tarn.post(f"consumers/{name}", {"table": table, "snapshot": snapshot}).ok()
    page = console.open(loaded.tarn, "consumers")
    assert [(row[0], row[1], row[2].split(" since")[0]) for row in console.rows("Consumers")] == [
        ("a/b?", "main.t", "3 changes"),
        ("idle", "main.quiet", "up to date"),
    ]
    expect(page.locator("main")).to_contain_text("from 2 on, for consumer a/b? of main.t")
    page.get_by_role("link", name="main.t").click()
    expect(page.locator("h1")).to_have_text("main.t")
    console.press("Remove consumer a/b? of main.t")
    confirm(console, "Remove")
    assert [consumer["name"] for consumer in loaded.tarn.get("consumers").ok()["consumers"]] == ["idle"]


def test_a_read_only_lake_offers_no_changes(console, loaded):
    loaded.tarn.post("consumers/c", {"table": "t", "snapshot": 2}).ok()
    loaded.tarn.commit({"op": "create_tag", "tag": "v1"}).ok()
    read_only = loaded.replica("--read-only")
    for view, name, region in (("history", "t", "Snapshots"), ("tags", None, "Tags"), ("consumers", None, "Consumers")):
        page = console.open(read_only, view, name)
        assert console.rows(region)
        expect(page.get_by_role("main").get_by_role("button")).to_have_count(0)
