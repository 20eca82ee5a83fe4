"""Runs several histories side by side on one lake, in rounds of one step each.

DuckDB is the expensive part, so the histories share what they can: its steps of one round are one transaction, and it
reads each version of a history at the end of the round, where one catalog load serves them all.
"""

import contextlib
import random
import sys
import tempfile
import traceback
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import duckdb
from tarn import Client

from tests.blackbox.support import Duck, Lake
from tests.harness import Database, attach_statement
from tests.model import checks
from tests.model.history import History
from tests.model.steps import DUCKDB, make_step

EXPIRY_SHARE = 0.08


@dataclass(frozen=True)
class Outcome:
    """`failures` has a report for each seed that failed."""

    seeds: range
    failures: dict[int, str]
    counts: Counter


@dataclass(frozen=True)
class Site:
    """An empty lake that a server is serving."""

    url: str
    database: Database
    inbox: Path


@contextlib.contextmanager
def new_site(postgres):
    with tempfile.TemporaryDirectory(prefix="tarn-model-") as folder, Lake(postgres, Path(folder).resolve()) as lake:
        yield Site(lake.tarn.url, lake.database, lake.inbox)


def run_histories(site, seeds, steps, every_snapshot=False):
    """Without `every_snapshot`, a history is not read at all the snapshots that only other histories wrote."""
    rng, name = random.Random(f"lake {seeds[0]}"), f"model{seeds[0]}"
    attach = attach_statement(site.database.url, None, name, data_inlining_row_limit=rng.choice([2, 3]))
    with Client(site.url) as client, site.database.connect() as catalog, Duck(attach, name) as duck:
        shared = SharedLake(client, duck, attach, catalog, site.inbox, rng, every_snapshot)
        histories = shared.run(seeds, steps)
    failures = {h.seed: "\n".join([*h.log, h.failure]) for h in histories if h.failure}
    return Outcome(seeds, failures, sum((history.counts for history in histories), shared.counts))


class SharedLake:
    def __init__(self, client, duck, attach, catalog, inbox, rng, every_snapshot):
        self.client, self.duck, self.inbox = client, duck, inbox
        self.counts = Counter()
        self._catalog, self._rng, self._every_snapshot = catalog, rng, every_snapshot
        self._attach = attach
        self._round_ends = set()
        self._histories = []

    def snapshots(self):
        return [row[0] for row in self._catalog.execute("SELECT snapshot_id FROM ducklake_snapshot ORDER BY 1")]

    def run(self, seeds, steps):
        self._histories = [History(seed, self) for seed in seeds]
        for step in range(steps):
            self._run_round()
            if step and self._rng.random() < EXPIRY_SHARE:
                self._check_feeds()
                self._expire()
        self._check_feeds()
        self._check_past()
        return self._histories

    def _living(self):
        return [history for history in self._histories if history.failure is None]

    def _run_round(self):
        together = []
        for history in self._living():
            with _failing(history):
                shares = make_step(history)
                if history.by_tarn:
                    history.record(self.snapshots()[-1])
                elif shares:
                    together.append(history)
                else:
                    self._maintain(";".join(history.statements))
                    history.record(self.snapshots()[-1])
        try:
            self._commit_in_duckdb(together)
        except duckdb.Error as error:
            if isinstance(error, duckdb.InternalException | duckdb.FatalException):
                raise
            for history in together:
                with _failing(history):
                    self._commit_in_duckdb([history])
        self._round_ends.add(self.snapshots()[-1])
        for history in self._living():
            with _failing(history):
                checks.check_client_rows(history, history.state)

    def _commit_in_duckdb(self, histories):
        with self._duckdb_transaction():
            for history in histories:
                self.duck(";".join(history.statements))
        # After any commit Tarn has mended ducklake_schema_versions, which otherwise takes up to a second.
        self.client.create_schema("main", if_not_exists=True)
        head = self.snapshots()[-1]
        for history in histories:
            history.record(head)

    @contextlib.contextmanager
    def _duckdb_transaction(self):
        self.duck("BEGIN")
        try:
            yield
        except BaseException:
            with contextlib.suppress(duckdb.FatalException):
                self.duck("ROLLBACK")
            raise
        self.duck("COMMIT")

    def _maintain(self, statement):
        """Until it is reattached, DuckDB can crash on its own caches.

        They list the inlined tables that it has dropped, and a merge or rewrite files a catalog under a wrong version.
        """
        query = "SELECT table_name FROM ducklake_inlined_data_tables"
        before, head = set(self._catalog.execute(query)), self.snapshots()[-1]
        self.duck(statement)
        if before - set(self._catalog.execute(query)) or ("flush" not in statement and self.snapshots()[-1] > head):
            name = self.duck.name
            self.duck(f"USE memory; DETACH {name}; {self._attach}; USE {name}")

    def _expire(self):
        """Takes the oldest snapshots, or makes holes, and then removes the files that nothing needs."""
        old = self.snapshots()[:-1]
        count = self._rng.randint(1, len(old))
        versions = old[:count] if self._rng.random() < 0.5 else sorted(self._rng.sample(old, count))
        self.counts["expire and clean up", DUCKDB] += 1
        for history in self._living():
            history.log.append(f"duckdb: expire {versions} and clean up")
        self._maintain(f"CALL ducklake_expire_snapshots($lake, versions => {versions})")
        self.duck("CALL ducklake_cleanup_old_files($lake, cleanup_all => true)")

    def _check_feeds(self):
        retained = self.snapshots()
        unbroken = [snapshot for back, snapshot in enumerate(reversed(retained)) if snapshot == retained[-1] - back]
        for history in self._living():
            with _failing(history):
                checks.check_feed(history, unbroken[::-1])

    def _check_past(self):
        retained = self.snapshots()
        for history in self._living():
            with _failing(history):
                for state, span in history.spans(retained):
                    checks.check_definitions(history, state, span[0])
                    for snapshot in span if self._every_snapshot else sorted({span[0], span[-1]}):
                        checks.check_client_rows(history, state, snapshot=snapshot)
                checks.check_unversioned(history, retained)
        for history in self._living():
            with _failing(history), self._duckdb_transaction():
                for state, span in history.spans(retained):
                    shared = [snapshot for snapshot in span if snapshot in self._round_ends] or span
                    for snapshot in span if self._every_snapshot else shared[:1]:
                        checks.check_duckdb_rows(history, state, snapshot)
                checks.check_duckdb_views_and_macros(history)


@contextlib.contextmanager
def _failing(history):
    """Whatever goes wrong ends this history alone."""
    try:
        yield
    except checks.Mismatch as mismatch:
        history.failure = f"MISMATCH in {mismatch}"
    except Exception as error:
        history.failure = f"{''.join(traceback.format_tb(error.__traceback__)[-2:])}ERROR {error!r:.1000}"
        if isinstance(error, duckdb.InternalException):  # the process may not live to report it
            print(f"seed {history.seed}", *history.log, history.failure, sep="\n", file=sys.stderr)
