"""Limits on lists, plans and changes."""

import contextlib
import json

from tests.blackbox.support import append, create, imaginary, insert
from tests.limits.page import tries
from tests.limits.trying import add_idle_snapshots, try_both
from tests.limits.wire import begin_post, connect, read_reply


def filtering(lake, text):
    return lambda size: lake.tarn.plan({"table": "t", "filter": text(size)})


@tries("`limit` of a list")
def test_list(lake, limit):
    add_idle_snapshots(lake, limit.value)
    assert len(try_both(lake, limit, lambda size: lake.tarn.get("snapshots", limit=size))["snapshots"]) == limit.value


@tries("snapshots searched for a page of one table's history")
def test_history_search(lake, limit):
    add_idle_snapshots(lake, limit.value - 1)
    assert len(lake.tarn.get("snapshots", table="t").ok()["snapshots"]) == 1
    add_idle_snapshots(lake, 1)
    page = lake.tarn.get("snapshots", table="t").ok()
    assert page["snapshots"] == []
    assert len(lake.tarn.get("snapshots", table="t", page_token=page["next_page_token"]).ok()["snapshots"]) == 1


@tries("details in a page of tables")
def test_details(lake, limit):
    room = limit.value - 2 * (256 + len("x") + len("int64"))
    lake.tarn.commit(create("u", comment="c")).ok()
    lake.sql("UPDATE ducklake_tag SET value = repeat(value, %s)", [room])
    page = lake.tarn.get("tables", details="true").ok()
    assert ([table["name"] for table in page["tables"]], page["next_page_token"]) == (["t", "u"], None)
    lake.tarn.commit({"op": "set_comment", "table": "t", "comment": "c"}).ok()
    page = lake.tarn.get("tables", details="true").ok()
    rest = lake.tarn.get("tables", details="true", page_token=page["next_page_token"]).ok()
    assert [[table["name"] for table in found["tables"]] for found in (page, rest)] == [["t"], ["u"]]


@tries("scans in a plan")
def test_scans(lake, limit):
    assert len(try_both(lake, limit, lambda size: lake.tarn.plan(*[{"table": "t"}] * size))["scans"]) == limit.value


@tries("nesting of a filter")
def test_filter_depth(lake, limit):
    try_both(lake, limit, filtering(lake, lambda depth: "(" * depth + "true" + ")" * depth))


@tries("operators, names and literals in a filter")
def test_filter_terms(lake, limit):
    try_both(lake, limit, filtering(lake, lambda size: f"x IN ({','.join(map(str, range(size - 2)))})"))


@tries("warnings of a scan")
def test_warnings(lake, limit):
    def warnings(count):
        return lake.scan("t", " AND ".join(f"abs(x) > {number}" for number in range(count)))["warnings"]

    assert len(warnings(limit.value)) == limit.value
    assert warnings(limit.value + 5) == [*warnings(limit.value), "further parts of the filter prune nothing"]


@tries("plans of one lake that read tables too large for the cache")
def test_streaming_plans(lake, limit):
    lake.tarn.commit(append("t", *(imaginary(f"{'long' * 1000}{number}") for number in range(2500)))).ok()
    server = lake.serve("--cache-size", "64k")
    body = json.dumps({"scans": [{"table": "t"}]}).encode()
    with contextlib.ExitStack() as stack:
        *unread, refused = [stack.enter_context(connect(server)) for _ in range(limit.value + 1)]
        for connection in unread:
            begin_post(server, connection, len(body))
            connection.sendall(body)
            assert connection.recv(12) == b"HTTP/1.1 200"
        begin_post(server, refused, len(body))
        refused.sendall(body)
        limit.refuses(read_reply(refused))
    lake.serve()


@tries("`limit` of a page of changes")
def test_changes(lake, limit):
    try_both(lake, limit, lambda size: lake.tarn.post("changes", {"table": "t", "limit": size}))


@tries("snapshots searched for a page of changes")
def test_changes_search(lake, limit):
    request = {"table": "t", "after_snapshot": lake.head()}
    add_idle_snapshots(lake, limit.value)
    lake.tarn.commit(insert("t", [1])).ok()
    page = lake.tarn.post("changes", request).ok()
    assert (page["inlined"], page["through_snapshot"]) == ([], request["after_snapshot"] + limit.value)
    assert len(lake.tarn.post("changes", request | {"page_token": page["next_page_token"]}).ok()["inlined"]) == 1


@tries("`wait_seconds`")
def test_wait(lake, limit):
    lake.tarn.commit(insert("t", [1])).ok()
    try_both(lake, limit, lambda seconds: lake.tarn.post("changes", {"table": "t", "wait_seconds": seconds}))
