"""A lake under test, and short spellings of common requests."""

import contextlib
import itertools
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from tarn import Client

from tests.harness import Server, attach_statement, duckdb_connect, run_tarn, sql_literal

CATALOG_NUMBERS = itertools.count(1)
# Checking the extensions' signatures takes about a second, so all lakes attach to one instance.
shared_duckdb = cache(duckdb_connect)


def duckdb_cursor():
    """An internal error disables an instance for good, which must not fail the tests of other lakes."""
    try:
        return shared_duckdb().cursor().execute("SELECT 1")
    except duckdb.FatalException:
        shared_duckdb.cache_clear()
        return shared_duckdb().cursor()


class Lake:
    """An empty database and a folder. Whichever of `tarn` and `duck` is used first creates the lake."""

    def __init__(self, postgres, folder, **database_options):
        self.database = postgres.create_database(**database_options)
        self.sql = self.database.sql
        self.folder = folder
        self.data_path = f"{folder}/data/"
        self.inbox = folder / "inbox"
        self.inbox.mkdir()
        self._server = None
        self._cleanup = contextlib.ExitStack()
        self._cleanup.callback(postgres.drop_database, self.database)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def replica(self, *flags, database=None, **options):
        """One more server, which may register files from `inbox`, and schedules no jobs unless told to."""
        url = (database or self.database).url
        flags = flags if "--maintenance" in flags else ("--maintenance", "off", *flags)
        server = Server("--database", url, "--data-path", self.data_path, "--allow-path", self.inbox, *flags, **options)
        return self._cleanup.enter_context(server)

    def serve(self, *flags, **options):
        """Starts the server that `tarn` stands for from now on."""
        self._server = self.replica(*flags, **options)
        return self._server

    @property
    def tarn(self):
        return self._server or self.serve()

    def command(self, *arguments):
        """Runs a command such as `token list` on this lake."""
        return run_tarn(*arguments, "--database", self.database.url, "--data-path", self.data_path)

    def serve_guarded(self, *flags):
        """Like `serve`, with authentication. `tarn` then calls as an admin of the lake, whose token is `secret`."""
        self.secret = self.command("token", "create", "root", "--grant", "admin").stdout.strip()
        self._server = self.replica("--auth", *flags).using(self.secret)
        return self._server

    def token(self, *grants, name=None, **members):
        """A new token's secret. A grant is `LEVEL`, `LEVEL table NAME` or `LEVEL schema NAME`."""
        words = [["level", *grant.split(maxsplit=2)] for grant in grants]
        listed = [dict(zip(pairs[::2], pairs[1::2], strict=True)) for pairs in words]
        name = name or f"token{next(CATALOG_NUMBERS)}"
        return self.tarn.post("tokens", {"name": name, "grants": listed, **members}).ok()["token"]

    def caller(self, *grants, **members):
        return self.tarn.using(self.token(*grants, **members))

    def attach(self, **options):
        """One more DuckDB client, with caches of its own."""
        name = f"lake{next(CATALOG_NUMBERS)}"
        statement = attach_statement(self.database.url, self.data_path, name, **options)
        return self._cleanup.enter_context(Duck(statement, name))

    @cached_property
    def duck(self):
        return self.attach()

    def job(self, kind, table=None, state="done", **members):
        """The result of a job that must end in this state."""
        job = self.tarn.post("jobs", {"type": kind, "table": table, "wait": True, **members}).ok()
        assert job["state"] == state, job["error"]
        return job["result"]

    def head(self):
        return self.sql("SELECT max(snapshot_id) FROM ducklake_snapshot")[0][0]

    def table_id(self, name):
        return self.sql("SELECT max(table_id) FROM ducklake_table WHERE table_name = %s", [name])[0][0]

    def contents(self):
        """Every row of every table in the database, but for those that Tarn may add after DuckDB at any moment.

        Those are the schema versions of inlined tables, whose own rows are compared. Look-ups of keys are left out too.
        """
        return self.sql("""
            SELECT table_schema, table_name,
                   query_to_xml(format('SELECT t::text FROM %I.%I t %s ORDER BY 1', table_schema, table_name,
                                       CASE table_name WHEN 'ducklake_schema_versions' THEN format(
                                           'WHERE (table_id, schema_version) NOT IN (SELECT table_id, schema_version'
                                           ' FROM %I.ducklake_inlined_data_tables)', table_schema) END),
                                true, false, '')::text
            FROM information_schema.tables
            WHERE table_schema NOT IN ('pg_catalog', 'information_schema') AND table_name <> 'tarn_key_miss'
            ORDER BY 1, 2""")

    @contextlib.contextmanager
    def unchanged(self):
        before = self.contents()
        yield
        assert self.contents() == before

    @contextlib.contextmanager
    def unchanged_but_for_jobs(self):
        def rows():
            return [table for table in self.contents() if table[1] != "tarn_job" and "<row" in table[2]]

        before = rows()
        yield
        assert rows() == before

    def changes(self, table, after_snapshot):
        rows = Client(self.tarn.url).changes(table, after_snapshot=after_snapshot).to_arrow().to_pylist()
        return ordered(tuple(row.values()) for row in rows)

    def scan(self, table, filter=None, snapshot=None, **members):
        """The one scan of a plan."""
        scan = {"table": table, **members} | ({} if filter is None else {"filter": filter})
        at = {} if snapshot is None else {"snapshot": snapshot}
        return self.tarn.plan(scan, **at).ok()["scans"][0]

    def planned(self, table, filter=None, **members):
        """The planned files' names, without folder or extension."""
        return sorted(Path(file["path"]).stem for file in self.scan(table, filter, **members)["files"])

    def read(self, table, **options):
        """The rows that a reader gets from Tarn's plan alone."""
        rows = Client(self.tarn.url).scan(table, **options).to_arrow().to_pylist()
        return ordered(tuple(row.values()) for row in rows)

    def copy(self, name, query, options="FORMAT parquet"):
        """Has DuckDB write a Parquet file into `inbox`, by default without field ids."""
        path = self.inbox / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with duckdb_cursor() as cursor:
            cursor.execute(f"COPY ({query}) TO {sql_literal(path)} ({options})")
        return str(path)

    def write(self, name, values, *, bounds=True):
        """Writes a file for a table whose one column is `x int64`, and describes it for append_files."""
        values = list(values)
        path = Path(self.data_path, f"{name}.parquet")
        path.parent.mkdir(parents=True, exist_ok=True)
        schema = pa.schema([pa.field("x", pa.int64(), metadata={"PARQUET:field_id": "1"})])
        pq.write_table(pa.table([values], schema=schema), path)
        stats = {"x": {"min": min(values), "max": max(values), "null_count": 0, "value_count": len(values)}}
        return describe(path) | ({"stats": stats} if bounds else {})


