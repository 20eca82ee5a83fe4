"""Runs SQL in DuckDB on the files that Tarn plans. docs/contributors/architecture.md follows one query through."""

from tarn._optional import require

require("duckdb", "sql")
