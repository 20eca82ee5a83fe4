"""A name must not become a command, and a token must not reach another server."""

import unicodedata

from playwright.sync_api import expect

from tests.blackbox.support import create
from tests.console.pasting import copy_steps, sign_in


def test_no_snippet_has_a_names_control_characters(console, shared_lake, table):
    name = f'"{table};\n!ls;\x03.shell ls\r\x7f\x9b"'
    shared_lake.tarn.commit(create(name)).ok()
    page = console.open(shared_lake.tarn, "table", name)
    for tool in ("curl", "Command line", "Python", "Python SQL", "PyIceberg"):
        snippet = copy_steps(console, tool)["snippet"]
        assert table in snippet
        assert "\n!ls" not in snippet
        assert {letter for letter in snippet if unicodedata.category(letter) == "Cc"} <= {"\n"}
    assert r"\u0003.shell ls\r\x7f\x9b" in copy_steps(console, "Python")["snippet"]
    for tool in ("DuckDB", "Spark", "Trino", "DuckDB iceberg", "Spark iceberg", "Trino iceberg"):
        assert copy_steps(console, tool) == {}
        expect(page.get_by_role("alert").last).to_contain_text("control character")


def test_a_server_under_another_prefix_of_the_site_does_not_get_the_token(console, lake):
    tarn, sent = lake.serve_guarded(), []

    def relay(route):
        sent.append(route.request.headers.get("authorization"))
        route.fulfill(response=route.fetch(url=route.request.url.replace("/other/", "/", 1)))

    page = sign_in(console, tarn, lake.secret)
    page.route(f"{tarn.url}/other/**", relay)
    page.goto(f"{tarn.url}/other/ui/")
    assert console.settled().locator("h1").inner_text() == "Sign in"
    assert set(sent) == {None}
    expect(console.open(tarn).locator("h1")).to_have_text("Tables")
