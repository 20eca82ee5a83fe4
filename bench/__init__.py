"""Tarn against DuckDB on one PostgreSQL. bench/README.md says what is measured."""
