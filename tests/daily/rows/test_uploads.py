"""How a body of rows arrives: in pieces, gzipped, past the limits, from callers without the right, or not at all."""

import gzip
import socket

import pytest

from tests.blackbox.support import create, eventually
from tests.daily.rows.support import MEBIBYTE, path_of, post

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
        (LINE, {"Content-Encoding": "br"}, "Content-Encoding"),
        (LINE, {"Content-Type": "multipart/form-data; boundary=x"}, "a form"),
    ],
)
def test_a_body_that_cannot_be_unpacked_is_refused(lake, table, body, headers, cause):
    with lake.unchanged():
        reply = post(lake.tarn, table, body, headers=headers)
    assert reply.status == 400
    assert cause in reply.json()["error"]["message"]
