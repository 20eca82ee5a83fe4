"""Applies filters to rows, with the meaning that they have in DuckDB."""
