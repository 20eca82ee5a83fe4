"""Writers who record what they were told, and the audit of a lake against that record."""

import contextlib
import http.client
import itertools
import json
import math
import random
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from tarn import Client

from tests.blackbox.support import append, create, eventually, import_files, insert, singles
from tests.harness import Reply

TABLES = ("a", "b")
# What a commit writes, and where. Imports have a transaction to themselves; the table `absent` gets a commit refused.
SHAPES = [
    *[[("rows", "a")], [("rows", "b")], [("rows", "a"), ("rows", "b")]] * 3,
    [("file", "a")],
    [("file", "b"), ("rows", "a")],
    [("import", "a"), ("rows", "b")],
    [("rows", "a"), ("rows", "absent")],
]
WRITERS = 6
PAUSE_SECONDS = 0.03


@dataclass
class Entry:
    """A commit that adds its own number to `tables`, and has that as its message."""

    number: int
    tables: list
    keyed: bool
    outcome: str = "unknown"
    snapshot: int | None = None
    sent_at: float = math.inf
    answered_at: float = math.inf


class NotSent(Exception):
    pass


def post(server, path, document, headers=None):
    """On a connection of its own, since the server may die at any moment. None if no whole reply came."""
    with contextlib.closing(http.client.HTTPConnection(server.host, server.port, 60)) as connection:
        try:
            connection.connect()
        except ConnectionError as error:
            raise NotSent from error
        try:
            connection.request("POST", f"/v1/lakes/default/{path}", json.dumps(document).encode(), headers or {})
            response = connection.getresponse()
            # http.client takes a connection that ends among the headers for their end.
            is_framed = response.length is not None or response.chunked
            return Reply(response.status, response.headers, response.read()) if is_framed else None
        except (ConnectionError, http.client.HTTPException):
            return None


