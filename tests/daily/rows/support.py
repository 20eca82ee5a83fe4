"""Short spellings of requests to POST rows."""

import json
from pathlib import Path
from urllib.parse import urlencode

import pyarrow as pa

MEBIBYTE = 1 << 20


def path_of(table, **options):
    query = {name: json.dumps(value) if isinstance(value, bool) else value for name, value in options.items()}
    return f"/v1/lakes/default/tables/{table}/rows?{urlencode(query)}"


def ndjson(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def post(server, table, body, key=None, headers=None, **options):
    """A list is sent as NDJSON, and an iterator of bytes in chunks."""
    body = ndjson(body) if isinstance(body, list) else body.encode() if isinstance(body, str) else body
    headers = (headers or {}) | ({} if key is None else {"Idempotency-Key": key})
    return server.request("POST", path_of(table, **options), body, headers)


def arrow(table, form="stream", **options):
    sink = pa.BufferOutputStream()
    new_writer = pa.ipc.new_stream if form == "stream" else pa.ipc.new_file
    with new_writer(sink, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()


def large(body):
    """The same JSON, too long to be inlined."""
    return (
        ndjson(body) if isinstance(body, list) else body.encode() if isinstance(body, str) else body
    ) + b" " * MEBIBYTE


def columns_of(lake, table):
    return {name: kind for name, kind, *_ in lake.duck(f"DESCRIBE {table}")}


def files_of(lake, table):
    """Those in its folder, whether or not the catalog has them."""
    return sorted(Path(lake.data_path, "main", table).rglob("*.parquet"))
