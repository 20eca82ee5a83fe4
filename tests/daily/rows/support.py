"""Short spellings of requests to POST rows."""

import json
from urllib.parse import urlencode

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
