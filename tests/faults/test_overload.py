"""Too many clients, and slow or vanishing ones, get a 503 or a time-out, in bounded memory."""

import contextlib
import json
import re
import resource
import select
import socket
import struct
from collections import Counter
from http.client import HTTPResponse, IncompleteRead
from pathlib import Path

import pytest

from tests.blackbox.plan.test_large_tables import MEDIUM, Table
from tests.blackbox.support import await_blocked_writer, concurrent_commit, create, eventually, insert

MEGABYTE = 2**20
IDLE_CONNECTIONS = 5000


@pytest.fixture
def connect():
    """Opens sockets that the test's end closes."""
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (limits[1], limits[1]))
    with contextlib.ExitStack() as sockets:

        def opened(server, data=b""):
            client = sockets.enter_context(socket.create_connection((server.host, server.port), 60))
            client.sendall(data)
            return client

        yield opened
    resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def request(path, document):
    body = json.dumps(document).encode()
    return (
        f"POST /v1/lakes/default/{path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {len(body)}\r\n\r\n".encode()
        + body
    )


def response(client):
    with contextlib.closing(HTTPResponse(client)) as reply:
        reply.begin()
        return reply.status, reply.headers, json.loads(reply.read())


def readable(clients):
    poll = select.poll()
    for client in clients:
        poll.register(client, select.POLLIN)
    return len(poll.poll(0))


def vanish(client):
    client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    client.close()


def peak_megabytes(server):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]) // 1024


def descriptors(server):
    return len(list(Path(f"/proc/{server.process.pid}/fd").iterdir()))


def test_idle_connections_keep_nobody_out_and_are_closed(lake, connect, report):
    server = lake.serve("--client-timeout", "5")
    clients = [connect(server) for _ in range(IDLE_CONNECTIONS)]
    server.commit(create("t"), insert("t", [1])).ok()
    assert descriptors(server) + readable(clients) >= IDLE_CONNECTIONS
    assert {client.recv(1) for client in clients} == {b""}
    eventually(lambda: descriptors(server) < 100)
    assert peak_megabytes(server) < 256
    report({"connections": len(clients), "peak MB": peak_megabytes(server)})


def test_past_the_limit_on_requests_a_commit_gets_a_503_and_is_absent(lake, connect, report):
    limit, sent = 50, 1000
    server = lake.serve("--max-requests", str(limit))
    server.commit(create("t")).ok()
    with concurrent_commit(lake):
        clients = [connect(server, request("commit", {"operations": [insert("t", [x])]})) for x in range(sent)]
        eventually(lambda: readable(clients) >= sent - limit)
    replies = [response(client) for client in clients]
    assert Counter(status for status, _, _ in replies) == {200: limit, 503: sent - limit}
    for status, headers, document in replies:
        assert status == 200 or (document["error"]["code"], int(headers["Retry-After"]) > 0) == ("unavailable", True)
    server.commit(insert("t", [sent])).ok()
    acknowledged = [x for x, (status, _, _) in enumerate(replies) if status == 200]
    assert sorted(x for (x,) in lake.duck.rows("t")) == [*acknowledged, sent]
    assert peak_megabytes(server) < 128
    report({"refused": sent - limit, "peak MB": peak_megabytes(server)})


def test_large_bodies_that_stall_are_refused_or_timed_out(lake, connect, report):
    server = lake.serve("--client-timeout", "2")
    head = f"POST /v1/lakes/default/commit HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {32 * MEGABYTE}\r\n\r\n"
    clients, most = [connect(server, head.encode()) for _ in range(30)], b" " * (31 * MEGABYTE)
    for client in clients:
        with contextlib.suppress(ConnectionError):
            client.sendall(most)
    eventually(lambda: readable(clients) == len(clients))
    padded = json.dumps({"operations": [create("t")]}).encode() + most
    eventually(lambda: server.post("commit", padded).status == 200)
    assert peak_megabytes(server) < 512
    report({"offered MB": 31 * len(clients), "peak MB": peak_megabytes(server)})


@pytest.mark.parametrize("start", [10, -900], ids=["headers", "body"])
def test_a_client_that_trickles_is_timed_out(lake, connect, start):
    server = lake.serve("--client-timeout", "1")
    data = request("commit", {"operations": [create("t")], "message": "x" * 1000})
    client = connect(server, data[:start])
    with contextlib.suppress(ConnectionError):
        for byte in data[start:][:80]:
            if select.select([client], [], [], 0.3)[0]:
                break
            client.sendall(bytes([byte]))
        else:
            pytest.fail("the server is still listening")
    assert lake.head() == 0


def test_clients_that_vanish_give_their_places_back(lake, connect):
    limit = 20
    server = lake.serve("--max-requests", str(limit))
    server.commit(create("t")).ok()
    commit = request("commit", {"operations": [insert("t", [1])]})
    for _ in range(10 * limit):
        vanish(connect(server, commit[:-5]))
    eventually(lambda: server.get("tables").status == 200)
    with concurrent_commit(lake):
        clients = [connect(server, commit) for _ in range(2 * limit)]
        await_blocked_writer(lake)
        eventually(lambda: readable(clients) >= limit)
        for client in clients:
            vanish(client)
    eventually(lambda: descriptors(server) < 30 and server.commit(insert("t", [2])).status == 200)
    with concurrent_commit(lake):
        clients = [connect(server, commit) for _ in range(limit + 1)]
        eventually(lambda: readable(clients) > 0)
    assert Counter(response(client)[0] for client in clients) == {200: limit, 503: 1}


def test_readers_that_stall_or_vanish_let_go_of_their_transactions(lake, connect, report):
    """The table does not fit the cache, so each plan holds a transaction while it is sent."""
    server = lake.serve("--client-timeout", "2", "--cache-size", "1MB")
    Table(lake, "t").add(range(MEDIUM))
    plan = request("plan", {"scans": [{"table": "t", "stats": ["x", "y", "s"]}]})
    query = """SELECT 1 FROM pg_stat_activity
               WHERE datname = current_database() AND application_name = 'tarn' AND backend_xmin IS NOT NULL"""
    clients = [connect(server, plan) for _ in range(6)]
    eventually(lambda: readable(clients) == len(clients))
    assert lake.sql(query)
    for client in clients[::2]:
        vanish(client)
    eventually(lambda: not lake.sql(query))
    for client in clients[1::2]:
        with pytest.raises((IncompleteRead, ConnectionError)):
            response(client)
    status, _, document = response(connect(server, request("plan", {"scans": [{"table": "t", "filter": "x = 15"}]})))
    assert (status, len(document["scans"][0]["files"])) == (200, 1)
    assert peak_megabytes(server) < 256
    report({"peak MB": peak_megabytes(server)})
