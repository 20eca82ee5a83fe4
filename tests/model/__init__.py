"""Random histories, dealt between Tarn and stock DuckDB on one lake and held against a model in memory."""
