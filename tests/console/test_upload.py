"""An empty lake, and loading a file from the browser."""

import gzip
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from playwright.sync_api import expect
from pyarrow import feather

from tests.blackbox.support import await_blocked_writer, concurrent_commit, create, eventually

ROWS = pa.table({"city": ["Oslo", "Tromsø"], "founded": [1040, 1794]})
CSV = "city,founded\nOslo,1040\nTromsø,1794\n"
SHOWN = [["Oslo", "1040"], ["Tromsø", "1794"]]
WRITERS = {
    "csv.gz": lambda path: path.write_bytes(gzip.compress(CSV.encode())),
    "json": lambda path: path.write_text(json.dumps(ROWS.to_pylist())),
    "jsonl": lambda path: path.write_text("\n".join(map(json.dumps, ROWS.to_pylist()))),
    "arrow": lambda path: feather.write_feather(ROWS, path),
    "parquet": lambda path: pq.write_table(ROWS, path),
}


def choose(console, path, text=None):
    if text is not None:
        path.write_text(text)
    console.page.get_by_label("File", exact=True).set_input_files(path)


def test_an_empty_lake_links_to_the_manual_and_makes_a_table_of_a_file_by_keyboard(console, lake, tmp_path):
    lake.tarn.commit({"op": "set_option", "name": "require_commit_message", "value": "true"}).ok()
    page = console.open(lake.tarn)
    for link in page.locator("main a").evaluate_all("links => links.map(link => link.href)"):
        address, _, fragment = link.removeprefix(lake.tarn.url).partition("#")
        assert (f'id="{fragment}"' if fragment else "<h1") in lake.tarn.get(address).body.decode(), link
    choose(console, tmp_path / "2025 old cities.csv", CSV)
    console.tab_to("Message")
    page.keyboard.type("first & only\n")
    assert console.rows("Rows") == SHOWN
    expect(page.locator("h1")).to_have_text("main.t_2025_old_cities")
    assert lake.tarn.get("snapshots").ok()["snapshots"][0]["message"] == "first & only"


def test_a_caller_who_cannot_make_a_table_is_told_why(console, lake):
    lake.serve_guarded()
    console.open(lake.tarn).get_by_label("API token or JWT").fill(lake.token("read schema main"))
    console.press("Sign in")
    expect(console.page.locator(".empty")).to_contain_text("that you can see. Making a table needs a grant of write")
    expect(console.page.get_by_label("File")).to_have_count(0)


def test_a_read_only_lake_says_so(console, lake):
    lake.serve().stop()
    expect(console.open(lake.serve("--read-only")).locator(".empty")).to_contain_text("read-only")
    expect(console.page.get_by_label("File")).to_have_count(0)


def test_each_format_adds_its_rows(console, shared_lake, table, tmp_path):
    shared_lake.tarn.commit(create(table, {"city": "varchar", "founded": "int64"})).ok()
    console.open(shared_lake.tarn, "rows", table)
    for number, (suffix, write) in enumerate(WRITERS.items(), 1):
        write(path := tmp_path / f"cities.{suffix}")
        console.press("Load a file…")
        choose(console, path)
        console.press("Load")
        assert sorted(console.rows("Rows")) == sorted(SHOWN * number)
    assert len(shared_lake.duck.rows(table)) == 2 * len(WRITERS)


def test_a_new_table_is_never_one_that_exists(console, shared_lake, table, tmp_path):
    shared_lake.tarn.commit(create(table)).ok()
    page = console.open(shared_lake.tarn, "load")
    page.get_by_label("Table name").fill(table.upper())
    choose(console, tmp_path / "other.csv", "x\n1\n")
    console.press("Load")
    expect(page.get_by_role("alert")).to_contain_text(f"already a table main.{table}")
    assert shared_lake.duck.rows(table) == []


def test_nor_is_it_one_that_was_made_after_a_refusal(console, shared_lake, table, tmp_path):
    page = console.open(shared_lake.tarn, "load")
    choose(console, tmp_path / f"{table}.csv", "x\n1\n2,3\n4\n")
    console.press("Load")
    page.get_by_label("Skip bad rows").check()
    shared_lake.tarn.commit(create(table)).ok()
    console.press("Load")
    expect(page.get_by_role("alert")).to_contain_text(f"already a table main.{table}")
    assert shared_lake.duck.rows(table) == []


def test_an_error_offers_its_option_and_the_bad_rows_and_remarks_are_shown(console, shared_lake, table, tmp_path):
    shared_lake.tarn.commit(create(table, {"day": "date", "n": "int32"})).ok()
    page = console.open(shared_lake.tarn, "load", table)
    choose(console, tmp_path / "days.csv", "Report\nday,n\n01/02/2024,1\n02/02/2024,<b>two\n")
    expect(page.get_by_label("Date format")).to_be_hidden()
    console.press("Load")
    page.get_by_label("Date format").fill("%d/%m/%Y")
    expect(page.get_by_label("Encoding")).to_be_hidden()
    console.press("Load")
    page.get_by_label("Skip bad rows").check()
    console.press("Load")
    assert console.rows("Rows") == [["2024-02-01", "1"]]
    [(line, column, _, row)] = console.rows("Bad rows")
    assert (line, column, row) == ("4", "n", "02/02/2024,<b>two")
    expect(page.locator(".banner").first).to_contain_text("title")


def test_a_file_shows_its_progress_and_when_cancelled_on_its_way_loads_nothing(console, shared_lake, table, tmp_path):
    page = console.open(shared_lake.tarn, "load")
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    slow = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 100_000}
    network.send("Network.emulateNetworkConditions", slow)
    choose(console, tmp_path / f"{table}.ndjson", '{"x": 1}\n' * 1_000_000)
    console.press("Load")
    expect(page.get_by_text("KiB of 8.6 MiB")).to_be_visible()
    console.press("Cancel")
    expect(page.get_by_role("alert")).to_contain_text("Cancelled")
    shared_lake.tarn.get(f"tables/{table}").error(404, "table_not_found")


@pytest.mark.parametrize("message", ["", "changed"])
def test_a_file_that_landed_unseen_is_not_added_again_even_after_a_reload(
    console, shared_lake, table, tmp_path, message
):
    page, path = console.open(shared_lake.tarn, "load"), tmp_path / f"{table}.json"
    choose(console, path, '[{"x": 1}]')
    with concurrent_commit(shared_lake):
        console.press("Load")
        await_blocked_writer(shared_lake)
        console.press("Cancel")
        expect(page.get_by_role("alert")).to_contain_text("safe to press Load again")
    eventually(lambda: shared_lake.table_id(table))
    page.reload()
    choose(console, path)
    page.get_by_label("Message").fill(message)
    console.press("Load")
    expect(page.get_by_text("An earlier attempt")).to_be_visible()
    assert shared_lake.duck.rows(table) == [(1,)]


def test_an_upload_whose_view_was_left_still_tells_its_end(console, shared_lake, table, tmp_path):
    page = console.open(shared_lake.tarn, "load")
    choose(console, tmp_path / f"{table}.json", '[{"x": 1}]')
    with concurrent_commit(shared_lake):
        console.press("Load")
        await_blocked_writer(shared_lake)
        page.get_by_role("link", name="Views").click()
        expect(page.locator("h1")).to_have_text("Views")
    page.get_by_role("dialog").get_by_role("link").click()
    assert console.rows("Rows") == [["1"]]
