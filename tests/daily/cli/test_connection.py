"""Finding the server, keeping the token secret, and what happens when a reply is lost or the user interrupts."""

import re
import signal
import socket
import ssl
import subprocess

import pytest

from tests.blackbox.support import create, insert
from tests.daily.cli.support import Cli, Hold, gateway
from tests.harness import tarn_binary
from tests.harness.identity import write_certificate

SECRET = "tarn_" + "5ec2e7" * 8


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


@pytest.fixture
def restoring(shared_lake, table):
    """The arguments of a commit, after which the table has only its first row."""
    first = shared_lake.tarn.commit(create(table), insert(table, [1])).ok()["snapshot"]["id"]
    shared_lake.tarn.commit(insert(table, [2])).ok()
    return "restore", table, "--snapshot", str(first), "--yes"


def test_the_address_is_read_as_people_write_it(shared_lake, closed_port):
    url = shared_lake.tarn.url
    for written in [f"{url}/", f" {url}\r\n", url.removeprefix("http://"), url.upper(), f"{url}/v1/lakes/default"]:
        assert Cli(written, http_proxy=closed_port, TARN_LAKE="").json("tag") == []
    assert Cli(closed_port, TARN_LAKE="other").json("tag", "--url", url, "--lake", "default") == []
    assert "one of: default" in Cli(url, TARN_LAKE="other").fails(1, "tag")
    assert "TARN_LAKE is other" in Cli(f"{url}/v1/lakes/default", TARN_LAKE="other").fails(2, "tag")
    assert f"no answer from {closed_port}" in Cli(closed_port).fails(3, "tables")


def test_tls_with_a_private_authority_and_a_token(lake, tmp_path):
    certificate, key, token = tmp_path / "certificate", tmp_path / "key", tmp_path / "token"
    write_certificate(certificate, key)
    trust = ssl.create_default_context(cafile=certificate)
    url = lake.serve("--auth", "--admin-token", SECRET, "--tls-cert", certificate, "--tls-key", key, tls=trust).url
    token.write_text(f"\N{BYTE ORDER MARK}{SECRET}\r\n")
    assert "--ca-file" in Cli(url, TARN_TOKEN=SECRET).fails(3, "tables")
    assert "TARN_TOKEN" in Cli(url).fails(1, "tables", "--ca-file", certificate)
    assert Cli(url, TARN_TOKEN=f"{SECRET}\n", SSL_CERT_FILE=str(certificate)).json("tables") == []
    assert Cli(url, TARN_TOKEN="stale").json("tables", "--ca-file", certificate, "--token-file", token) == []


def test_no_error_shows_the_token_and_no_redirect_gets_it(shared_lake):
    with gateway(shared_lake.tarn, "GET", 307, 400) as proxy:
        cli = Cli(proxy.url, TARN_TOKEN=SECRET)
        errors = [cli.fails(3, "tables"), cli.fails(3, "tables")]
        assert "redirect" in errors[0]
        assert [headers["Authorization"] for headers in proxy.seen] == [f"Bearer {SECRET}"] * 2
        errors += [
            cli.fails(1, "describe", SECRET),
            cli.fails(2, "tables", "--token", SECRET),
            cli.fails(2, "tables", f"--token={SECRET}"),
            cli.fails(2, "tables", "--token-file", SECRET),
            Cli(proxy.url, TARN_TOKEN=f"{SECRET}\r\nX-Other: 1").fails(2, "tables"),
            Cli(proxy.url.replace("//", f"//user:{SECRET}@")).fails(2, "tables"),
            Cli(proxy.url).fails(1, "token", "revoke", SECRET),
        ]
    assert [error for error in errors if SECRET in error] == []


def test_a_commit_is_sent_again_with_its_key_and_lands_once(shared_lake, table, restoring):
    def write_meanwhile():
        shared_lake.tarn.commit(insert(table, [3])).ok()

    with gateway(shared_lake.tarn, "/commit ", "lose request", 502, "lose reply", write_meanwhile) as proxy:
        proxy.cli(*restoring)
        assert (len(proxy.seen), len({headers["Idempotency-Key"] for headers in proxy.seen})) == (4, 1)
    assert shared_lake.read(table) == [(1,), (3,)]


@pytest.mark.parametrize(("fault", "status", "rows"), [("lose reply", 0, [(1,)]), ("lose request", 1, [(1,), (2,)])])
def test_an_unknown_outcome_says_how_to_find_it_out(shared_lake, cli, table, restoring, fault, status, rows):
    with gateway(shared_lake.tarn, "/commit ", *[fault] * 20) as proxy:
        error = proxy.cli.fails(6, *restoring, "--timeout", "1")
    cli.run(*re.search(r"tarn (outcome \S+)", error)[1].split(), status=status)
    assert shared_lake.read(table) == rows


@pytest.mark.parametrize(("fault", "status", "rows"), [("lose reply", 0, [(1,)]), ("lose request", 1, [(1,), (2,)])])
def test_a_refusal_that_leaves_a_doubt_is_settled_by_a_look_up(shared_lake, table, restoring, fault, status, rows):
    with gateway(shared_lake.tarn, "/commit ", fault, 403) as proxy:
        proxy.cli.run(*restoring, status=status)
    assert shared_lake.read(table) == rows


def test_a_write_without_a_key_is_never_repeated(shared_lake):
    with gateway(shared_lake.tarn, "POST", "lose reply") as proxy:
        assert "tarn job list" in proxy.cli.fails(6, "job", "flush")
        assert len(proxy.seen) == 1


def test_ctrl_c_waits_for_a_commit_that_has_arrived_and_a_second_leaves_it_unknown(shared_lake, table, restoring):
    holds = Hold(), Hold()
    with gateway(shared_lake.tarn, "/commit ", *holds) as proxy:
        for hold in holds:
            with proxy.cli.terminal(*restoring) as terminal:
                assert hold.reached.wait(60)
                terminal.type("\x03")
                terminal.expect("waiting for its answer")
                if hold is holds[0]:
                    hold.released.set()
                    terminal.expect(f"{table} is as it was")
                    assert terminal.finish() == -signal.SIGINT
                else:
                    terminal.type("\x03")
                    terminal.expect("tarn outcome cli-")
                    assert terminal.finish() == 6
                    hold.released.set()


def test_a_long_job_shows_progress_on_a_terminal_and_goes_on_after_ctrl_c(shared_lake, cli):
    hold = Hold()
    with gateway(shared_lake.tarn, "/jobs/", hold) as proxy, proxy.cli.terminal("job", "check") as terminal:
        terminal.expect("waiting for the server")
        terminal.type("\x03")
        assert terminal.finish() == -signal.SIGINT
        hold.released.set()
    number = re.search(r"\x1b\[Ktarn: interrupted, but job (\d+) goes on", terminal.screen)[1]
    assert cli.json("job", "wait", number)["state"] == "done"


def test_output_that_cannot_be_written_is_a_failure(cli):
    with open("/dev/full", "w") as full:
        result = subprocess.run(
            [tarn_binary(), "tables"], env=cli.env, stdout=full, stderr=subprocess.PIPE, check=False
        )
    assert (result.returncode, b"could not be printed" in result.stderr) == (1, True)
