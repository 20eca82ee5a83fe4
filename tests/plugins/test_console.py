"""The settings and the query that the console gives for each plugin."""

from tests.console.browser import browser, console  # noqa: F401
from tests.console.pasting import copy_steps, sign_in

TABLE = '"it\'s `a` t"'


def test_the_snippet_reads_the_table_as_it_was(engine, new_lake, console):  # noqa: F811
    with new_lake() as lake:
        lake.duck(f"CREATE TABLE {TABLE} AS SELECT 4711 AS x; INSERT INTO {TABLE} VALUES (4712)")
        sign_in(console, lake.serve_guarded(), lake.secret, "table", TABLE, snapshot=1)
        steps = copy_steps(console, engine.name.title())
        first, *others = steps["settings"].replace("YOUR_TOKEN", lake.secret).splitlines()
        assert first in ("spark.sql.catalog.lake=io.tarn.spark.TarnCatalog", "connector.name=tarn")
        prefix = "tarn." if engine.name == "trino" else "spark.sql.catalog.lake."
        settings = dict(line.removeprefix(prefix).split("=", 1) for line in others)
        sql = engine.connect(settings.pop("uri"), **settings)
        assert sql(steps["snippet"].removesuffix(";").replace(" lake.", f" {sql.name}.")) == [(4711,)]
