"""Limits on how long Tarn waits for PostgreSQL and S3, and on what it takes from them."""

import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import ThreadingHTTPServer

import pytest

from tests.blackbox.server.test_s3_faults import KEYS, Scripted, listing, parquet_bytes, refusal
from tests.blackbox.support import concurrent_commit, eventually, import_files, insert
from tests.limits.page import tries
from tests.limits.trying import nothing_written
from tests.limits.wire import connect, read_reply


@pytest.fixture
def s3(lake):
    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.script, server.requests, server.content = [], [], parquet_bytes()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        endpoint = f"http://127.0.0.1:{server.server_port}"
        lake.serve(
            "--s3-endpoint", endpoint, "--allow-path", "s3://bucket/", *KEYS, "--s3-timeout", "90", "--workers", "1"
        )
        yield server
        server.shutdown()


@tries("wait for a lock in PostgreSQL", "lock")
@tries("wait for a worker", "worker")
def test_lock_and_worker(lake, s3, lock, worker):
    """One wait serves both: an import holds the only worker for as long as a later commit waits for its lock."""
    assert lock.value >= worker.value
    released = threading.Event()
    s3.script = [lambda: released.wait(80) and None]
    with ThreadPoolExecutor(1) as pool, connect(lake.tarn) as queued:
        importing = pool.submit(lake.tarn.commit, import_files("t", "s3://bucket/a"))
        eventually(lambda: s3.requests)
        queued.sendall(f"GET /v1/lakes/default/tables HTTP/1.1\r\nHost: {lake.tarn.host}\r\n\r\n".encode())
        with concurrent_commit(lake), nothing_written(lake):
            lock.refuses(lake.tarn.commit(insert("t", [1])), "lock timeout")
        released.set()
        worker.refuses(read_reply(queued))
        importing.result().ok()


@tries("attempts at one S3 request")
def test_attempts(lake, s3, limit):
    s3.script = [refusal(503, "SlowDown")] * (2 * limit.value - 1)
    with nothing_written(lake):
        limit.refuses(lake.tarn.commit(import_files("t", "s3://bucket/a")), "SlowDown")
    assert len(s3.requests) == limit.value
    lake.tarn.commit(import_files("t", "s3://bucket/a")).ok()


@tries("listing or error document from S3")
def test_document(lake, s3, limit):
    status, document, headers = listing("a")
    s3.script = [(status, document.ljust(size), headers) for size in (limit.value + 1, limit.value)]
    with nothing_written(lake):
        limit.refuses(lake.tarn.commit(import_files("t", "s3://bucket/*")), "more of")
    lake.tarn.commit(import_files("t", "s3://bucket/*")).ok()
