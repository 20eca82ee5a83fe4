"""What holds for every view: its policy, its states, signing in, the keyboard and the colours."""

import pytest
from playwright.sync_api import expect

from tests.blackbox.support import create, insert
from tests.harness import REPOSITORY

MARKUP = "<img src=x onerror=alert(1)>\"'/#?%&"


def test_every_file_is_served_as_it_is_under_a_strict_policy(shared_lake):
    for path in (REPOSITORY / "clients/console/src").iterdir():
        reply = shared_lake.tarn.get(f"/ui/{path.name}")
        assert reply.body == path.read_bytes()
        assert reply.headers["Content-Security-Policy"].startswith("default-src 'none';")
        assert "unsafe" not in reply.headers["Content-Security-Policy"]
    shared_lake.tarn.get("/ui/absent.js").error(404, "not_found")


def test_the_policy_bars_markup_from_text(console, shared_lake):
    with pytest.raises(Exception, match="TrustedHTML"):
        console.open(shared_lake.tarn).evaluate("document.body.innerHTML = '<b>'")
    console.problems.clear()


def test_names_and_messages_stay_text_in_every_view(console, lake):
    name = '"' + MARKUP.replace('"', '""') + '"'
    table = f"{name}.{name}"
    columns = [{"name": MARKUP, "type": "varchar", "comment": MARKUP, "default": MARKUP}]
    lake.tarn.commit(
        {"op": "create_schema", "schema": name},
        {"op": "create_table", "table": table, "columns": columns, "comment": MARKUP, "partition_by": [name]},
        insert(table, [MARKUP]),
        {"op": "create_tag", "tag": MARKUP},
        author=MARKUP,
        message=MARKUP,
    ).ok()
    lake.job("flush", table)
    page = console.open(lake.tarn)
    page.get_by_role("link", name=MARKUP).click()
    assert console.rows("Partitions")[0][0] == MARKUP
    for tab, region in (("History", "Snapshots"), ("Plan explorer", "Files"), ("Maintenance", "Jobs")):
        page.get_by_role("navigation", name="Table", exact=True).get_by_role("link", name=tab).click()
        assert "<img src=x" in str(console.rows(region))
        expect(page.locator("h1")).to_have_text(table)
        expect(page.locator("main img")).to_have_count(0)


def test_an_empty_lake_says_so(console, lake):
    expect(console.open(lake.tarn).locator(".empty")).to_contain_text("no tables")
    expect(console.open(lake.tarn, "jobs").locator(".empty")).to_contain_text("No job")
    lake.tarn.commit(create("t")).ok()
    expect(console.open(lake.tarn, "table", "t").locator(".empty")).to_have_count(3)


@pytest.mark.parametrize(
    ("fragment", "message"),
    [
        ("default/table/absent", "absent"),
        ("default/table", "names no table"),
        ("default/job/987", "987"),
        ("default/tables?snapshot=soon", "whole number"),
        ("elsewhere/tables", "elsewhere"),
        ("default/constructor", "No such page"),
        ("default/table/%E0", "malformed"),
    ],
)
def test_a_wrong_address_names_the_cause(console, shared_lake, fragment, message):
    page = console.open(shared_lake.tarn)
    page.goto(f"{shared_lake.tarn.url}/ui#/{fragment}")
    expect(page.locator("main")).to_contain_text(message)


def test_a_part_shows_that_it_loads_then_its_error_and_can_be_tried_again(console, shared_lake, table):
    shared_lake.tarn.commit(create(table), insert(table, [1])).ok()
    page, held = console.open(shared_lake.tarn), console.hold("**/snapshots?*")
    with page.expect_request("**/snapshots?*"):
        page.goto(f"{shared_lake.tarn.url}/ui/#/default/history/{table}")
    expect(page.get_by_role("status")).to_have_text("Loading…")
    held[0].abort()
    expect(page.get_by_role("alert")).to_contain_text("No complete reply")
    console.press("Try again")
    assert len(console.rows("Snapshots")) == 1


def test_a_token_is_asked_for_and_shows_only_what_it_may_see(console, lake):
    lake.serve_guarded().commit(create("open"), create("secret")).ok()
    lake.tarn.commit(insert("open", [1])).ok()
    secret = lake.token("read table open", name="reader")
    page = console.open(lake.tarn, "history", "open")
    for typed in ("wrong", f" Bearer {secret} "):
        page.get_by_label("API token or JWT").fill(typed)
        console.press("Sign in")
        expect(page.get_by_role("alert")).to_have_count(int(typed == "wrong"))
    assert len(console.rows("Snapshots")) == 2

    page.goto(f"{lake.tarn.url}/ui/#/default/table/open")
    expect(page.get_by_label("curl snippet")).to_contain_text("$TARN_TOKEN")
    assert secret not in page.content() + page.url
    page.get_by_role("link", name="Tables").click()
    assert [row[1] for row in console.rows("Tables")] == ["open"]
    expect(page.locator("header")).to_contain_text("token:reader")
    console.press("Sign out")
    expect(page.locator("h1")).to_have_text("Sign in")


def test_the_keyboard_alone_finds_a_table_and_tags_a_snapshot(console, shared_lake, table):
    snapshot = shared_lake.tarn.commit(create(f"{table}_keys")).ok()["snapshot"]["id"]
    page = console.open(shared_lake.tarn)
    console.tab_to("Search")
    page.keyboard.type(f"{table}_KEYS")
    for name, region in ((f"{table}_keys", "Columns"), ("History", "Snapshots")):
        console.tab_to(name)
        page.keyboard.press("Enter")
        console.rows(region)
    console.tab_to(f"Tag snapshot {snapshot}")
    page.keyboard.press("Enter")
    page.keyboard.type("typed\n")
    expect(page.get_by_text("tag typed")).to_be_visible()
    assert {"name": "typed", "snapshot": snapshot} in shared_lake.tarn.get("tags").ok()["tags"]
    page.go_back()
    page.go_back()
    expect(page.get_by_label("Search")).to_have_value(f"{table}_KEYS")


def test_the_keyboard_alone_plans_a_filter_and_runs_a_job(console, shared_lake, table):
    shared_lake.duck(f"CREATE TABLE {table} AS FROM range(20)")
    page = console.open(shared_lake.tarn, "plan", table)
    console.tab_to("Filter")
    page.keyboard.type("range > 50\n")
    expect(page.locator(".figures")).to_contain_text("0 of 1")
    console.open(shared_lake.tarn, "jobs", table)
    console.tab_to("Job")
    page.keyboard.press("ArrowDown")
    console.tab_to("Dry run")
    page.keyboard.press("Enter")
    expect(page.locator(".facts")).to_contain_text("flush dry run")


def test_colours_follow_the_light_or_dark_setting(console, shared_lake):
    page = console.open(shared_lake.tarn)
    redness = "['color', 'backgroundColor'].map(name => +getComputedStyle(document.body)[name].match(/\\d+/)[0])"
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        text, background = page.evaluate(redness)
        assert (text - background) * (1 if scheme == "dark" else -1) > 150
