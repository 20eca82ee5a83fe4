"""What the same work costs with no catalog server in the way."""

import json
import random
import subprocess
import time
from urllib.parse import quote

from bench import model
from bench.lakes import Lake
from bench.measure import LONGEST_SECONDS, Timing, all_right, program, run_load
from bench.model import COLUMNS, EVENTS, ID, LAST_ROW, ROWS_PER_FILE, Payload, Request, Table
from bench.peer import sample

INLINED_TYPES = {"int64": "bigint", "timestamp": "varchar", "varchar": "bytea"}
# As on Tarn's own connections.
PLANNER_OPTIONS = "-cjit=off -cplan_cache_mode=force_generic_plan -cenable_seqscan=off -cenable_bitmapscan=off"


def time_http(request: Request, seconds: float) -> Timing:
    with subprocess.Popen([program("http_floor"), str(LONGEST_SECONDS)], stdout=subprocess.PIPE) as server:
        assert server.stdout is not None
        try:
            return all_right(run_load(int(server.stdout.readline()), Request("plan", request.body), seconds=seconds))
        finally:
            server.terminate()


def time_pruning_sql(lake: Lake, table: Table, seconds: float) -> Timing:
    """The pruning query of the DuckLake specification, on the clustered column."""
    table_id = lake.table_id(table.name)
    first_id = lake.number("SELECT min(data_file_id) FROM ducklake_data_file WHERE table_id = %s", table_id)

    def query() -> float:
        file = random.randrange(table.files)
        value = model.fill(ID.template("r", 1), file)
        began = time.perf_counter()
        rows = connection.execute(
            f"SELECT data_file_id FROM ducklake_file_column_stats WHERE table_id = {table_id} AND column_id = {ID.id}"
            f" AND ({value} >= min_value::bigint OR min_value IS NULL)"
            f" AND ({value} <= max_value::bigint OR max_value IS NULL)"
        ).fetchall()
        elapsed = time.perf_counter() - began
        if rows != [(first_id + file,)]:
            raise RuntimeError(f"the pruning query gave {rows} for file {file}")
        return elapsed

    with lake.database.connect() as connection:
        return Timing.of(sample(query, seconds))


def time_commit_sql(lake: Lake, payload: Payload, group: int, seconds: float) -> Timing:
    """The statements with which src/store writes a group of commits. Commit n has snapshot, file and row id n."""
    with lake.serve() as server:
        all_right(run_load(server, model.commit(payload), requests=1))
    head, table_id = lake.head(), lake.table_id(EVENTS)
    statements = [
        "sql:BEGIN",
        "sql:SELECT pg_advisory_xact_lock(1)",
        *_snapshots(lake, f"{'inlined_insert' if payload == 'row' else 'inserted_into_table'}:{table_id}"),
        *_table_stats(table_id),
        *(_rows(lake) if payload == "row" else _files(table_id)),
        "sql:SELECT 1 / ((SELECT snapshot_id FROM ducklake_snapshot ORDER BY 1 DESC LIMIT 1) = $1)::int",
        "last:@n",
        "sql:COMMIT",
    ]
    url = f"{lake.database.url}?options={quote(PLANNER_OPTIONS)}"
    output = subprocess.check_output([program("sql_floor"), url, str(seconds), str(group), str(head + 1), *statements])
    timing = Timing(**json.loads(output))
    lake.check_commits(head, timing.succeeded)
    return timing


def _insert(table: str, arrays: dict[str, tuple[str, str]], constants: dict[str, object]) -> list[str]:
    """`arrays` gives a column's type and its elements for one commit; `constants` gives SQL."""
    unnested = [f"unnest(${number}::{kind}[])" for number, (kind, _) in enumerate(arrays.values(), 1)]
    values = ", ".join([*unnested, *map(str, constants.values())])
    statement = f"sql:INSERT INTO {table} ({', '.join([*arrays, *constants])}) SELECT {values}"
    return [statement, *(f"each:{elements}" for _, elements in arrays.values())]


def _snapshots(lake: Lake, changes: str) -> list[str]:
    [(version, next_catalog_id)] = lake.database.sql(
        "SELECT max(schema_version), max(next_catalog_id) FROM ducklake_snapshot"
    )
    number = ("bigint", "@n")
    constants = {"snapshot_time": "now()", "schema_version": version, "next_catalog_id": next_catalog_id}
    return [
        *_insert("ducklake_snapshot", {"snapshot_id": number, "next_file_id": number}, constants),
        *_insert("ducklake_snapshot_changes", {"snapshot_id": number, "changes_made": ("text", changes)}, {}),
    ]


def _table_stats(table_id: int) -> list[str]:
    return [
        f"sql:UPDATE ducklake_table_stats SET record_count = $1, next_row_id = $1 WHERE table_id = {table_id}",
        "last:@n",
        "sql:UPDATE ducklake_table_column_stats SET max_value = high FROM unnest($1::bigint[], $2::text[])"
        f" AS new(field, high) WHERE table_id = {table_id} AND column_id = field",
        "last:{" + ",".join(str(column.id) for column in COLUMNS) + "}",
        "last:{" + _bounds(LAST_ROW) + "}",
    ]


def _rows(lake: Lake) -> list[str]:
    cells = {column.name: (INLINED_TYPES[column.type], column.template("n", 1)) for column in COLUMNS}
    number = ("bigint", "@n")
    return _insert(lake.inlined_tables(EVENTS)[0], {"row_id": number, "begin_snapshot": number, **cells}, {})


def _files(table_id: int) -> list[str]:
    number = ("bigint", "@n")
    file = {"data_file_id": number, "begin_snapshot": number, "row_id_start": ("bigint", "@n000")}
    file_constants = {
        "table_id": table_id,
        "path_is_relative": "true",
        "file_format": "'parquet'",
        "record_count": ROWS_PER_FILE,
        "file_size_bytes": model.FILE_BYTES,
        "footer_size": model.FOOTER_BYTES,
    }
    stats = {
        "data_file_id": ("bigint", ",".join("@n" for _ in COLUMNS)),
        "column_id": ("bigint", ",".join(str(column.id) for column in COLUMNS)),
        "min_value": ("text", _bounds(1)),
        "max_value": ("text", _bounds(LAST_ROW)),
    }
    return [
        *_insert("ducklake_data_file", {**file, "path": ("text", "ducklake-@u.parquet")}, file_constants),
        *_insert(
            "ducklake_file_column_stats", stats, {"table_id": table_id, "value_count": ROWS_PER_FILE, "null_count": 0}
        ),
    ]


def _bounds(row: int) -> str:
    return ",".join(column.template("n", row) for column in COLUMNS)