class Duck:
    """A DuckDB connection whose default database is the lake that `attach` opens as `name`."""

    def __init__(self, attach, name):
        self.connection, self.name = duckdb_cursor(), name
        self.connection.execute(attach).execute(f"USE {name}")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.connection.close()
        with duckdb_cursor() as cursor:
            cursor.execute(f"DETACH DATABASE IF EXISTS {self.name}")

    def __call__(self, statements):
        """Returns the rows of the last statement. `$lake` stands for the lake's name as a string."""
        return self.connection.execute(statements.replace("$lake", sql_literal(self.name))).fetchall()

    def rows(self, table, snapshot=None):
        at = "" if snapshot is None else f" AT (VERSION => {snapshot})"
        return ordered(self(f"FROM {table}{at}"))


def ordered(rows):
    return sorted(rows, key=repr)


def singles(values):
    """The rows of a table with one column."""
    return ordered((value,) for value in values)


def describe(path):
    metadata = pq.read_metadata(path)
    return {
        "path": str(path),
        "record_count": metadata.num_rows,
        "file_size_bytes": Path(path).stat().st_size,
        "footer_size": metadata.serialized_size,
    }


def imaginary(name, low=None, high=None, **members):
    """An append_files entry for a file that nobody will open."""
    stats = {} if low is None else {"stats": {"x": {"min": low, "max": high, "null_count": 0, "value_count": 10}}}
    return {"path": f"{name}.parquet", "record_count": 10, "file_size_bytes": 700, "footer_size": 200} | stats | members


