"""Short spellings of loads."""

import csv
import io
from pathlib import Path


def as_csv(rows):
    out = io.StringIO()
    csv.writer(out).writerows(rows)
    return out.getvalue()


def put(lake, name, contents):
    """Writes a file in the inbox, and gives its path."""
    path = lake.inbox / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return str(path)


def start(server, table, *paths, **members):
    return server.post("jobs", {"type": "load", "table": table, "paths": [str(path) for path in paths], **members})


def load(lake, table, *paths, **members):
    return lake.job("load", table, paths=[str(path) for path in paths], **members)


def refusal(lake, table, *paths, **members):
    """The error of a load that must fail, and leave nothing behind."""
    before = lake.head(), stored_files(lake)
    job = start(lake.tarn, table, *paths, wait=True, **members).ok()
    assert job["state"] == "failed", job
    assert (lake.head(), stored_files(lake)) == before
    return job["error"]


def stored_files(lake):
    return set(Path(lake.data_path).rglob("*.parquet"))


def types(lake, table):
    return {name: kind for name, kind, *_ in lake.duck(f"DESCRIBE {table}")}
