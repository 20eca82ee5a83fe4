"""Requests that hang, and tokens and grants that are lost while a page is open."""

import pytest
from playwright.sync_api import expect

from tests.blackbox.support import create, insert


@pytest.fixture(scope="module")
def guarded(new_lake):
    with new_lake() as lake:
        lake.serve_guarded().commit(create("other")).ok()
        yield lake


@pytest.fixture
def snapshot(guarded, table):
    return guarded.tarn.commit(create(table), insert(table, [1])).ok()["snapshot"]["id"]


def signed_in(console, lake, secret, *where):
    console.open(lake.tarn, *where)
    return console.sign_in(secret)


def ask_for_tag(console, snapshot, tag):
    console.press(f"Tag snapshot {snapshot}")
    console.page.get_by_role("dialog").get_by_label("Name").fill(tag)
    console.press("Tag")


@pytest.mark.parametrize("noticed_by", ["poll", "dialog", "part"])
def test_a_revoked_token_takes_the_page_away_until_the_next_sign_in(console, guarded, table, snapshot, noticed_by):
    secret = guarded.token("admin", name=table)
    page = signed_in(console, guarded, secret, "jobs" if noticed_by == "poll" else "history", table)
    address = page.url
    if noticed_by == "part":
        held = console.hold("**/snapshots?*")
        with page.expect_request("**/snapshots?*"):
            page.reload()
        expect(page.locator("h1")).to_contain_text(table)
    guarded.tarn.request("DELETE", f"tokens/{table}").ok()
    if noticed_by == "part":
        held[0].continue_()
    if noticed_by == "dialog":
        ask_for_tag(console, snapshot, table)
    expect(page.get_by_label("API token or JWT")).to_be_focused()
    assert table not in page.locator("body").inner_html() + page.title()
    console.sign_in(guarded.secret)
    expect(page.locator("h1")).to_have_text(f"main.{table}")
    assert page.url == address


@pytest.mark.usefixtures("snapshot")
def test_a_lost_grant_takes_its_table_off_the_page(console, guarded, table):
    page = signed_in(console, guarded, guarded.token(f"admin table {table}", "read table other"), "jobs", table)
    [grant] = guarded.tarn.get("grants", table=table).ok()["grants"]
    guarded.tarn.request("DELETE", f"grants/{grant['id']}").ok()
    expect(page.locator("h1")).to_have_text("This page cannot be shown")
    expect(page.locator(".banner")).to_contain_text("Your grants have changed")


@pytest.mark.usefixtures("snapshot")
@pytest.mark.parametrize("hanging", ["**/v1/lakes", "**/snapshots?*"])
def test_a_page_or_a_part_that_hangs_can_be_stopped_and_tried_again(console, guarded, table, hanging):
    page = signed_in(console, guarded, guarded.secret, "history", table)
    console.hold(hanging)
    with page.expect_request(hanging):
        page.reload()
    with page.expect_event("requestfailed"):
        console.press("Stop waiting")
    expect(page.get_by_role("alert")).to_contain_text("You stopped waiting")
    console.press("Try again")
    assert len(console.rows("Snapshots")) == 1


def test_counts_that_hang_behind_the_list_of_tables_can_be_stopped(console, guarded):
    page = signed_in(console, guarded, guarded.secret, "tables")
    console.hold("**/counts?*")
    page.reload()
    expect(page.get_by_text("Tarn has not answered yet.")).to_be_visible()
    console.press("Stop waiting")
    console.press("Try again")
    assert console.rows("Tables")[0][1:3] == ["other", "0"]


def test_a_cancelled_commit_may_still_land_and_keeps_its_key_across_pages(console, guarded, table, snapshot):
    page = signed_in(console, guarded, guarded.secret, "history", table)
    console.hold("**/commit")
    with page.expect_request("**/commit") as sent:
        ask_for_tag(console, snapshot, table)
    console.press("Cancel")
    expect(page.get_by_role("alert")).to_contain_text("may still land")
    console.press("Cancel")
    key = sent.value.headers["idempotency-key"]
    guarded.tarn.post("commit", sent.value.post_data_buffer, {"Idempotency-Key": key}).ok()
    page.get_by_role("link", name="Overview").click()
    console.rows("Columns")
    page.go_back()
    with guarded.unchanged():
        ask_for_tag(console, snapshot, table)
        expect(page.get_by_role("dialog")).to_have_count(0)


@pytest.mark.usefixtures("snapshot")
def test_a_job_that_is_not_answered_may_still_start(console, guarded, table):
    page = signed_in(console, guarded, guarded.secret, "jobs", table)
    console.hold("**/jobs")
    console.press("Run")
    console.press("Stop waiting")
    expect(page.get_by_role("alert")).to_contain_text("may still land")
