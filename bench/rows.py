"""Real Parquet files of the benchmark's rows, and stock DuckDB's check that a lake still has its rows."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb

from bench.lakes import Lake
from bench.model import COLUMNS, EVENTS, LAST_ROW, ROWS_PER_FILE, fill
from tests.harness import duckdb_attach, sql_literal

FILES_PER_BATCH = 50
NAMES = ", ".join(column.name for column in COLUMNS)


def write_files(folder: Path, files: int) -> list[Path]:
    field_ids = ", ".join(f"{column.name}: {column.id}" for column in COLUMNS)
    paths = [folder / f"small-{file}.parquet" for file in range(files)]

    def write(first: int) -> None:
        end = min(first + FILES_PER_BATCH, files)
        with duckdb.connect(config={"threads": 1}) as writer:
            writer.execute(f"CREATE TABLE batch AS FROM {_generated(first, end, files)}")
            for file in range(first, end):
                writer.execute(
                    f"COPY (SELECT {NAMES} FROM batch WHERE file = {file}) TO {sql_literal(paths[file])}"
                    f" (FIELD_IDS {{{field_ids}}})"
                )

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(write, range(0, files, FILES_PER_BATCH)))
    return paths


def describe_file(path: Path, file: int, files: int) -> dict[str, object]:
    """One of `write_files`, as `append_files` takes it."""
    content = path.read_bytes()
    stats = {
        column.name: {
            "min": fill(column.template(placeholder, 0), file + 1, files),
            "max": fill(column.template(placeholder, LAST_ROW), file + 1, files),
            "null_count": 0,
            "value_count": ROWS_PER_FILE,
            "exact": True,
        }
        for column in COLUMNS
        for placeholder in ["s" if column.scattered else "n"]
    }
    return {
        "path": path.name,
        "record_count": ROWS_PER_FILE,
        "file_size_bytes": len(content),
        "footer_size": int.from_bytes(content[-8:-4], "little"),
        "stats": stats,
    }


def check_file_rows(lake: Lake, files: int) -> None:
    """The rows of `write_files` must follow the table's first row, with their values and their ids."""
    connection = duckdb_attach(lake.database.url)
    summary = f"SELECT count(*), sum(hash(rowid, {NAMES}))"
    expected = connection.execute(f"{summary} FROM {_generated(0, files, files)}").fetchall()
    found = connection.execute(f"{summary} FROM {EVENTS} WHERE rowid BETWEEN 1 AND {files * ROWS_PER_FILE}").fetchall()
    connection.close()
    if found != expected:
        raise RuntimeError(f"the count and checksum of the files' rows are {found} instead of {expected}")


def check_count(lake: Lake, expected: int) -> None:
    """Every row that the benchmark writes has its own `id`."""
    connection = duckdb_attach(lake.database.url)
    [found] = connection.execute(f"SELECT count(id), count(DISTINCT id) FROM {EVENTS}").fetchall()
    connection.close()
    if found != (expected, expected):
        raise RuntimeError(f"{expected} rows were acknowledged, but DuckDB reads {found[0]}, with {found[1]} ids")


def _generated(first: int, end: int, files: int) -> str:
    """File 0 is numbered 1 in its values, since the table's first row has the number 0."""
    values = ", ".join(f"{column.expression('(file + 1)', 'line', files)} AS {column.name}" for column in COLUMNS)
    return (
        f"(SELECT range + 1 AS rowid, range // {ROWS_PER_FILE} AS file, range % {ROWS_PER_FILE} AS line, {values}"
        f" FROM range({first * ROWS_PER_FILE}, {end * ROWS_PER_FILE}))"
    )
