"""How a body of rows arrives: in pieces, gzipped, past the limits, from callers without the right, or not at all."""

import contextlib
import gzip
import os
import socket

import pyarrow as pa
import pytest

from tests.blackbox.support import create, eventually
from tests.daily.rows.support import MEBIBYTE, arrow, files_of, path_of, post

LINE = b'{"x": 1}' + b" " * 1015 + b"\n"
LIMIT = 8 * MEBIBYTE


@pytest.fixture(scope="module")
def lake(new_lake):
    with new_lake() as created:
        created.work = created.folder / "work"
        created.work.mkdir()
        created.serve_guarded("--max-upload", str(LIMIT), "--max-body", "2MB", "--work-dir", created.work)
        yield created


@pytest.fixture
def table(lake, table):
    lake.tarn.commit(create(table)).ok()
    yield table
    eventually(lambda: not list(lake.work.iterdir()))


def begin(server, secret, table, size, sent):
    """A connection that has promised `size` bytes, and sent `sent` of them."""
    connection = socket.create_connection((server.host, server.port), timeout=60)
    head = f"POST {path_of(table)} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {secret}\r\n"
    connection.sendall(f"{head}Content-Length: {size}\r\n\r\n".encode() + LINE * (sent // len(LINE)))
    return connection


def spooled(lake):
    return sum(path.stat().st_size for path in lake.work.glob("*/body"))


def test_a_body_past_the_limit_is_refused_however_it_comes(lake, table):
    with begin(lake.tarn, lake.secret, table, LIMIT + 1, 0) as connection:
        assert b"--max-upload" in connection.makefile("rb").read()
    body = LINE * (LIMIT // len(LINE) + 1)
    for sent in (gzip.compress(body, 1), iter([body])):
        assert str(LIMIT) in post(lake.tarn, table, sent).error(413, "too_large")["message"]


@pytest.mark.parametrize(("grant", "status"), [("read table {}", 403), ("write table other", 404), (None, 401)])
def test_a_caller_without_the_right_is_refused_before_the_rest_of_the_body(lake, table, grant, status):
    lake.tarn.commit(create("other", if_not_exists=True)).ok()
    secret = lake.token("write table other", grant.format(table)) if grant else "wrong"
    with begin(lake.tarn, secret, table, LIMIT, MEBIBYTE + len(LINE)) as connection:
        assert connection.makefile("rb").readline().split()[1] == str(status).encode()
        assert not list(lake.work.iterdir())


def test_the_file_goes_when_the_client_leaves(lake, table):
    with lake.unchanged(), begin(lake.tarn, lake.secret, table, LIMIT, 3 * MEBIBYTE):
        eventually(lambda: spooled(lake) >= 2 * MEBIBYTE)


@pytest.mark.parametrize(
    ("body", "headers", "cause"),
    [
        (gzip.compress(LINE * 50)[:-5], {}, "cut short"),
        (gzip.compress(LINE) + b"rest", {}, "not valid gzip"),
        (LINE, {"Content-Encoding": "gzip"}, "not valid gzip"),
        (b"", {"Content-Encoding": "gzip"}, "cut short"),
        (pa.compress(LINE, "zstd", asbytes=True), {"Content-Type": "application/x-ndjson"}, "with zstd"),
        (gzip.compress(gzip.compress(LINE)), {"Content-Type": "application/json"}, "a second time"),
        (LINE, {"Content-Encoding": "br"}, "Content-Encoding"),
        (LINE, {"Content-Type": "multipart/form-data; boundary=x"}, "a form"),
    ],
    ids=lambda value: "body" if isinstance(value, bytes) else None,  # gzip has the time in it
)
def test_a_body_that_cannot_be_unpacked_is_refused(lake, table, body, headers, cause):
    with lake.unchanged():
        reply = post(lake.tarn, table, body, headers=headers)
    assert reply.status == 400
    assert cause in reply.json()["error"]["message"]


def test_a_body_of_the_limit_lands_however_it_comes(lake, table):
    body = LINE * (LIMIT // len(LINE))
    chunks = (body[start : start + 70000] for start in range(0, LIMIT, 70000))
    replies = [post(lake.tarn, table, sent, key=table).ok() for sent in (body, chunks, gzip.compress(body, 1))]
    assert replies == [replies[0]] * 3
    assert lake.duck(f"SELECT sum(x) FROM {table}") == [(LIMIT // len(LINE),)]


def test_all_bodies_together_have_four_times_the_limit(lake, table):
    with contextlib.ExitStack() as stack:
        for _ in range(5):
            stack.enter_context(begin(lake.tarn, lake.secret, table, LIMIT, 6 * MEBIBYTE + len(LINE)))
        eventually(lambda: spooled(lake) == 30 * MEBIBYTE)
        post(lake.tarn, table, LINE * 3000).error(503, "unavailable")
    eventually(lambda: not list(lake.work.iterdir()))
    post(lake.tarn, table, LINE * 3000).ok()


def test_an_arrow_body_may_unpack_to_four_times_the_limit(lake, table):
    texts = pa.DictionaryArray.from_arrays([0] * 33, ["a" * MEBIBYTE])
    post(lake.tarn, table, arrow(pa.table({"s": texts})), merge_schema=True).error(413, "too_large")
    post(lake.tarn, table, arrow(pa.table({"s": texts[:31]})), merge_schema=True).ok()


def test_columns_that_json_leaves_out_count_towards_four_times_the_limit(lake, table):
    lake.tarn.commit(create(f"{table}_wide", {f"c{i}": "int8" for i in range(1024)})).ok()
    reply = post(lake.tarn, f"{table}_wide", b"{}\n" * (4 * LIMIT // 1024 + 1))
    assert str(4 * LIMIT) in reply.error(413, "too_large")["message"]


def test_creating_needs_the_schema_and_changing_columns_needs_admin(lake, table):
    writer, maker = lake.caller(f"write table {table}"), lake.caller("write schema main")
    for body in (LINE, LINE * 2000):
        post(writer, table, body, create=True, merge_schema=True).ok()
        with lake.unchanged():
            post(writer, f"{table}_new", body, create=True).error(403, "forbidden")
            post(writer, table, body + b'{"y": 1}', merge_schema=True).error(403, "forbidden")
        post(maker, f"{table}_{len(body)}", body, create=True).ok()
    assert (len(files_of(lake, table)), files_of(lake, f"{table}_new")) == (1, [])
    post(lake.caller(f"admin table {table}"), table, b'{"y": 1}', merge_schema=True).ok()
    eventually(lambda: f"rows main.{table}" in lake.tarn.stderr)


def test_a_right_that_ends_during_the_upload_stops_it(lake, table):
    secret = lake.token(f"write table {table}", name="brief")
    with begin(lake.tarn, secret, table, 3 * MEBIBYTE, 2 * MEBIBYTE) as connection:
        eventually(lambda: spooled(lake) > 0)
        lake.tarn.request("DELETE", "tokens/brief").ok()
        connection.sendall(LINE * 1024)
        assert connection.makefile("rb").readline().split()[1] == b"401"
    assert not files_of(lake, table)


def test_a_lake_s_own_rules_hold(new_lake):
    with new_lake() as lake:
        lake.tarn.commit(create("t")).ok()
        read_only = lake.replica("--read-only")
        post(lake.tarn, "t", LINE).ok()
        lake.tarn.commit({"op": "set_option", "name": "require_commit_message", "value": True}).ok()
        for body in (LINE, LINE * 2000):
            post(read_only, "t", body, message="m").error(403, "forbidden")
            assert "require_commit_message" in post(lake.tarn, "t", body).error(400, "invalid_request")["message"]
        assert not files_of(lake, "t")


def test_the_file_of_a_killed_server_goes_at_the_next_start(new_lake):
    with new_lake() as lake:
        lake.work = lake.folder / "work"
        lake.work.mkdir()
        lake.serve("--work-dir", lake.work).commit(create("t")).ok()
        with begin(lake.tarn, "", "t", LIMIT, 2 * MEBIBYTE):
            eventually(lambda: spooled(lake) > 0)
            lake.tarn.kill()
        os.utime(next(lake.work.iterdir()), (0, 0))
        lake.serve("--work-dir", lake.work)
        eventually(lambda: not list(lake.work.iterdir()))


@pytest.mark.parametrize("meanwhile", ["nothing", "a new column", "the client leaves"])
def test_files_that_are_written_while_the_body_arrives_count_only_if_all_goes_well(lake, table, meanwhile):
    options = {"target_file_size": 1, "parquet_row_group_size": 2048}
    lake.tarn.commit(*({"op": "set_option", "table": table, "name": k, "value": v} for k, v in options.items())).ok()
    early, rest = b'{"x":1}\n' * (MEBIBYTE // 4 + 1), b'{"x":\n2}'
    with begin(lake.tarn, lake.secret, table, len(early + rest), 0) as connection:
        connection.sendall(early)
        eventually(lambda: files_of(lake, table))
        if meanwhile == "a new column":
            lake.tarn.commit({"op": "add_column", "table": table, "column": "y", "type": "int64"}).ok()
        if meanwhile != "the client leaves":
            connection.sendall(rest)
            assert connection.makefile("rb").readline().split()[1] == b"200"
    expected = None if meanwhile == "the client leaves" else MEBIBYTE // 4 + 3
    assert lake.duck(f"SELECT sum(x) FROM {table}") == [(expected,)]
    eventually(lambda: len(files_of(lake, table)) == len(lake.planned(table)))