def create(table, columns=None, **members):
    """`columns` maps names to types; the default is `x int64`."""
    listed = [{"name": name, "type": kind} for name, kind in (columns or {"x": "int64"}).items()]
    return {"op": "create_table", "table": table, "columns": listed, **members}


def insert(table, *rows):
    return {"op": "insert_rows", "table": table, "rows": rows}


def append(table, *files):
    return {"op": "append_files", "table": table, "files": files}


def import_files(table, *paths, **switches):
    return {"op": "import_files", "table": table, "paths": [str(path) for path in paths], **switches}


def together(function, items):
    """Calls `function` on each item in a thread of its own, and returns the results in order."""
    items = list(items)
    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(function, items))


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)


def await_blocked_writer(lake):
    """Returns once some connection waits for a transaction that holds the next snapshot id."""
    query = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'"
    eventually(lambda: lake.sql(query))


@contextlib.contextmanager
def concurrent_commit(lake, schema="public"):
    """Holds the next snapshot id as an outside writer does, and commits that snapshot on leaving."""
    with lake.database.connect(autocommit=False) as connection:
        connection.execute(f"SET search_path = {schema}")
        connection.execute("""
            WITH next AS (
                INSERT INTO ducklake_snapshot
                SELECT snapshot_id + 1, now(), schema_version, next_catalog_id, next_file_id
                FROM ducklake_snapshot ORDER BY snapshot_id DESC LIMIT 1
                RETURNING snapshot_id)
            INSERT INTO ducklake_snapshot_changes (snapshot_id) SELECT snapshot_id FROM next""")
        yield connection


def assert_bounds_hold(lake, table):
    """Holds the catalog's statistics of a table's top-level scalar columns against the rows in its files."""
    statistics = lake.sql(
        """SELECT f.path, c.column_name, s.min_value, s.max_value, s.null_count, s.value_count, s.contains_nan
           FROM ducklake_file_column_stats s
           JOIN ducklake_data_file f USING (data_file_id)
           JOIN ducklake_column c ON (c.table_id, c.column_id) = (s.table_id, s.column_id)
           WHERE s.table_id = %s AND c.parent_column IS NULL""",
        [lake.table_id(table)],
    )
    types = {name: kind for name, kind, *_ in lake.duck(f"DESCRIBE {table}")}
    for path, name, low, high, null_count, value_count, contains_nan in statistics:
        kind = types[name]
        nan = "isnan(x)" if kind in ("FLOAT", "DOUBLE") else "false"
        bound = "unhex(?::VARCHAR)" if kind == "BLOB" else f"?::VARCHAR::{kind}"
        outside, nulls, values, nans = lake.duck.connection.execute(
            f"""SELECT count(*) FILTER (NOT {nan} AND (x < {bound} OR x > {bound})),
                       count(*) - count(x), count(x), count(*) FILTER ({nan})
                FROM (SELECT "{name}"::{kind} AS x FROM read_parquet(?))""",
            [low, high, str(Path(lake.data_path, "main", table, path))],
        ).fetchone()
        where = f"{name} in {path}"
        assert outside == 0, f"{where} has values outside {low}..{high}"
        assert null_count in (None, nulls), where
        assert value_count in (None, values), where
        assert contains_nan is not False or nans == 0, where


def add_column_below_the_head(lake):
    """Makes and caches t (x). DuckDB then adds y under a snapshot id that expiry has freed, so the head stays."""
    lake.duck("CREATE TABLE t (x INT); CREATE TABLE other (x INT)")
    slow = lake.attach()
    slow("BEGIN; ALTER TABLE t ADD COLUMN y INT")
    lake.duck("INSERT INTO other VALUES (1); INSERT INTO other VALUES (2)")
    head = lake.head()
    lake.duck(f"CALL ducklake_expire_snapshots($lake, versions => [{head - 1}])")
    lake.scan("t")
    slow("COMMIT")
    assert lake.head() == head
