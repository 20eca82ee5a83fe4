"""A page costs what it returns, whatever long texts the lake holds. DuckDB and older versions store any length."""

import re
from pathlib import Path

import pytest

from tests.blackbox.support import create, insert

LONG = 20 * 2**20


def peak_memory(server):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]) * 1024


def pages(caller, route, **query):
    token = ""
    while token is not None:
        page = caller.get(route, page_token=token, **query).ok()
        token = page["next_page_token"]
        yield page[route]


def view(name):
    return {"op": "create_view", "view": name, "sql": "SELECT 1"}


def macro(name):
    return {"op": "create_macro", "macro": name, "implementations": [{"sql": "1"}]}


@pytest.fixture(scope="module")
def lake(new_lake):
    """The schema `other` and the snapshots 3 to 5 have the long texts. Their ids lie between those of `mine`."""
    with new_lake() as lake:
        admin = lake.serve_guarded()
        schemas = [{"op": "create_schema", "schema": name} for name in ("mine", "other")]
        names = ["mine.a", "other.a", "other.b", "mine.b"]
        admin.commit(
            *schemas,
            *(view(name) for name in names[:2]),
            create("other.t", comment="long"),
            *(view(name) for name in names[2:]),
            *(macro(name) for name in names),
            create("mine.t"),
        ).ok()
        admin.commit(insert("mine.t", [1]), message="first").ok()
        for _ in range(3):
            admin.commit(insert("other.t", [1]), message="long").ok()
        admin.commit(insert("mine.t", [2]), message="last").ok()
        others = "(SELECT {0}_id FROM ducklake_{0} JOIN ducklake_schema USING (schema_id) WHERE schema_name = 'other')"
        for change in (
            "ducklake_snapshot_changes SET commit_message = {} WHERE commit_message = 'long'",
            "ducklake_tag SET value = {}",
            "ducklake_view SET sql = {} WHERE view_id IN " + others.format("view"),
            "ducklake_macro_impl SET sql = {} WHERE macro_id IN " + others.format("macro"),
        ):
            lake.sql("UPDATE " + change.format(f"repeat('1', {LONG})"))
        lake.guest = lake.caller("read schema mine")
        yield lake


def test_long_texts_that_a_page_does_not_show_are_not_read(lake):
    def names(route):
        return [found["name"] for found in lake.guest.get(route).ok()[route]]

    def messages(caller, **query):
        return [found["message"] for found in caller.get("snapshots", **query).ok()["snapshots"]]

    before = peak_memory(lake.tarn)
    assert messages(lake.tarn, limit=1) == messages(lake.guest, limit=1) == ["last"]
    assert messages(lake.tarn, table="mine.t") == messages(lake.guest) == ["last", "first", None]
    assert lake.guest.get("snapshots/4").ok()["message"] is None
    assert names("views") == names("macros") == ["a", "b"]
    assert peak_memory(lake.tarn) - before < LONG


def test_a_long_text_comes_whole_on_a_page_of_its_own(lake):
    found = [[len(item["message"] or "") for item in page] for page in pages(lake.tarn, "snapshots")]
    assert found == [[4], [LONG], [LONG], [LONG], [5, 0, 0]]
    found = [[len(item["sql"]) for item in page] for page in pages(lake.tarn, "views")]
    assert found == [[8], [LONG], [LONG], [8]]
    found = [[len(item["implementations"][0]["sql"]) for item in page] for page in pages(lake.tarn, "macros")]
    assert found == [[1], [LONG], [LONG], [1]]


@pytest.mark.parametrize("limit", [1, 2, 1000])
def test_long_lists_of_changes_lose_no_snapshot(new_lake, limit):
    with new_lake() as lake:
        lake.tarn.commit(create("t")).ok()
        for number in range(6):
            lake.tarn.commit(insert("t", [number])).ok()
        lake.sql("""UPDATE ducklake_snapshot_changes SET changes_made = changes_made || ',x:' || repeat('1', 700000)
                    WHERE snapshot_id IN (2, 3, 4, 6)""")
        for query, oldest in (({}, 0), ({"table": "t"}, 1)):
            found = [item["id"] for page in pages(lake.tarn, "snapshots", limit=limit, **query) for item in page]
            assert found == list(range(7, oldest - 1, -1))
