"""These tests run on DuckDB 1.5 and 2.0. Only 1.5.5 has its lake extension here, so its program writes the lakes."""

import subprocess
from collections import Counter
from importlib.resources import files
from pathlib import Path

import duckdb

from tests.harness import attach_statement, sql_literal, tarn_binary

IS_DUCKDB_2 = duckdb.__version__.startswith("2.")


def new_connection():
    return duckdb.connect(config={"autoinstall_known_extensions": False}).execute("SET GLOBAL TimeZone = 'UTC'")


def run_stock(lake, script):
    """Runs SQL in stock DuckDB, attached to the lake."""
    loads = [
        f"LOAD {sql_literal(next(files(f'duckdb_extension_{name}').glob('extensions/*/*.duckdb_extension')))};"
        for name in ("postgres_scanner", "ducklake")
    ]
    attach = attach_statement(lake.database.url, lake.data_path)
    text = (
        f"SET autoinstall_known_extensions = false; {''.join(loads)} {attach}; USE lake; SET TimeZone = 'UTC'; {script}"
    )
    program = tarn_binary().with_name("duckdb")
    done = subprocess.run([program, "-no-init", "-batch", "-bail"], input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def model_of(script):
    """Plain DuckDB tables after the script, without its lines that mean something only in a lake."""
    # With these, DuckDB 1.5.5 can filter the rows below a LIMIT.
    model = new_connection().execute("SET disabled_optimizers = 'join_filter_pushdown,late_materialization'")
    for line in script.splitlines():
        if line.strip() and "CALL " not in line and "PARTITIONED BY" not in line:
            model.execute(line)
    return model


def bag(rows):
    """NaN equals itself here, and 1 differs from 1.0."""
    return Counter(map(repr, rows))


def kept(result):
    """The number of files that the query reads of each table."""
    return {name.removeprefix("main."): len(table.files) for name, table in result.explain().tables.items()}


def paths(lake, table):
    return [Path(file["path"]) for file in lake.scan(table)["files"]]
