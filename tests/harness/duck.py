"""Stock DuckDB with the pinned DuckLake and PostgreSQL extensions."""

from importlib.resources import files
from pathlib import Path

import duckdb


def sql_literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def load_extension(connection: duckdb.DuckDBPyConnection, name: str) -> None:
    path = files(f"duckdb_extension_{name}") / "extensions" / f"v{duckdb.__version__}" / f"{name}.duckdb_extension"
    connection.execute(f"LOAD {sql_literal(path)}")


def duckdb_connect() -> duckdb.DuckDBPyConnection:
    """A new in-memory instance in UTC that checks the extensions' signatures and downloads nothing."""
    connection = duckdb.connect(
        config={
            "allow_unsigned_extensions": False,
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
        }
    )
    for name in ("postgres_scanner", "ducklake"):
        load_extension(connection, name)
    connection.execute("SET GLOBAL TimeZone = 'UTC'")
    connection.execute("SET enable_progress_bar = false")
    return connection


def attach_statement(url: str, data_path: str | Path | None = None, name: str = "lake", **options: str | int) -> str:
    """The ATTACH for the lake in the PostgreSQL database at `url`.

    `data_path` is needed only to create the lake. `options` are those of ATTACH, such as `metadata_schema="other"`.
    """
    if data_path is not None:
        options["data_path"] = str(data_path)
    listed = ", ".join(
        f"{option} {sql_literal(value) if isinstance(value, str) else value}" for option, value in options.items()
    )
    return f"ATTACH {sql_literal('ducklake:postgres:' + url)} AS {name}" + (f" ({listed})" if listed else "")


def duckdb_attach(url: str, data_path: str | Path | None = None, **options: str | int) -> duckdb.DuckDBPyConnection:
    """A new instance whose default database, `lake`, is attached by `attach_statement`."""
    connection = duckdb_connect()
    connection.execute(attach_statement(url, data_path, "lake", **options))
    connection.execute("USE lake")
    return connection
