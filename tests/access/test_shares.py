"""No caller can fill a limit that all callers share."""

import contextlib
import json
import select

from tests.blackbox.support import create, eventually, insert
from tests.limits.wire import connect, read_reply


def send(server, connection, secret, route, body, withheld=0):
    head = f"POST /v1/lakes/default/{route} HTTP/1.1\r\nHost: {server.host}\r\nAuthorization: Bearer {secret}\r\n"
    connection.sendall(f"{head}Content-Length: {len(body) + withheld}\r\n\r\n".encode() + body)


def test_one_caller_s_long_polls_leave_room_for_the_others(lake):
    admin = lake.serve_guarded("--max-requests", "8")
    admin.commit(create("t")).ok()
    secret = lake.token("read table t")
    body = json.dumps({"table": "t", "after_snapshot": lake.head(), "wait_seconds": 60}).encode()
    with contextlib.ExitStack() as stack:
        waiting = [stack.enter_context(connect(admin)) for _ in range(8)]
        for connection in waiting:
            send(admin, connection, secret, "changes", body)
        for _ in range(4):
            refused = select.select(waiting, [], [], 20)[0][0]
            assert "your share" in read_reply(refused).error(503, "unavailable")["message"]
            waiting.remove(refused)
        admin.commit(insert("t", [1])).ok()
        assert [len(read_reply(held).ok()["inlined"]) for held in waiting] == [1] * 4
    eventually(lambda: admin.using(secret).get("tables").status == 200)


def test_one_caller_s_unfinished_bodies_leave_room_for_the_others(lake):
    admin = lake.serve_guarded()
    admin.commit(create("t")).ok()
    secret = lake.token("read table t")
    admin.using(secret).get("tables").ok()
    body = b'{"scans": [{"table": "t"}]}'.ljust(60 * 2**20)
    with connect(admin) as first, connect(admin) as second, connect(admin) as third:
        for connection in (first, second):
            send(admin, connection, secret, "plan", body, withheld=1)
        send(admin, third, secret, "plan", body[: 9 * 2**20], withheld=1)
        refused = select.select([first, second, third], [], [], 20)[0][0]
        assert "your share" in read_reply(refused).error(503, "unavailable")["message"]
        admin.post("plan", body[: 2**20]).ok()
    eventually(lambda: admin.using(secret).post("plan", body[: 2**20]).status == 200)
