"""Jobs on a scripted S3 server that does not let Tarn at the files."""

import threading
from http.server import ThreadingHTTPServer

import pytest

from tests.blackbox.server.test_s3_faults import KEYS, Scripted, parquet_bytes, refusal
from tests.blackbox.support import eventually, import_files


@pytest.fixture(scope="module")
def bucket(new_lake):
    """A lake whose table has two sound files, the server that has them, and the flags that lead to it."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as server, new_lake() as lake:
        server.script, server.requests, server.content = [], [], parquet_bytes()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        flags = ["--s3-endpoint", f"http://127.0.0.1:{server.server_port}", *KEYS, "--allow-path", "s3://bucket/"]
        lake.serve(*flags)
        lake.tarn.commit(import_files("t", "s3://bucket/a.parquet", "s3://bucket/b.parquet", create=True)).ok()
        yield lake, server, flags
        server.shutdown()


@pytest.mark.parametrize(
    ("status", "code"),
    [(400, "ExpiredToken"), (301, "PermanentRedirect"), (403, "AccessDenied"), (404, "NoSuchBucket")],
)
def test_a_check_that_could_not_look_fails_with_the_cause_and_blames_no_file(bucket, status, code):
    lake, server, flags = bucket
    server.script = []
    assert lake.command("check", *flags).returncode == 0
    server.script = [refusal(status, code, "words")] * 100
    result = lake.job("check", state="failed")
    assert result["findings"] == []
    cause = "no bucket" if status == 404 else code
    assert cause in result["failures"][0]["reason"]
    outcome = lake.command("check", *flags)
    assert outcome.returncode == 1
    assert cause in outcome.stdout
    assert "drop_files" not in outcome.stdout


def test_a_compaction_with_expired_keys_fails_and_the_log_has_the_cause(bucket):
    lake, server, _ = bucket
    server.script = [refusal(400, "ExpiredToken", "no longer valid")] * 100
    lake.job("compact", "t", state="failed")
    eventually(lambda: any("type=compact" in line and "ExpiredToken" in line for line in lake.tarn.stderr.splitlines()))


def test_a_file_outside_the_allowed_places_does_not_pass(lake):
    lake.tarn.commit(import_files("t", lake.copy("a.parquet", "SELECT 1 AS x"), create=True)).ok()
    assert lake.command("check").returncode == 1
    assert lake.command("check", "--allow-path", lake.inbox).returncode == 0
