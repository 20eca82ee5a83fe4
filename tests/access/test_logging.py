"""Request ids, audit lines, and telling the service manager."""

import json
import signal
import socket
import subprocess

from tests.blackbox.support import create, eventually, insert
from tests.harness import tarn_binary
from tests.harness.server import LISTENING


def audit_line(server, reply):
    request_id = reply.headers["X-Request-Id"]
    eventually(lambda: f'"{request_id}"' in server.stderr and server.stderr.endswith("\n"))
    lines = [json.loads(line) for line in server.stderr.splitlines()]
    [line] = [line for line in lines if line.get("request_id") == request_id and line["message"] == "audit"]
    return line


def test_each_write_and_refusal_has_one_line_without_secrets(lake):
    admin = lake.serve_guarded("--log-format", "json", "--max-body", "1KB")
    written = admin.commit(create("t"), insert("t", [4711]), message="private words", key="k")
    line = audit_line(admin, written)
    assert {name: value for name, value in line.items() if name not in ("time", "request_id")} == {
        "level": "info",
        "message": "audit",
        "client": "127.0.0.1",
        "caller": "token:root",
        "method": "POST",
        "route": "/v1/lakes/{lake}/commit",
        "lake": "default",
        "status": 200,
        "snapshot": 1,
        "subject": "create_table main.t, insert_rows main.t",
    }
    made = admin.post("tokens", {"name": "guest", "grants": [{"level": "read", "table": "t"}]})
    secret = made.ok()["token"]
    assert audit_line(admin, made)["subject"] == "token guest, read on t"
    read = admin.plan({"table": "t"})
    for reply, code in [
        (admin.using(secret).commit(insert("t", [1])), "forbidden"),
        (admin.using(secret[::-1]).get("tables"), "unauthenticated"),
        (admin.commit(insert("t", ["private row"])), "schema_mismatch"),
        (admin.get(f"/{secret}"), "not_found"),
        (admin.request("DELETE", f"tokens/{secret}"), "not_found"),
        (admin.post("commit", b" " * 2000), "too_large"),
    ]:
        assert (audit_line(admin, reply)["status"], audit_line(admin, reply)["code"]) == (reply.status, code)
    unwanted = [secret, secret[::-1], lake.secret, "private", f'"{read.headers["X-Request-Id"]}"']
    assert [text for text in unwanted if text in admin.stderr] == []


def test_a_name_cannot_forge_a_line_or_a_field(shared_lake):
    server = shared_lake.tarn
    server.post("commit", {"operations": [insert('"a\nforged caller=root"', [1])]}, {"X-Request-Id": "job-7"})
    eventually(lambda: "request_id=job-7" in server.stderr)
    [line] = [line for line in server.stderr.splitlines() if "forged" in line]
    assert json.loads(line.partition(" subject=")[2]) == 'insert_rows main."a\nforged caller=root"'


def test_a_request_id_is_the_client_s_only_if_it_is_plain(shared_lake):
    given = ["job-7", "a b", "x" * 65, "", ""]
    ids = [
        shared_lake.tarn.request("GET", "/healthz", headers={"X-Request-Id": id}).headers["X-Request-Id"]
        for id in given
    ]
    assert (set(ids) & set(given), len(set(ids))) == ({"job-7"}, 5)


def test_a_log_that_nobody_reads_stops_neither_requests_nor_the_shutdown(shared_lake):
    command = [tarn_binary(), "serve", "--database", shared_lake.database.url, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            port = int(LISTENING.match(process.stdout.readline())[2])
            with socket.create_connection(("127.0.0.1", port), timeout=30) as client:
                for _ in range(2000):
                    client.sendall(b"GET /absent HTTP/1.1\r\nHost: localhost\r\n\r\n")
                    reply = b""
                    while not reply.endswith(b"}\n"):
                        reply += client.recv(1000)
                    assert reply.startswith(b"HTTP/1.1 404")
            process.terminate()
            assert process.wait(60) == 0
        finally:
            process.kill()


def test_the_service_manager_hears_of_each_state(shared_lake, tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(tmp_path / "n"))
        manager.settimeout(60)
        server = shared_lake.replica(env={"NOTIFY_SOCKET": str(tmp_path / "n")})
        assert manager.recv(100) == b"READY=1"
        server.process.send_signal(signal.SIGHUP)
        assert [manager.recv(100), manager.recv(100)] == [b"RELOADING=1", b"READY=1"]
        server.stop()
        assert manager.recv(100) == b"STOPPING=1"
