"""Stores rows: as partitioned Parquet files with their statistics, or as rows for the catalog to inline."""
