"""Flags, the environment, the configuration file and the installed program."""

import os
import subprocess

import pytest

from tests.blackbox.support import create, import_files
from tests.harness import REPOSITORY, Server, free_port, run_tarn, tarn_binary


def test_flags_beat_the_environment_which_beats_the_file(lake):
    config = lake.folder / "tarn.conf"
    config.write_text(f'max_body = 1001\nlake default {{\n database = "{lake.database.url}"\n data_path = "data"\n}}\n')
    environment = {"TARN_MAX_BODY": "1002"}
    for flags, env, limit in [([], {}, "1001"), ([], environment, "1002"), (["--max-body=1003"], environment, "1003")]:
        with Server("--config", config, *flags, env=env) as server:
            assert limit in server.post("plan", b" " * 2000).error(413, "too_large")["message"]
            assert server.get("/v1/lakes/default").ok()["data_path"] == lake.data_path


def test_the_environment_alone_is_enough(lake):
    port = free_port()
    environment = {
        "TARN_LISTEN": f"localhost:{port}",
        "TARN_DATABASE": lake.database.url,
        "TARN_DATA_PATH": lake.data_path,
        "TARN_ALLOW_PATH": str(lake.inbox),
    }
    with Server(env=environment, listen=None) as server:
        assert server.port == port
        server.commit(import_files("t", lake.copy("a.parquet", "SELECT 1 AS x"), create=True)).ok()
    assert lake.duck.rows("t") == [(1,)]


def test_a_file_serves_several_lakes_apart(lake, new_lake):
    with new_lake() as archive:
        archive.duck("CREATE TABLE old (x INT)")
        config = lake.folder / "tarn.conf"
        config.write_text(f"""
            lake archive {{
                database = "{archive.database.url}"
                read_only = true
            }}
            lake live {{
                database = "{lake.database.url}"
                data_path = "{lake.data_path}"
            }}""")
        with Server("--config", config) as server:
            first = server.get("/v1/lakes", limit=1).ok()
            second = server.get("/v1/lakes", limit=1, page_token=first["next_page_token"]).ok()
            assert first["lakes"] == [{"name": "archive", "read_only": True}]
            assert second == {"lakes": [{"name": "live", "read_only": False}], "next_page_token": None}
            server.post("/v1/lakes/live/commit", {"operations": [create("new")]}).ok()
            server.post("/v1/lakes/archive/commit", {"operations": [create("new")]}).error(403, "forbidden")
            for name, table in [("archive", "old"), ("live", "new")]:
                assert [found["name"] for found in server.get(f"/v1/lakes/{name}/tables").ok()["tables"]] == [table]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--listen", "0.0.0.0:0"], "loopback"),
        (["--listen", "[::]:0"], "loopback"),
        (["--listen", "127.0.0.1:70000"], "--listen"),
        (["--read-onyl"], "--read-only"),
        (["--max-body", "plenty"], "--max-body"),
        (["--workers"], "--workers"),
        (["--config", "/nonexistent/tarn.conf"], "/nonexistent/tarn.conf"),
    ],
)
def test_a_bad_setting_is_named_before_anything_is_created(tmp_path, flags, cause):
    result = run_tarn("serve", "--data-dir", tmp_path / "lake", *flags)
    assert result.returncode != 0
    assert cause in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_misspelt_key_in_the_file_is_named_with_its_line(tmp_path):
    config = tmp_path / "tarn.conf"
    config.write_text("# limits\nmax_bdoy = 1MB\n")
    result = run_tarn("serve", "--config", config)
    assert result.returncode != 0
    assert all(part in result.stderr for part in ("line 2", "max_bdoy", "max_body"))


def test_a_port_in_use_is_named(shared_lake):
    address = f"127.0.0.1:{shared_lake.tarn.port}"
    result = run_tarn("serve", "--database", shared_lake.database.url, "--listen", address)
    assert result.returncode != 0
    assert str(shared_lake.tarn.port) in result.stderr


def test_the_installed_program_serves_from_anywhere(lake):
    # Installs the binary under test as it is, without configuring or building another.
    as_built = [f"BUILD={tarn_binary().parent}", f"--old-file={tarn_binary()}", "CONFIG=/dev/null"]
    subprocess.run(
        ["make", "-s", "-C", REPOSITORY, "install", "PREFIX=/opt/tarn", f"DESTDIR={lake.folder}/stage", *as_built],
        env={"PATH": os.environ["PATH"]},
        check=True,
    )
    installed = lake.folder / "stage/opt/tarn/bin/tarn"
    with Server("--database", lake.database.url, "--data-path", "data", binary=installed, cwd=lake.folder) as server:
        server.commit(create("t")).ok()
        assert "paths" in server.get("/openapi.json").ok()
    assert lake.duck.rows("t") == []
