"""`make check-lake ENGINE=trino` reads every type, and asks for each of its values, as DuckDB means them."""

import pytest
from tarn import Client

from scripts.check_trino import Trino
from tests.blackbox.values import NESTINGS, VALUES, select_values
from tests.harness import sql_literal
from tests.harness.trino import Session
from tests.plugins.engines import described


@pytest.mark.parametrize("kind", VALUES)
def test_rows_and_filters_equal_duckdbs(engine, lake, sql, table, kind):
    lake.duck(f"CREATE TABLE {table} AS SELECT {NESTINGS} FROM {select_values(kind, engine.lacks)}, range(4)")
    now = described(lake, table)
    checker = Trino(Session(engine.cluster.url, sql.name, as_text=True))
    values = [] if kind in ("INTERVAL", "TIMETZ") else [text for text in VALUES[kind] if text not in engine.lacks]
    conditions = [f"x {operator} {sql_literal(text)}::{kind}" for text in values for operator in ("=", ">")]
    with Client(lake.tarn.url) as client:
        for condition in ["true", *conditions]:
            [(rows,)] = lake.duck(f"SELECT count(*) FILTER ({condition}) FROM {table}")
            case = {"schema": "main", "table": table, "table_id": now["id"], "snapshot": now["snapshot"]["id"]}
            case |= {"filter": condition, "rows": rows}
            assert checker.check_rows(client, case).total() == rows
