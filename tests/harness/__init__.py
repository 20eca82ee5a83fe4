"""Real PostgreSQL, Tarn and DuckDB for tests, checks and benchmarks. Everything stays on loopback."""

from tests.harness.duck import attach_statement, duckdb_attach, duckdb_connect, sql_literal
from tests.harness.postgres import Database, Postgres, free_port
from tests.harness.proxy import CommitCutter
from tests.harness.server import REPOSITORY, Reply, Server, run_tarn, tarn_binary

__all__ = [
    "REPOSITORY",
    "CommitCutter",
    "Database",
    "Postgres",
    "Reply",
    "Server",
    "attach_statement",
    "duckdb_attach",
    "duckdb_connect",
    "free_port",
    "run_tarn",
    "sql_literal",
    "tarn_binary",
]
