"""Limits on requests and connections, whatever their route."""

import contextlib
import json
import re
import select
import time
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest

from tests.blackbox.support import concurrent_commit, insert
from tests.harness import run_tarn
from tests.limits.page import LIMITS, tries
from tests.limits.trying import nothing_written, try_both
from tests.limits.wire import begin_post, connect, read_reply

PLAN = b'{"scans": [{"table": "t"}]}'


@tries("request body")
def test_body(lake, limit):
    with connect(lake.tarn) as connection:
        begin_post(lake.tarn, connection, limit.value + 1)
        limit.refuses(read_reply(connection))
    lake.tarn.post("plan", PLAN.ljust(limit.value)).ok()


@tries("all bodies in flight")
def test_bodies_in_flight(lake, limit):
    size = LIMITS["request body"].value
    with contextlib.ExitStack() as stack:
        connections = [stack.enter_context(connect(lake.tarn)) for _ in range(limit.value // size + 1)]
        for connection in connections:
            begin_post(lake.tarn, connection, size)
            with contextlib.suppress(BrokenPipeError, ConnectionResetError):
                connection.sendall(bytes(size - 1))
        [refused, *_], _, _ = select.select(connections, [], [], 60)
        limit.refuses(read_reply(refused))


@tries("memory to parse one body")
def test_parser_memory(lake, limit):
    limit.refuses(lake.tarn.post("plan", b"[" + b"{}," * 6_000_000 + b"{}]"))


@tries("memory to parse all bodies in flight")
def test_parser_memory_in_flight(lake, limit):
    """Scaled down by the flag. Each commit keeps more than half of its share while it waits."""
    shares = limit.value // LIMITS["memory to parse one body"].value
    server, rows = lake.serve("--max-parser-memory", "4MB"), [[1]] * 18_000
    with ThreadPoolExecutor(shares + 1) as pool, concurrent_commit(lake):
        sent = [pool.submit(server.commit, insert("t", *rows)) for _ in range(shares + 1)]
        limit.refuses(next(as_completed(sent)).result(), "large requests")
    assert lake.scan("t", summary_only=True)["summary"]["inlined_rows"] == shares * len(rows)


@tries("nesting of a body")
def test_nesting(lake, limit):
    limit.refuses(lake.tarn.post("plan", b"[" * (limit.value + 1) + b"]" * (limit.value + 1)), "depth")
    limit.refuses(lake.tarn.post("plan", b"[" * limit.value + b"]" * limit.value), "expected an object")


@tries("integer in a body")
def test_integer(lake, limit):
    try_both(lake, limit, lambda number: lake.tarn.commit(insert("t", [number])), naming="too large for JSON")


@tries("request line and headers")
def test_head(lake, limit):
    with lake.replica() as server:
        assert server.request("GET", f"/healthz?{'a' * limit.value}").status == 414
    with lake.replica() as server, nothing_written(lake):
        assert server.commit(insert("t", [1]), key="a" * limit.value).status == 431
    lake.tarn.request("GET", "/healthz", headers={"Padding": "a" * (limit.value - 2048)}).ok()


@tries("open connections")
def test_connections(lake, limit, also_cap):
    files = 200
    also_cap(f"--nofile={files}")
    with lake.replica() as server, contextlib.ExitStack() as stack:
        *served, waiting = [stack.enter_context(connect(server)) for _ in range(min(limit.value, files // 2) + 1)]
        for connection in [waiting, *served]:
            begin_post(server, connection, len(PLAN))
            connection.sendall(PLAN)
        for connection in served:
            read_reply(connection).ok()
        with pytest.raises(BlockingIOError):
            waiting.setblocking(False)
            waiting.recv(1)
        waiting.settimeout(60)
        served[0].close()
        read_reply(waiting).ok()


def assert_default(limit):
    """For cases that scale a limit down by its flag."""
    usage = run_tarn("serve", "--help").stdout
    assert re.search(rf"{limit.flag.strip('`')} [^-]*\(default {limit.value}\)", usage), usage


@tries("requests in progress")
def test_requests(lake, limit):
    assert_default(limit)
    server = lake.serve("--max-requests", "3")
    body = json.dumps({"table": "t", "after_snapshot": lake.head(), "wait_seconds": 60}).encode()
    with contextlib.ExitStack() as stack:
        connections = [stack.enter_context(connect(server)) for _ in range(4)]
        for connection in connections:
            begin_post(server, connection, len(body), "changes")
            connection.sendall(body)
        [refused], _, _ = select.select(connections, [], [], 60)
        reply = read_reply(refused)
        limit.refuses(reply, "limit of 3")
        assert int(reply.headers["Retry-After"]) > 0
        assert [server.get(path).status for path in ("/healthz", "/metrics")] == [200, 200]
        lake.replica().commit(insert("t", [1])).ok()
        assert [len(read_reply(held).ok()["inlined"]) for held in connections if held is not refused] == [1] * 3


@tries("time that a client neither sends nor reads")
def test_silence(lake, limit):
    assert_default(limit)
    with connect(lake.replica("--client-timeout", "1")) as connection:
        assert connection.recv(1) == b""


@tries("time to send a request")
def test_slow_request(lake, limit):
    assert limit.value == 2 * LIMITS["time that a client neither sends nor reads"].value
    server = lake.replica("--client-timeout", "2")
    with connect(server) as connection, pytest.raises((BrokenPipeError, ConnectionResetError)):
        begin_post(server, connection, 1000)
        for _ in range(300):
            connection.sendall(b" ")
            time.sleep(0.1)


@tries("`X-Request-Id`")
def test_request_id(lake, limit):
    for size, kept in [(limit.value, True), (limit.value + 1, False)]:
        reply = lake.tarn.request("GET", "/healthz", headers={"X-Request-Id": "a" * size})
        assert reply.headers["X-Request-Id"].startswith("a" * limit.value) == kept
