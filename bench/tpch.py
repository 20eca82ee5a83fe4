"""TPC-H for any engine: its data as Parquet files, those files as tables of a lake, and the texts of its queries."""

import subprocess
import sys
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path

import duckdb

from tests.harness import Server, duckdb_connect, sql_literal

TABLES = ("region", "nation", "supplier", "customer", "part", "partsupp", "orders", "lineitem")


def generate(folder: Path, scale_factor: float, tables: Sequence[str] = TABLES) -> dict[str, Path]:
    """Writes one file for each table, and returns them by the table's name."""
    generator = Path(sys.executable).with_name("tpchgen-cli")
    options = [f"--scale-factor={scale_factor}", f"--tables={','.join(tables)}", f"--output-dir={folder}"]
    subprocess.run([generator, "parquet", "--quiet", *options], check=True)
    return {table: folder / f"{table}.parquet" for table in tables}


def import_tables(server: Server, paths: Mapping[str, Path]) -> None:
    """Creates the tables in the schema `main`. The files stay where they are, so the server needs `--allow-path`."""
    server.commit(
        *({"op": "import_files", "table": table, "paths": [str(path)], "create": True} for table, path in paths.items())
    ).ok()


def queries() -> dict[int, str]:
    """The 22 queries by number, as DuckDB's extension has them, without the closing semicolon."""
    extension = files("duckdb_extension_tpch") / "extensions" / f"v{duckdb.__version__}" / "tpch.duckdb_extension"
    with duckdb_connect() as connection:
        connection.execute(f"LOAD {sql_literal(extension)}")
        found = connection.execute("SELECT query_nr, query FROM tpch_queries()").fetchall()
    return {number: text.strip().removesuffix(";") for number, text in found}
