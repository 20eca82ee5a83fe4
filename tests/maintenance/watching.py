"""What a job must leave as it was, and ways to watch or hold one."""

import contextlib
import shlex
from pathlib import Path

from tests.blackbox.support import append, eventually, ordered
from tests.harness import tarn_binary


def snapshots_with(lake, table):
    query = """SELECT snapshot_id FROM ducklake_snapshot JOIN ducklake_table
               ON snapshot_id >= begin_snapshot AND (end_snapshot IS NULL OR snapshot_id < end_snapshot)
               WHERE table_name = %s ORDER BY 1"""
    return [snapshot for (snapshot,) in lake.sql(query, [table])]


def reading(lake, duck, table, snapshot):
    """DuckDB's rows with their ids, its count from the catalog alone, and the rows of Tarn's plan."""
    source = f"{table} AT (VERSION => {snapshot})"
    return (
        ordered(duck(f"SELECT rowid, COLUMNS(*)::VARCHAR FROM {source}")),
        duck(f"SELECT count(*) FROM {source}"),
        repr(lake.read(table, snapshot=snapshot)),
    )


@contextlib.contextmanager
def history_kept(lake, table):
    """Every snapshot that is still there afterwards reads as before, and `check` finds nothing."""
    before = {snapshot: reading(lake, lake.duck, table, snapshot) for snapshot in snapshots_with(lake, table)}
    newest = max(before)
    yield
    # DuckDB caches where a table's rows are.
    duck = lake.attach()
    for snapshot in snapshots_with(lake, table):
        assert reading(lake, duck, table, snapshot) == before[min(snapshot, newest)], f"at snapshot {snapshot}"
    assert lake.job("check", table)["findings"] == []


def add_files(lake, table, *batches):
    """One commit and one file for each batch of values."""
    for values in batches:
        lake.tarn.commit(append(table, lake.write(f"main/{table}/{lake.head()}", values))).ok()


def stored_files(lake):
    return {path for path in Path(lake.data_path).rglob("*") if path.is_file() and path.name != ".tarn-owner"}


def inlined_count(lake, table):
    """Rows and deletes, of any snapshot."""
    pattern = f"^ducklake_inlined_(data_{lake.table_id(table)}_\\d+|delete_{lake.table_id(table)})$"
    names = lake.sql("SELECT relname FROM pg_class WHERE relkind = 'r' AND relname ~ %s", [pattern])
    return sum(lake.sql(f"SELECT count(*) FROM {name}")[0][0] for (name,) in names)


def start(lake, kind, table=None, **members):
    reply = lake.tarn.post("jobs", {"type": kind, "table": table, **members})
    assert reply.status == 202, reply.body
    return reply.json()["id"]


def await_end(server, job_id):
    eventually(lambda: server.get(f"jobs/{job_id}").ok()["finished_at"] is not None)
    return server.get(f"jobs/{job_id}").ok()


def expire_and_clean_up(lake):
    """Returns the two results."""
    return lake.job("expire", older_than="0s"), lake.job("cleanup", older_than="0s")


def leave_flush_to_duckdb(lake, table):
    """Gives the table a sort order that only the DuckDB program can evaluate."""
    lake.attach()(f"ALTER TABLE {table} SET SORTED BY (x + 0)")


class Gate:
    """A `duckdb` program that notes each start, and waits for the gate to open before it runs the real one."""

    def __init__(self, folder):
        self._open, self._starts, program = folder / "open", folder / "starts", folder / "gated-duckdb"
        self.work = folder / "work"
        self.work.mkdir()
        self._starts.touch()
        program.write_text(f"""#!/bin/sh
            echo $$ >>{shlex.quote(str(self._starts))}
            until [ -e {shlex.quote(str(self._open))} ]; do /bin/sleep 0.02; done
            exec {shlex.quote(str(tarn_binary().with_name("duckdb")))} "$@"\n""")
        program.chmod(0o755)
        self.flags = ("--duckdb", program, "--work-dir", self.work)

    @property
    def children(self):
        return [int(line) for line in self._starts.read_text().split()]

    def await_child(self, count=1):
        eventually(lambda: len(self.children) >= count)

    await_task = await_child

    def open(self):
        self._open.touch()


class LeaseGate:
    """Holds each task at its lease, when it is planned and not yet written, so it needs no child process."""

    LOCK = 7_000_007

    def __init__(self, lake):
        lake.tarn.get("jobs").ok()  # Tarn's own tables exist once it serves the lake.
        self._lake, self._holder = lake, lake.database.connect()
        self._holder.execute(f"""
            SELECT pg_advisory_lock({self.LOCK});
            CREATE FUNCTION await_gate() RETURNS trigger LANGUAGE plpgsql AS
                'BEGIN PERFORM pg_advisory_xact_lock_shared({self.LOCK}); RETURN NEW; END';
            CREATE TRIGGER gate BEFORE INSERT ON tarn_task FOR EACH ROW EXECUTE FUNCTION await_gate()""")

    def await_task(self):
        query = """SELECT 1 FROM pg_locks JOIN pg_database ON database = oid
                   WHERE datname = current_database() AND locktype = 'advisory' AND objid = %s AND NOT granted"""
        eventually(lambda: self._lake.sql(query, [self.LOCK]))

    def open(self):
        self._holder.close()
