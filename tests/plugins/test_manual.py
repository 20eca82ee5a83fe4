"""The SQL in each engine's section of the manual runs as it stands."""

import re
from decimal import Decimal

from tests.harness import REPOSITORY


def test_the_first_example_runs_on_a_new_lake(engine, new_lake):
    page = (REPOSITORY / "docs/users/spark-and-trino.md").read_text()
    section = page.split(f"\n## {engine.name.title()}\n")[1]
    statements = re.search(r"```sql\n(.*?);\n```", section, re.DOTALL)[1].split(";\n")
    with new_lake() as lake:
        sql = engine.connect(lake.tarn.url)
        results = [sql(re.sub(r"\blake\.", f"{sql.name}.", statement)) for statement in statements]
        assert results[-1] == [(Decimal("29.50"),)]
        assert lake.duck("SELECT sum(total) FROM sales.orders") == [(Decimal("39.00"),)]
