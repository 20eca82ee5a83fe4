"""tarn load."""

import gzip
import signal
import socket
import subprocess
import threading

import pytest

from tests.blackbox.manual.examples import follow, read_page
from tests.daily.cli.support import Cli, gateway
from tests.harness import tarn_binary


def write(folder, **files):
    """Each of `files` is the values of the column x in NAME.csv."""
    for name, values in files.items():
        (folder / f"{name}.csv").write_text("".join(f"{value}\n" for value in ["x", *values]))
    return [folder / f"{name}.csv" for name in files]


def values(lake, table):
    return [row[0] for row in lake.read(table)]


def test_the_examples_of_the_manual(lake, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    follow(read_page("docs/users/command-line.md"), lake.tarn, capsys)


def test_a_second_run_loads_only_what_is_new_however_the_files_are_named(shared_lake, cli, table, tmp_path):
    write(tmp_path, a=[1], b=[2], _SUCCESS=[0])
    assert "Loaded 2 rows from 2 files into the new table" in cli("load", table, "*.csv", cwd=tmp_path)
    (tmp_path / "latest").symlink_to("b.csv")
    _, new = write(tmp_path, a=[1], c=[3])
    report = cli.json("load", table, "./a.csv", "latest", new, new, cwd=tmp_path)
    assert [file["state"] for file in report["files"]] == ["skipped", "skipped", "loaded", "skipped"]
    assert (report["rows"], values(shared_lake, table)) == (1, [1, 2, 3])

    write(tmp_path, c=[3, 4])
    error = cli.fails(1, "load", table, new)
    assert "--reload" in error
    assert "skip_loaded" not in error
    cli("load", table, new, "--reload")
    assert values(shared_lake, table) == [1, 2, 3, 3, 4]


def test_a_failure_says_which_files_landed_and_the_same_command_goes_on(shared_lake, cli, table, tmp_path):
    paths = write(tmp_path, a=[1], b=[2, "two"], c=[3])
    result = cli.run("load", table, *paths, status=1)
    assert [line.split(": ")[1].split(",")[0] for line in result.stdout.splitlines()[:3]] == [
        "1 row",
        "not loaded",
        "not tried",
    ]
    assert [
        part for part in ("b.csv was not loaded", "line 3", "two", "--skip-bad-rows") if part not in result.stderr
    ] == []
    assert "the first file decided" in result.stderr
    shown = cli("load", table, *paths, "--skip-bad-rows")
    assert f"Left out line 3 of {paths[1]}" in shown
    assert values(shared_lake, table) == [1, 2, 3]


def test_reading_options_are_flags_and_errors_name_them(shared_lake, cli, table, tmp_path):
    path = tmp_path / "Export.TXT.gz"
    path.write_bytes(
        gzip.compress("day\tplace\tsum\n01/02/2024\tTromsø\t1,250\n03/04/2024\tNA\t2,500\n".encode("latin-1"))
    )
    flags = ["--delimiter", "\\t", "--encoding", "latin-1", "--null_text", "NA"]
    assert "--encoding" in cli.fails(1, "load", table, path)
    cli("load", table, path, *flags, "--date-format", "%d/%m/%Y", "--decimal-separator", ",")
    rows = [(str(day), place, float(total)) for day, place, total in shared_lake.read(table)]
    assert rows == [("2024-02-01", "Tromsø", 1.25), ("2024-04-03", None, 2.5)]
    assert "--merge-schema" in cli.fails(1, "load", table, "-", input='{"other": 1}\n')
    assert "there is no table" in cli.fails(1, "load", f"{table}_absent", path, "--no-create")


def test_standard_input_is_loaded_each_time_and_survives_a_lost_reply(shared_lake, table, tmp_path):
    with gateway(shared_lake.tarn, "POST", "lose request", "lose reply") as proxy:
        proxy.cli.env["TMPDIR"] = str(tmp_path)
        for _ in range(2):
            assert proxy.cli.json("load", table, "-", input='{"x": 9007199254740993}\n')["rows"] == 1
        assert len(proxy.seen) == 4
    assert (values(shared_lake, table), list(tmp_path.iterdir())) == ([2**53 + 1] * 2, [])


def test_ctrl_c_loads_no_part_of_a_pipe(shared_lake, cli, table):
    with subprocess.Popen(
        [tarn_binary(), "load", table, "-"], env=cli.env, stdin=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        # More than a pipe holds, so the command has begun to read.
        process.stdin.write(b'{"x": 1}\n' * 100_000)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert b"standard input was not loaded: interrupted" in process.communicate()[1]
    cli.fails(1, "describe", table)


def test_a_file_that_grows_while_it_is_sent_is_never_sent_whole(tmp_path):
    path = tmp_path / "growing.csv"
    path.write_bytes(b"1\n" * 20_000_000)
    received = []

    def serve(listener):
        with listener.accept()[0] as lookup:
            lookup.recv(4096)
            lookup.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}")
        with listener.accept()[0] as upload:
            upload.recv(4096)
            with path.open("ab") as file:
                file.write(b"2")
            upload.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
            received.append(len(upload.makefile("rb").read()))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        thread = threading.Thread(target=serve, args=[listener])
        thread.start()
        error = Cli(f"127.0.0.1:{listener.getsockname()[1]}").fails(1, "load", "t", path)
        thread.join()
    assert "was not loaded: cannot read the file: it changed" in error
    assert 0 < received[0] < 40_000_000


def test_the_server_reads_its_own_files_in_one_commit_and_knows_those_that_were_uploaded(shared_lake, cli, table):
    (folder := shared_lake.inbox / table / "deep").mkdir(parents=True)
    first, *_ = write(folder, a=[1], b=[2], c=[3])
    uploaded = cli.json("load", table, first)["snapshot"]
    report = cli.json("load", table, f"{table}/**/*.csv", "--on-server", "-m", "the rest", cwd=shared_lake.inbox)
    assert (report["rows"], report["files_skipped"], report["snapshot"]) == (2, 1, uploaded + 1)
    assert (values(shared_lake, table), cli.json("history", table)[0]["message"]) == ([1, 2, 3], "the rest")
    assert "Loaded nothing" in cli("load", table, folder / "*.csv")
    (folder / "titled.txt").write_text("Report of May\n\nid,name\n1,a\n2,b\n")
    assert "taken for a title" in cli("load", f"{table}_titled", folder / "titled.txt", "--on-server")
    [bad] = write(folder, d=["four"])
    assert "--skip-bad-rows" in cli.fails(4, "load", table, bad, "--on-server")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("t a.csv absent.csv", "there is no file absent.csv"),
        ("t *.json", "there is no file *.json"),
        ("t a.csv /absent/b.csv", "a.csv is on this machine, and /absent/b.csv is not"),
        ("t .", "is a folder"),
        ("t **/*.csv", "--on-server"),
        ("t - -", "only once"),
        ("t a.csv --dry-run", "--on-server"),
        ("a.csv b.csv", "write the table's name first"),
    ],
)
def test_nothing_is_loaded_if_one_name_is_wrong(shared_lake, cli, tmp_path, arguments, cause):
    write(tmp_path, a=[1], b=[2])
    head = shared_lake.head()
    assert cause in cli.fails(2, "load", *arguments.split(), cwd=tmp_path)
    assert shared_lake.head() == head
