"""TLS, and what keeps a server without authentication to its own machine."""

import select
import signal
import socket
import ssl

import pytest
from tarn import Client

from tests.blackbox.support import append, create, eventually, imaginary, insert
from tests.harness import run_tarn
from tests.harness.identity import write_certificate
from tests.limits.wire import begin_post, connect, read_reply


@pytest.fixture
def pem(tmp_path):
    paths = tmp_path / "certificate.pem", tmp_path / "key.pem"
    write_certificate(*paths)
    return paths


def serve_tls(lake, certificate, key, *flags):
    trust = ssl.create_default_context(cafile=certificate)
    return lake.replica("--tls-cert", certificate, "--tls-key", key, *flags, tls=trust)


def test_everything_works_over_tls(shared_lake, table, pem, monkeypatch):
    server = serve_tls(shared_lake, *pem, "--max-body", "1MB")
    assert "listening on https://" in server.stdout
    files = [imaginary(f"f{number}") for number in range(5000)]
    server.commit(create(table), append(table, *files), create(f"{table}_rows"), insert(f"{table}_rows", [1])).ok()
    streamed = server.plan({"table": table})
    assert (streamed.headers["Transfer-Encoding"], len(streamed.ok()["scans"][0]["files"])) == ("chunked", 5000)
    monkeypatch.setenv("SSL_CERT_FILE", str(pem[0]))
    assert Client(server.url).scan(f"{table}_rows").to_arrow().to_pylist() == [{"x": 1}]
    server.post("commit", b" " * 1_100_000).error(413, "too_large")
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as plain:
        plain.sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert not plain.recv(100).startswith(b"HTTP")


def test_a_hangup_takes_a_new_certificate_and_keeps_the_old_one_if_that_is_broken(shared_lake, pem, tmp_path):
    certificate, key = pem
    server = serve_tls(shared_lake, *pem)
    server.get("/healthz").ok()

    def presented_after_hangup(logged):
        server.process.send_signal(signal.SIGHUP)
        eventually(lambda: logged in server.stderr)
        return ssl.get_server_certificate(("127.0.0.1", server.port))

    first = certificate.read_text()
    write_certificate(certificate, tmp_path / "new.pem")
    assert presented_after_hangup("nothing was reloaded") == first
    (tmp_path / "new.pem").replace(key)
    assert presented_after_hangup("reloaded the certificate") == certificate.read_text() != first
    server.get("/healthz").ok()


def test_a_certificate_that_cannot_be_used_stops_the_start(shared_lake, pem):
    for flags, cause in [
        (["--tls-cert", pem[0]], "both"),
        (["--tls-cert", pem[0], "--tls-key", "/absent.pem"], "cannot read /absent.pem"),
        (["--tls-cert", pem[1], "--tls-key", pem[0]], "PEM"),
    ]:
        result = run_tarn("serve", "--database", shared_lake.database.url, "--listen", "127.0.0.1:0", *flags)
        assert (result.returncode != 0, cause in result.stderr) == (True, True)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "LocalHost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "site.example:7474"}, 403),
        ({"Host": "localhost.site.example"}, 403),
        ({"Host": "127.0.0.1.site.example"}, 403),
        ({"Host": "192.0.2.1"}, 403),
        ({"Host": "["}, 403),
        ({"Origin": "https://site.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:2"}, 403),
    ],
)
def test_without_authentication_a_foreign_host_or_origin_is_refused(shared_lake, table, headers, status):
    assert shared_lake.tarn.post("commit", {"operations": [create(table)]}, headers).status == status
    assert (shared_lake.table_id(table) is not None) == (status == 200)


def test_more_hosts_can_be_allowed(shared_lake):
    server = shared_lake.replica("--insecure", "--allow-host", "tarn.example")
    hosts = ["Tarn.Example.:80", "192.0.2.1:7474", "site.example"]
    assert [server.request("GET", "tables", headers={"Host": host}).status for host in hosts] == [200, 200, 403]


def test_with_authentication_any_host_will_do(lake):
    lake.serve_guarded().request("GET", "tables", headers={"Host": "tarn.example"}).ok()


def test_the_bodies_of_strangers_cannot_crowd_out_known_callers(lake):
    admin = lake.serve_guarded("--max-body", "100KB")
    admin.get("tables").ok()
    body = b'{"scans": [{"table": "t"}]}'.ljust(90_000)
    with connect(admin) as first, connect(admin) as second:
        for stranger in (first, second):
            begin_post(admin, stranger, len(body))
            stranger.sendall(body[:-1])
        # Their parts arrive in any order, so either may cross the limit. The other keeps what it has sent.
        [refused], _, _ = select.select([first, second], [], [], 60)
        assert "not yet known" in read_reply(refused).error(503, "unavailable")["message"]
        admin.post("plan", body).error(404, "table_not_found")
        held = second if refused is first else first
        held.sendall(body[-1:])
        read_reply(held).error(401, "unauthenticated")
