"""Steps that Iceberg's clients make, and the judgement of their outcomes: only the model may excuse a refusal."""

import contextlib
import copy
import logging
import warnings
from collections import Counter
from functools import cached_property

import duckdb
import requests

from tests.iceberg.failures import is_bad_request, is_conflict, is_disconnection
from tests.iceberg.reading import MODES, catalog_of
from tests.iceberg.writing import IcebergDuck
from tests.model import duckdb_iceberg_operations as by_duckdb
from tests.model import pyiceberg_operations as by_pyiceberg
from tests.model.checks import Mismatch, expect
from tests.model.iceberg_commit import PlannedCommit, unwritable_columns
from tests.model.jobs import REWRITES
from tests.model.steps import DUCKDB_ICEBERG, PYICEBERG

WEIGHTS = {
    (PYICEBERG, by_pyiceberg.append): 8,
    (PYICEBERG, by_pyiceberg.delete): 12,
    (PYICEBERG, by_pyiceberg.overwrite): 2,
    (PYICEBERG, by_pyiceberg.overwrite_some): 4,
    (PYICEBERG, by_pyiceberg.add_column): 2,
    (PYICEBERG, by_pyiceberg.add_column_and_append): 2,
    (PYICEBERG, by_pyiceberg.add_field): 3,
    (PYICEBERG, by_pyiceberg.drop_column): 3,
    (PYICEBERG, by_pyiceberg.rename_column): 2,
    (PYICEBERG, by_pyiceberg.widen_column): 3,
    (PYICEBERG, by_pyiceberg.set_partitioning): 4,
    (PYICEBERG, by_pyiceberg.create_table): 3,
    (DUCKDB_ICEBERG, by_duckdb.append): 5,
    (DUCKDB_ICEBERG, by_duckdb.delete): 14,
    (DUCKDB_ICEBERG, by_duckdb.update): 10,
    (DUCKDB_ICEBERG, by_duckdb.append_and_delete): 4,
}


class IcebergWriters:
    """A `share` of 0 draws nothing from a history's generator, so its seed then gives the history without them."""

    def __init__(self, site, catalog, share):
        self._site, self._share = site, share
        self._cleanup = contextlib.ExitStack()
        self.lake_catalog = catalog
        self.catalogs = {mode: catalog_of(site, mode) for mode in MODES if share}
        logging.getLogger("pyiceberg").setLevel(logging.ERROR)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with contextlib.suppress(duckdb.FatalException):
            self._cleanup.close()

    @cached_property
    def duck(self):
        duck = self._cleanup.enter_context(IcebergDuck(self._site))
        # It cannot sort what it writes, and neither format demands that.
        duck("SET SESSION unsafe_iceberg_ignore_sort_order = true")
        return duck

    def take_step(self, history, jobs):
        """Returns False, having done nothing, if the step is for the lake's own writers."""
        if not (self._share and history.state.tables and history.rng.random() < self._share):
            return False
        history.by_tarn = False
        before = history.lake.last_write()
        try:
            author, kind, commit = self._choose(history)
        except requests.RequestException:
            if not jobs.kills_server:
                raise
            history.state = copy.deepcopy(history.versions[-1].state)
            return False
        outcome = _send(history, commit, jobs, before)
        history.log.append(f"        -- {outcome or 'landed'}")
        expect("snapshots of that Iceberg commit", len(history.lake.writes_after(before)), 0 if outcome else 1)
        if outcome:
            history.counts[f"Iceberg write {outcome}", author] += 1
            history.state = copy.deepcopy(history.versions[-1].state)
        else:
            history.counts += Counter((name, author) for name in (kind, *(f"deleted from {x}" for x in commit.hits)))
            history.record(history.lake.last_write())
        return True

    def _choose(self, history):
        while True:
            ((author, plan),) = history.rng.choices(list(WEIGHTS), list(WEIGHTS.values()))
            table = history.rng.choice(list(history.state.tables.values()))
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Delete operation did not match any records")
                if isinstance(commit := plan(self, history, table), PlannedCommit):
                    table.writes += 1
                    return author, plan.__name__, commit


def _send(history, commit, jobs, before):
    """Returns why the commit has not landed, or None if it has. An unwritable column may pass if it has only NULL."""
    unwritable = unwritable_columns(commit.table.columns) if commit.adds_rows else []
    try:
        commit.send()
    except Exception as error:
        history.log.append(f"        -- {error!r:.600}")
        if jobs.kills_server and is_disconnection(error):
            jobs.finish()
            if not history.lake.writes_after(before):
                return "lost to a kill"
        elif jobs.under_way in REWRITES and is_conflict(error):
            return "lost to a job"
        elif is_bad_request(error) and any(column.type in str(error) for column in unwritable):
            return "refused for a type"
        elif by_duckdb.is_own_fault(commit.table, error):
            return "stopped by the client's fault"
        else:
            raise
    if any(row.get(column.id) is not None for column in unwritable for row in _new_rows(history, commit.table)):
        raise Mismatch(f"an Iceberg commit that wrote {unwritable}, and was not refused")
    return None


def _new_rows(history, table):
    old = history.versions[-1].state.tables[table.id]
    return [row for key, row in table.rows.items() if key not in old.rows or old.identity(key) != table.identity(key)]
