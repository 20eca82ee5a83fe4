"""Client.sql, for check_lake.py. The lake's filters are DuckDB's already, so they run as they are."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import duckdb
from tarn import ROW_ID, Client, QueryResult
from tarn.expressions import quote_name

from scripts.check_engines import Reader
from scripts.check_rows import Json, Rows, expect, find_matches, open_scan, shared_duckdb, table_name


class DuckDB:
    def __init__(self, client: Client) -> None:
        self._client = client

    def check_count(self, client: Client, count: Json) -> Rows:
        expect("count(*)", self._select("count(*)", count).fetchall(), [(count["rows"],)])
        return self.check_rows(client, count)

    def check_case(self, client: Client, case: Json) -> Rows:
        [explained] = self._select("*", case).explain().tables.values()
        kept = {os.path.normpath(file["path"]) for file in explained.files}
        wanted = {os.path.normpath(os.path.join(client.info()["data_path"], path)) for path in case["files"]}
        expect("files left out of the plan", sorted(wanted - kept), [])
        return self.check_count(client, case)

    def check_rows(self, client: Client, test: Json) -> Rows:
        """A scan has no variants, so for those this shows only that they can be read."""
        scan = open_scan(client, test)
        values = ", ".join(map(quote_name, [ROW_ID, *scan.schema.names]))
        rows = self._select(f"row({values})::VARCHAR, COLUMNS(*)::VARCHAR", test).fetchall()
        found, wanted = Counter(row[0] for row in rows), find_matches(scan, test).rows
        expect("rows", found.total(), test["rows"])
        expect("rows missing and rows in excess", (list(wanted - found)[:3], list(found - wanted)[:3]), ([], []))
        return found

    def _select(self, values: str, test: Json) -> QueryResult:
        """On a connection of its own, to be in UTC wherever the machine is."""
        query = f"SELECT {values} FROM {table_name(test)} WHERE {test.get('filter', 'true')}"
        return self._client.sql(query, snapshot=test["snapshot"], connection=shared_duckdb(), with_row_ids=True)


@contextmanager
def start(url: str) -> Iterator[Reader]:
    print(f"DuckDB {duckdb.__version__}", flush=True)
    with Client(url, retries=0) as client:
        yield DuckDB(client)
