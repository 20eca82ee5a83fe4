"""Tables as Polars lazy frames. Only this package imports Polars, which is optional."""
