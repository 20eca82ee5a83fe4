"""The settings and the query that the console gives for Spark and Trino."""

import pytest

from tests.console.browser import browser, console  # noqa: F401
from tests.console.pasting import copy_steps, sign_in

TABLE = '"it\'s `a`+t"'


@pytest.mark.only("spark", "trino")
def test_the_snippet_reads_the_table_as_it_was(engine, local_lake, connect, console):  # noqa: F811
    local_lake.duck(f"CREATE OR REPLACE TABLE {TABLE} AS SELECT 4711 AS x")
    snapshot = local_lake.head()
    local_lake.duck(f"INSERT INTO {TABLE} VALUES (4712)")
    client = connect(local_lake)
    sign_in(console, local_lake.tarn, client.access.token, "table", TABLE, snapshot=snapshot)
    console.press("Find this snapshot in Iceberg")
    steps = copy_steps(console, f"{engine.title()} iceberg")
    # The manual's example has the name `lake` in the same session.
    settings = steps["settings"].replace("YOUR_TOKEN", client.access.token).replace("catalog.lake", "catalog.pasted")
    query = steps["snippet"].replace(" lake.", " pasted.") if engine == "spark" else steps["snippet"]
    assert client.follow({"properties": settings, "sql": f"{query}\n"}) == [(4711,)]
