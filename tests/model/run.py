"""Runs several histories side by side on one lake, in rounds of one step each.

DuckDB is the expensive part, so the histories share what they can: its steps of one round are one transaction, and it
reads each version of a history at the end of the round, where one catalog load serves them all.
Tarn's jobs begin at seeded moments of a round, and have ended by its end.
"""

import contextlib
import copy
import random
import re
import sys
import traceback
from collections import Counter
from dataclasses import dataclass

import duckdb
import requests
from tarn import Client
from tarn.errors import SnapshotExpiredError

from tests.blackbox.support import Duck
from tests.harness import attach_statement
from tests.model import checks
from tests.model.history import History
from tests.model.iceberg_reader import IcebergReader
from tests.model.iceberg_steps import IcebergWriters
from tests.model.job_checks import JobMismatch
from tests.model.jobs import REWRITES, Jobs
from tests.model.site import SiteError
from tests.model.steps import DUCKDB, TARN, make_step, may_delete, only_appends

EXPIRY_SHARE = 0.08
MAINTENANCE_SHARE = 0.7
ICEBERG_SHARE = 0.25
ICEBERG_WRITES_SHARE = 0.35
# Enough to outlast a restart of the server.
RETRIES = 8
WRITES_AFTER = """
    SELECT snapshot_id FROM ducklake_snapshot_changes
    WHERE snapshot_id > %s
      AND (author = 'tarn' AND (commit_message IN ('flush', 'compaction') OR commit_message LIKE 'Repair %%'))
          IS NOT TRUE"""

DELETE_FILE_IN = """
    SELECT 1 FROM ducklake_delete_file f JOIN ducklake_table USING (table_id) JOIN ducklake_schema USING (schema_id)
    WHERE f.end_snapshot IS NULL AND schema_name = ANY (%s)"""


@dataclass(frozen=True)
class Outcome:
    """`failures` has a report for each seed that failed."""

    seeds: range
    failures: dict[int, str]
    counts: Counter


def run_histories(
    site,
    seeds,
    steps,
    every_snapshot=False,
    maintenance=MAINTENANCE_SHARE,
    iceberg=ICEBERG_SHARE,
    iceberg_writes=ICEBERG_WRITES_SHARE,
):
    """Without `every_snapshot`, a history is not read at all the snapshots that only other histories wrote.

    `maintenance` is the share of rounds that have jobs of Tarn's. `iceberg` is the share of tables that PyIceberg
    reads before each step, and of their listed snapshots that it reads before an expiry and at the end.
    `iceberg_writes` is the share of steps that Iceberg's clients make.
    """
    rng, name = random.Random(f"lake {seeds[0]}"), f"model{seeds[0]}"
    attach = attach_statement(site.database.url, None, name, data_inlining_row_limit=rng.choice([2, 3]))
    with (
        Client(site.url, retries=RETRIES) as client,
        site.database.connect() as catalog,
        Duck(attach, name) as duck,
        IcebergWriters(site, catalog, iceberg_writes) as writers,
    ):
        reader = IcebergReader(site, seeds[0], iceberg)
        shared = SharedLake(client, duck, attach, catalog, site.inbox, rng, every_snapshot, reader, writers)
        histories = shared.run(seeds, steps, Jobs(shared, site, catalog, seeds[0], maintenance))
    failures = {h.seed: "\n".join([*h.log, h.failure]) for h in histories if h.failure}
    return Outcome(seeds, failures, sum((history.counts for history in histories), shared.counts))


