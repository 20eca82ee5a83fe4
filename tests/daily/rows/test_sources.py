"""A file that was sent as a body is the same file to a load job."""

import gzip
from pathlib import Path

import pytest

from tests.daily.load.support import load
from tests.daily.rows.support import MEBIBYTE, post

BODIES = {"csv": b"x\n1\n", "ndjson": b'{"x": 1}\n'}


@pytest.mark.parametrize(("form", "padding"), [("csv", 0), ("ndjson", 0), ("ndjson", MEBIBYTE + 1000)])
@pytest.mark.parametrize("is_stored_packed", [True, False])
def test_a_gzipped_body_is_remembered_as_its_file_is_stored(lake, table, form, padding, is_stored_packed):
    body = BODIES[form] + b" " * padding
    packed = gzip.compress(body, 0)
    path = Path(lake.data_path, f"{table}.{form}")
    path.write_bytes(packed if is_stored_packed else body)
    headers = {} if is_stored_packed else {"Content-Encoding": "gzip"}
    post(lake.tarn, table, packed, headers=headers, create=True, source=str(path)).ok()
    assert load(lake, table, path)["files_skipped"] == 1
