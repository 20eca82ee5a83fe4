"""The PostgreSQL cluster and its lakes. Tarn creates each lake, and SQL fills in the bulk of its catalog."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psycopg

from bench import model
from bench.model import COLUMNS, EVENTS, LAST_ROW, ONE_FILE, ROWS_PER_FILE, TEN_FILES, Table
from tests.harness import Database, Postgres, Server

Connection = psycopg.Connection[tuple[Any, ...]]

PEER_INDEX = (
    "CREATE INDEX peer_covering ON ducklake_file_column_stats (table_id, column_id)"
    " INCLUDE (data_file_id, min_value, max_value, value_count)"
)
# Only while lakes are filled. The server is restarted without these before anything is timed.
LOADING_SETTINGS = {
    "wal_level": "minimal",
    "max_wal_senders": "0",
    "max_wal_size": "16GB",
    "maintenance_work_mem": "1GB",
    "autovacuum": "off",
    "jit": "off",
}
LIVE_TABLE_SHARE = 10
SNAPSHOTS_PER_FILE = 10


@dataclass(frozen=True)
class Shape:
    """A lake with `main_table`, a table of one file, one of ten, one of a row, and further tables and snapshots.

    Without further tables, the snapshots are an old history of `main_table` in which most of its files have ended.
    """

    files: int = 10
    tables: int = 0
    snapshots: int = 0

    @property
    def name(self) -> str:
        return f"lake_{self.files}_{self.tables}_{self.snapshots}"

    @property
    def main_table(self) -> Table:
        return Table("main_table", self.files)


@dataclass(frozen=True)
class Lake:
    database: Database
    data_path: Path

    def serve(self, *arguments: str, scheduler: bool = False, binary: Path | None = None) -> Server:
        """The scheduler would rewrite the lakes that are being timed, and most of their files are only catalog rows."""
        scheduling = () if scheduler else ("--maintenance", "off")
        return Server(
            "--database", self.database.url, "--data-path", self.data_path, *scheduling, *arguments, binary=binary
        )

    def number(self, query: str, *parameters: object) -> int:
        return int(self.database.sql(query, parameters or None)[0][0])

    def table_id(self, name: str) -> int:
        return self.number("SELECT table_id FROM ducklake_table WHERE table_name = %s", name)

    def head(self) -> int:
        return self.number("SELECT max(snapshot_id) FROM ducklake_snapshot")

    def unused_number(self) -> int:
        """Above the number of every file and commit so far."""
        return self.number("SELECT snapshot_id + next_file_id FROM ducklake_snapshot ORDER BY snapshot_id DESC LIMIT 1")

    def live_files(self, table: str) -> int:
        query = "SELECT count(*) FROM ducklake_data_file WHERE table_id = %s AND end_snapshot IS NULL"
        return self.number(query, self.table_id(table))

    def inlined_tables(self, table: str) -> list[str]:
        query = "SELECT table_name FROM ducklake_inlined_data_tables WHERE table_id = %s"
        return [name for (name,) in self.database.sql(query, [self.table_id(table)])]

    def check_commits(self, after: int, acknowledged: int, table: str = EVENTS, others: int = 0, rows: int = 1) -> None:
        """Each acknowledged commit must be a snapshot and `rows` rows or files of `table`; `others` only a snapshot."""
        table_id = self.table_id(table)
        snapshots = self.number("SELECT count(*) FROM ducklake_snapshot WHERE snapshot_id > %s", after)
        sources = [*self.inlined_tables(table), f"(SELECT * FROM ducklake_data_file WHERE table_id = {table_id}) files"]
        written = sum(self.number(f"SELECT count(*) FROM {name} WHERE begin_snapshot > %s", after) for name in sources)
        if (snapshots - others, written) != (acknowledged, acknowledged * rows):
            raise RuntimeError(
                f"{acknowledged} commits were acknowledged, but the database has {snapshots - others} new snapshots"
                f" and {written} new rows and files"
            )


class Cluster:
    """A running PostgreSQL whose data, like the lakes' files, is kept in `folder`."""

    def __init__(self, postgres: Postgres, folder: Path) -> None:
        self.postgres = postgres
        self.folder = folder

    def lake(self, shape: Shape) -> Lake:
        return Lake(Database(shape.name, self.postgres.port), self.folder / "files" / shape.name)

    @contextmanager
    def fresh_lake(self) -> Iterator[Lake]:
        """A new lake with one table of one row, dropped afterwards so that its vacuuming falls on no later phase."""
        lake = self._create("fresh", self.folder / "files" / "fresh", [EVENTS])
        lake.database.sql(PEER_INDEX)
        try:
            yield lake
        finally:
            self.postgres.drop_database(lake.database)
            shutil.rmtree(lake.data_path)

    @contextmanager
    def database(self, name: str, options: str = "") -> Iterator[Database]:
        """A new database, dropped afterwards. `options` are those of CREATE DATABASE."""
        self.postgres.sql(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
        self.postgres.sql(f"CREATE DATABASE {name} {options}")
        self.postgres.sql("CHECKPOINT")
        database = Database(name, self.postgres.port)
        try:
            yield database
        finally:
            self.postgres.drop_database(database)

    @contextmanager
    def copied_lake(self, shape: Shape) -> Iterator[Lake]:
        """A copy of a prepared lake's catalog, for work that uses it up."""
        with self.database("copied", f"TEMPLATE {shape.name}") as database:
            yield Lake(database, self.lake(shape).data_path)

    @contextmanager
    def separate_lake(self, shape: Shape) -> Iterator[Lake]:
        """A copy of a prepared lake's catalog with an empty data path, for work that writes files."""
        with (
            self.database(f"separate_{shape.name}", f"TEMPLATE {shape.name} STRATEGY FILE_COPY") as database,
            tempfile.TemporaryDirectory(dir=self.folder) as folder,
        ):
            database.sql("UPDATE ducklake_metadata SET value = %s WHERE key = 'data_path'", [f"{folder}/"])
            yield Lake(database, Path(folder))

    def prepare(self, shape: Shape) -> None:
        if self.postgres.sql("SELECT 1 FROM pg_database WHERE datname = %s", [shape.name]):
            return
        began = time.monotonic()
        tables = [shape.main_table, ONE_FILE, TEN_FILES]
        lake = self._create("unfinished", self.lake(shape).data_path, [*(table.name for table in tables), EVENTS])
        table_ids = [lake.table_id(table.name) for table in tables]
        with lake.database.connect() as connection:
            with connection.transaction(), _without_indexes(connection):
                # Rows of a table truncated in the same transaction are not logged.
                connection.execute("TRUNCATE ducklake_data_file, ducklake_file_column_stats")
                for table, table_id in zip(tables, table_ids, strict=True):
                    _add_files(connection, table, table_id)
                if shape.tables:
                    _add_history(connection, shape, table_ids[-1])
                elif shape.snapshots:
                    _add_churn(connection, shape, table_ids[0])
            connection.execute(PEER_INDEX)
            connection.execute("VACUUM (FREEZE, ANALYZE)")
        self.postgres.sql(f"ALTER DATABASE unfinished RENAME TO {shape.name}")
        print(f"prepared {shape} in {time.monotonic() - began:.0f} s", flush=True)

    def _create(self, name: str, data_path: Path, tables: Sequence[str]) -> Lake:
        self.postgres.sql(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
        self.postgres.sql(f"CREATE DATABASE {name}")
        data_path.mkdir(parents=True, exist_ok=True)
        lake = Lake(Database(name, self.postgres.port), data_path)
        with lake.serve() as server:
            server.commit(*map(model.create_table, tables)).ok()
            # The first row creates the inlined table, which writers should neither race for nor be timed on.
            server.post("commit", model.fill(model.commit("row").body, 0).encode()).ok()
        return lake


@contextmanager
def open_cluster(folder: Path, shapes: Sequence[Shape]) -> Iterator[Cluster]:
    """Prepares the lakes that `folder` lacks, then runs PostgreSQL durably and with its default settings."""
    if not (folder / "postgres").exists():
        folder.mkdir(parents=True, exist_ok=True)
        with Postgres() as new:
            data = new.sql("SHOW data_directory")[0][0]
            new.stop()
            subprocess.run(["cp", "--archive", data, folder / "postgres"], check=True)
    with _running(folder, LOADING_SETTINGS, fsync=False) as cluster:
        for shape in shapes:
            cluster.prepare(shape)
    os.sync()
    with _running(folder, {"synchronous_commit": "on"}, fsync=True) as cluster:
        yield cluster


@contextmanager
def _running(folder: Path, settings: Mapping[str, str], *, fsync: bool) -> Iterator[Cluster]:
    with Postgres(fsync=fsync, settings={"data_directory": str(folder / "postgres"), **settings}) as postgres:
        try:
            yield Cluster(postgres, folder)
        finally:
            postgres.stop()


@contextmanager
def _without_indexes(connection: Connection) -> Iterator[None]:
    indexes = connection.execute(
        "SELECT indexname, indexdef FROM pg_indexes WHERE starts_with(indexname, 'tarn_')"
        " AND starts_with(tablename, 'ducklake_')"
    ).fetchall()
    for name, _ in indexes:
        connection.execute(f"DROP INDEX {name}")
    yield
    for _, definition in indexes:
        connection.execute(definition)


def _head(connection: Connection) -> tuple[Any, ...]:
    return connection.execute(
        "SELECT snapshot_id, schema_version, next_catalog_id, next_file_id FROM ducklake_snapshot"
        " ORDER BY snapshot_id DESC LIMIT 1"
    ).fetchall()[0]


def _add_files(connection: Connection, table: Table, table_id: int) -> None:
    """One snapshot. A path ends in its file's number, and statistics lie file by file, as writers leave them."""
    head, version, next_catalog_id, first_id = _head(connection)
    files, rows = table.files, table.files * ROWS_PER_FILE
    numbers = f"(SELECT generate_series(0, {files - 1}::bigint) AS file) numbers"
    file_bounds = ", ".join(
        f"({column.id}, {column.expression('file', '0', files)}::text,"
        f" {column.expression('file', str(LAST_ROW), files)}::text)"
        for column in COLUMNS
    )
    table_bounds = ", ".join(
        f"({table_id}, {column.id}, false, {ordered.expression('0', '0', files)}::text,"
        f" {ordered.expression(str(files - 1), str(LAST_ROW), files)}::text)"
        for column in COLUMNS
        for ordered in [model.Column(column.id, column.name, column.type)]
    )
    connection.execute(f"""
        INSERT INTO ducklake_snapshot VALUES ({head + 1}, clock_timestamp(), {version}, {next_catalog_id},
            {first_id + files});
        INSERT INTO ducklake_snapshot_changes VALUES ({head + 1}, 'inserted_into_table:{table_id}');
        INSERT INTO ducklake_data_file (data_file_id, table_id, begin_snapshot, path, path_is_relative, file_format,
            record_count, file_size_bytes, footer_size, row_id_start)
        SELECT {first_id} + file, {table_id}, {head + 1},
            'ducklake-' || (left(md5(({first_id} + file)::text), 20) || lpad(file::text, 12, '0'))::uuid || '.parquet',
            true, 'parquet', {ROWS_PER_FILE}, {model.FILE_BYTES}, {model.FOOTER_BYTES}, file * {ROWS_PER_FILE}
        FROM {numbers};
        INSERT INTO ducklake_file_column_stats (data_file_id, table_id, column_id, column_size_bytes, value_count,
            null_count, min_value, max_value)
        SELECT {first_id} + file, {table_id}, id, {model.FILE_BYTES // len(COLUMNS)}, {ROWS_PER_FILE}, 0, low, high
        FROM {numbers}, LATERAL (VALUES {file_bounds}) bounds (id, low, high);
        DELETE FROM ducklake_table_stats WHERE table_id = {table_id};
        DELETE FROM ducklake_table_column_stats WHERE table_id = {table_id};
        INSERT INTO ducklake_table_stats VALUES ({table_id}, {rows}, {rows}, {files * model.FILE_BYTES});
        INSERT INTO ducklake_table_column_stats (table_id, column_id, contains_null, min_value, max_value)
        VALUES {table_bounds}
    """)


def _add_history(connection: Connection, shape: Shape, model_table_id: int) -> None:
    """Step n creates table n, step `tables` + n drops it unless it is one of the live tenth, and the rest insert."""
    head, version, first_id, next_file_id = _head(connection)
    tables = shape.tables
    numbers = f"generate_series(0, {tables - 1}) n"
    life = f"{head + 1} + n, CASE WHEN n % {LIVE_TABLE_SHARE} > 0 THEN {head + 1 + tables} + n END"
    connection.execute(f"""
        INSERT INTO ducklake_snapshot
        SELECT {head + 1} + n, clock_timestamp(), {version + 1} + least(n, {2 * tables - 1}),
            {first_id + 1} + least(n, {tables - 1}), {next_file_id}
        FROM generate_series(0, {shape.snapshots - 1}) n;
        INSERT INTO ducklake_snapshot_changes
        SELECT {head + 1} + n, CASE
            WHEN n < {tables} THEN 'created_table:"main"."old_' || n || '"'
            WHEN n < {2 * tables} AND (n - {tables}) % {LIVE_TABLE_SHARE} > 0
                THEN 'dropped_table:' || {first_id - tables} + n
            ELSE 'inlined_insert:{first_id}' END
        FROM generate_series(0, {shape.snapshots - 1}) n;
        INSERT INTO ducklake_table
        SELECT {first_id} + n, gen_random_uuid(), {life}, 0, 'old_' || n, 'old_' || n || '/', true FROM {numbers};
        INSERT INTO ducklake_column (table_id, begin_snapshot, end_snapshot, column_id, column_order, column_name,
            column_type, nulls_allowed)
        SELECT {first_id} + n, {life}, column_id, column_order, column_name, column_type, true
        FROM {numbers}, ducklake_column WHERE table_id = {model_table_id};
        INSERT INTO ducklake_schema_versions SELECT {head + 1} + n, {version + 1} + n, {first_id} + n FROM {numbers};
        INSERT INTO ducklake_table_stats SELECT {first_id} + n, 1, 1, 0 FROM {numbers};
        INSERT INTO ducklake_table_column_stats (table_id, column_id, contains_null, min_value, max_value)
        SELECT {first_id} + n, column_id, false, min_value, max_value
        FROM {numbers}, ducklake_table_column_stats WHERE table_id = {model_table_id}
    """)


def _add_churn(connection: Connection, shape: Shape, table_id: int) -> None:
    """A snapshot a second until yesterday, ten for each file.

    The first of the ten adds the file. The fourth gives every tenth file a delete file, and the sixth ends nine files
    in ten. The rest inserted rows that have since been flushed.
    """
    head, version, next_catalog_id, next_file_id = _head(connection)
    [(first_id,)] = connection.execute(f"SELECT min(data_file_id) FROM ducklake_data_file WHERE table_id = {table_id}")
    steps = f"generate_series(0, {shape.snapshots - 1}) n"
    file, step = f"(n / {SNAPSHOTS_PER_FILE})", f"n % {SNAPSHOTS_PER_FILE}"
    number = f"(data_file_id - {first_id})"
    added = f"{head + 1} + {number} * {SNAPSHOTS_PER_FILE}"
    began = f"now() - INTERVAL '1 day {shape.snapshots} seconds'"
    connection.execute(f"""
        UPDATE ducklake_snapshot SET snapshot_time = {began} - ({head + 1} - snapshot_id) * INTERVAL '1 second';
        INSERT INTO ducklake_snapshot
        SELECT {head + 1} + n, {began} + n * INTERVAL '1 second', {version}, {next_catalog_id},
            {next_file_id + shape.files}
        FROM {steps};
        INSERT INTO ducklake_snapshot_changes
        SELECT {head + 1} + n, CASE
            WHEN {step} = 0 THEN 'inserted_into_table'
            WHEN {step} = 3 AND {file} % 10 = 1 OR {step} = 5 AND {file} % 10 > 0 THEN 'deleted_from_table'
            ELSE 'inlined_insert' END || ':{table_id}', 'loader', 'batch ' || n
        FROM {steps};
        UPDATE ducklake_data_file
        SET begin_snapshot = {added}, end_snapshot = CASE WHEN {number} % 10 > 0 THEN {added} + 5 END
        WHERE table_id = {table_id};
        INSERT INTO ducklake_delete_file (delete_file_id, table_id, begin_snapshot, end_snapshot, data_file_id, path,
            path_is_relative, format, delete_count, file_size_bytes, footer_size)
        SELECT {next_file_id} + {number}, table_id, begin_snapshot + 3, end_snapshot, data_file_id,
            replace(path, '.parquet', '-delete.parquet'), true, 'parquet', 10, 1000, 500
        FROM ducklake_data_file WHERE table_id = {table_id} AND {number} % 10 = 1
    """)