class SharedLake:
    def __init__(self, client, duck, attach, catalog, inbox, rng, every_snapshot, iceberg, iceberg_writers):
        self.client, self.duck, self.inbox = client, duck, inbox
        self.counts = Counter()
        self._catalog, self._rng, self._every_snapshot = catalog, rng, every_snapshot
        self._attach, self._iceberg, self._iceberg_writers = attach, iceberg, iceberg_writers
        self._round_ends = set()
        self._histories = []
        self._jobs = None
        self._written = 0

    def snapshots(self):
        return [row[0] for row in self._catalog.execute("SELECT snapshot_id FROM ducklake_snapshot ORDER BY 1")]

    def committed_tables(self):
        """The names of the tables as each history last committed them."""
        settled = [history for history in self._living() if history.versions]
        return [table.sql_name for history in settled for table in history.versions[-1].state.tables.values()]

    def note(self, line):
        for history in self._living():
            history.log.append(line)

    def run(self, seeds, steps, jobs):
        self._histories, self._jobs = [History(seed, self) for seed in seeds], jobs
        try:
            for step in range(steps):
                self._run_round(has_jobs=step > 0)
                if step and self._rng.random() < EXPIRY_SHARE:
                    self._check_feeds()
                    self._expire()
            self._check_feeds()
            self._check_past()
            jobs.run_check()
        except (JobMismatch, SiteError) as mismatch:
            self._blame(mismatch)
        return self._histories

    def _blame(self, mismatch):
        """A job's fault ends the lake. The histories whose schemas it names report it, or else the first."""
        living = self._living()
        named = [history for history in living if re.search(rf"\b{history.schema}b?\b", str(mismatch))]
        for history in living:
            if history in (named or living[:1]):
                history.failure = f"MISMATCH in {mismatch}"
            else:
                history.log, history.failure = [], "a job of its lake failed"

    def _living(self):
        return [history for history in self._histories if history.failure is None]

    def finish_job(self):
        self._jobs.finish()

    def overtake(self, history, table):
        self._jobs.overtake(table.sql_name, history.rng)

    def writes_after(self, snapshot):
        """The later snapshots that no job or repair made."""
        return [row[0] for row in self._catalog.execute(WRITES_AFTER, [snapshot])]

    def last_write(self):
        """A job may have committed since."""
        self._written = max([self._written, *self.writes_after(self._written)])
        return self._written

    def _run_round(self, has_jobs):
        together, steps = [], len(self._histories)
        if has_jobs:
            self._jobs.plan_round(steps)
        for moment, history in enumerate(self._histories):
            self._jobs.reach(moment)
            if history.failure is None:
                with _failing(history):
                    self._read_beside_job(history)
                    together += [history] * self._step(history)
        self._jobs.reach(steps)
        try:
            self._commit_in_duckdb(together, before_commit=lambda: self._jobs.reach(steps + 1))
        except duckdb.Error as error:
            if isinstance(error, duckdb.InternalException | duckdb.FatalException):
                raise
            self._note_duckdb_refusal(error)
            for history in together:
                with _failing(history):
                    self._despite_job(self._commit_in_duckdb, [history])
        self._jobs.reach(steps + 1)
        self._jobs.finish()
        self._round_ends |= {self.last_write(), self.snapshots()[-1]}
        for history in self._living():
            with _failing(history):
                checks.check_client_rows(history, history.state)

    def _read_beside_job(self, history):
        """PyIceberg does not try again when the server is killed."""
        try:
            self._iceberg.check_current(history)
        except requests.RequestException:
            if self._jobs.under_way is None:
                raise
            self._jobs.finish()
            self._iceberg.check_current(history)

    def _step(self, history):
        """Returns whether the step still waits for DuckDB's shared transaction."""
        if self._iceberg_writers.take_step(history, self._jobs):
            return False
        try:
            shares = make_step(history)
        except SnapshotExpiredError as error:
            if self._jobs.under_way != "expire" or only_appends(history):
                raise
            history.log.append(f"        -- refused: {error}")
            history.counts["lost to a job", TARN] += 1
            history.state = copy.deepcopy(history.versions[-1].state)
            return False
        if not history.by_tarn:
            if shares:
                return True
            try:
                self._despite_job(self._maintain, ";".join(history.statements))
            except duckdb.TransactionException as error:
                # DuckDB's rewrite looks for the newest columns in every inlined table, also without Tarn.
                if "inlined-data aggregates" not in str(error):
                    raise
                self._note_duckdb_refusal(error)
                return False
        history.record(self.last_write(), only_appends(history))
        return False

    def _despite_job(self, action, *arguments):
        """DuckDB may lose a race with a job, and must then succeed once the job has ended."""
        try:
            action(*arguments)
        except duckdb.Error as error:
            # Its flush reports a lost race as a plain error.
            has_lost = isinstance(error, duckdb.TransactionException) or "could not serialize access" in str(error)
            if not has_lost or self._jobs.under_way not in REWRITES:
                raise
            self._note_duckdb_refusal(error)
            self._jobs.finish()
            action(*arguments)

    def _note_duckdb_refusal(self, error):
        self.note(f"        -- DuckDB starts again after {error!r:.400}")
        self.counts["started again", DUCKDB] += 1

    def _commit_in_duckdb(self, histories, before_commit=lambda: None):
        with self._retrying_if(not any(map(self._may_replace_delete_file, histories))), self._duckdb_transaction():
            for history in histories:
                self.duck(";".join(history.statements))
            before_commit()
        # After any commit Tarn has mended ducklake_schema_versions, which otherwise takes up to a second.
        self.client.create_schema("main", if_not_exists=True)
        written = self.last_write()
        for history in histories:
            history.record(written, only_appends(history))

    def _may_replace_delete_file(self, history):
        """DuckDB alone dates such deletes by its first attempt at the commit, so a retry takes rows from the past:

        DELETE FROM t WHERE k < 5; BEGIN; DELETE FROM t WHERE k > 14; (another client's commit); COMMIT
        """
        return may_delete(history) and self._catalog.execute(DELETE_FILE_IN, [history.state.schemas]).fetchone()

    @contextlib.contextmanager
    def _retrying_if(self, may_retry):
        if not may_retry:
            self.duck("SET ducklake_max_retry_count = 0")
        try:
            yield
        finally:
            with contextlib.suppress(duckdb.FatalException):
                self.duck("RESET ducklake_max_retry_count")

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
        That happens also if it is refused, and its second attempt finds nothing to do.
        """
        query = "SELECT table_name FROM ducklake_inlined_data_tables"
        before = set(self._catalog.execute(query))
        # A flush that DuckDB retries leaves its inlined deletes beside their delete file.
        with self._retrying_if("ducklake_flush_inlined_data" not in statement):
            self.duck(statement)
        if before - set(self._catalog.execute(query)) or "flush" not in statement:
            name = self.duck.name
            self.duck(f"USE memory; DETACH {name}; {self._attach}; USE {name}")

    def _expire(self):
        """Takes the oldest snapshots, or makes holes, and then removes the files that nothing needs."""
        old = self.snapshots()[:-1]
        count = self._rng.randint(1, len(old))
        versions = old[:count] if self._rng.random() < 0.5 else sorted(self._rng.sample(old, count))
        self.counts["expire and clean up", DUCKDB] += 1
        self.note(f"duckdb: expire {versions} and clean up")
        self._maintain(f"CALL ducklake_expire_snapshots($lake, versions => {versions})")
        self._iceberg.expired_by_duckdb.update(versions)
        self.duck("CALL ducklake_cleanup_old_files($lake, cleanup_all => true)")

    def check_before_expiry(self):
        """What earlier jobs did to the snapshots that are about to go would otherwise never be seen."""
        retained = self.snapshots()
        for history in self._living():
            with _failing(history):
                for state, span in history.spans(retained):
                    checks.check_client_rows(history, state, snapshot=span[0])
                self._iceberg.check_listed(history)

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
                self._iceberg.check_listed(history)
        for history in self._living():
            with _failing(history), self._duckdb_transaction():
                for state, span in history.spans(retained):
                    shared = [snapshot for snapshot in span if snapshot in self._round_ends] or span
                    for snapshot in span if self._every_snapshot else sorted({shared[0], shared[-1]}):
                        checks.check_duckdb_rows(history, state, snapshot)
                checks.check_duckdb_views_and_macros(history)


@contextlib.contextmanager
def _failing(history):
    """Whatever goes wrong, but for a job, ends this history alone."""
    try:
        yield
    except (JobMismatch, SiteError):
        raise
    except checks.Mismatch as mismatch:
        history.failure = f"MISMATCH in {mismatch}"
    except Exception as error:
        history.failure = f"{''.join(traceback.format_tb(error.__traceback__)[-2:])}ERROR {error!r:.1000}"
        if isinstance(error, duckdb.InternalException):  # the process may not live to report it
            print(f"seed {history.seed}", *history.log, history.failure, sep="\n", file=sys.stderr)
