"""Requests that a server has received and not yet answered."""

import contextlib
import json

from tests.harness import Reply


class Pending:
    def __init__(self, server, method, path, document=None, headers=None):
        self._connection = server.connect()
        body = None if document is None else json.dumps(document).encode()
        self._connection.request(method, f"/v1/lakes/default/{path}", body, headers or {})
        # The event loop accepts in one turn and reads in the next.
        for _ in range(3):
            server.get("/healthz").ok()

    def reply(self):
        with contextlib.closing(self._connection):
            response = self._connection.getresponse()
            return Reply(response.status, response.headers, response.read())


def pending_commit(server, *operations, key=None, token=None):
    headers = {"Idempotency-Key": key, "Authorization": token and f"Bearer {token}"}
    given = {name: value for name, value in headers.items() if value}
    return Pending(server, "POST", "commit", {"operations": operations}, given)