class Ledger:
    """`servers` are the replicas that writers may use; a test replaces them as it goes."""

    def __init__(self, lake, servers):
        self.lake, self.servers = lake, list(servers)
        self.entries, self.events = [], []
        self.answered = Counter()
        self._numbers = itertools.count(1)
        self._stopping = threading.Event()
        self._sending = defaultdict(threading.Event)
        self._writers = []
        self._lags = []
        self.servers[0].commit(*(create(table) for table in TABLES)).ok()

    @contextlib.contextmanager
    def writing(self):
        with ThreadPoolExecutor(WRITERS) as pool:
            self._writers = [pool.submit(self._write, random.Random(seed)) for seed in range(WRITERS)]
            try:
                yield
            finally:
                self._stopping.set()
        for writer in self._writers:
            writer.result()

    @contextlib.contextmanager
    def lagging(self):
        """What is acknowledged meanwhile may be lost, but only wholly."""
        lag = [time.monotonic(), math.inf]
        self._lags.append(lag)
        yield
        lag[1] = time.monotonic()

    def may_be_lost(self, entry):
        return any(entry.answered_at > start and entry.sent_at < end for start, end in self._lags)

    def wait_until(self, condition):
        """Fails early if a writer has."""
        eventually(lambda: [writer.result() for writer in self._writers if writer.done()] or condition())

    def await_service(self):
        """Returns once every replica has acknowledged another commit."""
        before = {server: self.answered[server] for server in self.servers}
        self.wait_until(lambda: all(self.answered[server] > count for server, count in before.items()))

    def await_commit_in_flight(self, server):
        sending = self._sending[server]
        sending.clear()
        assert sending.wait(60), "the writers have stopped"

    def counts(self):
        return Counter(entry.outcome for entry in self.entries) + Counter(self.events)

    def _write(self, chance):
        while not self._stopping.is_set():
            # Bursts make groups that follow closely, which Tarn sends without reading first.
            server = chance.choice(self.servers)
            for _ in range(chance.choice((1, 1, 4))):
                entry = self._commit(chance, server if server in self.servers else self.servers[0])
            if entry.outcome == "acknowledged" and chance.random() < 0.3:
                self._read_back(chance.choice(self.servers), entry)
            time.sleep(chance.uniform(0, 2 * PAUSE_SECONDS))

    def _operation(self, kind, table, number):
        if kind == "rows":
            return insert(table, [number])
        file = self.lake.write(number, [number])
        return append(table, file) if kind == "file" else import_files(table, file["path"])

    def _commit(self, chance, server):
        shape = chance.choice(SHAPES)
        entry = Entry(next(self._numbers), [table for _, table in shape], keyed=chance.random() < 0.5)
        body = {"message": str(entry.number), "operations": [self._operation(*part, entry.number) for part in shape]}
        self.entries.append(entry)
        entry.outcome = self._send(server, entry, body)
        if entry.outcome == "unknown" and entry.keyed:
            self.events.append("resent")
            eventually(lambda: self._resend(chance.choice(self.servers), entry, body))
        return entry

    def _resend(self, server, entry, body):
        """A 503 for a resend says nothing about the first attempt."""
        entry.outcome = self._send(server, entry, body)
        return entry.outcome in ("acknowledged", "refused")

    def _send(self, server, entry, body):
        self._sending[server].set()
        entry.sent_at = time.monotonic()
        try:
            reply = post(server, "commit", body, {"Idempotency-Key": str(entry.number)} if entry.keyed else {})
        except NotSent:
            return "unavailable"
        if reply is None:
            return "unknown"
        if reply.status == 503:
            return {"unavailable": "unavailable", "commit_unknown": "unknown"}[reply.json()["error"]["code"]]
        if "absent" in entry.tables:
            reply.error(404, "table_not_found")
            return "refused"
        entry.snapshot = reply.ok()["snapshot"]["id"]
        entry.answered_at = time.monotonic()
        self.answered[server] += 1
        if reply.headers["Idempotent-Replay"]:
            self.events.append("replayed")
        return "acknowledged"

    def _read_back(self, server, entry):
        scans = [{"table": table, "filter": f"x = {entry.number}"} for table in entry.tables]
        try:
            reply = post(server, "plan", {"scans": scans})
        except NotSent:
            return
        if reply is None or reply.status == 503 or self.may_be_lost(entry):
            return
        for scan in reply.ok()["scans"]:
            found = [Path(file["path"]).stem for file in scan["files"]] + [x for (x,) in scan["inlined"]["rows"]]
            assert found.count(str(entry.number)) == 1, f"{entry} is not in a later plan once"
        self.events.append("read back")

    def audit(self):
        """An unknown outcome may have gone either way, but wholly and once."""
        lake, landed = self.lake, defaultdict(list)
        snapshots = lake.duck("SELECT snapshot_id, commit_message FROM ducklake_snapshots($lake) ORDER BY 1")
        for snapshot, message in snapshots:
            if (message or "").isdigit():
                landed[message].append(snapshot)
        expected = {table: [] for table in TABLES}
        for entry in self.entries:
            found = landed.pop(str(entry.number), [])
            if entry.outcome == "acknowledged" and not found and self.may_be_lost(entry):
                entry.outcome = "lost"
            allowed = {"acknowledged": [entry.snapshot], "unknown": found[:1]}.get(entry.outcome, [])
            assert found == allowed, f"{entry} is in snapshots {found}"
            for table in entry.tables if found else []:
                expected[table].append(entry.number)
        assert not landed, "there are snapshots that no writer made"
        assert sum(after[0] != before[0] + 1 for before, after in itertools.pairwise(snapshots)) == len(self._lags)
        for table, numbers in expected.items():
            rows = lake.duck(f"SELECT x, rowid FROM {table}")
            assert sorted(x for x, _ in rows) == sorted(numbers), f"DuckDB reads other rows in {table}"
            assert len({row_id for _, row_id in rows}) == len(rows), f"row ids repeat in {table}"
            assert lake.duck(f"SELECT count(*) FROM {table}") == singles([len(numbers)])
            for server in self.servers:
                with Client(server.url) as client:
                    read = client.scan(table).to_arrow()["x"].to_pylist()
                assert sorted(read) == sorted(numbers), f"Tarn plans other rows in {table}"
